package files

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A mixedRow has a column of each layout.
type mixedRow struct {
	Plain  *string `parquet:",plain"`
	Dict   *string `parquet:",dict"`
	Small  *int32
	Large  *int64 `parquet:",dict"`
	Truth  *bool
	Bytes  [3]byte
	List   []int32
	Struct *struct{ A, B []string }
}

// mixedRows have few distinct values, so that many are equal.
func mixedRows(random *rand.Rand, n int) []mixedRow {
	rows := make([]mixedRow, n)
	for i := range rows {
		if random.IntN(5) == 0 || i/300 == 1 {
			continue
		}
		text, number := strings.Repeat("x", random.IntN(4)*20), random.Int32N(4)-1
		rows[i] = mixedRow{&text, &text, &number, new(int64(number)), new(number > 0), [3]byte{1: byte(number)}, make([]int32, random.IntN(4)), nil}
		if number > 0 {
			rows[i].Struct = &struct{ A, B []string }{A: slices.Repeat([]string{text}, int(number))}
		}
	}
	return rows
}

// writeMixed writes a series of two files with small pages and row groups.
func writeMixed(t *testing.T, random *rand.Rand) {
	t.Helper()
	write(t, "a1.parquet", parquetOf(t, mixedRows(random, 1500), parquet.MaxRowsPerRowGroup(700), parquet.PageBufferSize(500)),
		"a2.parquet", parquetOf(t, mixedRows(random, 500), parquet.DataPageVersion(1)))
}

func hashesOf(t *testing.T, src *source.Source, column source.HashedColumn) (hashes []string, err error) {
	t.Helper()
	err = src.Columnar.Hash(t.Context(), source.HashRequest{Key: []source.HashedColumn{column}}, func(batch *row.Batch) error {
		for i := range batch.Len() {
			hash, _, position := batch.At(i)
			if position != int64(len(hashes)) {
				t.Fatalf("row %d has position %d", len(hashes), position)
			}
			hashes = append(hashes, string(hash))
		}
		return nil
	})
	return hashes, err
}

func TestParquetHashesAreEqualJustForEqualValues(t *testing.T) {
	writeMixed(t, rand.New(rand.NewPCG(1, 1)))
	src := mustOpen(t, "a*.parquet")
	lines := must(records(t, src))
	for field, column := range src.Columns {
		for _, encoding := range []string{"", src.Columnar.Encoding(field)} {
			hashes := must(hashesOf(t, src, source.HashedColumn{Field: field, Encoding: encoding}))
			hashOf, valueOf := map[string]string{}, map[string]string{}
			for i, line := range lines {
				_, fields, _ := strings.Cut(line, " ")
				value := strings.Split(fields, "|")[field]
				if _, known := hashOf[value]; !known {
					hashOf[value], valueOf[hashes[i]] = hashes[i], value
				}
				if hashOf[value] != hashes[i] {
					t.Fatalf("column %s as %q: %s has two hashes", column.Name, encoding, value)
				}
			}
			if len(valueOf) != len(hashOf) || len(hashes) != len(lines) {
				t.Errorf("column %s as %q: %d values have %d hashes", column.Name, encoding, len(hashOf), len(valueOf))
			}
		}
	}
}

func TestMarkedRowsOfParquetAreThoseOfAFullRead(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	writeMixed(t, random)
	src := mustOpen(t, "a*.parquet")
	all := must(records(t, src))
	for _, share := range []float64{0, 0.001, 0.02, 0.5, 0.99, 1} {
		var marks source.Marks
		var want []string
		for i, line := range all {
			if random.Float64() < share {
				marks.Add(int64(i))
				want = append(want, line)
			}
		}
		some := *src
		some.Blocks = src.Columnar.Rows(t.Context(), &marks)
		if got := must(records(t, &some)); !slices.Equal(got, want) {
			t.Errorf("a share of %g gives\n%.2000q\nwant\n%.2000q", share, got, want)
		}
	}
}

func TestHashingParquetChecksItsText(t *testing.T) {
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{"é"}, {""}, {"\xc3"}, {"\xa9"}}))
	_, err := hashesOf(t, mustOpen(t, "a.parquet"), source.HashedColumn{})
	if want := `a.parquet: row 3, column "A": the text is not UTF-8`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestParquetThatChangesBetweenItsReadingsIsAnError(t *testing.T) {
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{"a"}}))
	src := mustOpen(t, "a.parquet")
	must(hashesOf(t, src, source.HashedColumn{}))
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{"b"}, {"c"}}))
	var marks source.Marks
	marks.Add(0)
	if err := row.Each(src.Columnar.Rows(t.Context(), &marks), func(source.Block) error { return nil }); !errors.Is(err, source.ErrChanged) {
		t.Errorf("got %v", err)
	}
}
