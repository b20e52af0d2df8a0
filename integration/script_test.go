package integration

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
)

// runScriptOf writes a diff as SQL, and sends that as one text on a connection of its own.
func runScriptOf(t *testing.T, db *testdb.DB, job rowdelta.Job) error {
	t.Helper()
	var script strings.Builder
	job.Report = rowdelta.Report{Writer: &script, Format: report.SQL}
	runExactly(t, job)
	address := db.Address
	if u, err := url.Parse(address); err == nil && db.Engine == testdb.MySQL {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&multiStatements=true", "&")
		address = u.String()
	}
	client := db.Engine.Connect(t, address)
	defer func() { _ = client.Close() }()
	_, err := client.ExecContext(t.Context(), script.String())
	return err
}

func diffOfTables(db *testdb.DB, key ...string) rowdelta.Job {
	return rowdelta.Job{Command: rowdelta.Diff, Target: rowdelta.Named(db.Table("older")), Source: rowdelta.Named(db.Table("newer")), Key: key}
}

func TestScriptBringsOldToNew(t *testing.T) {
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db, set := sampleDB(t, e), sampleSet(typeSamples[e])
		set.fill(db, "older")
		set.fill(db, "newer")
		misplaceRows(db, "older")
		job := diffOfTables(db)
		if err := runScriptOf(t, db, job); err != nil {
			t.Fatal(err)
		}
		wantSameRows(t, db, "older", "newer")
		wantSettled(t, job, modes.Auto)
	})
}

func TestScriptAndColumnsThatTheServerFills(t *testing.T) {
	columns := map[*testdb.Engine]string{
		testdb.SQLite:    "id integer PRIMARY KEY, twice int GENERATED ALWAYS AS (v * 2), stamp timestamp",
		testdb.Postgres:  "id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, twice int GENERATED ALWAYS AS (v * 2) STORED, stamp timestamp",
		testdb.MySQL:     "id int AUTO_INCREMENT PRIMARY KEY, twice int AS (v * 2), stamp datetime ON UPDATE CURRENT_TIMESTAMP",
		testdb.SQLServer: "id int IDENTITY PRIMARY KEY, twice AS v * 2, stamp datetime2",
	}
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		db.Run("CREATE TABLE older (v int, own int DEFAULT 7, "+columns[e]+")",
			"INSERT INTO older (v, stamp) VALUES (1, '2001-02-03'), (2, '2001-02-03')",
			"CREATE TABLE newer (id int, v int, twice int, stamp date, extra int)",
			"INSERT INTO newer VALUES (1, 5, 10, '2001-02-03', 0), (2, 2, 0, '2001-02-03', 0), (9, 3, 6, NULL, 0)")
		if err := runScriptOf(t, db, diffOfTables(db)); err != nil {
			t.Fatal(err)
		}
		got := db.Lines("SELECT id, v, twice, own, CASE WHEN stamp < '2002-01-01' THEN 1 ELSE 0 END FROM older ORDER BY id")
		if want := []string{"1|5|10|7|1", "2|2|4|7|1", "9|3|6|7|0"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestScriptKeepsToTheFilterAndFindsNullKeys(t *testing.T) {
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		db.Run("CREATE TABLE older (a int, b varchar(9), region int, v int)", "CREATE TABLE newer (a int, b varchar(9), region int, v int)",
			"INSERT INTO older VALUES (1, NULL, 1, 0), (1, NULL, 2, 0), (NULL, 'o''k', 1, 0), (NULL, 'o''k', 2, 0)",
			"INSERT INTO newer VALUES (1, NULL, 1, 5)")
		job := diffOfTables(db, "a", "b")
		job.TargetWhere = "region = 1 OR region = 3 -- the north"
		if err := runScriptOf(t, db, job); err != nil {
			t.Fatal(err)
		}
		got := db.Lines("SELECT region, v FROM older ORDER BY region")
		if want := []string{"1|5", "2|0", "2|0"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestScriptThatFailsChangesNothing(t *testing.T) {
	testdb.Each(t, func(t *testing.T, e *testdb.Engine) {
		db := e.New(t)
		db.Run("CREATE TABLE older (id int PRIMARY KEY, v int CHECK (v < 9))", "INSERT INTO older VALUES (1, 1)",
			"CREATE TABLE newer (id int, v int)", "INSERT INTO newer VALUES (2, 9), (3, 3)")
		if err := runScriptOf(t, db, diffOfTables(db)); err == nil {
			t.Error("the script broke a constraint without an error")
		}
		if got := db.Lines("SELECT id FROM older"); !slices.Equal(got, []string{"1"}) {
			t.Errorf("the table has the rows %q", got)
		}
	})
}
