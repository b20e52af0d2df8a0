package changefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowdelta/rowdelta/row"
)

var errIncomplete = errors.New("the change file is incomplete: it does not end in the mark that counts its writes")

// A Reader reads a change file.
type Reader struct {
	Header
	name    string
	input   *jsontext.Decoder
	line    int64
	schema  row.Schema
	columns map[string]int // from the file's names to the schema
}

// NewReader reads the header. It returns nil if the input is no change file.
func NewReader(name string, input io.Reader) (*Reader, error) {
	buffered := bufio.NewReaderSize(input, 64<<10)
	if start, _ := buffered.Peek(len(magic)); string(start) != magic {
		return nil, nil
	}
	r := &Reader{name: name, input: jsontext.NewDecoder(buffered), line: 1}
	if err := json.UnmarshalDecode(r.input, &r.Header); err != nil {
		return nil, r.failed(err)
	}
	if r.Version < 1 || r.Version > version {
		return nil, fmt.Errorf("%s has format version %d, and this rowdelta reads up to %d", name, r.Version, version)
	}
	return r, nil
}

func (r *Reader) failed(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errIncomplete
	}
	return fmt.Errorf("%s: %w", r.Place(row.Record{Line: r.line}), err)
}

// Place names a record's place for a message.
func (r *Reader) Place(record row.Record) string { return fmt.Sprint(r.name, " line ", record.Line) }

// Records yields the writes, or with reverse those that undo them, in the layout of a table.
// They are for [Reader.Check], once they are grouped by key.
func (r *Reader) Records(schema row.Schema, reverse bool) iter.Seq2[row.Record, error] {
	r.schema, r.columns = schema, map[string]int{}
	for _, c := range r.Columns {
		r.columns[c.Name] = schema.Index(c.Name)
	}
	return row.Produce(func(emit func(row.Record) error) error {
		var seen end
		for {
			r.line++
			e, last, err := r.next()
			if err == nil && last != nil {
				if _, err = r.input.ReadToken(); *last == seen && errors.Is(err, io.EOF) {
					return nil
				}
				err = errIncomplete
			}
			if seen.count(e.Op); err == nil && reverse {
				e, err = r.reversed(e)
			}
			if err != nil {
				return r.failed(err)
			}
			if err := emit(e.record(r.line)); err != nil {
				return err
			}
		}
	})
}

// An image is a row by column name, in which nil is NULL.
type image map[string]*string

func (r *Reader) next() (e entry, last *end, err error) {
	var line struct {
		Op       string   `json:"op"`
		KeyRows  [2]int64 `json:"key_rows"`
		Position int64    `json:"position"`
		Before   image    `json:"before"`
		After    image    `json:"after"`
		End      *end     `json:"end"`
	}
	if err := json.UnmarshalDecode(r.input, &line); err != nil || line.End != nil {
		return e, line.End, err
	}
	e.Op, _ = row.ParseOp(line.Op, row.Op.String)
	if !e.Op.Writes() || (line.Before == nil) != (e.Op == row.Insert) || (line.After == nil) != (e.Op == row.Delete) || line.Position < 0 {
		return e, nil, errors.New("it is no insert, update or delete with the rows that it needs")
	}
	e.Position, e.rowsBefore, e.rowsAfter = line.Position, line.KeyRows[0], line.KeyRows[1]
	if e.Before, err = r.row(line.Before); err == nil {
		e.After, err = r.row(line.After)
	}
	for _, name := range r.Key {
		if c := r.schema.Index(name); err == nil && (c == row.None || e.Image()[c] == row.Unset) {
			err = fmt.Errorf("it lacks the key column %s", name)
		}
	}
	return e, nil, err
}

func (r *Reader) row(values image) (row.Row, error) {
	if values == nil {
		return nil, nil
	}
	out := row.Blank(len(r.schema))
	for name, text := range values {
		c, known := r.columns[name]
		if !known || c == row.None {
			return nil, fmt.Errorf("the table has no column %s", row.Quote(name))
		}
		if out[c] = row.Null; text == nil {
			continue
		}
		var err error
		if out[c], err = r.schema[c].Type.Parse(*text); err != nil {
			out[c] = row.Of(*text) // SQLite may have held it all the same; a server will refuse it.
		}
	}
	return out, nil
}

func (r *Reader) reversed(e entry) (entry, error) {
	if c := r.schema.Index(r.GeneratedKey); e.Op == row.Insert && c != row.None && e.After[c] == row.Unset {
		return e, fmt.Errorf("%w: this plan cannot be reversed, as the server had yet to assign its keys; apply --changes saves the real ones", row.ErrRefused)
	}
	if e.Op == row.Delete && r.Cascades {
		return e, fmt.Errorf("%w: this delete cannot be reversed, as deletes from table %s cascade to other tables", row.ErrRefused, r.Table)
	}
	e.Before, e.After, e.rowsBefore, e.rowsAfter = e.After, e.Before, e.rowsAfter, e.rowsBefore
	if e.Op == row.Insert {
		e.Op = row.Delete
	} else if e.Op == row.Delete {
		e.Op = row.Insert
	}
	return e, nil
}
