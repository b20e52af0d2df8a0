package drivers

import (
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// A Name is the name of a table or sequence as the user wrote it: t, sales.t, "a.b" or [a.b].
type Name string

// Split returns the name's parts without their quotes. The schema is empty if there is none.
func (n Name) Split() (schema, table string) {
	first, rest, dotted := cutIdentifier(string(n))
	if !dotted {
		return "", first
	}
	second, _, more := cutIdentifier(rest)
	if more {
		second = rest
	}
	return first, second
}

func cutIdentifier(text string) (identifier, rest string, dotted bool) {
	for _, quotes := range []string{`""`, "[]", "``"} {
		inner, quoted := strings.CutPrefix(text, quotes[:1])
		closer := quotes[1:]
		for i := 0; quoted && i < len(inner); i++ {
			switch after := inner[i+1:]; {
			case inner[i] != closer[0]:
			case strings.HasPrefix(after, closer):
				i++
			case after == "" || after[0] == '.':
				return strings.ReplaceAll(inner[:i], closer+closer, closer), strings.TrimPrefix(after, "."), after != ""
			}
		}
	}
	return strings.Cut(text, ".")
}

// A Table is what the catalog says of a table or view.
type Table struct {
	// Name is for messages. SQL is for statements: quoted and qualified.
	Name, SQL string
	// Hint, if not empty, must follow SQL wherever a statement reads the table. See [Table.From].
	Hint       string
	Columns    []Column
	PrimaryKey []int
	Indexes    []Index
	// EstimatedRows may be far off, but is not zero for a big table.
	EstimatedRows int64
	// Missing marks a table that does not exist yet.
	Missing bool
	View    bool

	Uniques []UniqueConstraint
	// Parents are the table's own foreign keys, including those to itself.
	Parents []ForeignKey
	// Children are the foreign keys of other tables through which a write to this one can change their rows.
	Children []ForeignKey
	// Cascades says that deleting a row can change rows of other tables.
	Cascades bool
	// MayAlter, if not empty, names what could make the table store something else than a load
	// writes: "a trigger".
	MayAlter string
	// Triggers says that a trigger or a rule may fill in columns, or send rows elsewhere.
	Triggers bool
	// HidesRows says that row security or a view's filter may hide rows from the login. Base, if not
	// empty, then is the SQL name of a table that shows them all, under the same column names.
	HidesRows bool
	Base      string
	// PartialRows, if not empty, says why a deleted row could not be put back from the table's columns alone.
	PartialRows string
	// Optimistic marks a table that has no locks. The server refuses a write to a row that has changed since it was read.
	Optimistic bool
	// ownRows is the condition of [View.Confine].
	ownRows string
	// Unwritable, if not empty, says why no load may write the table.
	Unwritable string
	// Native is the dialect's own note on what kind of table this is.
	Native string
}

// An Index lists the plain columns that an index starts with.
type Index struct {
	Columns []int
	// Unique says that no two rows of the whole table agree in these columns.
	Unique bool
	// Partial says that it leaves some rows out. Only PostgreSQL tells.
	Partial bool
	// UniqueAmong, if not empty, selects rows of which no two agree in these columns.
	UniqueAmong AnyOf
}

// A Column is a column with what only its engine knows.
type Column struct {
	row.Column
	// Declared is the type, with its collation, of a new column that holds the same values.
	Declared string
	// Native is the dialect's own name for the type.
	Native string

	// Default says that an insert that leaves the column out may give something other than NULL.
	Default bool
	// DefaultSQL is the default's expression as the catalog shows it, if it does.
	DefaultSQL string
	// Identity marks a column that numbers new rows itself. It has a Default.
	Identity bool
	// InsertOnly marks an identity column that no update may set.
	InsertOnly bool
	// Computed marks a column that cannot be written.
	Computed bool
	// Restamped marks a column that the server sets in every update that does not assign it.
	Restamped bool
	// Missing marks a column that does not exist yet.
	Missing bool
	// Unindexable marks a declared column that no index can hold.
	Unindexable bool

	// Inexact says that the server can find two different texts equal.
	Inexact bool
	// ServerChecked says that only the server can tell whether a value fits, and how it will spell it.
	// Every Opaque column is. A Text column is if its character set lacks some characters.
	ServerChecked bool
	// Unenforced says that the column may hold values that its type does not.
	Unenforced bool
	// Verbatim says that text read from the column is already canonical.
	Verbatim bool
	// Decode, if set, replaces the usual way from a driver's value, never nil, to text.
	Decode func(dst []byte, v driver.Value) []byte
}

// From returns the table as a FROM clause names it.
func (t *Table) From() string { return t.SQL + t.Hint }

// Schema returns the columns without their engine's details.
func (t *Table) Schema() row.Schema { return schemaOf(t.Columns) }

func schemaOf(columns []Column) row.Schema {
	schema := make(row.Schema, len(columns))
	for i, c := range columns {
		schema[i] = c.Column
	}
	return schema
}

// Pick returns copies of the given columns.
func (t *Table) Pick(columns []int) []Column {
	picked := make([]Column, len(columns))
	for i, c := range columns {
		picked[i] = t.Columns[c]
	}
	return picked
}

// Select returns the positions of the columns for which keep is true.
func (t *Table) Select(keep func(*Column) bool) []int {
	var positions []int
	for i := range t.Columns {
		if keep(&t.Columns[i]) {
			positions = append(positions, i)
		}
	}
	return positions
}

func (t *Table) all() []int { return t.Select(func(*Column) bool { return true }) }

// Incomplete reports whether the table, or any of its columns, is yet to be made.
func (t *Table) Incomplete() bool {
	return t.Missing || slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Missing })
}

