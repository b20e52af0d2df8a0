// Package drivers reads and writes tables. It holds the SQL that all engines share; a [Dialect]
// in a subpackage supplies only what differs.
//
// Statements never alias the user's table or qualify its columns, so that a --target-where filter
// can name either. The columns of temporary tables have reserved names instead.
package drivers

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/row"
)

// A Dialect is one engine. It holds no state.
type Dialect interface {
	Transactor
	Catalog
	Syntax
	Bulk
}

// A Transactor starts work on a connection that the caller has pinned.
type Transactor interface {
	// Begin prepares the connection and starts a transaction in which each query sees one
	// consistent state. With a lock, it first waits until no other load has the table, or
	// returns [ErrLocked].
	Begin(ctx context.Context, conn *sqlx.Conn, lock *Lock) (Transaction, error)
	// Classify says what an error from the driver means.
	Classify(err error) Fault
}

// A Lock asks for the right to load a table, which need not exist yet.
type Lock struct {
	Table Name
	Wait  time.Duration
}

// ErrLocked says that another load kept the table for longer than [Lock.Wait].
var ErrLocked = errors.New("another load holds the table")

// A Transaction says how one that has begun behaves and ends.
type Transaction struct {
	// Unlock is run after COMMIT or ROLLBACK, if it is not empty.
	Unlock string
	// Reusable says that the connection can go back to its pool afterwards. Otherwise it is
	// closed, so that no setting or temporary table outlives the run.
	Reusable bool
	// ReadOnly says that not even a temporary table can be made.
	ReadOnly bool
	// Relock is a format that turns "SELECT %[1]s FROM %[2]s %[3]s" (columns, the user's table,
	// joins and filters) into a query that sees the latest committed rows and locks them. It is
	// empty if no other writer can change a row unnoticed.
	Relock string
	// Savepoints says that an error spoils the transaction, unless it rolls back to a savepoint.
	Savepoints bool
	// CommitsDDL says that CREATE and ALTER commit. Begin's transaction is then followed by another.
	CommitsDDL bool
	// Zone, if set, is the zone in which the results of a user's query show an Instant.
	Zone *time.Location
	// PrepareQueries says that only a prepared query's results are exact.
	PrepareQueries bool
}

// A Fault is the meaning of an error.
type Fault uint8

// The faults.
const (
	Unanswered Fault = iota // The server gave no verdict: the connection may be lost.
	Rejected                // The server refused the statement.
	BadValue                // It refused a value that its type cannot hold.
	Taken                   // It refused a second row with a unique key.
	Conflict                // Another writer was in the way.
)

// A Catalog describes tables and types.
type Catalog interface {
	// Describe returns the table or view. If there is none, the result is Missing and has no columns.
	Describe(ctx context.Context, conn *sqlx.Conn, name Name) (*Table, error)
	// Declare returns the column to create for one that is wanted: able to hold all its values
	// unaltered, and with Text compared by bytes. For a Decimal of no Precision, Scale and Length
	// are the most fractional and significant digits known to occur. A key column should be one
	// that can be indexed; keys is the number of key columns.
	Declare(wanted row.Column, key bool, keys int) Column
	// ResultColumn describes a column of a query's result. It reports false if only the values
	// can tell the type.
	ResultColumn(result *sql.ColumnType) (Column, bool)
}

// A Syntax spells the parts of statements that differ.
type Syntax interface {
	Quote(identifier string) string
	// Literal spells a canonical value of the column.
	Literal(c *Column, v row.Value) string
	// Read returns what to select in order to read the column that ref names.
	Read(c *Column, ref string) string
	// Match returns what to compare with = in order to match keys. Usually that is ref itself.
	Match(c *Column, ref string) string
	// Order returns the ORDER BY terms that sort as [row.Type.Compare] does.
	Order(c *Column, ref string) string
	// Update returns a statement that makes assignments ("a = b, c = d") in the joined rows of
	// the table, and whose count is theirs.
	Update(join Join, assignments string) string
	// Delete returns a statement that deletes the joined rows of the table, and whose count is theirs.
	Delete(join Join) string
}

