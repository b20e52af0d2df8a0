package spill

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowdelta/rowdelta/row"
)

// largePayload is the size from which a payload waits on disk. A merge holds an item of every
// run, which would otherwise be all of them.
const largePayload = readSize

// An Item is a sort key and its payload.
type Item struct{ Key, Payload []byte }

// A Sorter orders items by key. Items with equal keys keep the order in which they were added.
type Sorter struct {
	limit int
	count int64
	// While one pile is being filled, another goroutine sorts the other and adds it to the runs.
	filling, spilling *pile
	spiller           errgroup.Group
	log               *Log
	runs              []run
	common            []byte // what all keys in the runs start with
	large             *File  // the large payloads
}

// A stored item's payload starts with one of these.
const (
	inline byte = iota // The payload follows.
	onDisk             // Its offset and size among the large payloads follow.
)

// A run is a sorted stretch of the log.
type run struct{ start, end, count int64 }

// NewSorter returns a Sorter that holds about limit bytes in memory.
func NewSorter(limit int) *Sorter {
	return &Sorter{limit: limit / 2, log: NewLog(), large: NewFile(0), filling: newPile(), spilling: newPile()}
}

// Add adds a copy of an item.
func (s *Sorter) Add(key, payload []byte) error {
	s.count++
	if len(payload) < largePayload {
		s.filling.add(key, inline, payload)
	} else {
		place := binary.BigEndian.AppendUint64(nil, uint64(s.large.Size()))
		s.filling.add(key, onDisk, binary.BigEndian.AppendUint64(place, uint64(len(payload))))
		if err := s.large.Append(payload); err != nil {
			return err
		}
	}
	if s.filling.size <= s.limit {
		return nil
	}
	if err := s.spiller.Wait(); err != nil {
		return err
	}
	full := s.filling
	s.filling, s.spilling = s.spilling, full
	s.spiller.Go(func() error { return s.spill(full) })
	return nil
}

func cutItem(data []byte) Item {
	key, payload := row.CutField(data)
	return Item{key, payload}
}

// spill empties a pile into a run.
func (s *Sorter) spill(p *pile) error {
	p.sort()
	start := s.log.file.Size()
	for some := range slices.Chunk(p.slots, prefetchedAtOnce) {
		p.prefetch(some)
		for _, at := range some {
			if err := s.log.Add(p.bytes(at)); err != nil {
				return err
			}
		}
	}
	if len(s.runs) == 0 {
		s.common = bytes.Clone(p.common)
	}
	s.runs, s.common = append(s.runs, run{start, s.log.file.Size(), int64(len(p.slots))}), commonStart(s.common, p.common)
	p.empty()
	return nil
}

// Len returns the number of items.
func (s *Sorter) Len() int64 { return s.count }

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
	_ = s.spiller.Wait()
	s.log.Close()
	s.large.Close()
	s.filling, s.spilling, s.runs = newPile(), newPile(), nil
}
