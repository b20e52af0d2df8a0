package drivers

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rowdelta/rowdelta/row"
)

// batchSize keeps a batch in the core's cache.
const batchSize = 64 << 10

// A View is a table as one job sees it. Columns are given by position.
type View struct {
	Session *Session
	Table   *Table
	// Where is the user's filter, in SQL. Rows outside it do not exist for the job.
	Where string
	// Live tells the rows that stand for a key today from those kept for history. Scans and counts
	// see only these; lookups see all.
	Live AnyOf
	Key  []int
	// Values are the columns that a scan gives beside the key.
	Values []int
	// Rank is empty, or the one integer column that a scan gives as each row's reference.
	Rank []int
}

// A Comparison is the operator of a [Test].
type Comparison uint8

// The comparisons. To Is and IsNot, NULL is a value like any other.
const (
	Is Comparison = iota
	IsNot
	AtLeast
)

// A Test compares a column with a value.
type Test struct {
	Column     int
	Comparison Comparison
	Value      row.Value
}

// AnyOf holds for a row that passes one of its tests, and for every row if it has none.
type AnyOf []Test

// Holds evaluates the tests on a row, as the server would.
func (tests AnyOf) Holds(schema row.Schema, r row.Row) bool {
	return len(tests) == 0 || slices.ContainsFunc(tests, func(t Test) bool {
		if t.Comparison == AtLeast {
			return schema[t.Column].Type.Compare(r[t.Column], t.Value) >= 0
		}
		return (r[t.Column] == t.Value) == (t.Comparison == Is)
	})
}

func (v *View) ref(column int) string {
	if c := &v.Table.Columns[column]; !c.Missing {
		return v.Session.Dialect.Quote(c.Name)
	}
	return "NULL"
}

func (v *View) live() string { return v.spell(v.Live) }

func (v *View) spell(tests AnyOf) string {
	d := v.Session.Dialect
	terms := make([]string, len(tests))
	for i, t := range tests {
		c, ref := &v.Table.Columns[t.Column], v.ref(t.Column)
		switch literal := d.Literal(c, t.Value); {
		case t.Value == row.Null && t.Comparison == Is:
			terms[i] = ref + " IS NULL"
		case t.Value == row.Null:
			terms[i] = ref + " IS NOT NULL"
		case t.Comparison == AtLeast:
			terms[i] = ref + " >= " + literal
		case t.Comparison == Is:
			terms[i] = d.Match(c, ref) + " = " + d.Match(c, literal)
		default:
			terms[i] = ref + " IS NULL OR " + d.Match(c, ref) + " <> " + d.Match(c, literal)
		}
	}
	return strings.Join(terms, " OR ")
}

// allOf joins the conditions that are not empty. The line break ends any comment in a user's one.
func allOf(conditions ...string) string {
	var terms []string
	for _, condition := range conditions {
		if condition != "" {
			terms = append(terms, "("+condition+"\n)")
		}
	}
	return strings.Join(terms, " AND ")
}

func where(conditions ...string) string {
	if all := allOf(conditions...); all != "" {
		return " WHERE " + all
	}
	return ""
}

// failed names the table in an error, and the filter, which may be the cause.
func (v *View) failed(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case v.Where != "" && v.Session.Dialect.Classify(err) == Rejected:
		return fmt.Errorf("%s table %s with --target-where %s: %w", doing, v.Table.Name, row.Quote(v.Where), err)
	default:
		return fmt.Errorf("%s table %s: %w", doing, v.Table.Name, v.Session.explain(err))
	}
}

// Count returns the number of live rows.
func (v *View) Count(ctx context.Context) (int64, error) {
	if v.Table.Missing {
		return 0, nil
	}
	n, err := v.Session.number(ctx, "SELECT COUNT(*) FROM "+v.Table.SQL+where(v.Where, v.live()))
	return n, v.failed("counting", err)
}

// Any reports whether the tests hold for some row in view, live or not.
func (v *View) Any(ctx context.Context, tests AnyOf) (bool, error) {
	if v.Table.Missing {
		return false, nil
	}
	n, err := v.Session.number(ctx, "SELECT CASE WHEN EXISTS (SELECT 1 FROM "+v.Table.SQL+where(v.Where, v.spell(tests))+") THEN 1 ELSE 0 END")
	return n > 0, v.failed("reading", err)
}

// Max returns the largest whole number in a column of the whole table, or zero if it has none.
func (v *View) Max(ctx context.Context, column int) (int64, error) {
	if v.Table.Missing || v.Table.Columns[column].Missing {
		return 0, nil
	}
	var largest sql.NullString
	err := v.Session.conn.GetContext(ctx, &largest, "SELECT MAX("+v.ref(column)+") FROM "+v.Table.SQL)
	if err != nil || !largest.Valid {
		return 0, v.failed("reading", err)
	}
	whole, err := (&row.Type{Kind: row.Integer}).Parse(largest.String)
	if err != nil {
		return 0, fmt.Errorf("the largest value of %s.%s: %w", v.Table.Name, v.Table.Columns[column].Name, err)
	}
	return strconv.ParseInt(whole.Text(), 10, 64)
}

