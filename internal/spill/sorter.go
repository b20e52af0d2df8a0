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

// All yields the items in order. Each is valid until the next.
func (s *Sorter) All() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		if len(s.runs) > 0 {
			if err := s.merge(yield); err != nil {
				yield(Item{}, err)
			}
			return
		}
		s.sort()
		for _, at := range s.slots {
			if !yield(cutItem(s.bytes(at)), nil) {
				return
			}
		}
	}
}

func (s *Sorter) merge(yield func(Item, error) bool) error {
	if len(s.slots) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.pages, s.slots = [][]byte{nil}, nil
	heads := make(runHeap, len(s.runs))
	for i, r := range s.runs {
		heads[i] = &runHead{reader: s.log.reader(r.start, r.end, r.count), order: i}
		if err := heads[i].advance(); err != nil {
			return err
		}
	}
	heap.Init(&heads)
	for len(heads) > 0 && yield(heads[0].item, nil) {
		if heads[0].reader.left == 0 {
			heap.Pop(&heads)
			continue
		}
		if err := heads[0].advance(); err != nil {
			return err
		}
		heap.Fix(&heads, 0)
	}
	return nil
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
