package modes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// sorterShare is the fraction of the memory budget that one sorter may take.
const sorterShare = 10

// Groups holds whole rows of both sides, and gives them out by key.
type Groups struct {
	schema row.Schema
	key    []int
	// An item of asked is the packed key as one field, and then a packed record unless the source
	// lacks the key. An item of stored is a packed row. The two can be filled at the same time.
	asked, stored pile
}

type pile struct {
	*spill.Sorter
	sortKey, item []byte
}

func newGroups(o Options) *Groups {
	limit := cmp.Or(o.Memory, DefaultMemory) / sorterShare
	return &Groups{schema: o.Schema, key: o.Key, asked: pile{Sorter: spill.NewSorter(limit)}, stored: pile{Sorter: spill.NewSorter(limit)}}
}

// The first byte of what is packed.
const (
	missingKey byte = iota
	validRecord
	invalidRecord
)

func packRecord(dst []byte, r row.Record) []byte {
	kind := validRecord
	if r.Invalid {
		kind = invalidRecord
	}
	return r.Row.Pack(binary.AppendVarint(binary.AppendVarint(append(dst, kind), r.Position), r.Line))
}

func unpackRecord(packed []byte, width int) row.Record {
	position, n := binary.Varint(packed[1:])
	line, m := binary.Varint(packed[1+n:])
	values := row.Unpack(make(row.Row, 0, width), packed[1+n+m:])
	return row.Record{Row: values, Position: position, Line: line, Invalid: packed[0] == invalidRecord}
}

// packAsked appends the item of a record.
func (g *Groups) packAsked(dst []byte, r row.Record) []byte {
	dst, mark := row.OpenField(dst)
	for _, c := range g.key {
		dst = r.Row[c : c+1].Pack(dst)
	}
	return packRecord(row.CloseField(dst, mark), r)
}

func (g *Groups) addRecord(r row.Record) error {
	p := &g.asked
	p.sortKey, p.item = g.schema.AppendSortKey(p.sortKey[:0], r.Row, g.key), g.packAsked(p.item[:0], r)
	return p.Add(p.sortKey, p.item)
}

func (g *Groups) addMissing(keys *spill.Log) error {
	p, schema := &g.asked, g.schema.Pick(g.key)
	return row.Each(keys.All(), func(key []byte) error {
		p.sortKey, p.item = schema.AppendPackedSortKey(p.sortKey[:0], key), row.AppendField(p.item[:0], key)
		return p.Add(p.sortKey, p.item)
	})
}

func (g *Groups) addStored(r row.Row) error {
	p := &g.stored
	p.sortKey, p.item = g.schema.AppendSortKey(p.sortKey[:0], r, g.key), r.Pack(p.item[:0])
	return p.Add(p.sortKey, p.item)
}

// addInClass files an item under the server's number for its key.
func (p *pile) addInClass(class int64, item []byte) error {
	p.sortKey = binary.BigEndian.AppendUint64(p.sortKey[:0], uint64(class))
	return p.Add(p.sortKey, item)
}

// walk calls asked and stored with the items of each key in turn, and then end.
func (g *Groups) walk(asked, stored func(item []byte), end func() error) error {
	left, right := g.asked.Read(), g.stored.Read()
	var key []byte
	for left.More || right.More {
		least := left
		if !left.More || right.More && bytes.Compare(right.Key, left.Key) < 0 {
			least = right
		}
		for key = append(key[:0], least.Key...); left.More && bytes.Equal(left.Key, key); left.Next() {
			asked(left.Payload)
		}
		for ; right.More && bytes.Equal(right.Key, key); right.Next() {
			stored(right.Payload)
		}
		if err := cmp.Or(left.Err, right.Err); err != nil {
			return err
		}
		if err := end(); err != nil {
			return err
		}
	}
	return cmp.Or(left.Err, right.Err)
}

// unmatched yields, once each and in order, the keys that were asked for and have no stored row yet.
func (g *Groups) unmatched() iter.Seq2[row.Row, error] {
	return row.Produce(func(emit func(row.Row) error) error {
		var packed []byte
		var key row.Row
		return g.walk(func(item []byte) {
			field, _ := row.CutField(item)
			packed = append(packed[:0], field...)
		}, func([]byte) { packed = packed[:0] }, func() error {
			if len(packed) == 0 {
				return nil
			}
			key, packed = row.Unpack(key[:0], packed), packed[:0]
			return emit(key)
		})
	})
}

// All yields the groups in key order: the server's, if keys are inexact.
func (g *Groups) All() iter.Seq2[row.Group, error] {
	return row.Produce(func(emit func(row.Group) error) error {
		var group row.Group
		return g.walk(func(item []byte) {
			if _, record := row.CutField(item); len(record) > 0 {
				group.Source = append(group.Source, unpackRecord(record, len(g.schema)))
			}
		}, func(item []byte) {
			group.Target = append(group.Target, row.Unpack(make(row.Row, 0, len(g.schema)), item))
		}, func() error {
			full := group
			if group = (row.Group{}); full.Source == nil && full.Target == nil {
				return nil
			}
			return emit(full)
		})
	})
}

// Close frees the groups.
func (g *Groups) Close() {
	g.asked.Close()
	g.stored.Close()
}

// orClosed returns g, unless err says that it is of no use.
func (g *Groups) orClosed(err error) (*Groups, error) {
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}
