package connections

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/testdb"
)

// keepLog has a job log everything to the buffer that it returns.
func keepLog(job *rowdelta.Job) *bytes.Buffer {
	var log bytes.Buffer
	job.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return &log
}

func TestTheLogShowsStatementsButNoValues(t *testing.T) {
	on(t, func(t *testing.T, db *testdb.DB) {
		makeTables(db, "s", "t")
		db.Run("UPDATE s SET v = 'it''s secret'", "UPDATE s SET id = 987654321 WHERE id = 1")
		job := mirror(rowdelta.Named(db.Table("s")), db.Address)
		job.TargetWhere = "v <> 'secret' -- it's a comment"
		log := keepLog(&job)
		wantStatus(t, run(t.Context(), job), 0)
		bulk := map[*testdb.Engine]string{testdb.SQLite: "INSERT OR ABORT", testdb.Postgres: "COPY", testdb.MySQL: "INSERT INTO"}[db.Engine]
		for text, want := range map[string]bool{
			bulk: true, "UPDATE": true, "DELETE": true, "COMMIT": true, "duration=": true, "v <> ?": true, "secret": false, "987654321": false,
		} {
			if strings.Contains(log.String(), text) != want {
				t.Errorf("%q should be in the log: %t\n%s", text, want, log)
			}
		}
	}, testdb.SQLite, testdb.Postgres, testdb.MySQL)
}
