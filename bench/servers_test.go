package bench

import (
	"strings"
	"testing"
	"time"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/options"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
	"github.com/rowdelta/rowdelta/modes"
)

var stagingTable = extract{format: "table"}

func eachLoad(b *testing.B, bench func(*testing.B, *warehouse)) {
	for _, command := range []rowdelta.Command{rowdelta.Sync, rowdelta.History} {
		b.Run(string(command), func(b *testing.B) { eachWarehouse(b, command, bench) })
	}
}

// timeBeside times a load in auto mode, in cached mode, and in the mode that suits it, which must then be used.
func (w *warehouse) timeBeside(b *testing.B, suited modes.Mode, e extract) {
	for _, mode := range []modes.Mode{modes.Auto, modes.Cached, suited} {
		timeJob(b, string(mode), &w.baseline, w.nightly(e, "mode="+string(mode)), func(b *testing.B, s rowdelta.Summary) {
			if w.checkChanged(b, s); mode == suited && s.Mode != suited {
				b.Fatalf("the load used %s mode: %s", s.Mode, s.Warnings)
			}
		})
	}
}

// BenchmarkTableToTable loads from a staging table in the target's database, beside SQL that does the same.
func BenchmarkTableToTable(b *testing.B) {
	eachLoad(b, func(b *testing.B, w *warehouse) {
		w.timeSQLFromTable(b)
		w.timeBeside(b, modes.Server, stagingTable)
	})
}

// BenchmarkStagingTables does so with default flags on PostgreSQL, for the other shapes of table.
func BenchmarkStagingTables(b *testing.B) {
	for _, s := range otherShapes {
		b.Run(s.name, func(b *testing.B) {
			eachPostgresLoad(b, s, 1, func(b *testing.B, w *warehouse) {
				w.timeSQLFromTable(b)
				w.timeLoad(b, "auto", w.nightly(stagingTable))
			})
		})
	}
}

func (w *warehouse) timeSQLFromTable(b *testing.B) {
	w.timeSQL(b, "table "+string(w.command), func(b *testing.B) options.Spec {
		spec := w.nightly(stagingTable)(b)
		spec.Source = spec.Source[strings.LastIndex(spec.Source, "#")+1:]
		return spec
	})
}

// BenchmarkSlowLink loads a file into a server that is 20 ms away at 100 Mbit/s, beside staging SQL over the same link.
func BenchmarkSlowLink(b *testing.B) {
	eachLoad(b, func(b *testing.B, w *warehouse) {
		if w.db.Engine == testdb.SQLite {
			b.Skip("SQLite has no link")
		}
		w.moveFarAway()
		w.timeSQL(b, string(w.command), w.nightly(plainCSV))
		w.timeBeside(b, modes.Digest, plainCSV)
	})
}

// BenchmarkDistantTables is BenchmarkSlowLink for the other shapes, on PostgreSQL.
func BenchmarkDistantTables(b *testing.B) {
	for _, s := range otherShapes {
		b.Run(s.name, func(b *testing.B) {
			eachPostgresLoad(b, s, 1, func(b *testing.B, w *warehouse) {
				w.moveFarAway()
				w.timeSQL(b, string(w.command), w.nightly(plainCSV))
				w.timeLoad(b, "auto", w.nightly(plainCSV))
			})
		})
	}
}

// moveFarAway puts the server behind a link of 100 Mbit/s and 20 ms. The warehouse's own connections,
// which prepare each load, stay near.
func (w *warehouse) moveFarAway() {
	far := *w.db
	_, far.Address = w.db.BehindProxy(testproxy.Options{RoundTrip: 20 * time.Millisecond, BytesPerSecond: 100e6 / 8})
	w.db = &far
}
