package shards

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// eachServer runs a subtest with a database on each engine that can have shards.
func eachServer(t *testing.T, test func(*testing.T, *testdb.DB)) {
	for _, e := range []*testdb.Engine{testdb.Postgres, testdb.MySQL, testdb.SQLServer} {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			test(t, e.New(t))
		})
	}
}

// proxied returns the database's address through a proxy. The cutter may be nil.
func proxied(t *testing.T, db *testdb.DB, cut testproxy.Cutter) (string, *testproxy.Proxy) {
	address, _ := url.Parse(db.Address)
	proxy, err := testproxy.Start(address.Host, testproxy.Options{Cut: cut})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Close)
	address.Host = proxy.Address
	return address.String(), proxy
}

func writeFile(t *testing.T, name string, lines []string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// numbered returns a file's lines with the keys from 1 to n, whose values have a prefix.
func numbered(n int, prefix string) []string {
	lines := []string{"id,v"}
	for id := 1; id <= n; id++ {
		lines = append(lines, fmt.Sprintf("%d,%s%d", id, prefix, id))
	}
	return lines
}

// syncJob loads lines into the table t, in four shards.
func syncJob(t *testing.T, db *testdb.DB, lines []string) rowdelta.Job {
	return rowdelta.Job{
		Source: rowdelta.Named(writeFile(t, "in.csv", lines)), Target: rowdelta.Named(db.Table("t")),
		Key: []string{"id"}, Deletes: rowdelta.HardDeletes, Shards: 4, RunID: t.Name(),
	}
}

func run(t *testing.T, job rowdelta.Job) rowdelta.Summary {
	t.Helper()
	summary, err := rowdelta.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func cut(t *testing.T, job rowdelta.Job) rowdelta.Summary {
	t.Helper()
	summary, err := rowdelta.Cut(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func runShard(t *testing.T, job rowdelta.Job, shard int) rowdelta.Summary {
	t.Helper()
	summary, err := rowdelta.RunShard(t.Context(), job, shard)
	if err != nil {
		t.Fatalf("shard %d: %v", shard, err)
	}
	return summary
}

// stage cuts the job and runs its shards, last first.
func stage(t *testing.T, job rowdelta.Job) {
	t.Helper()
	for shard := cut(t, job).Shards - 1; shard >= 0; shard-- {
		runShard(t, job, shard)
	}
}

// finish runs the last two steps, and checks that no staging table is left.
func finish(t *testing.T, db *testdb.DB, job rowdelta.Job) (rowdelta.Summary, error) {
	t.Helper()
	summary, err := rowdelta.Run(t.Context(), job)
	if err := rowdelta.Uncut(t.Context(), job); err != nil {
		t.Error(err)
	}
	if left := stagingTables(db); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	return summary, err
}

func stagingTables(db *testdb.DB) []string {
	query := "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'rowdelta_shards%'"
	if db.Engine == testdb.MySQL {
		query += " AND table_schema = DATABASE()"
	}
	return db.Lines(query)
}

// holds checks that the table t has just the rows of a file.
func holds(t *testing.T, db *testdb.DB, lines []string) {
	t.Helper()
	got := db.Lines("SELECT CONCAT(id, ',', v) FROM t ORDER BY id")
	if !slices.Equal(got, lines[1:]) {
		t.Errorf("the table has %d rows, which are not the %d wanted", len(got), len(lines)-1)
	}
}
