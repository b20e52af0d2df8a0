package postgres

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/drivers"
)

// begin starts a transaction with one snapshot, in which writing a row that someone else has
// changed is an error. The first SELECT takes the snapshot; SET and LOCK TABLE do not.
//
// The settings fix how values are printed, and suit joins on a temporary table. The time zone stays
// the server's, since the table's defaults and triggers depend on it.
const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ;
	SET LOCAL extra_float_digits = 3; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex;
	SET LOCAL jit = off; SET LOCAL enable_tidscan = on; SET LOCAL work_mem = '64MB';
	SET LOCAL synchronize_seqscans = off; SET LOCAL idle_in_transaction_session_timeout = 0;`

// Begin implements [drivers.Transactor].
//
// A first transaction waits for other loads and finds out which tables are read. The second locks
// those and only then takes its snapshot. One message ends the first and begins the second, and
// nothing outlasts the second, so all this also holds behind a pooler in transaction mode.
func (d Dialect) Begin(ctx context.Context, conn *drivers.Conn, intent drivers.Intent) (tx drivers.Transaction, err error) {
	tx = drivers.Transaction{Savepoints: true, RewrittenQuery: rewrittenQuery}
	// Merely to explain the read of a big table, the server would load its JIT compiler.
	const first = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = 0; SET LOCAL jit = off;"
	if _, err := conn.ExecContext(ctx, first+lockTimeout(intent.LockWait)); err != nil {
		return tx, err
	}
	var handOvers []string
	for _, lock := range intent.Lock.InOrder() {
		handOver, err := d.awaitOtherLoads(ctx, conn, lock, intent.LockWait)
		if err != nil {
			return tx, err
		}
		handOvers = append(handOvers, handOver)
	}
	keepLock := strings.Join(handOvers, "")
	lockTables, err := d.findTables(ctx, conn, intent)
	if d.isFatal(err) {
		return tx, err
	}
	restart := "ROLLBACK; " + begin + lockTimeout(intent.LockWait)
	var b backend
	err = conn.GetContext(ctx, &b, restart+lockTables+backendQuery)
	if lockTables != "" && err != nil && !d.isFatal(err) {
		// A table has been dropped meanwhile, or has a part that the account may read but not lock.
		err = conn.GetContext(ctx, &b, restart+backendQuery)
	}
	if err == nil && keepLock != "" {
		_, err = conn.ExecContext(ctx, keepLock)
	}
	if err != nil {
		return tx, err
	}
	tx.ReadOnly, tx.IdleQuery, tx.Kill = b.ReadOnly, b.idleQuery(), b.kill()
	return tx, nil
}

// isFatal tells the errors that end Begin from those that the session's own statements will report better.
func (d Dialect) isFatal(err error) bool {
	fault := d.Classify(err)
	return err != nil && (fault != drivers.Rejected && fault != drivers.BadValue || code(err) == queryCancelled)
}

func lockTimeout(wait time.Duration) string {
	return fmt.Sprintf("SET LOCAL lock_timeout = %d;", min(max(wait.Milliseconds(), 1), math.MaxInt32))
}

// awaitOtherLoads takes an advisory lock, which holds up no reader or application. The lock belongs
// to the connection, until the statement that is returned hands it to the transaction.
func (d Dialect) awaitOtherLoads(ctx context.Context, conn *drivers.Conn, lock *drivers.Lock, usualWait time.Duration) (handOver string, err error) {
	found, err := d.locate(ctx, conn, lock.Table)
	if err != nil {
		return "", err
	}
	key := "hashtextextended(lower(" + quoteText("rowdelta "+found.Schema+"."+found.Name) + "), 0)"
	_, err = conn.ExecContext(ctx, lockTimeout(lock.Wait)+"SELECT pg_advisory_lock("+key+");"+lockTimeout(usualWait))
	if code(err) == lockNotAvailable {
		return "", lock.Refusal()
	}
	return "SELECT pg_advisory_xact_lock(" + key + "); SELECT pg_advisory_unlock(" + key + ");", err
}

// readLocks selects the user's relations that this transaction has read. The system's have lower OIDs.
const readLocks = `SELECT relation FROM pg_locks
	WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode = 'AccessShareLock' AND relation >= 16384`

// lockStatementQuery makes a LOCK TABLE of what has been read. ONLY spares the partitions that a
// query leaves out, but an account that has rights on the parent alone must lock them through it.
const lockStatementQuery = `
	WITH found AS (
		SELECT oid, has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AS allowed
		FROM pg_class WHERE relkind IN ('r', 'p', 'v') AND oid IN (` + readLocks + `))
	SELECT coalesce('LOCK TABLE ' || string_agg(
		CASE WHEN (SELECT bool_and(allowed) FROM found) THEN 'ONLY ' ELSE '' END || oid::regclass, ', ' ORDER BY oid) || ' IN ACCESS SHARE MODE;', '')
	FROM found WHERE allowed`

// findTables returns a statement that locks all that the session will read, behind views and in
// partitions too. It has the server plan the read, which locks the same tables.
func (d Dialect) findTables(ctx context.Context, conn *drivers.Conn, intent drivers.Intent) (statement string, err error) {
	if intent.Table == "" && intent.Query == "" {
		return "", nil
	}
	query := intent.Query
	if query == "" {
		if query, err = d.readOfTables(ctx, conn, intent); err != nil || query == "" {
			return "", err
		}
	}
	// A prepared statement cannot be several, of which the server would explain one and run the rest.
	err = conn.Run(ctx, "EXPLAIN "+query, func(conn *sqlx.Conn) error {
		explain, err := conn.PrepareContext(ctx, "EXPLAIN "+query)
		if err != nil {
			return err
		}
		defer func() { _ = explain.Close() }()
		_, err = explain.ExecContext(ctx)
		return err
	})
	if err == nil {
		err = conn.GetContext(ctx, &statement, lockStatementQuery)
	}
	return statement, err
}

// readOfTables returns a query that touches those of the intent's tables that exist.
func (d Dialect) readOfTables(ctx context.Context, conn *drivers.Conn, intent drivers.Intent) (string, error) {
	var reads []string
	filter := intent.Filter
	for _, table := range append([]drivers.Name{intent.Table}, intent.Others...) {
		found, err := d.locate(ctx, conn, table)
		if err != nil {
			return "", err
		}
		if found.OID != 0 {
			reads = append(reads, everyRead(d.qualify(found), filter))
		}
		filter = ""
	}
	return strings.Join(reads, " UNION ALL "), nil
}

// everyRead returns a query that touches all partitions of a table, and the tables in its filter.
func everyRead(table, filter string) string {
	return "SELECT FROM " + table + " UNION ALL SELECT FROM " + table + " WHERE (" + cmp.Or(filter, "true") + "\n)"
}

// joinSnapshot returns the statements that give another connection an exported snapshot. They take
// the locks of a query at once, and hardly wait: behind an ALTER TABLE that is itself waiting for the
// first connection, that would be a deadlock which the server cannot see.
func joinSnapshot(snapshot, read string) string {
	const brief = 100 * time.Millisecond
	return begin + "SET TRANSACTION SNAPSHOT " + quoteText(snapshot) + ";" + lockTimeout(brief) +
		"EXPLAIN " + read + ";" + lockTimeout(time.Second)
}

// rewrittenQuery is [drivers.Transaction.RewrittenQuery]. It compares each table that has been
// read as the snapshot shows it in pg_class with how the functions, which see the present, show it.
// A partition that is newer than the snapshot has replaced nothing, and is rightly seen empty.
// pg_table_is_visible is NULL for one that we have dropped, on which pg_identify_object can fail.
const rewrittenQuery = `
	SELECT present.identity FROM (` + readLocks + ` AND pg_table_is_visible(relation) IS NOT NULL OFFSET 0) locked
	CROSS JOIN pg_identify_object('pg_class'::regclass, relation, 0) present
	LEFT JOIN pg_class c ON c.oid = relation
	WHERE present.type = 'table' AND CASE WHEN c.oid IS NULL THEN pg_partition_root(relation) IS NULL
		ELSE c.relkind = 'r' AND c.relfilenode <> pg_relation_filenode(relation) OR quote_ident(c.relname) <> present.name END`

// A backend is the server's process for one transaction.
type backend struct {
	PID      int64 `db:"pid"`
	ReadOnly bool  `db:"read_only"`
	// ServerStart tells servers apart, since a URL or a load balancer can lead to several.
	// TransactionStart does the same for the clients to which a pooler lends the process.
	ServerStart      string `db:"server_start"`
	TransactionStart string `db:"transaction_start"`
}

const backendQuery = `
	SELECT pg_backend_pid() AS pid,
		current_setting('transaction_read_only')::bool OR NOT has_database_privilege(current_database(), 'TEMPORARY') AS read_only,
		to_json(pg_postmaster_start_time()) #>> '{}' AS server_start, to_json(now()) #>> '{}' AS transaction_start`

// idleQuery is [drivers.Transaction.IdleQuery]. The state is NULL or "disabled" where the server does not tell.
func (b backend) idleQuery() string {
	return fmt.Sprintf(`SELECT pg_postmaster_start_time() = %s AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %d
		AND (state LIKE 'idle%%' OR wait_event IN ('ClientRead', 'ClientWrite')) IS NOT TRUE)`, quoteText(b.ServerStart), b.PID)
}

// kill is [drivers.Transaction.Kill]. Any role may end its own processes.
func (b backend) kill() string {
	return fmt.Sprintf("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %d AND xact_start = %s", b.PID, quoteText(b.TransactionStart))
}
