package connections

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
	"github.com/rowdelta/rowdelta/modes"
)

// The server compares in a later snapshot than the load's own.
func TestAWriterBetweenTheTwoSnapshotsLosesNoChange(t *testing.T) {
	onServers(t, func(t *testing.T, db *testdb.DB) {
		makeTables(db, "staged", "t")
		db.Run("UPDATE t SET v = 'old' WHERE id = 3")
		written := false
		_, address := db.BehindProxy(testproxy.Options{Cut: func(_ testproxy.Direction, data []byte) (int, bool) {
			if !written && bytes.Contains(data, []byte("staged")) { // The load has its snapshot, and now opens the source.
				written = true
				db.Run("INSERT INTO t VALUES (4, 'd')", "DELETE FROM t WHERE id = 1", "UPDATE t SET v = 'other' WHERE id = 2")
			}
			return len(data), false
		}})
		job := mirror(rowdelta.Named(address+"#staged"), address)
		job.Mode = modes.Server
		if s := run(t.Context(), job); s.Status != 0 || s.Mode != modes.Server || !written {
			t.Fatalf("got %+v", s)
		}
		if got := db.Lines("SELECT v FROM t WHERE id = 3"); !slices.Equal(got, []string{"c"}) {
			t.Errorf("the changed row has %q", got)
		}
		job.MaxDeletes = &rowdelta.Limit{Amount: 1}
		wantStatus(t, run(t.Context(), job), 0)
		wantThreeRows(t, db)
	})
}

// Grouping the target by key takes about as long as the join, and is needless where an index rules out repeated keys.
func TestOnlyAnIndexOfAllCurrentRowsSparesTheSearchForRepeatedKeys(t *testing.T) {
	t.Parallel()
	for index, searches := range map[string]bool{
		`UNIQUE INDEX ON t (id) WHERE "Is Current"`:            false,
		`UNIQUE INDEX ON t (id) WHERE "Is Current" = true`:     false,
		`UNIQUE INDEX ON t (id) WHERE "Is Current" AND id > 1`: true,
		`UNIQUE INDEX ON t (id) WHERE NOT "Is Current"`:        true,
		`UNIQUE INDEX ON t (id) WHERE other`:                   true,
		`UNIQUE INDEX ON t (id, v) WHERE "Is Current"`:         true,
		`INDEX ON t (id) WHERE "Is Current"`:                   true,
	} {
		db := testdb.Postgres.New(t)
		makeTables(db, "s")
		db.Run(`CREATE TABLE t (id int, v varchar(20), other boolean, valid_from date DEFAULT '2020-01-01', valid_to date, "Is Current" boolean DEFAULT true)`,
			"INSERT INTO t (id, v)"+threeRows, "CREATE "+index)
		job := rowdelta.Job{Command: rowdelta.History, Source: rowdelta.Named(db.Table("s")), Target: rowdelta.Named(db.Table("t")), Key: []string{"id"}}
		job.Mode, job.History.Current.Column = modes.Server, "Is Current"
		log := keepLog(&job)
		if wantFound(t, run(t.Context(), job), modes.Server, "0 0 0 3"); strings.Contains(log.String(), "GROUP BY rowdelta_") != searches {
			t.Errorf("with %s, the search should be in the log: %t\n%s", index, searches, log)
		}
	}
}
