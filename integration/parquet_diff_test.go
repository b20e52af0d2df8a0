package integration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/modes"
)

func writeParquet[T any](t *testing.T, path string, rows ...T) {
	t.Helper()
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
}

// Two Parquet files are paired by their stored bytes. That must hide no difference, and make none up.
func TestADiffOfParquetComparesValuesAndNotBytes(t *testing.T) {
	type stored struct {
		Text   *string
		Bytes  []byte
		ID     int64
		Float  float64
		Amount int32 `parquet:",decimal(2:9)"`
		List   []int32
	}
	// The same types in another order, and with a big-endian amount.
	type reordered struct {
		List   []int32
		Amount [4]byte `parquet:",decimal(2:9)"`
		Float  float64
		Bytes  []byte
		Text   *string
		ID     int64
	}
	dir := t.TempDir()
	writeParquet(t, filepath.Join(dir, "old.parquet"),
		stored{ID: 1}, stored{ID: 2}, stored{ID: 3}, stored{ID: 4, Text: new("a")}, stored{ID: 5}, stored{ID: 6},
		stored{ID: 7, Amount: 1}, stored{ID: 8, Amount: 1})
	writeParquet(t, filepath.Join(dir, "new1.parquet"),
		stored{ID: 1}, stored{ID: 2, Float: math.Copysign(0, -1)}, stored{ID: 3, Text: new("")},
		stored{ID: 4, Text: new(""), Bytes: []byte("a")}, stored{ID: 5, Bytes: []byte(`\x`)}, stored{ID: 6, List: []int32{0}})
	writeParquet(t, filepath.Join(dir, "new2.parquet"), reordered{ID: 7, Amount: [4]byte{3: 1}}, reordered{ID: 8, Amount: [4]byte{0: 1}})

	for _, mode := range []modes.Mode{modes.Auto, modes.Sorted} {
		var out strings.Builder
		summary, err := rowdelta.Run(t.Context(), rowdelta.Job{
			Command: rowdelta.Diff, Key: []string{"ID"}, Mode: mode, Report: rowdelta.Report{Writer: &out},
			Target: rowdelta.Named(filepath.Join(dir, "old.parquet")), Source: rowdelta.Named(filepath.Join(dir, "new*.parquet")),
		})
		const want = `Text,Bytes,ID,Float,Amount,List,flag
"",\x,3,0,0.00,[],changed
"",\x61,4,0,0.00,[],changed
,\x5c78,5,0,0.00,[],changed
,\x,6,0,0.00,[0],changed
,\x,8,0,167772.16,[],changed
`
		if err != nil || out.String() != want || summary.Identical != 3 {
			t.Errorf("%s: %d identical, %v, and\n%s", mode, summary.Identical, err, &out)
		}
	}
}

func TestADiffOfParquetRefusesARowBeyondTheBudget(t *testing.T) {
	small, large := filepath.Join(t.TempDir(), "small.parquet"), filepath.Join(t.TempDir(), "large.parquet")
	type text struct{ ID, Text string }
	writeParquet(t, small, text{"1", "x"}, text{"2", "x"})
	writeParquet(t, large, text{"1", "x"}, text{"2", strings.Repeat("x", 2<<20)})
	for _, sides := range [][2]string{{small, large}, {large, small}} {
		job := rowdelta.Job{Command: rowdelta.Diff, Source: rowdelta.Named(sides[0]), Target: rowdelta.Named(sides[1]), Key: []string{"ID"}, Memory: 1 << 20}
		if _, err := rowdelta.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "large.parquet row 2: the row has 2.1 MB") {
			t.Errorf("got %v", err)
		}
	}
}

