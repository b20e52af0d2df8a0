package files

import "testing"

func TestPatterns(t *testing.T) {
	write(t,
		"s_2.csv", "Sales\n\nAMOUNT;id\n6;2\n7\n",
		"s_1.csv", "id,amount\n1,5\n",
		"s_3.csv.gz", gzipped(t, "id,amount\n3,8\n"),
		".s_0.csv", "hidden",
		"more_1.csv", "id\n1\n", "more_2.csv", "id,amount\n2,6\n",
		"less_1.csv", "id,amount\n1,5\n", "less_2.csv", "id\n2\n",
		"void_1.csv", "id\n1\n", "void_2.csv", "",
		"odd[1].csv", "id\n1\n",
		"j1.jsonl", `{"a":1}`, "j2.jsonl", `{"b":2}`, "j3.csv", "a\n1\n",
		"p1.parquet", parquetOf(t, []struct{ A int32 }{{1}}),
		"p2.parquet", parquetOf(t, []struct{ A *int32 }{{nil}}),
		"p3.parquet", parquetOf(t, []struct{ A string }{{"x"}}),
	)
	for pattern, want := range map[string]string{
		"*s_?.csv*":     "error: less_2.csv lacks the column \"amount\"",
		"s_*.csv*":      "id|amount\n2 1|5\n4 2|6\n5  ! expected 2 fields, found 1\n2 3|8",
		"?_1.csv":       "id|amount\n2 1|5",
		"*s_0.csv":      "error: no file matches *s_0.csv",
		"more_*.csv":    "error: more_2.csv has a column \"amount\", which more_1.csv lacks",
		"void_*.csv":    "error: void_2.csv is empty",
		"odd[1].csv":    "id\n2 1",
		"j*.jsonl":      "a|b\n1 1|~\n1 ~|2",
		"j*":            "error: j1.jsonl and j3.csv are of different formats",
		"p[12].parquet": "A\n1 1\n1 ~",
		"p*.parquet":    "error: column \"A\" has another type in p3.parquet",
	} {
		expect(t, pattern, Options{}, want)
	}

	src := mustOpen(t, "s_*.csv*")
	var progress int64
	for block, err := range src.Blocks {
		check(t, err)
		progress += block.Progress
	}
	if src.Name != "s_*.csv*" || src.Skipped != 2 || progress != src.Size {
		t.Errorf("progress %d of %+v", progress, src)
	}
	for range mustOpen(t, "s_*.csv*").Blocks {
		break // The runtime panics if the series goes on.
	}
}
