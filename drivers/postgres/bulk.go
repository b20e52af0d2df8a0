package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

const (
	// copyChunk is the size of one message to the server. Each costs lib/pq a goroutine.
	copyChunk = 128 << 10
	// cachedHashRows is about the most keys whose hash table stays in a core's cache.
	cachedHashRows = 100_000
	// What an index entry can hold, and the most that a stored value adds to its text.
	maxIndexColumns = 32
	maxIndexBytes   = 2000
	fieldOverhead   = 16
)

// CreateTemp implements [drivers.Bulk].
func (d Dialect) CreateTemp(ctx context.Context, conn *drivers.Conn, temp drivers.TempTable, rows drivers.Rows) (string, error) {
	name := "pg_temp." + temp.Name
	if _, err := conn.ExecContext(ctx, "CREATE TEMPORARY TABLE "+name+" ("+drivers.Definitions(d, temp.Columns)+") ON COMMIT DROP"); err != nil {
		return "", err
	}
	widest, hasNull := 0, false
	n, err := d.copy(ctx, conn, name, temp.Columns, row.Map(rows, func(r row.Row) (row.Row, error) {
		width := 0
		for _, v := range r[:temp.Keys] {
			width, hasNull = width+len(v.Text())+fieldOverhead, hasNull || v == row.Null
		}
		widest = max(widest, width)
		return r, nil
	}))
	if err != nil || temp.Keys == 0 || n == 0 {
		return name, err
	}
	// The planner needs the temp table's size; a small sample of its keys is enough.
	statement := "SET LOCAL default_statistics_target = 5; ANALYZE " + name + " (" + drivers.Names(d, temp.Columns[:temp.Keys+1]) + ")"
	// If old statistics say that a filter or a test for NULL leaves one row, the temp table is searched
	// once for each that it really leaves, which without an index takes quadratic time.
	// Columns that are matched as text stay out, since an index cannot hold every type's text.
	keys := slices.DeleteFunc(slices.Clone(temp.Columns[:temp.Keys]), func(c drivers.Column) bool { return d.Match(&c, c.Name) != c.Name })
	if (temp.Filtered || hasNull) && widest < maxIndexBytes && len(keys) > 0 {
		statement += "; CREATE INDEX ON " + name + " (" + drivers.Names(d, keys[:min(len(keys), maxIndexColumns)]) + ")"
	}
	_, err = conn.ExecContext(ctx, statement+";"+joinSettings(temp.Indexed, n))
	return name, err
}

// joinSettings steers the planner in a join of a table with that many keys. It forbids no plan that
// is needed if the index turns out to be of no use.
func joinSettings(indexed bool, keys int64) string {
	// PostgreSQL's own default, even on a server tuned for cheaper pages. With those it would read half a table
	// through an index, which takes three times as long if the rows are in no order.
	pageCost, tupleCost, hashJoins := "4", "DEFAULT", "DEFAULT"
	// By default it reads the whole table for one key in thirty. Probing the index is faster up to one in five.
	if indexed {
		pageCost, tupleCost = "1.1", "0.07"
	}
	// It takes a hash table of any size to be in the core's cache. Walking the index is twice as fast.
	if indexed && keys > cachedHashRows {
		hashJoins = "off"
	}
	return fmt.Sprintf("SET LOCAL random_page_cost = %s; SET LOCAL cpu_tuple_cost = %s; SET LOCAL enable_hashjoin = %s;", pageCost, tupleCost, hashJoins)
}

// Insert implements [drivers.Bulk].
func (d Dialect) Insert(ctx context.Context, conn *drivers.Conn, t *drivers.Table, columns []int, rows drivers.Rows) (n int64, err error) {
	// A sequence that lags behind the table, as other tools leave it, would give keys that are taken.
	if err := d.advanceSequences(ctx, conn, t, func(c int) bool { return !slices.Contains(columns, c) }); err != nil {
		return 0, err
	}
	if t.Native == viaInsert {
		n, err = d.insertThroughTemp(ctx, conn, t, t.Pick(columns), rows)
	} else {
		n, err = d.copy(ctx, conn, t.SQL, t.Pick(columns), rows)
	}
	if err != nil {
		return 0, withDetail(err)
	}
	return n, d.advanceSequences(ctx, conn, t, func(c int) bool { return slices.Contains(columns, c) })
}

