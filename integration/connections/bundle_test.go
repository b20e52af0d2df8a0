package connections

import (
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/internal/testproxy"
	"github.com/rowdelta/rowdelta/modes"
)

// PostgreSQL sends the digests of a table of 16 MB or more in bundles, where a UUID is its bytes.
// Those include the bytes that mark a NULL and a value's end.
func TestBundledDigestsKeepTheirKeys(t *testing.T) {
	t.Parallel()
	db, far := testdb.Postgres.New(t), testdb.Postgres.New(t)
	for _, each := range []*testdb.DB{db, far} {
		each.Run("CREATE DOMAIN id AS uuid", "CREATE TABLE t (id id, part text, v text)",
			"INSERT INTO t SELECT md5(n::text)::uuid, (ARRAY['', 'é', NULL])[1 + n % 3], repeat('x', 1000) FROM generate_series(1, 20000) n",
			`INSERT INTO t VALUES (NULL, 'a', 'same'), (NULL, NULL, 'gone'), ('00000000-0000-0000-0000-000000000000', '', 'gone'),
				('ff000000-0000-0000-0000-0000000000fe', NULL, 'old')`)
	}
	db.Run("DELETE FROM t WHERE v = 'gone'", "UPDATE t SET v = 'changed' WHERE v = 'old'", "INSERT INTO t VALUES (NULL, '', 'new')")
	copied, key := rowdelta.Named(testdb.SQLite.New(t).Table("s")), []string{"id", "part"}
	wantStatus(t, run(t.Context(), rowdelta.Job{Source: rowdelta.Named(db.Table("t")), Target: copied, Key: []string{"*"}}), 0)

	proxy, address := far.BehindProxy(testproxy.Options{})
	job := rowdelta.Job{Source: copied, Target: rowdelta.Named(address + "#t"), Key: key, Deletes: rowdelta.HardDeletes, Mode: modes.Digest}
	wantFound(t, run(t.Context(), job), modes.Digest, "1 1 2 20001")
	if sent, _ := proxy.Traffic(); sent > 20000*32 {
		t.Errorf("the server sent %d bytes", sent)
	}
	job.Mode = modes.Cached
	wantFound(t, run(t.Context(), job), modes.Cached, "0 0 0 20003")
}
