package modes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"iter"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// sorterShare divides the memory budget, to give the part that one sorter may take.
const sorterShare = 7

// Groups holds whole rows of both sides, and gives them out by key.
type Groups struct {
	schema    row.Schema
	key       []int
	keySchema row.Schema
	maxSize   int // of one key's rows
	// An item of sources is the packed key as one field, and then a packed record unless the source
	// lacks the key. An item of stored is a packed row. The two can be filled at the same time.
	sources, stored sortedSide
	second          *secondLookup // only under [Options.LiveSuffices]
}

// A secondLookup has the keys for which a lookup of live rows found none. Looking for their other rows may
// take a scan of the table, so that goes on in the background.
type secondLookup struct {
	*Groups
	start  func() (wait func() error)
	wait   func() error
	cancel context.CancelFunc
}

type sortedSide struct {
	_ [64]byte // keeps the two sides out of each other's cache lines
	*spill.Sorter
	sortKey, item, row []byte
}

func newGroups(o Options) *Groups {
	limit := cmp.Or(o.Memory, DefaultMemory) / sorterShare
	return &Groups{
		schema: o.Schema, key: o.Key, keySchema: o.Schema.Pick(o.Key), maxSize: maxKeySize(o.Memory),
		sources: sortedSide{Sorter: spill.NewSorter(limit)}, stored: sortedSide{Sorter: spill.NewSorter(limit)},
	}
}

// The first byte of what is packed.
const (
	missingKey byte = iota
	validRecord
	invalidRecord
)

func packRecord(dst []byte, r row.PackedRecord) []byte {
	kind := validRecord
	if r.Invalid {
		kind = invalidRecord
	}
	return append(binary.AppendVarint(binary.AppendVarint(append(dst, kind), r.Position), r.Line), r.Row...)
}

func unpackRecord(arena *row.Arena, packed []byte, width int) row.Record {
	position, n := binary.Varint(packed[1:])
	line, m := binary.Varint(packed[1+n:])
	return row.Record{Row: arena.Unpack(packed[1+n+m:], width), Position: position, Line: line, Invalid: packed[0] == invalidRecord}
}

// appendKey appends the packed key of a packed row.
func (g *Groups) appendKey(dst, packed []byte) []byte {
	rest, at := packed, 0
	for _, c := range g.key {
		if c < at {
			rest, at = packed, 0
		}
		field := row.SkipFields(rest, c-at)
		rest, at = row.SkipFields(field, 1), c+1
		dst = append(dst, field[:len(field)-len(rest)]...)
	}
	return dst
}

// packSource appends the item of a record.
func (g *Groups) packSource(dst []byte, r row.PackedRecord) []byte {
	dst, mark := row.OpenField(dst)
	return packRecord(row.CloseField(g.appendKey(dst, r.Row), mark), r)
}

func (g *Groups) addRecord(r row.Record) error {
	packed := r.Pack(g.sources.row)
	g.sources.row = packed.Row
	return g.addPackedRecord(packed)
}

func (g *Groups) addPackedRecord(r row.PackedRecord) error {
	p := &g.sources
	p.item = g.packSource(p.item[:0], r)
	key, _ := row.CutField(p.item)
	p.sortKey = g.keySchema.AppendPackedSortKey(p.sortKey[:0], key)
	return p.Add(p.sortKey, p.item)
}

func (g *Groups) addKeys(keys *spill.Log) error {
	p := &g.sources
	return row.Each(keys.All(), func(key []byte) error {
		p.sortKey, p.item = g.keySchema.AppendPackedSortKey(p.sortKey[:0], key), row.AppendField(p.item[:0], key)
		return p.Add(p.sortKey, p.item)
	})
}

func (g *Groups) addStored(r row.Row) error {
	g.stored.row = r.Pack(g.stored.row[:0])
	return g.addPackedStored(g.stored.row)
}

func (g *Groups) addPackedStored(packed []byte) error {
	p := &g.stored
	p.item = g.appendKey(p.item[:0], packed)
	p.sortKey = g.keySchema.AppendPackedSortKey(p.sortKey[:0], p.item)
	return p.Add(p.sortKey, packed)
}

