package bench

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/options"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
)

var (
	engines  = []*testdb.Engine{testdb.Postgres, testdb.MySQL, testdb.SQLite}
	allModes = []string{"auto", "row", "sorted", "cached"}
	plainCSV = extract{format: "csv"}
)

func eachWarehouse(b *testing.B, command rowdelta.Command, bench func(*testing.B, *warehouse)) {
	eachSize(b, customers, 1, func(b *testing.B, d *days) {
		for _, engine := range engines {
			b.Run(engine.Name, func(b *testing.B) { bench(b, d.warehouse(b, engine, command)) })
		}
	})
}

// timeModes times a source in every mode.
func (w *warehouse) timeModes(b *testing.B, format string) {
	b.Run(format, func(b *testing.B) {
		if format == "xlsx" && w.rows >= excelize.TotalRows {
			b.Skip("a sheet cannot hold that many rows")
		}
		if format == "csv" {
			w.timeSQL(b, string(w.command), w.nightly(plainCSV))
		}
		for _, mode := range allModes {
			w.timeLoad(b, mode, w.nightly(extract{format: format, ordered: mode == "sorted"}, "mode="+mode))
		}
	})
}

func BenchmarkSync(b *testing.B) {
	eachWarehouse(b, rowdelta.Sync, func(b *testing.B, w *warehouse) {
		for _, format := range []string{"csv", "csv.gz", "jsonl", "parquet", "xlsx", "table", "query"} {
			w.timeModes(b, format)
		}
	})
}

func BenchmarkHistory(b *testing.B) {
	eachWarehouse(b, rowdelta.History, func(b *testing.B, w *warehouse) { w.timeModes(b, "csv") })
}

func eachPostgresLoad(b *testing.B, s shape, percent uint64, bench func(*testing.B, *warehouse)) {
	eachSize(b, s, percent, func(b *testing.B, d *days) {
		for _, command := range []rowdelta.Command{rowdelta.Sync, rowdelta.History} {
			b.Run(string(command), func(b *testing.B) { bench(b, d.warehouse(b, testdb.Postgres, command)) })
		}
	})
}

// onPostgres times sync and history with default flags, beside their staging SQL.
func onPostgres(b *testing.B, s shape, percent uint64, more func(*testing.B, *warehouse)) {
	eachPostgresLoad(b, s, percent, func(b *testing.B, w *warehouse) {
		w.timeSQL(b, string(w.command), w.nightly(plainCSV))
		if w.timeLoad(b, "cold", w.nightly(plainCSV)); more != nil {
			more(b, w)
		}
	})
}

func timeKept(b *testing.B, w *warehouse) {
	var cache string
	w.timeLoad(b, "kept", func(each *testing.B) options.Spec {
		if cache == "" {
			cache = "cache=" + filepath.Join(w.dir, string(w.command))
			viaAPI(each, w.tomorrow(each, plainCSV, cache))
		}
		return w.nightly(plainCSV, cache)(each)
	})
}

func BenchmarkShapes(b *testing.B) {
	for _, s := range append([]shape{customers}, otherShapes...) {
		b.Run(s.name, func(b *testing.B) { onPostgres(b, s, 1, timeKept) })
	}
}

func BenchmarkHalfChanged(b *testing.B) { onPostgres(b, customers, 50, nil) }

func BenchmarkAllChanged(b *testing.B) { onPostgres(b, customers, 100, nil) }

func BenchmarkClosedVersions(b *testing.B) {
	eachSize(b, customers, 1, func(b *testing.B, d *days) {
		w := d.warehouse(b, testdb.Postgres, rowdelta.History)
		w.timeLoad(b, "none", w.nightly(plainCSV))
		w.db.Run(w.script(`INSERT INTO t ({columns}, valid_from, valid_to, is_current)
			SELECT {columns}, date '2020-01-01' + n, date '2020-01-02' + n, false FROM t, generate_series(1, 10) n WHERE is_current`, ""))
		b.Run("ten", func(b *testing.B) {
			w.timeSQL(b, "history", w.nightly(plainCSV))
			w.timeLoad(b, "cold", w.nightly(plainCSV))
			w.db.Run("CREATE INDEX ON t (id)")
			w.timeLoad(b, "indexed", w.nightly(plainCSV))
		})
	})
}

// BenchmarkDelta loads only the new and changed rows: from close by, and from 20 ms away.
func BenchmarkDelta(b *testing.B) {
	eachWarehouse(b, rowdelta.Sync, func(b *testing.B, w *warehouse) {
		delta := func(mode string) func(*testing.B) options.Spec {
			return func(b *testing.B) options.Spec {
				viaAPI(b, w.spec(w.file(b, extract{day: w.loads % 2, format: "csv"}))) // to delete what the last delta added
				return w.nightly(extract{format: "csv", delta: true}, "deletes=ignore", "mode="+mode)(b)
			}
		}
		w.timeSQL(b, "delta", delta("auto"))
		for _, mode := range []string{"auto", "row", "cached"} {
			w.timeLoad(b, mode, delta(mode))
		}
		if w.db.Engine == testdb.SQLite {
			return
		}
		at, _ := url.Parse(w.db.Address) // It has been opened.
		proxy, err := testproxy.Start(at.Host, testproxy.Options{RoundTrip: 20 * time.Millisecond})
		must(b, err)
		defer proxy.Close()
		timeJob(b, "row-20ms", new(time.Duration), func(b *testing.B) options.Spec {
			spec := delta("row")(b)
			spec.Target = strings.Replace(spec.Target, at.Host, proxy.Address, 1)
			return spec
		}, w.checkChanged)
	})
}

