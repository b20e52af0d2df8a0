package compare_test

import (
	"slices"
	"testing"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/internal/rowtest"
	"github.com/rowdelta/rowdelta/row"
)

var (
	schema = row.Schema{{Name: "sk", Type: row.Type{Kind: row.Integer}}, {Name: "id"}, {Name: "v"}, {Name: "w"}}
	id     = []string{"id"}
)

func TestGroup(t *testing.T) {
	for name, c := range map[string]struct {
		options        compare.Options
		source, target string
		want           []string
		fails          string
	}{
		"NULL equals NULL": {source: "DEFAULT k NULL DEFAULT", target: "1 k NULL x", want: []string{"identical [1 k NULL x] [1 k NULL x]"}},
		"the stored key and the target's own columns stay": {
			source: "DEFAULT K b DEFAULT", target: "1 k NULL x", want: []string{"update [1 k NULL x] [1 k b x]"},
		},
		"only the compared columns decide": {
			options: compare.Options{Columns: []string{"v"}},
			source:  "DEFAULT k a y", target: "1 k a x", want: []string{"identical [1 k a x] [1 k a y]"},
		},
		"several target rows need a generated key": {source: "DEFAULT k a x", target: "1 k a x, 2 k a x", fails: `line 1: key id="k" meets 2 target rows`},
		"generated keys compare as numbers, NULL least": {
			options: compare.Options{GeneratedKey: "sk"},
			source:  "DEFAULT k a x", target: "9 k a x, 10 k b x, NULL k c x", want: []string{"update [10 k b x] [10 k a x]"},
		},
		"a repeat names both lines": {source: "DEFAULT k a x, DEFAULT k a x", fails: `line 2: key id="k" repeats line 1`},
		"first": {
			options: compare.Options{Duplicates: compare.DuplicatesFirst},
			source:  "DEFAULT k a x, DEFAULT k b x", want: []string{"discard [] [DEFAULT k b x]", "insert [] [DEFAULT k a x]"},
		},
		"last": {
			options: compare.Options{Duplicates: compare.DuplicatesLast},
			source:  "DEFAULT k a x, DEFAULT k b x", want: []string{"discard [] [DEFAULT k a x]", "insert [] [DEFAULT k b x]"},
		},
		"all meet what the one before left": {
			options: compare.Options{Duplicates: compare.DuplicatesAll},
			source:  "DEFAULT k b x, DEFAULT k b x, DEFAULT k a x", target: "1 k a x",
			want: []string{"update [1 k a x] [1 k b x]", "identical [1 k b x] [1 k b x]", "update [1 k b x] [1 k a x]"},
		},
		"deletes are off by default": {target: "1 k a x"},
		"every row of a missing key is deleted": {
			options: compare.Options{Deletes: true, GeneratedKey: "sk"},
			target:  "2 k b x, 1 k a x", want: []string{"delete [1 k a x] []", "delete [2 k b x] []"},
		},
		"or only the latest": {
			options: compare.Options{Deletes: true, LatestOnly: true, GeneratedKey: "sk"},
			target:  "2 k b x, 1 k a x", want: []string{"delete [2 k b x] []"},
		},
		"a flagged row is not deleted again": {options: compare.Options{Deletes: true, Deleted: row.Flag{Column: "w"}}, target: "1 k a Y"},
		"a flagged row that returns has changed": {
			options: compare.Options{Deleted: row.Flag{Column: "w"}},
			source:  "DEFAULT k a N", target: "1 k a Y", want: []string{"update [1 k a Y] [1 k a N]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Key = id
			comparer, err := compare.New(schema, c.options)
			if err != nil {
				t.Fatal(err)
			}
			group := rowtest.Group(c.source, c.target)
			changes, err := comparer.Group(group)
			rowtest.ExpectError(t, err, c.fails)
			rowtest.Expect(t, changes, c.want...)
			if !slices.EqualFunc(group.Target, rowtest.Rows(c.target), slices.Equal) {
				t.Errorf("the target's rows have become %v", group.Target)
			}
		})
	}
}

func TestAnInvalidRowKeepsItsKey(t *testing.T) {
	comparer, err := compare.New(schema, compare.Options{Key: id, Deletes: true})
	if err != nil {
		t.Fatal(err)
	}
	group := rowtest.Group("DEFAULT k DEFAULT DEFAULT", "1 k a x")
	group.Source[0].Invalid = true
	changes, err := comparer.Group(group)
	rowtest.ExpectError(t, err, "")
	rowtest.Expect(t, changes)
}

func TestBadOptions(t *testing.T) {
	for text, options := range map[string]compare.Options{
		"no key":                  {},
		"--compare: there is no":  {Key: id, Columns: []string{"nope"}},
		"cannot be both":          {Key: id, GeneratedKey: "id"},
		"needs a --generated-key": {Key: id, LatestOnly: true},
		"--duplicates is error":   {Key: id, Duplicates: "some"},
		"two values are the same": {Key: id, Deleted: row.Flag{Column: "w", Yes: "x", No: "x"}},
	} {
		_, err := compare.New(schema, options)
		rowtest.ExpectError(t, err, text)
	}
}

func TestNet(t *testing.T) {
	change := func(op row.Op, before, after string) row.Change {
		return row.Change{Op: op, Before: rowtest.Row(before), After: rowtest.Row(after)}
	}
	for name, c := range map[string]struct {
		stored  string
		changes []row.Change
		want    []string
	}{
		"two updates":    {"a", []row.Change{change(row.Update, "a", "b"), change(row.Update, "b", "c")}, []string{"update [a] [c]"}},
		"there and back": {"a", []row.Change{change(row.Update, "a", "b"), change(row.Update, "b", "a")}, nil},
		"update, delete": {"a", []row.Change{change(row.Update, "a", "b"), change(row.Delete, "b", "")}, []string{"delete [a] []"}},
		"delete, update": {"a", []row.Change{change(row.Delete, "a", ""), change(row.Update, "b", "c")}, []string{"delete [a] []"}},
		"no row":         {"", []row.Change{change(row.Discard, "", "a"), change(row.Update, "a", "b")}, nil},
		"a deleted insert leaves the stored row alone": {
			"a", []row.Change{change(row.Insert, "", "b"), change(row.Delete, "b", ""), change(row.Delete, "b", "")}, nil,
		},
		"an insert keeps its defaults": {
			"a old", []row.Change{change(row.Insert, "", "b DEFAULT"), change(row.Update, "b old", "c old")}, []string{"insert [] [c DEFAULT]"},
		},
	} {
		t.Run(name, func(t *testing.T) { rowtest.Expect(t, compare.Net(c.changes, rowtest.Row(c.stored)), c.want...) })
	}
}
