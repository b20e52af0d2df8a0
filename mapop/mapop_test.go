package mapop_test

import (
	"io"
	"testing"

	"github.com/rowdelta/rowdelta/internal/rowtest"
	"github.com/rowdelta/rowdelta/mapop"
	"github.com/rowdelta/rowdelta/row"
)

var (
	schema = row.Schema{{Name: "v"}, {Name: "mark"}}
	update = row.Change{Op: row.Update, Before: row.New("a", "-"), After: row.New("b", "-")}
	remove = row.Change{Op: row.Delete, Before: row.New("a", "-")}
)

func TestMap(t *testing.T) {
	for _, c := range []struct {
		in   row.Change
		to   row.Op
		want string
	}{
		{update, row.Insert, "insert [] [b x]"},
		{update, row.Update, "update [a -] [b x]"},
		{update, row.Delete, "delete [a -] []"},
		{remove, row.Insert, "insert [] [a x]"},
		{remove, row.Update, "update [a -] [a x]"},
	} {
		mapper, err := mapop.New(schema, mapop.Rule{From: c.in.Op, To: c.to, Set: []mapop.Assignment{mapop.Constant("mark", row.Of("x"))}})
		if err != nil {
			t.Fatal(err)
		}
		rowtest.Expect(t, []row.Change{mapper.Map(c.in)}, c.want)
	}
	rowtest.Expect(t, []row.Change{update, remove}, "update [a -] [b -]", "delete [a -] []") // They are not modified.
}

func TestChangesDropsDiscardsAndPassesOnAnError(t *testing.T) {
	mapper, err := mapop.New(schema, mapop.Rule{From: row.Delete, To: row.Discard}, mapop.Rule{From: row.Identical, To: row.Discard})
	if err != nil {
		t.Fatal(err)
	}
	changes, err := rowtest.Collect(mapper.Changes(rowtest.Broken(io.ErrUnexpectedEOF, remove, update)))
	rowtest.Expect(t, changes, "update [a -] [b -]")
	rowtest.ExpectError(t, err, "unexpected EOF")
}

func TestBadRules(t *testing.T) {
	for text, rules := range map[string][]mapop.Rule{
		"insert=update cannot work": {{From: row.Insert, To: row.Update}},
		"update is mapped twice":    {{From: row.Update, To: row.Insert}, {From: row.Update, To: row.Discard}},
		"can be mapped":             {{From: row.Discard, To: row.Insert}},
		"there is no column":        {{From: row.Update, To: row.Update, Set: []mapop.Assignment{mapop.Constant("nope", row.Null)}}},
	} {
		_, err := mapop.New(schema, rules...)
		rowtest.ExpectError(t, err, text)
	}
}