// A Join pairs a table with a stage.
type Join struct {
	Table *Table
	Stage string
	On    string
}

// Rows is a stream of canonical rows, none of whose values is Unset. A row's slice may be reused
// for the next. An error ends the stream.
type Rows = iter.Seq2[row.Row, error]

// A Bulk writes many rows quickly. A value is stored exactly or is an error, never a warning.
// An error from the rows is returned as it is.
type Bulk interface {
	// Stage creates a temporary table, fills it, readies it for joins and returns its name in SQL.
	Stage(ctx context.Context, conn *sqlx.Conn, stage Stage, rows Rows) (string, error)
	// Insert adds rows to the table in order, as INSERT would, with constraints and triggers, and
	// returns their number. It may write an identity column, which afterwards counts on from there.
	Insert(ctx context.Context, conn *sqlx.Conn, t *Table, columns []int, rows Rows) (int64, error)
}

// A Stage is a temporary table to be made. All its columns allow NULL.
type Stage struct {
	// Name is a plain identifier that this connection has not used.
	Name    string
	Columns []Column
	// Keys is the number of leading columns on which it will be joined.
	Keys int
	// Filtered says that joins will also filter the table, whose share a planner may badly underrate.
	Filtered bool
	// Indexed says that the table has an index for those joins.
	Indexed bool
}

// A Sequencer is a dialect that has sequences.
type Sequencer interface {
	// NextValues draws n values from a sequence, in order.
	NextValues(ctx context.Context, conn *sqlx.Conn, sequence Name, n int) ([]int64, error)
}

// A Counter is a dialect whose driver adds the rows that triggers write to a statement's count.
type Counter interface {
	// Write runs an UPDATE or DELETE and returns the number of rows that it wrote itself.
	Write(ctx context.Context, conn *sqlx.Conn, statement string) (int64, error)
}

// A Scripter is a dialect whose scripts need more than BEGIN and COMMIT.
type Scripter interface {
	// Frame returns what surrounds the statements of a script that writes the given columns.
	Frame(t *Table, columns []int) Frame
}

// A Frame is the text before and after a script's statements, and before each INSERT's VALUES.
type Frame struct{ Begin, End, BeforeValues string }

// A Joiner is a dialect that can send many values as one, which spares a driver most of its work.
type Joiner interface {
	// Join returns what to select for the texts of the columns that refs name, as bytes, with the
	// separator between them and each one's own text for NULL.
	Join(columns []Column, refs, nulls []string, separator string) string
}

// A Splitter is a dialect whose connections can share a snapshot, and so the reading of a table.
type Splitter interface {
	// Split returns up to n conditions that divide the rows that pass the filter, and a statement
	// that gives a transaction that has just begun the snapshot of conn.
	Split(ctx context.Context, conn *sqlx.Conn, t *Table, filter string, n int) (parts []string, share string, err error)
}

// A Prover is a dialect that can prove that nobody has written to a table since an earlier run.
type Prover interface {
	// Inspect checks the table against the proof that an earlier [Inspection.Prove] gave, which
	// may be empty. It returns nil for a table of which nothing can be proved.
	Inspect(ctx context.Context, conn *sqlx.Conn, t *Table, proof string) (*Inspection, error)
}

// An Inspection is what a [Prover] found.
type Inspection struct {
	Unchanged bool
	// Prove is called after the transaction's writes and before its commit. The proof holds only
	// while the table is what was inspected plus exactly those writes.
	Prove func(ctx context.Context, written Written) (string, error)
}

// Written counts the rows that a load wrote.
type Written struct{ Inserts, Updates, Deletes int64 }

// Count counts one write.
func (w *Written) Count(op row.Op) {
	switch op {
	case row.Insert:
		w.Inserts++
	case row.Update:
		w.Updates++
	case row.Delete:
		w.Deletes++
	default:
	}
}
