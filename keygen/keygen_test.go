package keygen_test

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/internal/rowtest"
	"github.com/rowdelta/rowdelta/keygen"
	"github.com/rowdelta/rowdelta/row"
)

var (
	integer = row.Type{Kind: row.Integer}
	insert  = row.Change{Op: row.Insert, After: row.Blank(1)}
)

func generate(t row.Type, supply keygen.Supply, in row.Changes) ([]row.Change, error) {
	generator, err := keygen.New(row.Schema{{Name: "sk", Type: t}}, "sk", supply)
	if err != nil {
		return nil, err
	}
	return rowtest.Collect(generator.Changes(in))
}

func TestKeysRunOnAcrossBatchesAndNoneIsWasted(t *testing.T) {
	const inserts = 10_000
	supply := keygen.After(-7, 3) // Keys are positive, whatever the table has.
	in := slices.Repeat([]row.Change{insert, {Op: row.Delete, Before: row.New("7")}}, inserts)
	out, err := generate(integer, supply, row.Stream(in...))
	if err != nil || len(out) != len(in) {
		t.Fatal(len(out), err)
	}
	for i := range inserts {
		if got := out[2*i].After[0]; got != row.OfInt(int64(3+3*i)) {
			t.Fatalf("insert %d has the key %s", i, got)
		}
	}
	if next, _ := supply(1); next[0] != 3+3*inserts || insert.After[0] != row.Unset {
		t.Errorf("the next key is %d, and the input has become %v", next[0], insert.After)
	}
}

func TestFewLargeRowsWaitForTheirKeys(t *testing.T) {
	large := row.Change{Op: row.Insert, After: row.Row{row.Unset, row.Of(strings.Repeat("x", 1<<20))}}
	counter, most := keygen.After(0, 1), 0
	out, err := generate(integer, func(n int) ([]int64, error) {
		most = max(most, n)
		return counter(n)
	}, row.Stream(slices.Repeat([]row.Change{large}, 100)...))
	if err != nil || len(out) != 100 || out[99].After[0] != row.OfInt(100) || most > 10 {
		t.Errorf("%d rows came out, up to %d at once: %v", len(out), most, err)
	}
}

func TestFailures(t *testing.T) {
	two := row.Stream(insert, insert)
	for text, c := range map[string]struct {
		column row.Type
		supply keygen.Supply
		in     row.Changes
	}{
		"would overflow 64 bits": {integer, keygen.After(math.MaxInt64-1, 1), two},
		`"32768" is out of`:      {row.Type{Kind: row.Integer, Bits: 16}, keygen.After(math.MaxInt16-1, 1), two},
		"must be positive":       {integer, keygen.After(0, 0), two},
		"not whole numbers":      {row.Type{}, keygen.After(0, 1), two},
		"gave 1 keys for 2 rows": {integer, func(int) ([]int64, error) { return []int64{1}, nil }, two},
		"unexpected EOF":         {integer, keygen.After(0, 1), rowtest.Broken(io.ErrUnexpectedEOF, insert)},
	} {
		changes, err := generate(c.column, c.supply, c.in)
		rowtest.ExpectError(t, err, text)
		rowtest.Expect(t, changes)
	}
}
