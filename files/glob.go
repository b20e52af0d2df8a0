package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// expand returns the files that a name stands for, in name order.
func expand(name string) ([]string, error) {
	if _, err := os.Lstat(name); err == nil || !strings.ContainsAny(name, "*?[") {
		return []string{name}, nil
	}
	paths, err := filepath.Glob(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// As in a shell, a wildcard passes over hidden files, and so over the lock files of Excel.
	paths = slices.DeleteFunc(paths, func(path string) bool { return isHidden(path) && !isHidden(name) })
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s: %w", name, os.ErrNotExist)
	}
	slices.Sort(paths)
	return paths, nil
}

func isHidden(path string) bool {
	base := filepath.Base(path)
	return strings.HasPrefix(base, ".") || strings.HasPrefix(base, "~$")
}

// A series is several files read as one source, with one of them open at a time.
type series struct {
	source.Source
	first *source.Source
	rest  []*input
	open  func(*input) (*source.Source, error)
}

// openSeries opens the first of the inputs, and returns a source that goes on with the others.
func openSeries(ctx context.Context, name string, inputs []*input, open opener, opts Options) (*source.Source, error) {
	first, err := open(ctx, inputs[0], opts)
	if err != nil || len(inputs) == 1 {
		return first, err
	}
	opts.Expected = first.Columns.Names()
	s := &series{Source: *first, first: first, rest: inputs[1:]}
	s.open = func(in *input) (*source.Source, error) { return open(ctx, in, opts) }
	s.Name, s.Size, s.Skipped, s.Blocks = name, totalSize(inputs), 0, s.blocks
	// A column that cannot be NULL in the first file may be NULL in the others.
	s.Columns = slices.Clone(first.Columns)
	for i := range s.Columns {
		s.Columns[i].NotNull = false
	}
	return &s.Source, nil
}

// totalSize is the size of a series of delimited files. It is zero for zip archives and the other
// formats, whose size is not known without opening every file.
func totalSize(inputs []*input) (total int64) {
	for _, in := range inputs {
		if in.found == nil || in.member != "" || in.kind() != delimited {
			return 0
		}
		total += in.found.Size()
	}
	return total
}

func (s *series) blocks(yield func(source.Block, error) bool) {
	more, err := s.yieldFile(s.first, yield)
	for i := 0; more && err == nil && i < len(s.rest); i++ {
		var file *source.Source
		if file, err = s.open(s.rest[i]); err == nil {
			more, err = s.yieldFile(file, yield)
		}
	}
	if more && err != nil {
		yield(source.Block{}, err)
	}
}

// yieldFile yields the blocks of a file and closes it. It returns false if yield did.
func (s *series) yieldFile(file *source.Source, yield func(source.Block, error) bool) (more bool, err error) {
	defer func() { err = errors.Join(err, file.Close()) }()
	order, err := align(namedColumns{s.first.Name, s.Columns}, namedColumns{file.Name, file.Columns})
	if err != nil {
		return true, err
	}
	for block, err := range file.Blocks {
		if err != nil {
			return true, err
		}
		if !slices.IsSorted(order) {
			block.Format = &reorderedFormat{block.Format, order}
		}
		if !yield(block, nil) {
			return false, nil
		}
	}
	s.Skipped += file.Skipped
	return true, nil
}

// namedColumns are the columns of a file.
type namedColumns struct {
	file    string
	columns row.Schema
}

// align returns the position in another file of each of the first file's columns.
func align(first, other namedColumns) ([]int, error) {
	order, matched := first.columns.Match(other.columns), make([]bool, len(other.columns))
	for i, position := range order {
		if position == row.None || matched[position] {
			order[i] = row.None
		} else {
			matched[position] = true
		}
	}
	if extra := slices.Index(matched, false); extra >= 0 {
		return nil, fmt.Errorf("%s has a column %s, which %s lacks", other.file, row.Quote(other.columns[extra].Name), first.file)
	}
	for i, column := range first.columns {
		if order[i] == row.None {
			return nil, fmt.Errorf("%s lacks the column %s, which %s has", other.file, row.Quote(column.Name), first.file)
		}
		if other.columns[order[i]].Type != column.Type {
			return nil, fmt.Errorf("column %s has another type in %s than in %s", row.Quote(column.Name), other.file, first.file)
		}
	}
	return order, nil
}

// reorderedFormat puts the fields of another format in a given order.
type reorderedFormat struct {
	source.Format
	order []int
}

func (f *reorderedFormat) Open(block source.Block) (source.Cursor, error) {
	cursor, err := f.Format.Open(block)
	if err != nil {
		return nil, err
	}
	return &reorderedCursor{Cursor: cursor, order: f.order}, nil
}

type reorderedCursor struct {
	source.Cursor
	order []int
	found [][]byte
}

func (c *reorderedCursor) Next(rec *source.Record) (bool, error) {
	if ok, err := c.Cursor.Next(rec); !ok || err != nil || rec.Blank {
		return ok, err
	}
	c.found, rec.Fields = append(c.found[:0], rec.Fields...), rec.Fields[:0]
	for _, i := range c.order {
		if i >= len(c.found) {
			return true, nil // A short record ends at the first column that it lacks.
		}
		rec.Fields = append(rec.Fields, c.found[i])
	}
	rec.Fields = append(rec.Fields, c.found[len(c.order):]...)
	return true, nil
}
