package modes_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"iter"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowdelta/rowdelta/internal/rowtest"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

var schema = row.Schema{{Name: "id", Type: row.Type{Kind: row.Integer}}, {Name: "v"}}

// A memorySide holds rows of the schema. It overwrites each batch as soon as it has been visited.
type memorySide []row.Row

func (s memorySide) Scan(_ context.Context, _ int, visit row.Visitor) error {
	var batch row.Batch
	for i, r := range s {
		batch.Data = r[:1].Pack(batch.Data)
		keyEnd := len(batch.Data)
		batch.Data = r[1:].Pack(batch.Data)
		if batch.Add(keyEnd, int64(i)); batch.Len() < 3 && i < len(s)-1 {
			continue
		}
		if err := visit(0, &batch); err != nil {
			return err
		}
		rowtest.Overwrite(batch.Data)
		batch.Reset()
	}
	return nil
}

type memoryInput struct{ memorySide }

func (s memoryInput) ScanInOrder(ctx context.Context, visit row.Visitor) error {
	return s.Scan(ctx, 1, visit)
}
func (memoryInput) Unordered() bool           { return true }
func (memoryInput) Place(r row.Record) string { return fmt.Sprint("row ", r.Position) }

func (s memoryInput) Fetch(_ context.Context, marks *source.Marks) iter.Seq2[row.Record, error] {
	var records []row.Record
	for i, r := range s.memorySide {
		if marks == nil || marks.Has(int64(i)) {
			records = append(records, row.Record{Row: r, Position: int64(i)})
		}
	}
	return row.Stream(records...)
}

// A memoryTable overwrites each row that it has found.
type memoryTable struct {
	memorySide
	modes.Table // for the methods that exact keys do not need
}

func (t memoryTable) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	return t.memorySide.Scan(ctx, workers, visit)
}

func (t memoryTable) ScanInOrder(ctx context.Context, visit row.Visitor) error {
	sorted := slices.SortedStableFunc(slices.Values(t.memorySide), func(a, b row.Row) int { return schema[0].Type.Compare(a[0], b[0]) })
	return memorySide(sorted).Scan(ctx, 1, visit)
}

func (t memoryTable) Lookup(_ context.Context, keys iter.Seq2[row.Row, error], found func(row.Row) error) error {
	return row.Each(keys, func(key row.Row) (err error) {
		for _, r := range t.memorySide {
			if lent := slices.Clone(r); r[0] == key[0] && err == nil {
				err = found(lent)
				lent[0], lent[1] = rowtest.Garbage, rowtest.Garbage
			}
		}
		return err
	})
}

var randomRows = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) row.Row {
	keys := []row.Value{row.Null, row.Of("-1"), row.Of("2"), row.Of("3"), row.Of("10"), row.Of("100"), modes.OneHash[0], modes.OneHash[1]}
	return row.Row{rapid.SampledFrom(keys).Draw(t, "id"), rapid.SampledFrom([]row.Value{row.Null, row.Of(""), row.Of("a")}).Draw(t, "v")}
}), 0, 8)

// byKey spells each key's values, in order.
func byKey(rows []row.Row) map[row.Value][]string {
	values := map[row.Value][]string{}
	for _, r := range rows {
		values[r[0]] = append(values[r[0]], r[1].String())
	}
	return values
}

