package drivers

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// batchSize is small enough for a batch of rows to stay in the processor's cache.
const batchSize = 64 << 10

// A scanTask reads a part of a view.
type scanTask func(ctx context.Context, s *Session, worker int, visit row.Visitor) error

// Scan gives every live row to visit, on at most one connection for each worker.
func (v *View) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	if v.Table.Missing {
		return nil
	}
	tasks, share, err := v.scanTasks(ctx, workers)
	if err != nil {
		return v.failed("reading", err)
	}
	return v.Session.shareOut(ctx, share, workers, len(tasks), func(ctx context.Context, s *Session, worker, task int) error {
		return tasks[task](ctx, s, worker, visit)
	})
}

func (v *View) scanTasks(ctx context.Context, workers int) (tasks []scanTask, share string, err error) {
	if bundler, ok := v.Session.Dialect.(Bundler); ok && v.Digests != nil {
		return v.bundleTasks(ctx, bundler, workers)
	}
	parts, share, err := v.split(ctx, workers)
	for _, part := range parts {
		tasks = append(tasks, v.partTask(part))
	}
	return tasks, share, err
}

func (v *View) partTask(part string) scanTask {
	return func(ctx context.Context, s *Session, worker int, visit row.Visitor) error {
		return v.scan(ctx, s, where(v.Where, v.live(), part), worker, visit)
	}
}

// ScanKeys is Scan, on one worker, for the rows that have one of the keys. Those may repeat.
func (v *View) ScanKeys(ctx context.Context, keys Rows, visit row.Visitor) error {
	k, err := v.sendKeys(ctx, v.Key, nil, keys, allOf(v.Where, v.live()))
	if err != nil {
		return v.failed("looking up keys in", err)
	}
	return row.Each(row.Stream(k.lookups(false, k.filter)...), func(clauses string) error { return v.scan(ctx, v.Session, clauses, 0, visit) })
}

// Largest returns the largest value of a column among the rows in view, live or not, or NULL.
func (v *View) Largest(ctx context.Context, column int) (largest row.Value, err error) {
	all, c := *v, v.Table.Columns[column]
	all.Live = nil
	query := "SELECT " + v.Session.Dialect.Read(&c, "rowdelta_largest") + " FROM (SELECT MAX(" + v.ref(column) + ") AS rowdelta_largest FROM " +
		v.Table.From() + where(v.Where, all.live()) + ") rowdelta_found"
	err = row.Each(v.Session.rows(ctx, query, []Column{c}), func(r row.Row) error {
		largest = r[0]
		return nil
	})
	return largest, v.failed("reading", err)
}

func (v *View) split(ctx context.Context, workers int) (parts []string, share string, err error) {
	const partsPerWorker = 4 // evens out parts that hold more live rows than others
	splitter, ok := v.Session.Dialect.(Splitter)
	if !ok || !v.mayShare(workers) {
		return []string{""}, "", nil
	}
	return splitter.Split(ctx, v.Session.conn, v.Table, allOf(v.Where, v.live()), workers*partsPerWorker)
}

// mayShare reports whether a scan may ask for further connections. A pool with a limit might have none to give.
func (v *View) mayShare(workers int) bool {
	return workers > 1 && v.Session.DB.Stats().MaxOpenConnections == 0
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
	sent, read := v.Values, v.readValues
	if v.Digests != nil {
		_, sent = v.Digests.Split(v.Values)
		read = v.readDigests
	}
	columns := v.scanColumns(slices.Concat(v.Key, v.Rank, sent))
	keyEnd, valuesStart := len(v.Key), len(v.Key)+len(v.Rank)
	d := decoder{columns: columns}
	list, packValues := read(&d, valuesStart)
	var batch row.Batch
	var visitErr error
	err := s.query(ctx, "SELECT "+list+" FROM "+v.Table.From()+clauses, func(values []driver.Value) error {
		batch.Data = d.pack(batch.Data, values, 0, keyEnd)
		end := len(batch.Data)
		batch.Data = packValues(batch.Data, values)
		var rank int64
		if len(v.Rank) > 0 {
			rank = d.rank(&columns[keyEnd], values[keyEnd])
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

// scanColumns returns columns as a scan reads them. Its batches are compared by their bytes.
func (v *View) scanColumns(positions []int) []Column {
	columns := v.Table.Pick(positions)
	for i := range columns {
		columns[i].Type.KeepsZeros = false
	}
	return columns
}

// readValues returns a scan's select list, and what packs the columns from start on.
func (v *View) readValues(d *decoder, start int) (list string, pack func(dst []byte, values []driver.Value) []byte) {
	s := v.Session
	joiner, ok := s.Dialect.(Joiner)
	if !ok || len(v.Values) < 2 {
		return s.selectList(d.columns), func(dst []byte, values []driver.Value) []byte { return d.pack(dst, values, start, len(values)) }
	}
	j := v.joinValues(joiner)
	list = s.selectList(d.columns[:start]) + ", " + j.expression
	return list, func(dst []byte, values []driver.Value) []byte { return j.pack(dst, values[start].([]byte)) }
}

// rank reads a value as an integer. NULL counts as the least.
func (d *decoder) rank(c *Column, value driver.Value) int64 {
	if n, ok := value.(int64); ok {
		return n
	}
	var buf [32]byte
	text, _ := row.CutField(d.appendField(buf[:0], c, value))
	return row.Of(string(text)).Rank()
}

// readDigests is [View.readValues] for a view with digests. The decoder has only the columns that they do not cover.
func (v *View) readDigests(d *decoder, start int) (list string, pack func(dst []byte, values []driver.Value) []byte) {
	covered, _ := v.Digests.Split(v.Values)
	last := len(d.columns)
	return v.Session.selectList(d.columns) + ", " + v.Digests.expression(v.Session, v.Table.Pick(covered)), func(dst []byte, values []driver.Value) []byte {
		return row.AppendField(d.pack(dst, values, start, last), values[last].([]byte))
	}
}
