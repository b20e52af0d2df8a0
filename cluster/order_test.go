package cluster_test

import (
	"slices"
	"testing"

	"github.com/rowdelta/rowdelta/internal/testdb"
)

func TestLoadsOfOneTableKeepTheirOrder(t *testing.T) {
	r := newRig(t, testdb.Postgres)
	r.db.Run("CREATE TABLE t AS SELECT g AS id, 0 AS n FROM generate_series(1, 100) g")
	r.worker(r.db.Address)
	r.start(t.Context(), `
defaults: {command: sync, source: WH, target: 'WH#t', key: id}
jobs:
  first: {query: 'SELECT 1 AS id, 1 AS n', shards: 2}
  second: {query: 'SELECT 1 AS id, 2 AS n'}`, nil)()
	if got := r.db.Lines("SELECT n FROM t WHERE id = 1"); !slices.Equal(got, []string{"2"}) {
		t.Errorf("the table has the value of job %v", got)
	}
}
