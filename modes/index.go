package modes

import (
	"cmp"
	"context"
	"sync"

	"github.com/rowdelta/rowdelta/row"
)

const (
	partitionBits = 8
	// partitions is few enough that filling them all stays in the core's cache, and enough that
	// one of them fits in memory for some hundreds of millions of rows.
	partitions = 1 << partitionBits
	pageSize   = 1 << 10
	// pageOverhead is what a page takes in its partition's list.
	pageOverhead = 32
)

func partitionOf(keyHash uint64) int { return int(keyHash >> (keyHashBits - partitionBits)) }

// A side tells the two indexes in one store apart.
type side byte

const (
	targetSide side = iota
	sourceSide
)

// An index holds one side's packed entries by partition: in memory up to a limit, then in a store.
type index struct {
	store *store
	side  side
	limit int

	mu     sync.Mutex
	pages  [partitions][][]byte
	size   int // of the pages
	spare  [][]byte
	stored bool
	totals [partitions]int // bytes of entries, in memory or not

	// moving is held while a partition goes to the store, and guards the rest.
	moving sync.Mutex
	turn   int // the partition that has waited longest
	value  []byte
}

func newIndex(s *store, which side, limit int) *index {
	return &index{store: s, side: which, limit: limit}
}

// fill adds the entries of a whole side.
func (x *index) fill(ctx context.Context, from Side, workers int, form entryForm) error {
	fillers := make([]filler, workers)
	for i := range fillers {
		fillers[i].index = x
	}
	err := from.Scan(ctx, workers, func(worker int, batch *row.Batch) error { return fillers[worker].addBatch(batch, form) })
	for i := 0; i < len(fillers) && err == nil; i++ {
		err = fillers[i].close()
	}
	return err
}

// swap takes a filled page, and returns an empty one if there is one to spare. Near the limit, one
// caller at a time makes room, and the others wait for that only at the limit.
func (x *index) swap(partition int, page []byte) (empty []byte, err error) {
	x.mu.Lock()
	x.pages[partition] = append(x.pages[partition], page)
	x.size, x.totals[partition] = x.size+cap(page)+pageOverhead, x.totals[partition]+len(page)
	if last := len(x.spare) - 1; last >= 0 {
		empty, x.spare = x.spare[last][:0], x.spare[:last]
	}
	size := x.size
	x.mu.Unlock()
	if size > x.limit {
		x.moving.Lock()
	} else if size <= x.limit-x.limit/16 || !x.moving.TryLock() {
		return empty, nil
	}
	defer x.moving.Unlock()
	return empty, x.moveNext()
}

// moveNext moves the pages of the next partition that has any to the store, as one value.
func (x *index) moveNext() error {
	var partition int
	var pages [][]byte
	x.mu.Lock()
	for i := 0; i < partitions && pages == nil; i++ {
		partition, x.turn = x.turn, (x.turn+1)%partitions
		pages, x.pages[partition] = x.pages[partition], nil
	}
	x.mu.Unlock()
	x.value = x.value[:0]
	size := 0
	for _, page := range pages {
		x.value, size = append(x.value, page...), size+cap(page)+pageOverhead
	}
	x.mu.Lock()
	x.size, x.spare, x.stored = x.size-size, append(x.spare, pages...), true
	x.mu.Unlock()
	if pages == nil {
		return nil
	}
	return x.store.add(x.side, partition, x.value)
}

// flush moves all pages to the store, once the fillers are closed.
func (x *index) flush() (err error) {
	for x.stored = true; x.size > 0 && err == nil; {
		err = x.moveNext()
	}
	x.spare = nil
	return err
}

// take appends a partition's entries, oldest first, and frees their memory. Different partitions
// may be taken at once.
func (x *index) take(dst []byte, partition int) (_ []byte, err error) {
	err = x.each(partition, func(entries []byte) { dst = append(dst, entries...) })
	x.pages[partition] = nil
	return dst, err
}

// each gives a partition's entries to do, oldest first and some at a time. It must not keep them.
func (x *index) each(partition int, do func(entries []byte)) (err error) {
	if x.stored {
		err = x.store.read(x.side, partition, do)
	}
	for _, page := range x.pages[partition] {
		do(page)
	}
	return err
}

// eachEntry gives do the entries of a partition, one at a time, until it fails. An entry is valid only during the call.
func (x *index) eachEntry(partition int, do func(*entry) error) (err error) {
	readErr := x.each(partition, func(entries []byte) {
		var e entry
		for len(entries) > 0 && err == nil {
			entries = e.unpack(entries)
			err = do(&e)
		}
	})
	return cmp.Or(readErr, err)
}
