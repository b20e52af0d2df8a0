package feed

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// mayBeTooLarge reports whether a block is large enough that its records need checkSize.
func (f *Feed) mayBeTooLarge(block *source.Block) bool {
	return f.binding.MaxRowSize > 0 && len(block.Data) > f.binding.MaxRowSize
}

// checkSize refuses a record whose fields together have more bytes than the limit.
func (c *converter) checkSize(limit int) error {
	size := 0
	for _, field := range c.record.Fields {
		size += len(field)
	}
	if size <= limit || c.record.Blank {
		return nil
	}
	cause := row.Cause{Place: place(c.origin, c.record.Line), Problem: row.TooLarge}
	return cause.Wrap(fmt.Errorf("%s: the row has %s, and the memory budget allows %s for one",
		cause.Place, humanize.Bytes(uint64(size)), humanize.Bytes(uint64(limit))))
}

// checkSizes reads the whole source, and checks no more than the size of each record.
func (f *Feed) checkSizes(ctx context.Context) error {
	c := f.newConverter()
	return f.each(ctx, 1, func(_, _ int, block source.Block) error {
		if !f.mayBeTooLarge(&block) {
			return nil
		}
		c.start(block)
		return records(block, &c.record, func(int) error { return c.checkSize(f.binding.MaxRowSize) })
	})
}

// blockSize returns the bytes of a block that has been read.
func (s *Spool) blockSize(number int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blocks[number].size
}
