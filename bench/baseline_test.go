package bench

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/internal/testdb"
)

// script fills in the words in braces for the warehouse's shape and a file.
func (w *warehouse) script(template, file string) string {
	return strings.NewReplacer(
		"{file}", file, "{now}", w.now(), "{definitions}", w.definitions(w.db.Engine.Name),
		"{columns}", names(w.columns, "%s", ", "), "{key}", names(w.key(), "%s", ", "), "{first}", w.columns[0].name,
		"{same key}", names(w.key(), "s.%[1]s = t.%[1]s", " AND "),
		"{s}", names(w.values(), "s.%s", ", "), "{t}", names(w.values(), "t.%s", ", "),
		"{assign}", names(w.values(), "%[1]s = s.%[1]s", ", "), "{assign t}", names(w.values(), "t.%[1]s = s.%[1]s", ", "),
		"{excluded}", names(w.values(), "%[1]s = excluded.%[1]s", ", "),
		"{excluded values}", names(w.values(), "excluded.%s", ", "),
		"{variables}", names(w.columns, "@%s", ", "), "{from variables}", names(w.columns, "%[1]s = NULLIF(@%[1]s, '')", ", "),
	).Replace(template)
}

const postgresBegin = `SET work_mem = '1GB'; SET temp_buffers = '1GB'; SET jit = off; BEGIN;`

const postgresStage = postgresBegin + `
	CREATE TEMPORARY TABLE stage ({definitions});
	\copy stage FROM '{file}' CSV HEADER
`

// In these formats, %[1]s is the staging table.
const (
	postgresCompare = `CREATE TEMPORARY TABLE delta AS SELECT s.*, t.tid
		FROM %[1]s s FULL JOIN (SELECT ctid AS tid, * FROM t %[2]s) t ON {same key}
		WHERE t.tid IS NULL OR s.{first} IS NULL OR ({s}) IS DISTINCT FROM ({t});
		ANALYZE delta;`
	mySQLSync = `BEGIN;
		CREATE TEMPORARY TABLE delta AS SELECT s.*, t.{first} IS NULL AS is_new FROM %[1]s s LEFT JOIN t ON {same key} WHERE NOT (({s}) <=> ({t}));
		CREATE TEMPORARY TABLE gone AS SELECT {key} FROM t WHERE NOT EXISTS (SELECT 1 FROM %[1]s s WHERE {same key});
		DELETE t FROM gone s STRAIGHT_JOIN t ON {same key};
		UPDATE delta s STRAIGHT_JOIN t ON {same key} SET {assign t};
		INSERT INTO t SELECT {columns} FROM delta WHERE is_new; COMMIT;`
	sqliteSync = `DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM %[1]s s WHERE {same key});
		INSERT INTO t SELECT * FROM %[1]s WHERE true ON CONFLICT ({key}) DO UPDATE SET {excluded} WHERE ({t}) IS NOT ({excluded values});
		COMMIT;`
)

func postgresSync(stage string) string {
	return fmt.Sprintf(postgresCompare, stage, "") + `
		DELETE FROM t USING delta s WHERE t.ctid = s.tid AND s.{first} IS NULL;
		UPDATE t SET {assign} FROM delta s WHERE t.ctid = s.tid AND s.{first} IS NOT NULL;
		INSERT INTO t SELECT {columns} FROM delta WHERE tid IS NULL; COMMIT;`
}

func postgresHistory(stage string) string {
	return fmt.Sprintf(postgresCompare, stage, "WHERE is_current") + `
		UPDATE t SET valid_to = '{now}', is_current = false FROM delta s WHERE t.ctid = s.tid;` + insertVersions
}

const insertVersions = `
	INSERT INTO t ({columns}, valid_from, is_current) SELECT {columns}, '{now} 00:00:00', true FROM delta WHERE {first} IS NOT NULL; COMMIT;`

const sqliteMemory = `PRAGMA cache_size = -500000; PRAGMA temp_store = MEMORY;`

