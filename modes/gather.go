package modes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// sorterShare is the fraction of the memory budget that one sorter may take.
const sorterShare = 6

// Groups holds whole rows of both sides, and gives them out by key.
type Groups struct {
	o               Options
	mu              sync.Mutex
	sorter          *spill.Sorter
	sortKey, packed []byte
}

func newGroups(o Options) *Groups {
	return &Groups{o: o, sorter: spill.NewSorter(cmp.Or(o.Memory, DefaultMemory) / sorterShare)}
}

// The kinds of member, which is the first byte of its packed form.
const (
	targetRow byte = iota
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

func (g *Groups) unpackInto(group *row.Group, packed []byte) {
	kind, packed, values := packed[0], packed[1:], make(row.Row, 0, len(g.o.Schema))
	if kind == targetRow {
		group.Target = append(group.Target, row.Unpack(values, packed))
		return
	}
	position, n := binary.Varint(packed)
	line, m := binary.Varint(packed[n:])
	group.Source = append(group.Source,
		row.Record{Row: row.Unpack(values, packed[n+m:]), Position: position, Line: line, Invalid: kind == invalidRecord})
}

func (g *Groups) addRecord(r row.Record) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sortKey, g.packed = g.o.Schema.AppendSortKey(g.sortKey[:0], r.Row, g.o.Key), packRecord(g.packed[:0], r)
	return g.sorter.Add(g.sortKey, g.packed)
}

func (g *Groups) addTarget(r row.Row) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sortKey, g.packed = g.o.Schema.AppendSortKey(g.sortKey[:0], r, g.o.Key), r.Pack(append(g.packed[:0], targetRow))
	return g.sorter.Add(g.sortKey, g.packed)
}

func (g *Groups) addToClass(class int64, packed []byte) error {
	g.sortKey = binary.BigEndian.AppendUint64(g.sortKey[:0], uint64(class))
	return g.sorter.Add(g.sortKey, packed)
}

// All yields the groups in key order: the server's, if keys are inexact.
func (g *Groups) All() iter.Seq2[row.Group, error] {
	return func(yield func(row.Group, error) bool) {
		var group row.Group
		var key []byte
		for item, err := range g.sorter.All() {
			if err != nil {
				yield(row.Group{}, err)
				return
			}
			if !bytes.Equal(item.Key, key) {
				if key != nil && !yield(group, nil) {
					return
				}
				group, key = row.Group{}, append(key[:0], item.Key...)
			}
			g.unpackInto(&group, item.Payload)
		}
		if key != nil {
			yield(group, nil)
		}
	}
}

// Close frees the groups.
func (g *Groups) Close() { g.sorter.Close() }

// orClosed returns g, unless err says that it is of no use.
func (g *Groups) orClosed(err error) (*Groups, error) {
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (f *findings) gatherFromInput(ctx context.Context, src, old Input) (*Groups, error) {
	g := newGroups(f.Options)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return row.Each(src.Fetch(ctx, f.suspects), g.addRecord) })
	group.Go(func() error {
		return row.Each(old.Fetch(ctx, &f.old), func(r row.Record) error { return g.addTarget(r.Row) })
	})
	return g.orClosed(group.Wait())
}

// gatherFromTable gathers the suspects. Where keys are inexact, the server may then show a row
// whose key narrowing had paired by its bytes and put aside. Its source row is a suspect after all.
func (f *findings) gatherFromTable(ctx context.Context, src Input, table Table) (*Groups, error) {
	if f.noted.full() {
		f.giveUp()
	}
	strays := newKeySet(f.Memory)
	var packed []byte
	watch := func(r row.Row) {
		if packed = r.Pick(f.Key).Pack(packed[:0]); f.quiet > 0 && !f.noted.has(packed) {
			strays.add(packed)
		}
	}
	g, err := gather(ctx, src.Fetch(ctx, f.suspects), f.missing, table, f.Options, watch)
	if err != nil || len(strays.hashes) == 0 {
		return g, err
	}
	wasQuiet := f.quiet
	if strays.full() {
		f.giveUp()
	} else if err = f.suspectKeys(ctx, src, strays); err != nil || f.quiet == wasQuiet {
		return g.orClosed(err)
	}
	g.Close()
	return gather(ctx, src.Fetch(ctx, f.suspects), f.missing, table, f.Options, func(row.Row) {})
}

func (f *findings) suspectKeys(ctx context.Context, src Input, keys keySet) error {
	return src.Scan(ctx, Workers(f.Memory), func(_ int, batch *row.Batch) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		for i := range batch.Len() {
			if key, _, position := batch.At(i); keys.has(key) && !f.suspects.Has(position) {
				f.suspects.Add(position)
				f.quiet--
			}
		}
		return nil
	})
}

// Gather looks up the keys of the records and groups them with the table's rows. Of the options it
// takes Schema, Key, Inexact and Memory. A record's Row may have further values after the schema's.
func Gather(ctx context.Context, records iter.Seq2[row.Record, error], table Table, o Options) (*Groups, error) {
	return gather(ctx, records, spill.NewLog(), table, o, func(row.Row) {})
}

// gather also looks up the missing keys, and shows watch the rows that inexact keys find.
func gather(ctx context.Context, records iter.Seq2[row.Record, error], missing *spill.Log, table Table, o Options, watch func(row.Row)) (*Groups, error) {
	g, keys, held := newGroups(o), spill.NewLog(), spill.NewLog()
	defer keys.Close()
	defer held.Close()
	var packed []byte
	err := row.Each(records, func(r row.Record) error {
		if err := keys.AddRow(r.Row.Pick(o.Key)); err != nil {
			return err
		}
		if !o.Inexact {
			return g.addRecord(r)
		}
		packed = packRecord(packed[:0], r)
		return held.Add(packed)
	})
	if err == nil {
		err = row.Each(missing.All(), keys.Add)
	}
	switch {
	case err != nil || keys.Len() == 0:
		return g.orClosed(err)
	case !o.Inexact:
		return g.orClosed(table.Lookup(ctx, keys.Rows(), g.addTarget))
	}
	next, stop := iter.Pull2(held.All())
	defer stop()
	classified := func(class int64) error {
		record, err, isRecord := next() // The missing keys come last, and have none.
		if err != nil || !isRecord {
			return err
		}
		return g.addToClass(class, record)
	}
	err = table.Settle(ctx, keys.Rows(), classified, func(class int64, r row.Row) error {
		watch(r)
		packed = r.Pack(append(packed[:0], targetRow))
		return g.addToClass(class, packed)
	})
	if _, _, left := next(); left && err == nil {
		err = errors.New("the server did not classify every key")
	}
	return g.orClosed(err)
}