func TestEveryModeGathersAllKeysThatDiffer(t *testing.T) {
	rowtest.ExpectError(t, cmp.Or(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")), "")
	rapid.Check(t, func(t *rapid.T) {
		src, old := randomRows.Draw(t, "source"), randomRows.Draw(t, "target")
		options := modes.Options{
			Mode:   rapid.SampledFrom([]modes.Mode{modes.Auto, modes.Row, modes.Sorted, modes.Cached}).Draw(t, "mode"),
			Schema: schema, Key: []int{0}, LookupLimit: 4,
			Deletions: rapid.Bool().Draw(t, "deletions"), StreamNew: rapid.Bool().Draw(t, "stream"), Overlap: rapid.Bool().Draw(t, "overlap"),
		}
		target := rapid.SampledFrom([]modes.Side{memoryInput{old}, memoryTable{memorySide: old}}).Draw(t, "kind")
		pairing, err := modes.Pair(t.Context(), memoryInput{src}, target, options)
		if err != nil {
			t.Fatal(err)
		}
		defer pairing.Close()
		gathered := map[row.Value]row.Group{}
		for g, err := range pairing.All() {
			if err != nil {
				t.Fatal(err)
			}
			key := row.Change{After: sourceRow(g), Before: append(g.Target, nil)[0]}.Image()[0]
			if _, twice := gathered[key]; twice {
				t.Fatalf("key %s is in two groups", key)
			}
			gathered[key] = g
		}
		checkPairing(t, pairing, gathered, src, old, options.Deletions)
	})
}

func TestKeysWithOneHashAreToldApart(t *testing.T) {
	src, old := memoryInput{[]row.Row{{modes.OneHash[0], row.Of("a")}}}, memoryInput{[]row.Row{{modes.OneHash[1], row.Of("a")}}}
	pairing, err := modes.Pair(t.Context(), src, old, modes.Options{Mode: modes.Cached, Schema: schema, Key: []int{0}, Deletions: true})
	if err != nil {
		t.Fatal(err)
	}
	defer pairing.Close()
	groups := 0
	err = row.Each(pairing.All(), func(row.Group) error { groups++; return nil })
	if err != nil || groups != 2 || pairing.Unchanged != 0 {
		t.Fatalf("got %d groups and %d unchanged rows, %v", groups, pairing.Unchanged, err)
	}
}

func sourceRow(g row.Group) row.Row {
	if len(g.Source) == 0 {
		return nil
	}
	return g.Source[0].Row
}

func checkPairing(t *rapid.T, pairing *modes.Pairing, gathered map[row.Value]row.Group, src, old []row.Row, deletions bool) {
	sources, targets := byKey(src), byKey(old)
	var unchanged int64
	for position, r := range src {
		key := r[0]
		g, isGathered := gathered[key]
		switch {
		case isGathered:
			if len(g.Source) != len(sources[key]) || !slices.Equal(byKey(g.Target)[key], targets[key]) {
				t.Fatalf("key %s has the group %v", key, g)
			}
		case pairing.New.Has(int64(position)) && len(sources[key]) == 1 && targets[key] == nil:
		case pairing.IsUnchanged(int64(position)) && len(sources[key]) == 1 && slices.Equal(sources[key], targets[key]):
			unchanged++
		default:
			t.Fatalf("key %s may differ, and is in no group", key)
		}
	}
	if unchanged != pairing.Unchanged {
		t.Fatalf("%d rows are unchanged, and %d are counted", unchanged, pairing.Unchanged)
	}
	for key, values := range targets {
		if deletions && sources[key] == nil && !slices.Equal(byKey(gathered[key].Target)[key], values) {
			t.Fatalf("the deleted key %s has the group %v", key, gathered[key])
		}
	}
}

func TestAKeyWithTooManyRowsIsRefused(t *testing.T) {
	crowd := memoryInput{slices.Repeat([]row.Row{row.New("7", "a")}, 40_000)}
	for _, mode := range []modes.Mode{modes.Row, modes.Sorted, modes.Cached} {
		for _, target := range []modes.Side{memoryTable{}, memoryInput{}} {
			pairing, err := modes.Pair(t.Context(), crowd, target, modes.Options{Mode: mode, Schema: schema, Key: []int{0}, Deletions: true, Memory: 16 << 20})
			if err == nil {
				err = row.Each(pairing.All(), func(row.Group) error { return nil })
				pairing.Close()
			}
			if cause := row.CauseOf(err); cause.Problem != row.TooLarge || cause.Key != `id="7"` {
				t.Errorf("%s, %T: got %v", mode, target, err)
			}
		}
	}
}

func TestKeysWithOneHashAreCountedApart(t *testing.T) {
	rowsOf := func(key row.Value, n int) []row.Row { return slices.Repeat([]row.Row{{key, row.Of("a")}}, n) }
	options := modes.Options{Mode: modes.Cached, Schema: schema, Key: []int{0}, Deletions: true, Memory: 16 << 20}
	for _, target := range []modes.Side{memoryTable{}, memoryInput{}} {
		for second, refused := range map[int]string{20_000: "", 40_000: fmt.Sprintf("id=%q", modes.OneHash[1].Text())} {
			src := slices.Concat(rowsOf(modes.OneHash[0], 10_000), rowsOf(modes.OneHash[1], second), rowsOf(modes.OneHash[0], 10_000))
			pairing, err := modes.Pair(t.Context(), memoryInput{src}, target, options)
			if err == nil {
				pairing.Close()
			}
			if (err == nil) != (refused == "") || row.CauseOf(err).Key != refused {
				t.Errorf("%T, %d rows of the second key: got %v", target, second, err)
			}
		}
	}
}
