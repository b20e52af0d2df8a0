// Package rowtest spells rows and changes briefly, for the tests of the stages.
package rowtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/row"
)

// Row reads values that spaces part. NULL is [row.Null] and DEFAULT is [row.Unset].
func Row(text string) (r row.Row) {
	for word := range strings.FieldsSeq(text) {
		v := row.Of(word)
		for _, absent := range []row.Value{row.Null, row.Unset} {
			if word == absent.String() {
				v = absent
			}
		}
		r = append(r, v)
	}
	return r
}

// Rows reads rows that commas part.
func Rows(text string) (rows []row.Row) {
	for part := range strings.SplitSeq(text, ",") {
		if r := Row(part); r != nil {
			rows = append(rows, r)
		}
	}
	return rows
}

// Group reads a key's [Rows] on both sides. Source rows are numbered from 1.
func Group(source, target string) row.Group {
	g := row.Group{Target: Rows(target)}
	for i, r := range Rows(source) {
		g.Source = append(g.Source, row.Record{Row: r, Position: int64(i + 1), Line: int64(i + 1)})
	}
	return g
}

// Expect compares changes with their spellings, such as "update [1 a] [1 b]" or "insert [] [2 c]".
func Expect(t testing.TB, changes []row.Change, want ...string) {
	t.Helper()
	var got []string
	for _, change := range changes {
		got = append(got, fmt.Sprint(change.Op, change.Before, change.After))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// ExpectError checks that an error has the text, or for an empty text that there is none.
func ExpectError(t testing.TB, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

// Collect returns a stream's changes up to its error.
func Collect(stream row.Changes) (changes []row.Change, err error) {
	err = row.Each(stream, func(change row.Change) error {
		changes = append(changes, change)
		return nil
	})
	return changes, err
}

// Broken returns a stream of the changes that then fails with err.
func Broken(err error, changes ...row.Change) row.Changes {
	return row.Produce(func(emit func(row.Change) error) error {
		if stopped := row.Each(row.Stream(changes...), emit); stopped != nil {
			return stopped
		}
		return err
	})
}
