package modes

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// chunkSize is how many bytes of entries pass from a reader to the merge at once.
const chunkSize = 64 << 10

// An outOfOrder error marks a row whose key is less than the one before it.
type outOfOrder struct {
	side Side
	ref  int64
}

func (outOfOrder) Error() string { return "out of key order" }

// merge finds the candidates by reading both sides in key order.
func (f *finder) merge(ctx context.Context, src Input, target Side, seed uint64) error {
	group, groupCtx := errgroup.WithContext(ctx)
	left, right := f.startCursor(groupCtx, group, src, seed), f.startCursor(groupCtx, group, target, seed)
	group.Go(func() error { return f.mergeCursors(left, right) })
	err := group.Wait()
	if misplaced, ok := errors.AsType[outOfOrder](err); ok {
		return f.explainOutOfOrder(ctx, misplaced.side.(Input), misplaced.ref)
	}
	if err == nil && right.unordered {
		// The server has sorted the keys in another order than ours, so the merge may have missed
		// pairs. It has still found every key that could be missing, and the lookups correct the rest.
		f.widenToAll()
	}
	return err
}

func (f *finder) explainOutOfOrder(ctx context.Context, input Input, position int64) error {
	record, err := fetchOne(ctx, input, position)
	if err != nil {
		return err
	}
	cause := row.Cause{Place: input.Place(record), Key: f.Schema.Describe(record.Row, f.Key), Problem: row.OutOfOrder}
	return cause.Wrap(fmt.Errorf("%s: key %s is less than the one before it, but sorted mode needs key order "+
		"(numbers and times by value, text by bytes, NULL first)", cause.Place, cause.Key))
}

func (f *finder) mergeCursors(src, target *cursor) error {
	var key, sortKey []byte
	var sources, targets []int64
	err := errors.Join(src.advance(), target.advance())
	for err == nil && (src.more || target.more) {
		least := src
		if !src.more || target.more && bytes.Compare(target.sortKey, src.sortKey) < 0 {
			least = target
		}
		key, sortKey = append(key[:0], least.entry.key...), append(sortKey[:0], least.sortKey...)
		var t tally
		for targets = targets[:0]; err == nil && target.at(sortKey); err = target.advance() {
			t.addTarget(&target.entry)
			targets = append(targets, target.entry.ref)
		}
		for sources = sources[:0]; err == nil && src.at(sortKey); err = src.advance() {
			t.addSource(&src.entry)
			sources = append(sources, src.entry.ref)
		}
		if err != nil {
			break
		}
		o := f.outcomeOf(&t)
		for _, position := range sources {
			f.noteSource(position, o)
		}
		for _, position := range targets {
			f.noteTarget(position, o)
		}
		f.count(&t, o)
		err = f.noteKey(key, &t, o)
	}
	return err
}

// A cursor walks one side's entries, which another goroutine reads, and checks their order.
type cursor struct {
	side   Side
	keys   row.Schema
	chunks chan []byte
	rest   []byte

	more              bool
	entry             entry
	sortKey, previous []byte
	unordered         bool
}

// startCursor starts reading a side. If that fails the cursor just ends; the group has the error.
func (f *finder) startCursor(ctx context.Context, group *errgroup.Group, side Side, seed uint64) *cursor {
	c := &cursor{side: side, keys: f.Schema.Pick(f.Key), chunks: make(chan []byte, 4)}
	var chunk []byte
	send := func() error {
		select {
		case c.chunks <- chunk:
			chunk = make([]byte, 0, chunkSize+chunkSize/8)
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	group.Go(func() error {
		defer close(c.chunks)
		err := f.readInOrder(ctx, side, seed, func(e *entry) error {
			if chunk = e.pack(chunk); len(chunk) < chunkSize {
				return nil
			}
			return send()
		})
		if err != nil {
			return err
		}
		return send()
	})
	return c
}

// readInOrder gives a side's entries, sorted here if their order is arbitrary.
func (f *finder) readInOrder(ctx context.Context, side Side, seed uint64, each func(*entry) error) error {
	var e entry
	scan := func(each func(*entry) error) error {
		return side.ScanInOrder(ctx, func(_ int, batch *row.Batch) error {
			for i := range batch.Len() {
				e.take(batch, i, seed)
				if err := each(&e); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if input, ok := side.(Input); !ok || !input.Unordered() {
		return scan(each)
	}
	sorter := spill.NewSorter(f.Memory / sorterShare)
	defer sorter.Close()
	keys := f.Schema.Pick(f.Key)
	var sortKey, packed []byte
	err := scan(func(e *entry) error {
		sortKey, packed = keys.AppendPackedSortKey(sortKey[:0], e.key), e.pack(packed[:0])
		return sorter.Add(sortKey, packed)
	})
	if err != nil {
		return err
	}
	for item, err := range sorter.All() {
		if err == nil {
			e.unpack(item.Payload)
			err = each(&e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) at(sortKey []byte) bool { return c.more && bytes.Equal(c.sortKey, sortKey) }

func (c *cursor) advance() error {
	for c.more = true; len(c.rest) == 0; {
		if c.rest, c.more = <-c.chunks; !c.more {
			return nil
		}
	}
	c.rest = c.entry.unpack(c.rest)
	c.previous, c.sortKey = c.sortKey, c.keys.AppendPackedSortKey(c.previous[:0], c.entry.key)
	if bytes.Compare(c.previous, c.sortKey) <= 0 {
		return nil
	}
	c.unordered = true
	if _, ok := c.side.(Input); ok {
		return outOfOrder{c.side, c.entry.ref}
	}
	return nil
}
