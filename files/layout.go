package files

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A layout says which fields of a record are the columns. The others have no name and must be
// empty: they come from trailing delimiters, or from a table that starts in column B.
type layout struct {
	columns row.Schema
	fields  []int // the position of each column, ascending
	width   int   // the most fields that a record may have
}

// newLayout reads a header, given some of the rows below it.
func newLayout(header line, rows []line) (*layout, error) {
	if header.reach() > maxColumns {
		return nil, errTooManyColumns
	}
	l := &layout{width: len(header.cells)}
	for i, name := range header.cells[:header.reach()] {
		if name == "" && slices.ContainsFunc(rows, func(r line) bool { return r.cell(i) != "" }) {
			name = "column_" + strconv.Itoa(i+1)
		}
		if name != "" {
			l.columns, l.fields = append(l.columns, row.Column{Name: name}), append(l.fields, i)
		}
	}
	// One row with an empty field too many may have been shifted by a delimiter within a value.
	// If all rows have one, that is how they end.
	if len(rows) > 1 && all(rows, func(r line) bool { return len(r.cells) == l.width+1 && r.reach() <= l.width }) {
		l.width++
	}
	return l, checkColumns(l.columns)
}

// hasHeader reports whether the first line is a header after all, with just the names that the user gave.
// The options of a diff serve both its sides, of which only one may lack a header.
func hasHeader(names []string, lines []line) bool {
	return len(lines) > 0 && slices.EqualFunc(lines[0].cells, names, row.SameName)
}

// givenLayout is that of a file without a header, whose columns the user names.
func givenLayout(names []string, rows []line) (*layout, error) {
	header := line{cells: make([]string, len(names))}
	for i, name := range names {
		if header.cells[i] = strings.TrimSpace(name); header.cells[i] == "" {
			return nil, errors.New("--columns has an empty name")
		}
	}
	l, err := newLayout(header, rows)
	if err != nil {
		return nil, fmt.Errorf("--columns: %w", err)
	}
	return l, nil
}

// checkColumns refuses too many columns, and two whose names match.
func checkColumns(columns row.Schema) error {
	if len(columns) > maxColumns {
		return errTooManyColumns
	}
	seen := make(map[string]int, len(columns))
	for i, column := range columns {
		name := foldName(column.Name)
		if earlier, repeated := seen[name]; repeated {
			return fmt.Errorf("columns %d and %d are both named %s", earlier+1, i+1, row.Quote(column.Name))
		}
		seen[name] = i
	}
	return nil
}

// foldName returns the same text for all names of which [row.SameName] holds.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, strings.TrimSpace(name))
}

// least is the fewest fields that a record may have.
func (l *layout) least() int { return l.fields[len(l.fields)-1] + 1 }

// arrange leaves a record with one field per column, or else gives it a fault.
func (l *layout) arrange(rec *source.Record) {
	found, kept := len(rec.Fields), 0
	if rec.Fault == nil && (found < l.least() || found > l.width) {
		rec.Fault = l.wrongCount(found)
	}
	for i, field := range rec.Fields {
		named := kept < len(l.fields) && l.fields[kept] == i
		if !named && len(field) > 0 && rec.Fault == nil {
			rec.Fault = errUnnamedField(string(field), i)
		}
		if named || i >= l.least() && rec.Fault != nil {
			rec.Fields[kept] = field
			kept++
		}
	}
	rec.Fields = rec.Fields[:kept]
}

// repeatsHeader reports whether the fields, one per column, are the names again, as in files that
// were joined end to end. A single column may well hold its own name.
func (l *layout) repeatsHeader(fields [][]byte) bool {
	for i := range l.columns {
		if name := l.columns[i].Name; len(fields[i]) < len(name) || string(bytes.TrimPrefix(bytes.TrimSpace(fields[i]), []byte("\ufeff"))) != name {
			return false
		}
	}
	return len(l.columns) > 1
}

var errRepeatedHeader = errors.New("the header is repeated; to read several files, give a pattern such as 'sales_*.csv'")

func errUnnamedField(text string, i int) error {
	return fmt.Errorf("%s is in field %d, which has no name in the header", row.Quote(text), i+1)
}

func (l *layout) wrongCount(found int) error {
	if found > maxColumns {
		return errTooManyColumns
	}
	return fmt.Errorf("expected %d fields, found %d", l.least(), found)
}