// withDetail adds the part of the server's message that names the key.
func withDetail(err error) error {
	if answer, ok := errors.AsType[*pq.Error](err); ok && answer.Detail != "" {
		return fmt.Errorf("%w: %s", err, answer.Detail)
	}
	return err
}

func (d Dialect) insertThroughTemp(ctx context.Context, conn *drivers.Conn, t *drivers.Table, columns []drivers.Column, rows drivers.Rows) (int64, error) {
	temp, err := d.CreateTemp(ctx, conn, drivers.TempTable{Name: "rowdelta_inserts", Columns: columns}, rows)
	if err != nil {
		return 0, err
	}
	result, err := conn.ExecContext(ctx, "INSERT INTO "+t.SQL+" ("+drivers.Names(d, columns)+") OVERRIDING SYSTEM VALUE SELECT * FROM "+temp)
	if err != nil {
		return 0, err
	}
	if _, err := conn.ExecContext(ctx, "DROP TABLE "+temp); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// advanceSequences moves the sequences of the chosen identity columns past their largest values,
// where the user may. It never moves one back.
func (d Dialect) advanceSequences(ctx context.Context, conn *drivers.Conn, t *drivers.Table, chosen func(column int) bool) error {
	for i, c := range t.Columns {
		if !c.Identity || !chosen(i) || !c.Type.Kind.Numeric() {
			continue
		}
		var sequences []string
		err := conn.SelectContext(ctx, &sequences, `
			SELECT seqrelid::regclass::text FROM pg_attribute a JOIN pg_sequence ON seqrelid = `+sequenceOf+`
			WHERE a.attrelid = $1::regclass AND a.attname = $2 AND seqincrement > 0
				AND has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'SELECT')`, t.SQL, c.Name)
		if err == nil && len(sequences) > 0 {
			_, err = conn.ExecContext(ctx, `SELECT setval($1::regclass, largest)
				FROM `+sequences[0]+`, (SELECT max(`+d.Quote(c.Name)+`)::bigint AS largest FROM `+t.SQL+`) stored
				WHERE largest > last_value OR largest = last_value AND NOT is_called`, sequences[0])
		}
		if err != nil {
			return fmt.Errorf("moving the sequence of column %s: %w", c.Name, err)
		}
	}
	return nil
}

// A copier is lib/pq's COPY statement, which takes lines that are already in COPY's text format.
type copier interface {
	driver.Stmt
	CopyData(ctx context.Context, lines string) (driver.Result, error)
}

// copy sends rows with COPY. After an error the rows sent so far remain until the rollback.
func (d Dialect) copy(ctx context.Context, conn *drivers.Conn, table string, columns []drivers.Column, rows drivers.Rows) (n int64, err error) {
	command := "COPY " + table + " (" + drivers.Names(d, columns) + ") FROM STDIN"
	err = conn.RunOnDriver(ctx, command, func(raw driver.Conn) error {
		statement, err := raw.(driver.ConnPrepareContext).PrepareContext(ctx, command)
		if err != nil {
			return err
		}
		defer func() { _ = statement.Close() }()
		stream, ok := statement.(copier)
		if !ok {
			return errors.New("a PostgreSQL target must be opened with lib/pq")
		}
		if err := conn.Upload(func() error { return send(ctx, stream, rows) }); err != nil {
			return err
		}
		result, err := stream.Exec(nil) // lib/pq ends a COPY in no other way that gives its count.
		if err == nil {
			n, err = result.RowsAffected()
		}
		return err
	})
	return n, err
}

func send(ctx context.Context, stream copier, rows drivers.Rows) error {
	var lines []byte
	flush := func() (err error) {
		if len(lines) > 0 {
			_, err = stream.CopyData(ctx, string(lines[:len(lines)-1])) // It adds the last line break.
			lines = lines[:0]
		}
		return err
	}
	for r, err := range rows {
		if err != nil {
			return err
		}
		if lines = appendLine(lines, r); len(lines) >= copyChunk {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func appendLine(dst []byte, r row.Row) []byte {
	for _, v := range r {
		switch text := v.Text(); {
		case !v.Present():
			dst = append(dst, `\N`...)
		case needsEscape(text):
			dst = append(dst, copyEscapes.Replace(text)...)
		default:
			dst = append(dst, text...)
		}
		dst = append(dst, '\t')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func needsEscape(text string) bool {
	for i := range len(text) {
		if text[i] <= '\r' || text[i] == '\\' {
			return true
		}
	}
	return false
}
