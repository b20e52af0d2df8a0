package source

import (
	"context"
	"iter"

	"github.com/rowdelta/rowdelta/row"
)

// A Columnar is a source that stores its values by column, and can be read again. It can be compared
// without making rows of all its values. Its positions count the rows from zero.
type Columnar interface {
	// Encoding names how a column's values are stored. Under one name, equal bytes are equal values.
	// It is empty if they can only be compared by their canonical text.
	Encoding(field int) string
	// Hash gives all rows to visit, in order, with a hash of 64 bits in place of each value. Within
	// one process, equal hashes stand for equal values.
	Hash(ctx context.Context, request HashRequest, visit func(*row.Batch) error) error
	// Rows yields blocks of just the marked rows.
	Rows(ctx context.Context, marks *Marks) iter.Seq2[Block, error]
}

// A HashRequest lists the columns that make a batch's keys, and those that make its values.
type HashRequest struct{ Key, Values []HashedColumn }

// A HashedColumn is a column whose values are to be hashed.
type HashedColumn struct {
	Field int
	// Encoding asks for the hash of the stored bytes, which is quicker. Values that are stored in
	// another way are hashed by their canonical text.
	Encoding string
}
