package sqlite

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/drivers"
)

// valuesPerInsert is small because the driver's time to bind grows with the square of the count.
const valuesPerInsert = 48

// bytesPerInsert ends a statement sooner if its rows are large, since SQLite copies them all.
const bytesPerInsert = 1 << 20

// CreateTemp implements [drivers.Bulk].
func (d Dialect) CreateTemp(ctx context.Context, conn *drivers.Conn, temp drivers.TempTable, rows drivers.Rows) (string, error) {
	name := "temp." + temp.Name
	if _, err := conn.ExecContext(ctx, "CREATE TABLE "+name+" ("+drivers.Definitions(d, temp.Columns)+")"); err != nil {
		return "", err
	}
	if _, err := d.insert(ctx, conn, name, temp.Columns, rows); err != nil {
		return "", err
	}
	// SQLite indexes a join's plain columns by itself where it must, but not its expressions.
	terms := make([]string, temp.Keys)
	for i := range terms {
		terms[i] = d.Match(&temp.Columns[i], temp.Columns[i].Name)
	}
	if !slices.ContainsFunc(terms, func(term string) bool { return strings.ContainsAny(term, "( ") }) {
		return name, nil
	}
	_, err := conn.ExecContext(ctx, "CREATE INDEX "+name+"_key ON "+temp.Name+" ("+strings.Join(terms, ", ")+")")
	return name, err
}

// Insert implements [drivers.Bulk].
func (d Dialect) Insert(ctx context.Context, conn *drivers.Conn, t *drivers.Table, columns []int, rows drivers.Rows) (int64, error) {
	return d.insert(ctx, conn, t.SQL, t.Pick(columns), rows)
}

func (d Dialect) insert(ctx context.Context, conn *drivers.Conn, table string, columns []drivers.Column, rows drivers.Rows) (inserted int64, err error) {
	head := "INSERT OR ABORT INTO " + table + " (" + drivers.Names(d, columns) + ") VALUES "
	err = conn.Run(ctx, head, func(conn *sqlx.Conn) error {
		inserted, err = insertBatches(ctx, conn, head, columns, rows)
		return err
	})
	return inserted, err
}

// insertBatches runs one prepared INSERT again and again, for a few rows at a time.
func insertBatches(ctx context.Context, conn *sqlx.Conn, head string, columns []drivers.Column, rows drivers.Rows) (inserted int64, err error) {
	tuple := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	text := func(n int) string { return head + tuple + strings.Repeat(", "+tuple, n-1) }
	count := func(result sql.Result, err error) error {
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		inserted += n
		return err
	}
	perInsert := max(valuesPerInsert/len(columns), 1)
	full, err := conn.PrepareContext(ctx, text(perInsert))
	if err != nil {
		return 0, err
	}
	defer func() { _ = full.Close() }()
	uninterrupted := context.WithoutCancel(ctx) // Watching for cancellation would cost a goroutine per statement.
	var arguments []any
	size := 0
	flush := func() error {
		values := arguments
		if arguments, size = arguments[:0], 0; len(values) < perInsert*len(columns) {
			return count(conn.ExecContext(ctx, text(len(values)/len(columns)), values...))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return count(full.ExecContext(uninterrupted, values...))
	}
	for r, err := range rows {
		if err != nil {
			return 0, err
		}
		for i, v := range r {
			arguments = append(arguments, stored(&columns[i], v))
		}
		if size += r.Size(); len(arguments) < perInsert*len(columns) && size < bytesPerInsert {
			continue
		}
		if err := flush(); err != nil {
			return 0, err
		}
	}
	if len(arguments) > 0 {
		err = flush()
	}
	return inserted, err
}
