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
	// It is empty for text.
	Encoding(field int) string
	// Hash gives all rows to visit, in order.
	Hash(ctx context.Context, request HashRequest, visit func(HashedRows) error) error
	// Rows yields blocks of just the marked rows.
	Rows(ctx context.Context, marks *Marks) iter.Seq2[Block, error]
}

// A HashRequest says which columns are wanted. It names none twice.
type HashRequest struct {
	// Key and Values are hashed as they are stored.
	Key, Values []int
	// Spelled are wanted as canonical text.
	Spelled []int
}

// HashedRows are some rows of a [Columnar]. They are valid only during the visit.
type HashedRows struct {
	// Hashes has 64 bits in place of each value of the request's Key and Values. Within one process
	// and one encoding, equal hashes stand for equal values. Equal values have equal hashes if they are
	// texts, integers, dates or UUIDs. Others need not: 0 and -0 are stored differently.
	Hashes *row.Batch
	// Origin is as in [Block].
	Origin string
	// Next reads the next row's Spelled fields into their places in a record. If there are any, it must be called once for each row.
	Next func(*Record) error
}
