// Package plan holds the writes of a load, on disk if need be, and puts them in their order:
// deletes, then updates, then inserts in source order.
package plan

import (
	"encoding/binary"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// A Plan is a list of writes.
type Plan struct {
	deletes, updates *spill.Log
	inserts          *spill.Sorter
	packed           []byte
}

// New returns an empty plan that holds about that many bytes in memory.
func New(memory int) *Plan {
	return &Plan{deletes: spill.NewLog(), updates: spill.NewLog(), inserts: spill.NewSorter(memory)}
}

// Add adds an Insert, Update or Delete.
func (p *Plan) Add(change row.Change) error {
	p.packed = pack(p.packed[:0], change)
	switch change.Op {
	case row.Delete:
		return p.deletes.Add(p.packed)
	case row.Update:
		return p.updates.Add(p.packed)
	default:
		var key [8]byte
		return p.inserts.Add(binary.BigEndian.AppendUint64(key[:0], uint64(change.Position)), p.packed)
	}
}

// Changes yields the writes in order. It merges in a stream of further inserts in source order,
// which may be nil, and which it starts to read only after the updates.
func (p *Plan) Changes(streamed row.Changes) row.Changes {
	return row.Produce(func(emit func(row.Change) error) error {
		for _, log := range []*spill.Log{p.deletes, p.updates} {
			if err := row.Each(log.All(), func(packed []byte) error { return emit(unpack(packed)) }); err != nil {
				return err
			}
		}
		held := p.inserts.Read()
		emitBefore := func(position uint64) error {
			for ; held.More && binary.BigEndian.Uint64(held.Key) <= position; held.Next() {
				if err := emit(unpack(held.Payload)); err != nil {
					return err
				}
			}
			return held.Err
		}
		if streamed != nil {
			err := row.Each(streamed, func(change row.Change) error {
				if err := emitBefore(uint64(change.Position)); err != nil {
					return err
				}
				return emit(change)
			})
			if err != nil {
				return err
			}
		}
		return emitBefore(1 << 63)
	})
}

// Close frees the plan.
func (p *Plan) Close() {
	p.deletes.Close()
	p.updates.Close()
	p.inserts.Close()
}

// pack writes the operation, the position, the images' widths and then their values. An update's
// After is Unset where it is the same as its Before.
func pack(dst []byte, change row.Change) []byte {
	dst = binary.AppendVarint(append(dst, byte(change.Op)), change.Position)
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(change.Before))), uint64(len(change.After)))
	dst = change.Before.Pack(dst)
	for i, v := range change.After {
		if change.Op == row.Update && v == change.Before[i] {
			v = row.Unset
		}
		dst = row.Row{v}.Pack(dst)
	}
	return dst
}

func unpack(packed []byte) row.Change {
	change := row.Change{Op: row.Op(packed[0])}
	position, a := binary.Varint(packed[1:])
	before, b := binary.Uvarint(packed[1+a:])
	after, c := binary.Uvarint(packed[1+a+b:])
	values := row.Unpack(make(row.Row, 0, before+after), packed[1+a+b+c:])
	if change.Position = position; before > 0 {
		change.Before = values[:before:before]
	}
	if after > 0 {
		change.After = values[before:]
	}
	for i := 0; change.Op == row.Update && i < len(change.After); i++ {
		if change.After[i] == row.Unset {
			change.After[i] = change.Before[i]
		}
	}
	return change
}
