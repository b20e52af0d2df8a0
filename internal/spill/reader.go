package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// A Reader stands at one item of a sorter, which is valid until Next.
type Reader struct {
	Item
	// More is false at the end, and after an error.
	More bool
	Err  error

	pile  *pile
	slots []slot  // those to come, if the sorter has not spilled
	heads runHeap // otherwise

	large  *File
	loaded []byte // the latest large payload
}

// standAt makes a stored item the reader's.
func (r *Reader) standAt(stored Item) {
	if r.Item = (Item{stored.Key, stored.Payload[1:]}); stored.Payload[0] == inline {
		return
	}
	offset, size := int64(binary.BigEndian.Uint64(r.Payload)), int(binary.BigEndian.Uint64(r.Payload[8:]))
	r.loaded = slices.Grow(r.loaded[:0], size)[:size]
	_, r.Err = r.large.ReadAt(r.loaded, offset)
	r.Payload, r.More = r.loaded, r.Err == nil
}

// Read returns a reader at the least item. It is of no use once another has been added.
func (s *Sorter) Read() *Reader {
	r := &Reader{pile: s.filling, large: s.large, Err: s.spiller.Wait()}
	if r.Err == nil && len(s.runs) == 0 {
		s.filling.sort()
		r.slots = s.filling.slots
		r.Next()
		return r
	}
	if r.Err == nil && len(s.filling.slots) > 0 {
		r.Err = s.spill(s.filling)
	}
	r.pile, s.filling, s.spilling = nil, newPile(), newPile()
	for i := 0; i < len(s.runs) && r.Err == nil; i++ {
		head := &runHead{reader: s.log.reader(s.runs[i].start, s.runs[i].end, s.runs[i].count), order: i, common: len(s.common)}
		r.heads, r.Err = append(r.heads, head), head.advance()
	}
	if r.More = r.Err == nil; r.More {
		slices.SortFunc(r.heads, (*runHead).compare) // A sorted list is a heap.
		r.standAt(r.heads[0].item)
	}
	return r
}

// Next moves on.
func (r *Reader) Next() {
	if r.heads == nil {
		if r.More = len(r.slots) > 0; r.More {
			r.standAt(cutItem(r.pile.bytes(r.slots[0])))
			r.slots = r.slots[1:]
		}
		return
	}
	if r.heads[0].reader.left == 0 {
		last := len(r.heads) - 1
		r.heads[0] = r.heads[last]
		r.heads = r.heads[:last]
	} else {
		r.Err = r.heads[0].advance()
	}
	if r.More = r.Err == nil && len(r.heads) > 0; r.More {
		r.heads.sink()
		r.standAt(r.heads[0].item)
	}
}

// A runHead stands at the least unread item of a run.
type runHead struct {
	reader *logReader
	item   Item
	common int    // bytes with which the keys of all runs start alike
	prefix uint64 // of the rest of the item's key
	order  int
}

func (h *runHead) advance() error {
	err := h.reader.next()
	if err == nil {
		h.item = cutItem(h.reader.record)
		h.prefix = prefixOf(h.item.Key[h.common:])
	}
	return err
}

func (h *runHead) compare(other *runHead) int {
	return cmp.Or(bytes.Compare(h.item.Key, other.item.Key), h.order-other.order)
}

// before is compare, made quick by the prefixes.
func (h *runHead) before(other *runHead) bool {
	return h.prefix < other.prefix || h.prefix == other.prefix && h.compare(other) < 0
}

// A runHeap has the least head first. Package container/heap would make an indirect call of every comparison.
type runHeap []*runHead

// sink moves the first head down to its place.
func (h runHeap) sink() {
	for at, child := 0, 1; child < len(h); at, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[at]) {
			return
		}
		h[at], h[child] = h[child], h[at]
	}
}