// The fastest staging SQL that we know, by engine and job. In a job from a table, {file} is that table.
var baselines = map[string]string{
	"postgres sync":          postgresStage + postgresSync("stage"),
	"postgres history":       postgresStage + postgresHistory("stage"),
	"postgres table sync":    postgresBegin + postgresSync("{file}"),
	"postgres table history": postgresBegin + postgresHistory("{file}"),
	"postgres delta":         postgresStage + `INSERT INTO t SELECT * FROM stage ON CONFLICT ({key}) DO UPDATE SET {excluded}; COMMIT;`,
	"postgres first-load":    `\copy t FROM '{file}' CSV HEADER`,
	"mysql sync": `CREATE TEMPORARY TABLE stage ({definitions}) ENGINE = MyISAM;
		LOAD DATA LOCAL INFILE '{file}' INTO TABLE stage CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY ''
			IGNORE 1 LINES ({variables}) SET {from variables};
		ALTER TABLE stage ADD KEY ({key});` + fmt.Sprintf(mySQLSync, "stage"),
	"mysql table sync": fmt.Sprintf(mySQLSync, "{file}"),
	"mysql table history": `BEGIN;
		CREATE TEMPORARY TABLE delta AS SELECT s.*, t.sk FROM {file} s LEFT JOIN t ON {same key} AND is_current WHERE NOT (({s}) <=> ({t}));
		CREATE TEMPORARY TABLE closed AS SELECT sk FROM t WHERE is_current AND NOT EXISTS (SELECT 1 FROM {file} s WHERE {same key})
			UNION ALL SELECT sk FROM delta;
		UPDATE closed STRAIGHT_JOIN t ON t.sk = closed.sk SET valid_to = '{now}', is_current = false;` + insertVersions,
	"sqlite table history": sqliteMemory + `BEGIN;
		CREATE TEMPORARY TABLE delta AS SELECT s.*, t.sk FROM {file} s LEFT JOIN t ON {same key} AND is_current WHERE ({s}) IS NOT ({t});
		UPDATE t SET valid_to = '{now} 00:00:00', is_current = false
			WHERE sk IN (SELECT sk FROM delta) OR is_current AND NOT EXISTS (SELECT 1 FROM {file} s WHERE {same key});` + insertVersions,
	"sqlite sync": sqliteMemory + `CREATE TEMPORARY TABLE stage ({definitions});
.import --csv --skip 1 --schema temp '{file}' stage
		BEGIN; UPDATE stage SET phone = NULL WHERE phone = ''; CREATE INDEX temp.stage_key ON stage ({key});` + fmt.Sprintf(sqliteSync, "stage"),
	"sqlite table sync": sqliteMemory + "BEGIN;" + fmt.Sprintf(sqliteSync, "{file}"),
	"duckdb diff": `COPY (FROM read_csv('{old}', all_varchar = true) t FULL JOIN read_csv('{file}', all_varchar = true) s USING ({key})
		WHERE ({s}) IS DISTINCT FROM ({t})) TO '{output}';`,
	"duckdb serial diff": `COPY (FROM read_csv('{old}', all_varchar = true, parallel = false) t
		FULL JOIN read_csv('{file}', all_varchar = true, parallel = false) s USING ({key}) WHERE ({s}) IS DISTINCT FROM ({t})) TO '{output}';`,
	"duckdb typed diff": `COPY (FROM '{old}' t FULL JOIN '{file}' s USING ({key}) WHERE ({s}) IS DISTINCT FROM ({t})) TO '{output}';`,
}

// client returns the command line of an engine's own client.
func client(db *testdb.DB) []string {
	switch db.Engine {
	case testdb.Postgres:
		return []string{"psql", "-Xq", "-vON_ERROR_STOP=1", db.Address}
	case testdb.MySQL:
		at, _ := url.Parse(db.Address) // It has been opened.
		password, _ := at.User.Password()
		return []string{
			"mariadb", "--no-defaults", "--local-infile", "-h" + at.Hostname(), "-P" + at.Port(),
			"-u" + at.User.Username(), "--password=" + password, at.Path[1:],
		}
	default:
		return []string{"sqlite3", "-bail", db.Address}
	}
}

// feed runs a client on a script.
func feed(b *testing.B, client []string, script string) {
	if _, err := exec.LookPath(client[0]); err != nil {
		b.Skip(err)
	}
	command := exec.CommandContext(b.Context(), client[0], client[1:]...)
	command.Stdin = strings.NewReader(script + "\n")
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
}