func TestADiffOfParquetFindsAKeyThatIsRepeatedInOtherBytes(t *testing.T) {
	dir := t.TempDir()
	type keyed struct{ ID float64 }
	writeParquet(t, filepath.Join(dir, "old.parquet"), keyed{7}, keyed{0})
	writeParquet(t, filepath.Join(dir, "new1.parquet"), keyed{7}, keyed{0})
	writeParquet(t, filepath.Join(dir, "new2.parquet"), keyed{8}, keyed{9}, keyed{math.Copysign(0, -1)})
	t.Chdir(dir)
	_, err := rowdelta.Run(t.Context(), rowdelta.Job{Command: rowdelta.Diff, Target: rowdelta.Named("old.parquet"), Source: rowdelta.Named("new*.parquet"), Key: []string{"ID"}})
	if want := `new2.parquet row 3: key ID="0" repeats new1.parquet row 2`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

// Row mode converts every row, and so is a model for the comparison by columns.
func TestRandomDiffsOfParquetAreTheSameByColumnsAndByRows(t *testing.T) {
	type old struct {
		Code   *string
		Number int32
		Text   *string `parquet:",dict"`
		Amount int64   `parquet:",decimal(2:12)"`
		List   []int32
	}
	// The same columns, stored otherwise.
	type fresh struct {
		Amount int32 `parquet:",decimal(3:9)"`
		Number int32
		List   []int32
		Text   *string `parquet:",plain"`
		Code   *string `parquet:",dict"`
	}
	for seed := range uint64(100) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		text := func(distinct int) *string {
			return []*string{nil, new(""), new(fmt.Sprint("a", random.IntN(distinct))), new(fmt.Sprint("A", random.IntN(distinct)))}[random.IntN(4)]
		}
		var olds []old
		var news []fresh
		for range random.IntN(400) {
			o := old{text(20), random.Int32N(2000) - 1000, text(2), random.Int64N(3) - 1, make([]int32, random.IntN(3))}
			n := fresh{int32(o.Amount) * 10, o.Number, o.List, o.Text, o.Code}
			[]func(){func() { n.Amount++ }, func() { n.Number++ }, func() { n.List = nil }, func() { n.Text = text(2) }, func() {}}[min(random.IntN(12), 4)]()
			olds, news = append(olds, o), append(news, n)
		}
		random.Shuffle(len(news), func(i, j int) { news[i], news[j] = news[j], news[i] })
		writeParquet(t, filepath.Join(dir, "old.parquet"), olds...)
		writeParquet(t, filepath.Join(dir, "new.parquet"), news...)
		job := rowdelta.Job{
			Command: rowdelta.Diff, Target: rowdelta.Named(filepath.Join(dir, "old.parquet")), Source: rowdelta.Named(filepath.Join(dir, "new.parquet")),
			Key:        [][]string{{"Number", "Code"}, {"Code"}, {"Number"}, {"Amount", "Number"}, {"*"}}[random.IntN(5)],
			Duplicates: []compare.Duplicates{compare.DuplicatesError, compare.DuplicatesFirst, compare.DuplicatesLast, compare.DuplicatesAll}[random.IntN(4)],
			Ignore:     [][]string{nil, {"Amount"}}[random.IntN(2)], IgnoreCase: random.IntN(4) == 0,
			Sum: [][]string{nil, {"Amount"}, {"Number"}}[random.IntN(3)],
		}
		if random.IntN(4) == 0 {
			job.Divert.Duplicate = filepath.Join(dir, "duplicates.csv")
		}
		if byColumns, byRows := diffOutcome(t, job, modes.Auto), diffOutcome(t, job, modes.Row); byColumns != byRows {
			t.Errorf("seed %d: by columns\n%s\nand by rows\n%s", seed, byColumns, byRows)
		}
	}
}

// diffOutcome returns a diff's error, or else its counts, its report and its diverted duplicates.
func diffOutcome(t *testing.T, job rowdelta.Job, mode modes.Mode) string {
	t.Helper()
	var out strings.Builder
	job.Mode, job.Report.Writer = mode, &out
	s, err := rowdelta.Run(t.Context(), job)
	if err != nil {
		return err.Error()
	}
	diverted, _ := os.ReadFile(job.Divert.Duplicate) // Most jobs have none.
	return fmt.Sprintln(s.New, s.Changed, s.Deleted, s.Identical, s.Duplicate, s.Sums, s.Warnings, &out, string(diverted))
}
