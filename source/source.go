// Package source is the contract between the engine and whatever it reads rows from.
//
// A source is cut into blocks, one after the other, and the blocks are decoded on all cores.
// The engine decodes most blocks twice: first every record, to find the few that differ, and
// later only those.
package source

import (
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// BlockSize is the size at which a block should end: small enough to stay in a core's cache.
// A block of one record may be larger.
const BlockSize = 256 << 10

// ErrChanged is wrapped by the error for a file that changed during the read. Its text follows the file's name.
var ErrChanged = errors.New("was changed while it was being read; run again once it is complete")

// A Source is an open file, table, query or collection. It is read once.
type Source struct {
	// Name is what messages call the source. It holds no password.
	Name string
	// Columns have distinct names. Their types mean nothing if the source is Untyped.
	Columns row.Schema
	// Assumed says that the source has no rows, and cannot name its columns without one. It is opened
	// without Columns, and its reader gives it those that suit.
	Assumed bool
	// Key lists the columns of the source's primary key, if it has one.
	Key []int
	// Untyped says that no catalog gives the types, so that they are inferred from the values,
	// and that numbers and dates may be in a local notation.
	Untyped bool
	// Typed lists the columns of an Untyped source whose types do hold, as in the result of a
	// query over a file. See [Source.IsUntyped].
	Typed []int
	// Contents has an entry for each column, if the source is Untyped but tells numbers from text, as JSON
	// and sheets do. It is final once Blocks has ended.
	Contents []Content
	// Columnar, if not nil, is another way to read the same rows. Whoever alters the records must remove it.
	Columnar Columnar
	// Unenforced says that a value may lie beyond the type of its column, as SQLite allows.
	Unenforced bool
	// Table, for a database's table, is its driver's own description of it.
	Table interface{ Schema() row.Schema }
	// BlankIsNull says that the format cannot be trusted to tell NULL from the empty string.
	// The column that a value is meant for then decides.
	BlankIsNull bool
	// Delimiter separates the fields of a delimited file. It is zero for other sources.
	Delimiter rune
	// Unordered says that the server chose the records' order, so it may differ from run to run.
	Unordered bool
	// HasGaps says that some records may have [Record.Gaps].
	HasGaps bool
	// Size is the expected total of the blocks' Progress, or zero if that is unknown.
	Size int64
	// Skipped counts the title lines above the headers, and the lines of footers. It is final once Blocks has ended.
	Skipped int64
	// Blocks yields the blocks in order. A source that cannot be read to its end yields an error. A block's
	// Data is valid only until the next block is asked for.
	Blocks iter.Seq2[Block, error]
	// CheckUnchanged, if not nil, returns an error if the source's files have changed since it was
	// opened. Blocks calls it at its end. A caller that reads blocks again by their Path calls it afterwards.
	CheckUnchanged func() error
	// Close releases the source, whether or not Blocks was read.
	Close func() error
}

// IsUntyped reports whether only its values can tell a column's type and notation.
func (s *Source) IsUntyped(column int) bool { return s.Untyped && !slices.Contains(s.Typed, column) }

// Content is the set of the kinds of value that a column has, NULL aside.
type Content uint8

// The members of a [Content].
const (
	Numbers Content = 1 << iota
	NonNumbers
	// PlainNumbers stands in for Numbers where the source knows that they have no exponent, so that a decimal holds them as they are.
	PlainNumbers
)

// A Block holds whole records.
type Block struct {
	Data   []byte
	Format Format
	// Origin names where the records are from and what numbers them, so that a message can
	// put a record's Line after it: "orders.csv line", "table orders row".
	Origin string
	// Line is the number of the block's first line or row, from 1.
	Line int64
	// Path, if not empty, is a regular file that holds Data at Offset. The engine then reads the
	// block from there again, where otherwise it would keep a copy. Store is the same for
	// a source's own temporary file, which lasts until the source is closed.
	Path   string
	Store  io.ReaderAt
	Offset int64
	// Seen says that the Format has opened the same bytes before, and need not check them again.
	Seen bool
	// Progress is the block's share of [Source.Size].
	Progress int64
}

// A Format decodes blocks. It is used from several goroutines at once.
type Format interface {
	// Open returns a cursor before the block's first record. Neither modifies Data. An error
	// means that the source cannot be read at all, and names the place.
	Open(block Block) (Cursor, error)
}

// A Cursor walks the records of one block.
type Cursor interface {
	// Next decodes the next record into rec, reusing its memory, or reports false at the end.
	// The fields are valid until the next call.
	Next(rec *Record) (bool, error)
	// Skip passes over the next n records, blank ones included, as cheaply as it can.
	Skip(n int)
}

// A Record is one row, with its values as the source has them.
type Record struct {
	// Fields has one text per column, and nil for NULL. Typed sources give canonical text.
	Fields [][]byte
	// Line is the line or row at which the record starts.
	Line int64
	// Blank marks a line that holds no row. It is skipped and counted; Fields means nothing.
	Blank bool
	// Fault, if not nil, says why the record is invalid as a whole, without naming the place.
	// Fields then holds what could be read, in any number.
	Fault error
	// Gaps lists the fields that the record has no value for, not even NULL. They are nil in Fields.
	Gaps []Gap
}

// A Gap is a field that a change event leaves as it was.
type Gap struct {
	Field int
	// Unavailable says that the row does have a value there, so that it is invalid if none is known.
	Unavailable bool
}