// addInClass files an item under the server's number for its key.
func (p *sortedSide) addInClass(class int64, item []byte) error {
	p.sortKey = binary.BigEndian.AppendUint64(p.sortKey[:0], uint64(class))
	return p.Add(p.sortKey, item)
}

// keys yields, once each and in order, the keys that are to be looked up.
func (g *Groups) keys() iter.Seq2[row.Row, error] {
	return row.Produce(func(emit func(row.Row) error) error {
		var last []byte
		var key row.Row
		return row.Each(g.sources.All(), func(item spill.Item) error {
			if last != nil && bytes.Equal(item.Key, last) {
				return nil
			}
			packed, _ := row.CutField(item.Payload)
			last, key = append(last[:0], item.Key...), row.Unpack(key[:0], packed)
			return emit(key)
		})
	})
}

// All yields the groups in key order: the server's, if keys are inexact. Under
// [Options.LiveSuffices] the keys that have a live row come first, and they can be read only once.
func (g *Groups) All() iter.Seq2[row.Group, error] {
	if g.second == nil {
		return row.Produce(g.each)
	}
	return row.Concat(g.Phases())
}

// Phases is [Groups.All] in two parts, to be read once and in turn. The second has the keys without a live
// row under [Options.LiveSuffices], and else is empty. The table's session is free once the first has ended.
func (g *Groups) Phases() (ready, later iter.Seq2[row.Group, error]) {
	if g.second == nil {
		return row.Produce(g.drain), row.Stream[row.Group]()
	}
	ready = row.Produce(func(emit func(row.Group) error) error {
		err := g.drain(func(group row.Group) error {
			if group.Target == nil {
				return row.Each(row.Stream(group.Source...), g.second.addRecord)
			}
			return emit(group)
		})
		if err == nil && g.second.sources.Len() > 0 {
			g.second.wait = g.second.start()
		}
		return err
	})
	later = row.Produce(func(emit func(row.Group) error) error {
		if err := g.second.wait(); err != nil {
			return err
		}
		return g.second.drain(emit)
	})
	return ready, later
}

// drain is each, after which the sides are freed.
func (g *Groups) drain(emit func(row.Group) error) error {
	defer g.sources.Close()
	defer g.stored.Close()
	return g.each(emit)
}

// each merges the two sides.
func (g *Groups) each(emit func(row.Group) error) error {
	sources, stored := g.sources.Read(), g.stored.Read()
	var key []byte
	var arena row.Arena
	for sources.More || stored.More {
		least := sources
		if !sources.More || stored.More && bytes.Compare(stored.Key, sources.Key) < 0 {
			least = stored
		}
		var group row.Group
		size := 0
		for key = append(key[:0], least.Key...); sources.More && bytes.Equal(sources.Key, key); sources.Next() {
			if _, record := row.CutField(sources.Payload); len(record) > 0 {
				r := unpackRecord(&arena, record, len(g.schema))
				if group.Source, size = arena.AppendRecord(group.Source, r), size+r.Row.Size()+rowOverhead; size > g.maxSize {
					return errKeyTooLarge(g.schema.Describe(r.Row, g.key), g.maxSize)
				}
			}
		}
		for ; stored.More && bytes.Equal(stored.Key, key); stored.Next() {
			r := arena.Unpack(stored.Payload, len(g.schema))
			if group.Target, size = arena.AppendRow(group.Target, r), size+r.Size()+rowOverhead; size > g.maxSize {
				return errKeyTooLarge(g.schema.Describe(r, g.key), g.maxSize)
			}
		}
		err := cmp.Or(sources.Err, stored.Err)
		if err == nil && (group.Source != nil || group.Target != nil) {
			err = emit(group)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(sources.Err, stored.Err)
}

// Close frees the groups.
func (g *Groups) Close() {
	g.sources.Close()
	g.stored.Close()
	if g.second != nil {
		g.second.cancel()
		_ = g.second.wait()
		g.second.Close()
	}
}

// orClosed returns g, unless err says that it is of no use.
func (g *Groups) orClosed(err error) (*Groups, error) {
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}
