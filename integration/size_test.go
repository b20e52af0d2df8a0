package integration

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/row"
)

// largeDimension is big enough for PostgreSQL to be read on several connections. Keys 1 to 10 have
// only a closed version. Table s is its source, with those keys back and five new ones.
func largeDimension(t *testing.T) (*testdb.DB, rowdelta.Job) {
	db := testdb.Postgres.New(t)
	db.Run(`CREATE TABLE t (sk serial PRIMARY KEY, id int, note text, version int, valid_from date, valid_to date, is_current bool)`,
		`CREATE TABLE s AS SELECT id, repeat(md5(id::text), 30) AS note FROM generate_series(1, 20005) id`,
		`INSERT INTO t (id, note, version, valid_from, valid_to, is_current)
			SELECT id, note, 3, '2020-01-01', CASE WHEN id <= 10 THEN date '2021-01-01' END, id > 10 FROM s WHERE id <= 20000`,
		`CREATE UNIQUE INDEX ON t (id) WHERE is_current`, `ANALYZE t`,
		`UPDATE s SET note = note || chr(31) WHERE id BETWEEN 11 AND 30`)
	return db, rowdelta.Job{
		Command: rowdelta.History, Source: rowdelta.Named(db.Table("s")), Target: rowdelta.Named(db.Table("t")), Key: []string{"id"},
		History: history.Options{
			AsOf:        time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
			Conventions: history.Conventions{ValidFrom: "valid_from", ValidTo: "valid_to", Version: "version", Current: row.Flag{Column: "is_current"}},
		},
	}
}

func TestKeysThatReturnToALargeTableFollowTheirPast(t *testing.T) {
	for name, vary := range map[string]func(*testdb.DB, *rowdelta.Job){
		"plain":          func(*testdb.DB, *rowdelta.Job) {},
		"little memory":  func(_ *testdb.DB, j *rowdelta.Job) { j.Memory = 1 << 20 },
		"counted keys":   func(_ *testdb.DB, j *rowdelta.Job) { j.Increment = 1 },
		"limited change": func(_ *testdb.DB, j *rowdelta.Job) { j.MaxChanges = &rowdelta.Limit{Amount: 20} },
		"added column": func(db *testdb.DB, j *rowdelta.Job) {
			db.Run("ALTER TABLE s ADD extra int")
			j.AddColumns = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			db, job := largeDimension(t)
			vary(db, &job)
			if s, err := rowdelta.Run(t.Context(), job); err != nil || s.New != 15 || s.Changed != 20 {
				t.Fatalf("got %+v, %v", s, err)
			}
			got := db.Lines("SELECT version, count(*), min(id), max(id) FROM t WHERE is_current GROUP BY 1 ORDER BY 1")
			if want := []string{"1|5|20001|20005", "3|19970|31|20000", "4|30|1|30"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if s, err := rowdelta.Run(t.Context(), job); err != nil || s.Identical != 20005 {
				t.Errorf("a second run gave %+v, %v", s, err)
			}
		})
	}
}

func TestAGuardsRefusalCountsTheNewKeys(t *testing.T) {
	db, job := largeDimension(t)
	db.Run("DELETE FROM s WHERE id = 100")
	job.Deletes, job.MaxDeletes = rowdelta.CloseDeletes, &rowdelta.Limit{}
	if s, err := rowdelta.Run(t.Context(), job); !errors.Is(err, rowdelta.ErrRefused) || s.New != 15 || s.Deleted != 1 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestARefusalAfterTheUpdatesLeavesALargeTableAsItWas(t *testing.T) {
	db, job := largeDimension(t)
	job.History.AsOf = time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC) // before the closed versions end
	if _, err := rowdelta.Run(t.Context(), job); !errors.Is(err, rowdelta.ErrRefused) {
		t.Errorf("got %v", err)
	}
	if got := db.Lines("SELECT count(*), count(valid_to) FROM t"); !slices.Equal(got, []string{"20000|10"}) {
		t.Errorf("got %q", got)
	}
}

// A large row ends a batch early, wherever in the batch it is.
func TestLargeRowsAmongSmallOnesAreAllWritten(t *testing.T) {
	t.Parallel()
	db := testdb.SQLite.New(t)
	db.Run("CREATE TABLE t (id int PRIMARY KEY, v text)", `CREATE TABLE s AS
		WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 100)
		SELECT CAST(id AS int) AS id, CAST(id || hex(zeroblob(CASE WHEN id IN (1, 2, 26, 31, 100) THEN 600000 ELSE 1 END)) AS text) AS v FROM n`)
	s, err := rowdelta.Run(t.Context(), rowdelta.Job{Source: rowdelta.Named(db.Table("s")), Target: rowdelta.Named(db.Table("t"))})
	if equal := db.Lines("SELECT count(*) FROM s JOIN t USING (id, v)"); err != nil || s.Inserts != 100 || equal[0] != "100" {
		t.Errorf("%d rows were inserted, and %s are right: %v", s.Inserts, equal, err)
	}
}