// Scan gives every live row to visit, on up to that many connections.
func (v *View) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	if v.Table.Missing {
		return nil
	}
	parts, share, err := v.split(ctx, workers)
	if err != nil {
		return v.failed("reading", err)
	}
	// Whoever is free takes the next part, so all are read even if no other connection is to be had.
	pending := make(chan string, len(parts))
	for _, part := range parts {
		pending <- part
	}
	close(pending)
	group, groupCtx := errgroup.WithContext(ctx)
	read := func(s *Session, worker int) error {
		for part := range pending {
			if err := v.scan(groupCtx, s, where(v.Where, v.live(), part), worker, visit); err != nil {
				return err
			}
		}
		return nil
	}
	for worker := 1; worker < min(workers, len(parts)); worker++ {
		group.Go(func() error {
			s := v.Session.sibling(groupCtx, share)
			if s == nil {
				return nil
			}
			defer s.Close()
			return read(s, worker)
		})
	}
	group.Go(func() error { return read(v.Session, 0) })
	return group.Wait()
}

func (v *View) split(ctx context.Context, workers int) (parts []string, share string, err error) {
	const partsPerWorker = 4 // evens out parts that hold more live rows than others
	splitter, ok := v.Session.Dialect.(Splitter)
	if !ok || workers < 2 || v.Session.DB.Stats().MaxOpenConnections > 0 {
		return []string{""}, "", nil
	}
	return splitter.Split(ctx, v.Session.conn, v.Table, workers*partsPerWorker)
}

// sibling returns another session with the same snapshot, or nil if the server gives none.
func (s *Session) sibling(ctx context.Context, share string) *Session {
	conn, err := s.DB.Connx(ctx)
	if err != nil {
		return nil
	}
	other := &Session{Database: s.Database, conn: conn}
	if _, err := other.exec(ctx, share); err != nil {
		other.Close()
		return nil
	}
	return other
}

// ScanInOrder gives every live row to visit, by key ascending and then by rank descending.
func (v *View) ScanInOrder(ctx context.Context, visit row.Visitor) error {
	if v.Table.Missing {
		return nil
	}
	terms := v.order()
	for _, c := range v.Rank {
		terms = append(terms, v.Session.qualified(v.Table, c)+" DESC")
	}
	return v.scan(ctx, v.Session, where(v.Where, v.live())+" ORDER BY "+strings.Join(terms, ", "), 0, visit)
}

func (v *View) order() []string {
	terms := make([]string, len(v.Key))
	for i, c := range v.Key {
		terms[i] = v.Session.Dialect.Order(&v.Table.Columns[c], v.Session.qualified(v.Table, c))
	}
	return terms
}

// qualified names a column in ORDER BY, where its bare name could mean an item of the select list.
func (s *Session) qualified(t *Table, column int) string {
	return t.SQL + "." + s.Dialect.Quote(t.Columns[column].Name)
}

func (v *View) scan(ctx context.Context, s *Session, clauses string, worker int, visit row.Visitor) error {
	columns := v.Table.Pick(slices.Concat(v.Key, v.Values, v.Rank))
	keyEnd, valuesEnd := len(v.Key), len(v.Key)+len(v.Values)
	d := decoder{columns: columns}
	var batch row.Batch
	var visitErr error
	err := s.query(ctx, "SELECT "+s.selectList(columns)+" FROM "+v.Table.SQL+clauses, func(values []driver.Value) error {
		batch.Data = d.pack(batch.Data, values, 0, keyEnd)
		end := len(batch.Data)
		batch.Data = d.pack(batch.Data, values, keyEnd, valuesEnd)
		var rank int64
		if len(v.Rank) > 0 {
			rank = d.rank(values[valuesEnd])
		}
		if batch.Add(end, rank); len(batch.Data) >= batchSize {
			visitErr = visit(worker, &batch)
			batch.Reset()
		}
		return visitErr
	})
	switch {
	case visitErr != nil:
		return visitErr
	case err != nil:
		return v.failed("reading", err)
	default:
		return visit(worker, &batch)
	}
}

// rank reads the last column as an integer. NULL counts as the least.
func (d *decoder) rank(value driver.Value) int64 {
	if n, ok := value.(int64); ok {
		return n
	}
	var buf [32]byte
	text, _ := row.CutField(d.appendField(buf[:0], &d.columns[len(d.columns)-1], value))
	return row.Of(string(text)).Rank()
}
