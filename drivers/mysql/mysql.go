// Package mysql is the MySQL and MariaDB dialect, on go-sql-driver/mysql.
//
// Where the two servers differ, one statement serves both: only MariaDB runs what is in a
// /*M! comment */, and only MySQL what is in a /*!80000 comment */.
package mysql

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/drivers"
)

// Dialect is MySQL from version 8.0.17, and MariaDB from 10.5.
//
// A pool that does not come from [Open] should have clientFoundRows=true, or an update that
// changes nothing is refused. For a query's results it also needs parseTime and tinyInt1IsBool off.
type Dialect struct{}

// settings are the same for every session. Its connection is closed afterwards, so none leaks.
var settings = strings.Join([]string{
	// Nothing is committed early, and a table that is created can roll back.
	"autocommit = 0, completion_type = 'NO_CHAIN', default_storage_engine = InnoDB",
	// A statement meets all the rows that it names, and no others.
	"sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, sql_auto_is_null = 0",
	// Every value that is altered leaves a note.
	"sql_notes = 1, max_error_count = 65535",
	// A sort looks only at this much of a value, and needs room for 15 rows of that size.
	"max_sort_length = 262144, sort_buffer_size = 67108864",
	// The connection waits while the other side of the comparison is read.
	"net_read_timeout = 86400, net_write_timeout = 86400, wait_timeout = 86400",
	// A join uses a hash where it has no index, and the catalog's row counts are not a day old.
	"join_buffer_size = 16777216 /*M! , join_cache_level = 6 */ /*!80000 , information_schema_stats_expiry = 0 */",
}, ", ")

// Begin implements [drivers.Transactor].
func (d Dialect) Begin(ctx context.Context, conn *sqlx.Conn, lock *drivers.Lock) (tx drivers.Transaction, err error) {
	tx = drivers.Transaction{Relock: "SELECT %[1]s FROM %[2]s %[3]s FOR UPDATE", CommitsDDL: true}
	if lock != nil {
		if tx.Unlock, err = d.lock(ctx, conn, lock); err != nil {
			return tx, err
		}
	}
	if _, err = configure(ctx, conn); err != nil {
		return tx, err
	}
	if tx.ReadOnly, err = d.cannotStage(ctx, conn); err != nil {
		return tx, err
	}
	return tx, execAll(ctx, conn, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
}

func execAll(ctx context.Context, conn *sqlx.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// configure applies the settings and returns the session's zone.
//
// That is the offset which the connection's own zone has now. So NOW() and the defaults that use
// it stay as they were, but no hour comes twice, in which the server would confuse two TIMESTAMPs.
func configure(ctx context.Context, conn *sqlx.Conn) (*time.Location, error) {
	var found struct {
		Mode      string `db:"mode"`
		Collation string `db:"collation"`
		Offset    int    `db:"seconds"`
	}
	err := conn.GetContext(ctx, &found, "SELECT @@sql_mode AS mode, @@collation_connection AS `collation`, "+
		"TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()) AS seconds LIMIT 1")
	if err != nil {
		return nil, err
	}
	names := "SET NAMES utf8mb4"
	if strings.HasPrefix(found.Collation, "utf8mb4_") {
		names += " COLLATE " + found.Collation
	}
	zone := time.FixedZone("", found.Offset)
	return zone, execAll(ctx, conn, names,
		fmt.Sprintf("SET SESSION sql_mode = '%s', time_zone = '%s', %s", strictMode(found.Mode), time.Now().In(zone).Format("-07:00"), settings),
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
}

// strictMode returns an sql_mode that stores values as they are, or not at all. It keeps the
// modes that say how to read SQL, such as ANSI_QUOTES, on which a user's filter or query may rely.
func strictMode(mode string) string {
	unwanted := []string{
		"", "NO_ZERO_DATE", "NO_ZERO_IN_DATE", "PAD_CHAR_TO_FULL_LENGTH", "EMPTY_STRING_IS_NULL",
		// These would bring back the above, or rename types. The modes that they imply are listed too, and stay.
		"TRADITIONAL", "ORACLE", "MAXDB",
	}
	kept := slices.DeleteFunc(strings.Split(mode, ","), func(m string) bool { return slices.Contains(unwanted, m) })
	return strings.Join(append(kept, "STRICT_ALL_TABLES", "NO_AUTO_VALUE_ON_ZERO", "NO_ENGINE_SUBSTITUTION"), ",")
}

// lock takes a named lock, which holds up no reader or application and outlasts DDL's commits.
func (d Dialect) lock(ctx context.Context, conn *sqlx.Conn, lock *drivers.Lock) (unlock string, err error) {
	found, err := locate(ctx, conn, lock.Table)
	if err != nil {
		return "", err
	}
	name := lockName(found)
	var granted sql.NullBool
	err = conn.GetContext(ctx, &granted, fmt.Sprintf("SELECT GET_LOCK('%s', %.0f) LIMIT 1", name, math.Ceil(max(lock.Wait, 0).Seconds())))
	switch {
	case err != nil:
		return "", err
	case !granted.Valid:
		return "", fmt.Errorf("the server cut short the wait for table %s", lock.Table)
	case !granted.Bool:
		return "", drivers.ErrLocked
	case !found.connected: // Stages need a database.
		err = execAll(ctx, conn, "USE "+d.Quote(found.schema))
	}
	return "DO RELEASE_LOCK('" + name + "')", err
}

// lockName is within the 64 characters allowed, and ignores letter case as some servers do.
func lockName(r relation) string {
	sum := sha256.Sum256([]byte(strings.ToLower(r.sql())))
	return fmt.Sprintf("rowdelta %x", sum[:20])
}

// cannotStage tries it, because privileges and read-only switches are too many to ask about.
func (d Dialect) cannotStage(ctx context.Context, conn *sqlx.Conn) (bool, error) {
	err := execAll(ctx, conn, createStage(drivers.Stage{Name: "rowdelta_probe"}))
	if err != nil && d.Classify(err) != drivers.Unanswered {
		return true, nil
	}
	return false, err
}

// NextValues implements [drivers.Sequencer], on MariaDB.
func (d Dialect) NextValues(ctx context.Context, conn *sqlx.Conn, sequence drivers.Name, n int) (values []int64, err error) {
	found, err := locate(ctx, conn, sequence)
	switch {
	case err != nil || n == 0:
		return nil, err
	case !found.mariaDB:
		return nil, errors.New("MySQL has no sequences; use --generated-key-increment or an AUTO_INCREMENT column")
	}
	err = conn.SelectContext(ctx, &values, fmt.Sprintf("SELECT NEXTVAL(%s) FROM %s.seq_1_to_%d", found.sql(), d.Quote(found.schema), n))
	return values, err
}
