package source

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// A Speller appends the canonical text of a value that a binary format holds. Nil stands for a
// value that is that text. Several goroutines may call one at once.
type Speller func(dst, value []byte) []byte

// PackEncoded is [Pack] for a producer that writes each field as its format holds it. Cursors spell
// the values, so that work is done on all cores, and only for the rows that are asked for.
func PackEncoded(origin string, columns []Speller, produce func(*Packer) error) iter.Seq2[Block, error] {
	return pack(Block{Format: encodedFormat{spellers: columns}, Origin: origin, Line: 1}, produce)
}

// PackSome is [PackEncoded] for a producer that leaves out rows. It ends the others with [Packer.EndRowAt].
func PackSome(origin string, columns []Speller, produce func(*Packer) error) iter.Seq2[Block, error] {
	return pack(Block{Format: encodedFormat{spellers: columns, numbered: true}, Origin: origin}, produce)
}

// EndRowAt is EndRow for a producer of [PackSome], which gives each row's number.
func (p *Packer) EndRowAt(line int64) error {
	p.Data = binary.AppendVarint(p.Data, line)
	return p.EndRow()
}

type encodedFormat struct {
	spellers []Speller
	numbered bool // each row's fields are followed by its number
}

func (f encodedFormat) Open(block Block) (Cursor, error) {
	c := &encodedCursor{packedRows: newPackedRows(block), encodedFormat: f}
	for column, spell := range f.spellers {
		if spell != nil {
			c.spelled = append(c.spelled, column)
		}
	}
	return c, nil
}

type encodedCursor struct {
	packedRows
	encodedFormat
	spelled []int // the columns that have a speller
	text    []byte
}

func (c *encodedCursor) Next(rec *Record) (bool, error) {
	packed, more := c.next(rec)
	if !more {
		return false, nil
	}
	fields := slices.Grow(rec.Fields, len(c.spellers))[:len(c.spellers)]
	if packed = row.CutFields(fields, packed); c.numbered {
		rec.Line, _ = binary.Varint(packed)
	}
	text := c.text[:0]
	for _, i := range c.spelled {
		if start := len(text); fields[i] != nil {
			text = c.spellers[i](text, fields[i])
			fields[i] = slices.Clip(text[start:])
		}
	}
	rec.Fields, c.text = fields, text
	return true, nil
}