func BenchmarkFirstLoad(b *testing.B) {
	eachWarehouse(b, rowdelta.Sync, func(b *testing.B, w *warehouse) {
		emptied := func(b *testing.B) options.Spec {
			w.db.Run("DROP TABLE t")
			w.create("t")
			return w.nightly(extract{format: "csv", ordered: true})(b)
		}
		w.timeSQL(b, "first-load", emptied)
		timeJob(b, "auto", &w.baseline, emptied, func(b *testing.B, s rowdelta.Summary) {
			if s.Inserts < int64(w.rows)*9/10 {
				b.Fatalf("%d inserts for about %d rows", s.Inserts, w.rows)
			}
		})
	})
}

func BenchmarkApplyAndCheck(b *testing.B) {
	eachWarehouse(b, rowdelta.History, func(b *testing.B, w *warehouse) {
		plan := filepath.Join(w.dir, "plan.jsonl")
		timeJob(b, "apply", &w.baseline, func(b *testing.B) options.Spec {
			w.fill(b, w.tomorrow(b, plainCSV, "dry-run=true", "changes="+plan))
			return newSpec(rowdelta.Apply, plan, w.db.Table("t"))
		}, func(b *testing.B, s rowdelta.Summary) {
			if s.Updates < w.changed() {
				b.Fatalf("%d updates for %d changed rows", s.Updates, w.changed())
			}
		})
		timeJob(b, "check", &w.baseline, func(*testing.B) options.Spec {
			return newSpec(rowdelta.Check, "", w.db.Table("t"), "key=id")
		}, func(b *testing.B, s rowdelta.Summary) {
			if s.Status != rowdelta.Done || s.Keys == 0 {
				b.Fatalf("%d keys, with %v", s.Keys, s.Findings)
			}
		})
	})
}

func BenchmarkDiff(b *testing.B) {
	for _, percent := range []uint64{1, 100} {
		b.Run(fmt.Sprint(percent, "%"), func(b *testing.B) { eachSize(b, customers, percent, timeDiffs) })
	}
}

// BenchmarkDiffOfFormats compares two files of one format, beside DuckDB.
func BenchmarkDiffOfFormats(b *testing.B) {
	for _, s := range append([]shape{customers}, otherShapes...) {
		b.Run(s.name, func(b *testing.B) {
			eachSize(b, s, 1, func(b *testing.B, d *days) {
				for _, format := range []string{"parquet", "jsonl"} {
					b.Run(format, func(b *testing.B) { timeDiffOfFormat(b, d, format) })
				}
			})
		})
	}
}

// BenchmarkDiffOfChangedRows compares two CSV files of each other shape, in which every row differs.
func BenchmarkDiffOfChangedRows(b *testing.B) {
	for _, s := range otherShapes {
		b.Run(s.name, func(b *testing.B) {
			eachSize(b, s, 100, func(b *testing.B, d *days) { timeDiffOfFormat(b, d, "csv") })
		})
	}
}

func timeDiffOfFormat(b *testing.B, d *days, format string) {
	w := &warehouse{days: d, db: testdb.SQLite.New(b), command: rowdelta.Sync}
	old, output := d.file(b, extract{format: format}), filepath.Join(d.dir, "report.csv")
	diff := func(b *testing.B) options.Spec {
		return newSpec(rowdelta.Diff, d.file(b, extract{day: 1, format: format}), old, "key="+names(w.key(), "%s", ","), "output="+output)
	}
	baseline := "duckdb typed diff"
	switch {
	case format == "csv" && d.name == "long-text": // DuckDB cannot read its line breaks on several cores.
		baseline = "duckdb serial diff"
	case format == "csv":
		baseline = "duckdb diff"
	}
	w.timeDuckDB(b, baseline, output, diff)
	w.timeLoad(b, "csv", diff)
}

// timeDuckDB times a baseline for a diff of two files.
func (w *warehouse) timeDuckDB(b *testing.B, baseline, output string, diff func(*testing.B) options.Spec) {
	b.Run("duckdb", func(b *testing.B) {
		w.baseline = repeat(b, diff, func(spec options.Spec) {
			template := strings.NewReplacer("{old}", spec.Target, "{output}", output).Replace(baselines[baseline])
			feed(b, []string{"duckdb", "-bail"}, w.script(template, spec.Source))
		})
	})
}

func timeDiffs(b *testing.B, d *days) {
	w := &warehouse{days: d, db: testdb.SQLite.New(b), command: rowdelta.Sync}
	old, output := d.file(b, plainCSV), filepath.Join(d.dir, "report")
	diff := func(format string) func(*testing.B) options.Spec {
		return func(b *testing.B) options.Spec {
			target := old
			if format == "sql" {
				target = w.db.Table("t")
				viaAPI(b, w.spec(old))
			}
			return newSpec(rowdelta.Diff, d.file(b, extract{day: 1, format: "csv"}), target, "key=id", "format="+format, "output="+output)
		}
	}
	w.timeDuckDB(b, "duckdb diff", output, diff("csv"))
	for _, format := range []string{"csv", "jsonl", "table", "html", "xlsx", "sql"} {
		w.timeLoad(b, format, diff(format))
	}
}
