package modes

import (
	"context"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/row"
)

const (
	// partitions is few enough that filling them all stays in the core's cache, and enough that
	// one of them fits in memory for some hundreds of millions of rows.
	partitionBits = 8
	partitions    = 1 << partitionBits
	pageSize      = 8 << 10
)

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
	total  int // of all entries that were added
	spare  [][]byte
	stored bool
}

func newIndex(s *store, which side, limit int) *index {
	return &index{store: s, side: which, limit: limit}
}

// A pen is one goroutine's way into an index: the page of each partition that it is filling.
type pen struct {
	index *index
	pages [partitions][]byte
}

// fill adds the entries of a whole side.
func (x *index) fill(ctx context.Context, from Side, workers int, seed uint64) error {
	pens := make([]pen, workers)
	for i := range pens {
		pens[i].index = x
	}
	err := from.Scan(ctx, workers, func(worker int, batch *row.Batch) error {
		var e entry
		for i := range batch.Len() {
			e.take(batch, i, seed)
			if err := pens[worker].add(&e); err != nil {
				return err
			}
		}
		return nil
	})
	for i := 0; i < len(pens) && err == nil; i++ {
		err = pens[i].close()
	}
	return err
}

func (p *pen) add(e *entry) (err error) {
	const overhead = digestSize + 16
	partition := int(xxh3.Hash(e.key) >> (64 - partitionBits))
	page := &p.pages[partition]
	if len(*page) > 0 && len(*page)+len(e.key)+overhead > pageSize {
		if *page, err = p.index.swap(partition, *page); *page == nil {
			*page = make([]byte, 0, pageSize)
		}
	}
	*page = e.pack(*page)
	return err
}

func (p *pen) close() error {
	for partition, page := range p.pages {
		if len(page) > 0 {
			if _, err := p.index.swap(partition, page); err != nil {
				return err
			}
		}
	}
	return nil
}

// swap takes a filled page, and returns an empty one if there is one to spare.
func (x *index) swap(partition int, page []byte) (empty []byte, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.pages[partition] = append(x.pages[partition], page)
	x.total += len(page)
	if x.size += cap(page); x.size > x.limit {
		err = x.flush()
	}
	if last := len(x.spare) - 1; last >= 0 {
		empty, x.spare = x.spare[last][:0], x.spare[:last]
	}
	return empty, err
}

// flush moves all pages to the store, as one value per partition.
func (x *index) flush() error {
	var value []byte
	for partition, pages := range x.pages {
		value = value[:0]
		for _, page := range pages {
			value = append(value, page...)
		}
		if x.spare, x.pages[partition] = append(x.spare, pages...), nil; len(value) > 0 {
			if err := x.store.add(x.side, partition, value); err != nil {
				return err
			}
		}
	}
	x.size, x.stored = 0, true
	return nil
}

// take shows a partition's entries, oldest first, and frees their memory. Different partitions
// may be taken at once.
func (x *index) take(partition int, show func(packed []byte)) (err error) {
	if x.stored {
		err = x.store.read(x.side, partition, show)
	}
	for _, page := range x.pages[partition] {
		show(page)
	}
	x.pages[partition] = nil
	return err
}
