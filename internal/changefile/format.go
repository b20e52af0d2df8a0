// Package changefile writes, reads and checks the files of --changes. docs/changes.md is the format.
package changefile

import (
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

// version is the format's. Every later release reads every earlier version.
const version = 1

// magic is how a change file starts.
const magic = `{"rowdelta_changes":`

// A Header is the first line.
type Header struct {
	Version int    `json:"rowdelta_changes"`
	Table   string `json:"table"`
	// Applied tells the record of a load from a plan.
	Applied bool     `json:"applied"`
	Columns []Column `json:"columns"`
	Key     []string `json:"key"`
	// Identity names the columns that tell apart the rows of one key.
	Identity     []string `json:"identity"`
	GeneratedKey string   `json:"generated_key,omitempty"`
	Sequence     string   `json:"sequence,omitempty"`
	// Creates, PrimaryKey and Index describe a table that the load creates.
	Creates    bool     `json:"creates,omitzero"`
	PrimaryKey []string `json:"primary_key,omitempty"`
	Index      []string `json:"index,omitempty"`
	// Cascades says that the table's deletes reach other tables, which no reversal restores.
	Cascades bool `json:"cascades,omitzero"`
}

// A Column has enough of its type to be created again.
type Column struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	NotNull   bool   `json:"not_null,omitzero"`
	Bits      int    `json:"bits,omitzero"`
	Unsigned  bool   `json:"unsigned,omitzero"`
	Precision int    `json:"precision,omitzero"`
	Scale     int    `json:"scale,omitzero"`
	// Added marks a column that the load creates.
	Added bool `json:"added,omitzero"`
}

// NewHeader describes the table of a loader, before it is created or altered.
func NewHeader(l *drivers.Loader) Header {
	t, schema := l.Table, l.Table.Schema()
	h := Header{
		Version: version, Table: t.Name, Creates: t.Missing, Cascades: t.Cascades,
		Key: schema.Pick(l.Key).Names(), Identity: schema.Pick(l.Identity).Names(),
	}
	for _, c := range t.Columns {
		h.Columns = append(h.Columns, Column{
			c.Name, c.Type.Kind.String(), c.NotNull, c.Type.Bits, c.Type.Unsigned, c.Type.Precision, c.Type.Scale, c.Missing,
		})
	}
	if t.Missing {
		h.PrimaryKey = schema.Pick(t.PrimaryKey).Names()
		for _, index := range t.Indexes {
			h.Index = schema.Pick(index.Columns).Names()
		}
	}
	return h
}

// Complete gives a table the columns, and if it is Missing the keys, that the file's load creates.
func (h *Header) Complete(t *drivers.Table, catalog drivers.Catalog) (err error) {
	for _, c := range h.Columns {
		if !c.Added || t.Schema().Index(c.Name) >= 0 {
			continue
		}
		kind, _ := row.ParseKind(c.Type)
		wanted := row.Type{Kind: kind, Bits: c.Bits, Unsigned: c.Unsigned, Precision: c.Precision, Scale: c.Scale}
		column := catalog.Declare(row.Column{Name: c.Name, Type: wanted, NotNull: c.NotNull}, slices.Contains(h.Index, c.Name), len(h.Index))
		column.Missing = true
		t.Columns = append(t.Columns, column)
	}
	if !t.Missing {
		return nil
	}
	if index, _ := t.Schema().Find("index", h.Index...); len(index) > 0 {
		t.Indexes = []drivers.Index{{Columns: index}}
	}
	t.PrimaryKey, err = t.Schema().Find("the change file's primary key", h.PrimaryKey...)
	return err
}

// An end is the last line: the number of each kind of write.
type end struct {
	Inserts int64 `json:"inserts"`
	Updates int64 `json:"updates"`
	Deletes int64 `json:"deletes"`
}

func (e *end) count(op row.Op) { (*drivers.Written)(e).Count(op) }

// An entry is a write, and how many rows its key has before and after all the file's writes.
type entry struct {
	row.Change
	rowsBefore, rowsAfter int64
}

// An entry travels through package modes as a record whose row is the image that has its key,
// then its Before if it has both, and then these.
const trailer = 3

func (e entry) record(line int64) row.Record {
	r := slices.Clip(e.Image())
	if e.Op == row.Update {
		r = append(r, e.Before...)
	}
	r = append(r, row.Of(e.Op.String()), row.OfInt(e.rowsBefore), row.OfInt(e.rowsAfter))
	return row.Record{Row: r, Position: e.Position, Line: line}
}

func entryOf(r row.Record) entry {
	images, rest := r.Row[:len(r.Row)-trailer], r.Row[len(r.Row)-trailer:]
	e := entry{Change: row.Change{Position: r.Position}, rowsBefore: rest[1].Rank(), rowsAfter: rest[2].Rank()}
	switch e.Op, _ = row.ParseOp(rest[0].Text(), row.Op.String); e.Op {
	case row.Update:
		e.After, e.Before = images[:len(images)/2], images[len(images)/2:]
	case row.Delete:
		e.Before = images
	default:
		e.After = images
	}
	return e
}
