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
		_, err := out.WriteString(l.statement(change, frame) + ";\n")
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, frame.End)
	return out.Flush()
}

func (l *Loader) statement(change row.Change, frame Frame) string {
	d, t := l.Session.Dialect, l.Table
	if change.Op == row.Delete {
		return "DELETE FROM " + t.SQL + l.whereRow(change.Before)
	}
	before := change.Before
	if change.Op == row.Insert {
		before = row.Blank(len(t.Columns))
	}
	columns := slices.DeleteFunc(before.Differs(change.After, t.all()), func(c int) bool { return t.Columns[c].Computed })
	values := make([]string, len(columns))
	for i, c := range columns {
		if values[i] = d.Literal(&t.Columns[c], change.After[c]); change.Op == row.Update {
			values[i] = l.ref(c) + " = " + values[i]
		}
	}
	if change.Op == row.Update {
		return "UPDATE " + t.SQL + " SET " + strings.Join(values, ", ") + l.whereRow(change.Before)
	}
	return "INSERT INTO " + t.SQL + " (" + Names(d, t.Pick(columns)) + ")" + frame.BeforeValues + " VALUES (" + strings.Join(values, ", ") + ")"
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
