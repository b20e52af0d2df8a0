package drivers

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// Script writes changes as the SQL that would make them: one statement each, in one transaction.
func (l *Loader) Script(w io.Writer, changes row.Changes) error {
	frame := Frame{Begin: "BEGIN;", End: "COMMIT;"}
	if scripter, ok := l.Session.Dialect.(Scripter); ok {
		frame = scripter.Frame(l.Table, l.Supplied)
	}
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, frame.Begin)
	err := row.Each(changes, func(change row.Change) error {
		_, err := out.WriteString(l.statement(change, frame))
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, frame.End)
	return out.Flush()
}

// statement returns a line of the script, or nothing if only computed columns differ.
func (l *Loader) statement(change row.Change, frame Frame) string {
	d, t := l.Session.Dialect, l.Table
	if change.Op == row.Delete {
		return "DELETE FROM " + t.SQL + l.whereRow(change.Before) + ";\n"
	}
	columns := slices.DeleteFunc(t.all(), func(c int) bool { return !l.writes(change, c) })
	values := make([]string, len(columns))
	for i, c := range columns {
		if values[i] = d.Literal(&t.Columns[c], change.After[c]); change.Op == row.Update {
			values[i] = l.ref(c) + " = " + values[i]
		}
	}
	switch list := strings.Join(values, ", "); {
	case change.Op == row.Insert:
		return "INSERT INTO " + t.SQL + " (" + Names(d, t.Pick(columns)) + ")" + frame.BeforeValues + " VALUES (" + list + ");\n"
	case len(columns) > 0:
		return "UPDATE " + t.SQL + " SET " + list + l.whereRow(change.Before) + ";\n"
	default:
		return ""
	}
}

// writes reports whether an insert or update assigns the column. A supplied value that stays is
// assigned too where the server would otherwise stamp its own.
func (l *Loader) writes(change row.Change, column int) bool {
	c, v := &l.Table.Columns[column], change.After[column]
	return !c.Computed && v != row.Unset &&
		(change.Op == row.Insert || v != change.Before[column] || c.Restamped && slices.Contains(l.Supplied, column))
}

func (l *Loader) whereRow(r row.Row) string {
	terms := make([]string, len(l.Identity))
	for i, c := range l.Identity {
		terms[i] = l.spell(AnyOf{{Column: c, Value: r[c]}})
	}
	if l.Where != "" {
		terms = append(terms, allOf(l.Where))
	}
	return " WHERE " + strings.Join(terms, " AND ")
}
