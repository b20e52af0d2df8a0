package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// spoolMemory is how much of a stream is kept without a temporary file.
const spoolMemory = 8 << 20

// A Spool lets a source, which can be read once, be read again and from several goroutines.
// Blocks of a plain file are read from it again; of anything else the spool keeps a copy.
type Spool struct {
	*source.Source
	// Progress, if set, is told how much of the source's Size has been read.
	Progress func(done int64)
	// TypesApplied names the columns whose --column-type was for a file that a query has read, and
	// so is not for the target.
	TypesApplied []string

	mu     sync.Mutex
	next   func() (source.Block, error, bool)
	stop   func()
	end    error // io.EOF after the last block
	blocks []spooled
	copies *spill.File
	done   int64

	drained chan struct{} // closed once end is set
	rival   *Spool        // see [ShareCores]
}

// A spooled block is one that has been read. It has no Data, and its Offset is in the spool's copies if it has neither Path nor Store.
type spooled struct {
	source.Block
	size     int
	checksum uint64
}

// NewSpool takes over the source.
func NewSpool(src *source.Source) *Spool {
	s := &Spool{Source: src, copies: spill.NewFile(spoolMemory), drained: make(chan struct{})}
	s.next, s.stop = iter.Pull2(src.Blocks)
	return s
}

// Close closes the source. It has been read, or is of no further use, so an error is ignored.
func (s *Spool) Close() {
	s.stop()
	_ = s.Source.Close()
	s.copies.Close()
}

// read returns block i with its data in buf, or io.EOF. Blocks are first asked for in order.
func (s *Spool) read(i int, buf []byte) (source.Block, error) {
	s.mu.Lock()
	for i >= len(s.blocks) {
		if block, err := s.pull(buf); err != nil || i < len(s.blocks) {
			s.mu.Unlock()
			return block, err
		}
	}
	kept := s.blocks[i]
	kept.Data = slices.Grow(buf[:0], kept.size)[:kept.size]
	if kept.Store != nil {
		s.mu.Unlock()
		_, err := kept.Store.ReadAt(kept.Data, kept.Offset)
		return kept.Block, err
	}
	if kept.Path == "" {
		if s.end == nil {
			defer s.mu.Unlock()
		} else {
			s.mu.Unlock() // Nothing more is appended, so reads may run at once.
		}
		_, err := s.copies.ReadAt(kept.Data, kept.Offset)
		return kept.Block, err
	}
	s.mu.Unlock()
	return kept.Block, kept.reread()
}

func (s *Spool) pull(buf []byte) (source.Block, error) {
	if s.end != nil {
		return source.Block{}, s.end
	}
	block, err, more := s.next()
	if !more {
		s.end = io.EOF
		close(s.drained)
		return block, s.end
	}
	kept := spooled{Block: block, size: len(block.Data), checksum: xxh3.Hash(block.Data)}
	if kept.Data = nil; err == nil && block.Path == "" && block.Store == nil {
		kept.Offset = s.copies.Size()
		err = s.copies.Append(block.Data)
	}
	if err != nil {
		s.end = fmt.Errorf("%w", err) // Even io.EOF from a source is a failure, and not the end.
		close(s.drained)
		return block, s.end
	}
	s.blocks, block.Data = append(s.blocks, kept), append(buf[:0], block.Data...)
	if s.done += block.Progress; s.Progress != nil {
		s.Progress(s.done)
	}
	return block, nil
}

func (b *spooled) reread() error {
	file, err := os.Open(b.Path)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%s %w", b.Path, source.ErrChanged)
	}
	if err != nil {
		return err
	}
	_, err = file.ReadAt(b.Data, b.Offset)
	if errors.Is(err, io.EOF) || err == nil && xxh3.Hash(b.Data) != b.checksum {
		err = fmt.Errorf("%s %w", b.Path, source.ErrChanged)
	}
	return errors.Join(err, file.Close())
}

// known returns the number of blocks that have been read.
func (s *Spool) known() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.blocks)
}

func (s *Spool) origin(position int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blocks[source.BlockOf(position)].Origin
}

// each gives every block to one of the workers. Of several errors it returns the one that is
// first in the source, so that the message is the same on every run.
func (s *Spool) each(ctx context.Context, workers int, do func(worker, number int, block source.Block) error) error {
	var (
		mu       sync.Mutex
		group    sync.WaitGroup
		next     int
		failedAt = math.MaxInt
		failure  error
	)
	take := func() (number int, ok bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, failure == nil
	}
	ending := make(chan struct{})
	end := sync.OnceFunc(func() { close(ending) })
	for worker := range workers {
		group.Go(func() {
			s.awaitCore(worker, ending)
			defer end()
			var block source.Block
			for number, ok := take(); ok; number, ok = take() {
				err := context.Cause(ctx)
				if err == nil {
					if block, err = s.read(number, block.Data); err == nil {
						err = do(worker, number, block)
					}
				}
				mu.Lock()
				if err != nil && number < failedAt {
					failedAt, failure = number, err
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	if failure == io.EOF { //nolint:errorlint // A wrapped io.EOF comes from the source, and is a failure.
		return nil
	}
	return failure
}

// Drain reads the whole source, so that it holds no connection any more.
func (s *Spool) Drain(ctx context.Context) error {
	return s.each(ctx, 1, func(int, int, source.Block) error { return nil })
}

// records calls do for each record of a block, blank ones included, with its index.
func records(block source.Block, rec *source.Record, do func(index int) error) error {
	cursor, err := block.Format.Open(block)
	for index := 0; err == nil; index++ {
		var more bool
		if more, err = cursor.Next(rec); !more || err != nil {
			break
		}
		err = do(index)
	}
	return err
}

// A Measure is what a pass over the source shows of one column.
type Measure struct {
	HasEmpty bool
	Longest  int // in bytes
}

// Measure reads the whole source, and returns a Measure per column.
func (s *Spool) Measure(ctx context.Context) ([]Measure, error) {
	measures := make([]Measure, len(s.Columns))
	var rec source.Record
	return measures, s.each(ctx, 1, func(_, _ int, block source.Block) error {
		return records(block, &rec, func(int) error {
			for i := 0; i < len(measures) && !rec.Blank && rec.Fault == nil; i++ {
				m := &measures[i]
				m.HasEmpty, m.Longest = m.HasEmpty || len(rec.Fields[i]) == 0, max(m.Longest, len(rec.Fields[i]))
			}
			return nil
		})
	})
}

var errFound = errors.New("found")

// Empty reports whether the source has no rows, valid or not.
func (s *Spool) Empty(ctx context.Context) (bool, error) {
	var rec source.Record
	err := s.each(ctx, 1, func(_, _ int, block source.Block) error {
		return records(block, &rec, func(int) error {
			if rec.Blank {
				return nil
			}
			return errFound
		})
	})
	if errors.Is(err, errFound) {
		return false, nil
	}
	return true, err
}

// Begun reports whether any block has been asked for.
func (s *Spool) Begun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.blocks) > 0 || s.end != nil
}

// Again yields all blocks, whether or not they have been read before.
func (s *Spool) Again() iter.Seq2[source.Block, error] {
	return row.Produce(func(emit func(source.Block) error) (err error) {
		var block source.Block
		for number := 0; err == nil; number++ {
			if block, err = s.read(number, block.Data); err == io.EOF { //nolint:errorlint // Only the spool's own is the end.
				return nil
			} else if err == nil {
				err = emit(block)
			}
		}
		return err
	})
}
