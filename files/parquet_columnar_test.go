package files

import (
	"errors"
	"math/rand/v2"
	"os"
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
		rows[i] = mixedRow{&text, &text, &number, new(int64(number)), new(number > 0), [3]byte{1: byte(number)}, slices.Repeat([]int32{number * 1000}, random.IntN(4)), nil}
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

func hashesOf(t *testing.T, src *source.Source, field int) (hashes []string, err error) {
	t.Helper()
	err = src.Columnar.Hash(t.Context(), source.HashRequest{Key: []int{field}}, func(rows source.HashedRows) error {
		for i := range rows.Hashes.Len() {
			hash, _, position := rows.Hashes.At(i)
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
		hashes := must(hashesOf(t, src, field))
		hashOf, valueOf := map[string]string{}, map[string]string{}
		for i, line := range lines {
			_, fields, _ := strings.Cut(line, " ")
			value := strings.Split(fields, "|")[field]
			if _, known := hashOf[value]; !known {
				hashOf[value], valueOf[hashes[i]] = hashes[i], value
			}
			if hashOf[value] != hashes[i] {
				t.Fatalf("column %s: %s has two hashes", column.Name, value)
			}
		}
		if len(valueOf) != len(hashOf) || len(hashes) != len(lines) {
			t.Errorf("column %s: %d values have %d hashes", column.Name, len(hashOf), len(valueOf))
		}
	}
}

func TestSpelledColumnsOfParquetAreThoseOfAFullRead(t *testing.T) {
	writeMixed(t, rand.New(rand.NewPCG(3, 3)))
	src := mustOpen(t, "a*.parquet")
	var got []string
	check(t, src.Columnar.Hash(t.Context(), source.HashRequest{Spelled: src.Columns.Except()}, func(rows source.HashedRows) error {
		var rec source.Record
		for range rows.Hashes.Len() {
			check(t, rows.Next(&rec))
			got = append(got, show(&rec))
		}
		return nil
	}))
	if want := must(records(t, src)); !slices.Equal(got, want) {
		t.Errorf("got\n%.2000q\nwant\n%.2000q", got, want)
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
	_, err := hashesOf(t, mustOpen(t, "a.parquet"), 0)
	if want := `a.parquet: row 3, column "A": the text is not UTF-8`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestParquetThatChangesBetweenItsReadingsIsAnError(t *testing.T) {
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{"a"}}))
	src := mustOpen(t, "a.parquet")
	must(hashesOf(t, src, 0))
	write(t, "a.parquet", parquetOf(t, []struct{ A string }{{"b"}, {"c"}}))
	var marks source.Marks
	marks.Add(0)
	if err := row.Each(src.Columnar.Rows(t.Context(), &marks), func(source.Block) error { return nil }); !errors.Is(err, source.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

// No earlier reading need have checked the columns of marked rows.
func TestMarkedRowsOfDamagedParquetFailWhereAFullReadDoes(t *testing.T) {
	rows, _ := parquetRows(20)
	whole := parquetOf(t, rows, parquet.DataPageVersion(1))
	write(t, "a.parquet", whole)
	var first source.Marks
	first.Add(0)
	for i := range whole {
		damaged := []byte(whole)
		damaged[i] ^= 0x04
		check(t, os.WriteFile("a.parquet", damaged, 0o600))
		src, err := Open(t.Context(), "a.parquet", Options{})
		if err != nil {
			continue
		}
		_, fullErr := records(t, src)
		src.Blocks = src.Columnar.Rows(t.Context(), &first)
		// A wrong total of rows is found by the hashing, which always comes first.
		if _, hashErr := hashesOf(t, src, 0); hashErr == nil && fullErr != nil && !errors.Is(fullErr, errNotUTF8) {
			if got, err := records(t, src); err == nil {
				t.Errorf("damage at byte %d gives %q, and not %v", i, got, fullErr)
			}
		}
		check(t, src.Close())
	}
}