// Indexed reports whether an index can find rows by these columns.
func (t *Table) Indexed(key []int) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		return len(index.Columns) > 0 && slices.Contains(key, index.Columns[0])
	})
}

// pinpoints reports whether an index starts with just these columns. A partial one is taken to
// hold the rows that pass a filter.
func (t *Table) pinpoints(key []int, filtered bool) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		outside := func(c int) bool { return !slices.Contains(key, c) }
		return len(index.Columns) >= len(key) && !slices.ContainsFunc(index.Columns[:len(key)], outside) && (filtered || !index.Partial)
	})
}

// Unique reports whether the server allows only one row per key, NULLs aside.
func (t *Table) Unique(key []int) bool { return t.uniqueAmong(key, nil) }

// uniqueAmong is [Table.Unique] for the rows that pass the tests.
func (t *Table) uniqueAmong(key []int, tests AnyOf) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		outside := func(c int) bool { return !slices.Contains(key, c) }
		isUnique := index.Unique || len(tests) > 0 && slices.Equal(tests, index.UniqueAmong)
		return isUnique && len(index.Columns) > 0 && !slices.ContainsFunc(index.Columns, outside)
	})
}

// An IndexColumn is one row of a catalog's list of indexes.
type IndexColumn struct {
	Index string `db:"index_name"`
	// Column is empty for an expression.
	Column  string `db:"column_name"`
	Primary bool   `db:"is_primary"`
	Unique  bool   `db:"is_unique"`
	Partial bool   `db:"is_partial"`
	// UniqueIf names a Boolean column, if the index is a unique one of just the rows in which that is true.
	UniqueIf string `db:"unique_if"`
}

// SetIndexes fills in Indexes and PrimaryKey from a list in order of index and position.
func (t *Table) SetIndexes(list []IndexColumn) {
	schema := t.Schema()
	for len(list) > 0 {
		first := list[0]
		index, plain := Index{Partial: first.Partial}, true
		for ; len(list) > 0 && list[0].Index == first.Index; list = list[1:] {
			position := schema.Index(list[0].Column)
			if plain = plain && position >= 0; plain {
				index.Columns = append(index.Columns, position)
			}
		}
		index.Unique = plain && first.Unique
		if plain && first.UniqueIf != "" {
			index.UniqueAmong = AnyOf{{Column: schema.Index(first.UniqueIf), Value: row.Of("true")}}
		}
		t.Indexes = append(t.Indexes, index)
		if first.Primary && plain {
			t.PrimaryKey = index.Columns
		}
	}
}
