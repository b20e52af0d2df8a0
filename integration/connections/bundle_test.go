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

// An integer travels as the bits in which it differs from the first of its bundle. The table has
// stretches without rows, stretches without rows that pass the filter, and names that the query uses too.
func TestBundledIntegersKeepTheirValues(t *testing.T) {
	t.Parallel()
	db := testdb.Postgres.New(t)
	db.Run("CREATE DOMAIN code AS smallint", "CREATE TABLE t (sk serial, id bigint, part code, v text, rowdelta_page int DEFAULT 9999, rowdelta_base0 int DEFAULT 7)",
		`INSERT INTO t (id, part, v) SELECT CASE n % 5 WHEN 0 THEN n WHEN 1 THEN -n WHEN 2 THEN 9223372036854775807 - n + 2
			WHEN 3 THEN -9223372036854775808 + n - 3 END, CASE WHEN n % 5 = 4 THEN n - 10000 END, repeat('x', 1000) FROM generate_series(1, 20000) n`,
		"DELETE FROM t WHERE sk BETWEEN 3001 AND 4000")
	copied, key := testdb.SQLite.New(t), []string{"id", "part"}
	source := rowdelta.Named(copied.Table("s"))
	wantStatus(t, run(t.Context(), rowdelta.Job{Source: rowdelta.Named(db.Table("t")), Target: source, Key: key, Drop: []string{"sk"}}), 0)
	// Of a key's two rows, only the one with the larger sk is compared.
	db.Run("UPDATE t SET v = 'older' WHERE id = 5", "INSERT INTO t (id, v) VALUES (5, repeat('x', 1000)), (10, 'newer'), (0, 'gone')")

	job := rowdelta.Job{
		Source: source, Target: rowdelta.Named(db.Table("t")), Key: key, GeneratedKey: "sk", Deletes: rowdelta.HardDeletes,
		Mode: modes.Digest, DryRun: true,
	}
	wantFound(t, run(t.Context(), job), modes.Digest, "0 1 1 18999")
	job.Command, job.Deletes, job.DryRun = rowdelta.Diff, "", false
	for _, job.TargetWhere = range []string{"sk NOT BETWEEN 7001 AND 8000", "sk NOT IN (SELECT generate_series(7001, 8000))"} {
		wantFound(t, run(t.Context(), job), modes.Digest, "1000 1 1 17999")
	}
}
