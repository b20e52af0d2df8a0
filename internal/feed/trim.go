package feed

import (
	"bytes"
	"slices"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// Trim has a source drop the white space around each field. A field that is then empty, or one of
// the texts that stand for NULL, becomes NULL. The work is done as blocks are decoded, on all cores.
func Trim(src *source.Source, nulls []string) {
	src.Columnar = nil
	src.Blocks = row.Map(src.Blocks, func(block source.Block) (source.Block, error) {
		block.Format = trimmedFormat{block.Format, nulls}
		return block, nil
	})
}

type trimmedFormat struct {
	source.Format
	nulls []string
}

func (f trimmedFormat) Open(block source.Block) (source.Cursor, error) {
	cursor, err := f.Format.Open(block)
	return &trimmedCursor{cursor, f.nulls}, err
}

type trimmedCursor struct {
	source.Cursor
	nulls []string
}

func (c *trimmedCursor) Next(rec *source.Record) (bool, error) {
	more, err := c.Cursor.Next(rec)
	if !more || err != nil {
		return more, err
	}
	for i, text := range rec.Fields {
		if len(text) > 0 && isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
			continue
		}
		trimmed := bytes.TrimSpace(text)
		// The format has dealt with a NULL marker that had no white space around it.
		if len(trimmed) == 0 || len(trimmed) < len(text) && slices.Contains(c.nulls, string(trimmed)) {
			trimmed = nil
		}
		rec.Fields[i] = trimmed
	}
	return true, nil
}

func isVisibleASCII(c byte) bool { return c > ' ' && c <= '~' }
