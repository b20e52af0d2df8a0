package spill

import (
	"bytes"
	"cmp"
	"container/heap"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

const (
	pageSize = 256 << 10
	slotSize = 24
)

// An Item is a sort key and its payload.
type Item struct{ Key, Payload []byte }

// A Sorter orders items by key. Items with equal keys keep the order in which they were added.
type Sorter struct {
	limit int
	pages [][]byte // items of the run being gathered; paged, so that growing copies nothing
	page  int      // the one being filled
	slots []slot
	size  int
	log   *Log
	runs  []run
	item  []byte
}

// A slot stands for an item while sorting. The key's first bytes settle most comparisons.
type slot struct {
	prefix           uint64
	page, start, end uint32
}

// A run is a sorted stretch of the log.
type run struct{ start, end, count int64 }

// NewSorter returns a Sorter that holds about limit bytes in memory.
func NewSorter(limit int) *Sorter { return &Sorter{limit: limit, log: NewLog(), pages: [][]byte{nil}} }

// Add adds a copy of an item.
func (s *Sorter) Add(key, payload []byte) error {
	s.item = append(row.AppendField(s.item[:0], key), payload...)
	if filled := len(s.pages[s.page]); filled > 0 && filled+len(s.item) > pageSize {
		if s.page++; s.page == len(s.pages) {
			s.pages = append(s.pages, make([]byte, 0, pageSize))
		}
	}
	var prefix [8]byte
	copy(prefix[:], key)
	start := len(s.pages[s.page])
	s.pages[s.page] = append(s.pages[s.page], s.item...)
	s.slots = append(s.slots, slot{binary.BigEndian.Uint64(prefix[:]), uint32(s.page), uint32(start), uint32(start + len(s.item))})
	if s.size += len(s.item) + slotSize; s.size > s.limit {
		return s.spill()
	}
	return nil
}

func (s *Sorter) bytes(at slot) []byte { return s.pages[at.page][at.start:at.end] }

func cutItem(data []byte) Item {
	key, payload := row.CutField(data)
	return Item{key, payload}
}

func (s *Sorter) sort() {
	slices.SortFunc(s.slots, func(a, b slot) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return cmp.Or(bytes.Compare(cutItem(s.bytes(a)).Key, cutItem(s.bytes(b)).Key),
			cmp.Compare(a.page, b.page), cmp.Compare(a.start, b.start))
	})
}

func (s *Sorter) spill() error {
	s.sort()
	start := s.log.file.Size()
	for _, at := range s.slots {
		if err := s.log.Add(s.bytes(at)); err != nil {
			return err
		}
	}
	s.runs = append(s.runs, run{start, s.log.file.Size(), int64(len(s.slots))})
	for i := range s.pages {
		s.pages[i] = s.pages[i][:0]
	}
	s.page, s.slots, s.size = 0, s.slots[:0], 0
	return nil
}

// Len returns the number of items.
func (s *Sorter) Len() int64 { return s.log.Len() + int64(len(s.slots)) }

// A Reader stands at one item of a sorter, which is valid until Next.
type Reader struct {
	Item
	// More is false at the end, and after an error.
	More bool
	Err  error

	sorter *Sorter
	slots  []slot  // those to come, if the sorter has not spilled
	heads  runHeap // otherwise
}

// Read returns a reader at the least item. It is of no use once another has been added.
func (s *Sorter) Read() *Reader {
	r := &Reader{sorter: s}
	if len(s.runs) == 0 {
		s.sort()
		r.slots = s.slots
		r.Next()
		return r
	}
	if len(s.slots) > 0 {
		r.Err = s.spill()
	}
	s.pages, s.page, s.slots = [][]byte{nil}, 0, nil
	for i := 0; i < len(s.runs) && r.Err == nil; i++ {
		head := &runHead{reader: s.log.reader(s.runs[i].start, s.runs[i].end, s.runs[i].count), order: i}
		r.heads, r.Err = append(r.heads, head), head.advance()
	}
	if r.More = r.Err == nil; r.More {
		heap.Init(&r.heads)
		r.Item = r.heads[0].item
	}
	return r
}

// Next moves on.
func (r *Reader) Next() {
	if r.heads == nil {
		if r.More = len(r.slots) > 0; r.More {
			r.Item, r.slots = cutItem(r.sorter.bytes(r.slots[0])), r.slots[1:]
		}
		return
	}
	if r.heads[0].reader.left == 0 {
		heap.Pop(&r.heads)
	} else if r.Err = r.heads[0].advance(); r.Err == nil {
		heap.Fix(&r.heads, 0)
	}
	if r.More = r.Err == nil && len(r.heads) > 0; r.More {
		r.Item = r.heads[0].item
	}
}

// All yields the items in order. Each is valid until the next.
func (s *Sorter) All() iter.Seq2[Item, error] {
	return row.Produce(func(emit func(Item) error) error {
		r := s.Read()
		for ; r.More; r.Next() {
			if err := emit(r.Item); err != nil {
				return err
			}
		}
		return r.Err
	})
}

// Close frees the sorter.
func (s *Sorter) Close() {
	s.log.Close()
	s.pages, s.slots = nil, nil
}

type runHead struct {
	reader *logReader
	item   Item
	order  int
}

func (h *runHead) advance() error {
	err := h.reader.next()
	if err == nil {
		h.item = cutItem(h.reader.record)
	}
	return err
}

type runHeap []*runHead

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].item.Key, h[j].item.Key), h[i].order-h[j].order) < 0
}
func (h *runHeap) Push(head any) { *h = append(*h, head.(*runHead)) }
func (h *runHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
