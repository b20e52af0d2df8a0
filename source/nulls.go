package source

import (
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// ReadAsNull makes a typed source give NULL for the values that have one of these texts. A number or
// a date matches by value, so 0000-00-00 also stands for 0000-00-00 00:00:00, and -1 for -1.00.
func (s *Source) ReadAsNull(texts []string) {
	if len(texts) == 0 {
		return
	}
	nulls := make([][]string, len(s.Columns))
	s.Columns, s.Columnar = slices.Clone(s.Columns), nil
	for i := range s.Columns {
		s.Columns[i].NotNull, nulls[i] = false, canonicalTexts(s.Columns[i].Type, texts)
	}
	s.Blocks = row.Map(s.Blocks, func(block Block) (Block, error) {
		block.Format = nullFormat{block.Format, nulls}
		return block, nil
	})
}

// canonicalTexts returns the texts, and how a column of this type spells the values that they stand for.
func canonicalTexts(t row.Type, texts []string) []string {
	all := slices.Clone(texts)
	t.Truthy, t.Zone = false, time.UTC
	for i := 0; i < len(texts) && (t.Kind.Numeric() || t.Kind.Dated()); i++ {
		if canonical, loss, err := t.Append(nil, []byte(texts[i])); err == nil && loss == row.Exact {
			all = append(all, string(canonical))
		}
	}
	return all
}

// nullFormat has, for each column of another format, the texts that mean NULL.
type nullFormat struct {
	Format
	nulls [][]string
}

func (f nullFormat) Open(block Block) (Cursor, error) {
	cursor, err := f.Format.Open(block)
	return nullCursor{cursor, f.nulls}, err
}

type nullCursor struct {
	Cursor
	nulls [][]string
}

func (c nullCursor) Next(rec *Record) (bool, error) {
	if ok, err := c.Cursor.Next(rec); !ok || err != nil {
		return false, err
	}
	for i, field := range rec.Fields {
		if slices.Contains(c.nulls[i], string(field)) {
			rec.Fields[i] = nil
		}
	}
	return true, nil
}
