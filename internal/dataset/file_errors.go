package dataset

import (
	"context"
	"errors"
	"iter"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

type fileError struct{ error }

func (f fileError) Unwrap() error { return f.error }

// IsFromFile reports whether an error arose in reading a file. An early end of a file looks like a
// lost connection, but another attempt would not help.
func IsFromFile(err error) bool { return errors.As(err, new(fileError)) }

// fromFile marks the error of a file's blocks.
func fromFile(blocks iter.Seq2[source.Block, error]) iter.Seq2[source.Block, error] {
	return row.Produce(func(emit func(source.Block) error) error {
		if err := row.Each(blocks, emit); err != nil {
			return fileError{err}
		}
		return nil
	})
}

// A columnarFile marks the errors of a file that is read by columns.
type columnarFile struct{ source.Columnar }

func (c columnarFile) Hash(ctx context.Context, request source.HashRequest, visit func(source.HashedRows) error) error {
	if err := c.Columnar.Hash(ctx, request, visit); err != nil {
		return fileError{err}
	}
	return nil
}

func (c columnarFile) Rows(ctx context.Context, marks *source.Marks) iter.Seq2[source.Block, error] {
	return fromFile(c.Columnar.Rows(ctx, marks))
}
