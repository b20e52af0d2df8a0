package connections

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
	"github.com/rowdelta/rowdelta/modes"
)

// manyRows are enough for auto mode to measure a link, and for PostgreSQL to compare on several connections.
const manyRows = 60_000

// makeMany makes tables whose rows are all the same, and of which the server knows the size.
func makeMany(db *testdb.DB, names ...string) {
	const digit = "(SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	numbers := strings.ReplaceAll("SELECT a.n * 10000 + b.n * 1000 + c.n * 100 + d.n * 10 + e.n AS n FROM @ a, @ b, @ c, @ d, @ e", "@", digit)
	for _, name := range names {
		db.Run("CREATE TABLE "+name+" (id int UNIQUE, v varchar(200))",
			fmt.Sprintf("INSERT INTO %s SELECT n, REPEAT('x', 200) FROM (%s) numbers WHERE n < %d ORDER BY n", name, numbers, manyRows),
			map[*testdb.Engine]string{testdb.Postgres: "ANALYZE ", testdb.MySQL: "ANALYZE TABLE "}[db.Engine]+name)
	}
}

// changeThree makes a row of table s new, another changed, and deletes a third.
func changeThree(db *testdb.DB) {
	db.Run("INSERT INTO s VALUES (-1, 'new')", "UPDATE s SET v = 'changed' WHERE id = 59000", "DELETE FROM s WHERE id = 30000")
}

func wantFound(t *testing.T, s rowdelta.Summary, mode modes.Mode, counts string) {
	t.Helper()
	if got := fmt.Sprint(s.New, s.Changed, s.Deleted, s.Identical); s.Error != "" || s.Mode != mode || got != counts {
		t.Fatalf("new, changed, deleted and identical are %s in %s mode, not %s in %s mode. %s %s", got, s.Mode, counts, mode, s.Error, s.Warnings)
	}
}

func TestAutoHasPostgreSQLCompareItsOwnTables(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres.New(t)
	makeMany(db, "s", "t")
	changeThree(db)
	db.Run("INSERT INTO t VALUES (NULL, 'in no range of keys')")
	job := mirror(rowdelta.Named(db.Table("s")), db.Address)
	job.DryRun, job.Sum = true, []string{"id"}
	s := run(t.Context(), job)
	if wantFound(t, s, modes.Server, "1 1 2 59998"); s.Sums["id"] != "1799939999" {
		t.Errorf("the sum is %s", s.Sums["id"])
	}

	// The pool has no connection to spare for the comparison.
	pooled := db.BehindPgBouncer(t, "transaction", 2)
	wantFound(t, run(t.Context(), mirror(rowdelta.Named(pooled+"#s"), pooled)), modes.Server, "1 1 2 59998")
}

func TestAutoSparesASlowLinkTheUnchangedRows(t *testing.T) {
	onServers(t, func(t *testing.T, db *testdb.DB) {
		makeMany(db, "s", "t")
		changeThree(db)
		copied := rowdelta.Named(testdb.SQLite.New(t).Table("s"))
		wantStatus(t, run(t.Context(), rowdelta.Job{Source: rowdelta.Named(db.Table("s")), Target: copied, Key: []string{"id"}}), 0)
		proxy, far := db.BehindProxy(testproxy.Options{BytesPerSecond: 4 << 20})
		for i, c := range []struct {
			command        rowdelta.Command
			source, target rowdelta.Dataset
			mode           modes.Mode
		}{
			{rowdelta.Sync, copied, rowdelta.Named(far + "#t"), modes.Digest},
			{rowdelta.Sync, rowdelta.Named(far + "#t"), copied, modes.Digest},
			{rowdelta.Diff, copied, rowdelta.Named(far + "#t"), modes.Digest},
			{rowdelta.Sync, rowdelta.Named(far + "#s"), rowdelta.Named(far + "#t"), modes.Server},
		} {
			job := rowdelta.Job{Command: c.command, Source: c.source, Target: c.target, Key: []string{"id"}}
			if c.command == rowdelta.Sync {
				job.Deletes, job.DryRun = rowdelta.HardDeletes, true
			}
			before, _ := proxy.Traffic()
			wantFound(t, run(t.Context(), job), c.mode, "1 1 1 59998")
			if after, _ := proxy.Traffic(); after-before > manyRows*50 {
				t.Errorf("job %d took %d bytes", i, after-before)
			}
		}
	})
}

// The source's session would find a table of the target's name, which is the source itself.
func TestATableOfTheSameNameInAnotherDatabaseIsNotTheTarget(t *testing.T) {
	on(t, func(t *testing.T, db *testdb.DB) {
		other := db.Engine.New(t)
		makeTables(db, "t")
		makeTables(other, "t")
		db.Run("UPDATE t SET v = 'old' WHERE id = 2")
		job, used := mirror(rowdelta.Named(other.Table("t")), db.Address), modes.Cached
		if job.Mode = modes.Server; db.Engine == testdb.MySQL { // It joins the tables of all its databases.
			used = modes.Server
		}
		wantFound(t, run(t.Context(), job), used, "0 1 0 2")
		wantThreeRows(t, db)
	}, testdb.SQLite, testdb.Postgres, testdb.MySQL)
}
