package rowdelta

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// check reads the table one key at a time, and lists those whose history is broken.
func (r *run) check(ctx context.Context) error {
	if !r.Target.isTable() {
		return fmt.Errorf("check needs a table, such as wh.db#t, not %s", r.Target.at.Name)
	}
	s, t, err := r.readTarget(ctx)
	if err != nil {
		return err
	}
	c, err := r.newChecker(t)
	if err != nil {
		return err
	}
	r.enter("comparing")
	view := drivers.View{Session: s, Table: t, Where: r.TargetWhere, Key: c.key}
	if err := view.Each(ctx, c.add); err != nil {
		return err
	}
	if err := c.endKey(); err != nil {
		return err
	}
	if err := c.out.Flush(); err != nil {
		return err
	}
	return r.outputs.publish()
}

// A checker judges rows that come key by key.
type checker struct {
	*run
	schema row.Schema
	key    []int
	books  *history.Books
	out    *report.CSVWriter

	// rows are those so far of the key whose class this is.
	rows  []row.Row
	class int64
}

// newChecker cuts the table down to its key and bookkeeping, which is all that is read.
func (r *run) newChecker(t *drivers.Table) (*checker, error) {
	r.adoptConventions(t)
	key, err := r.keyNames(nil, t.Schema().Pick(t.PrimaryKey).Names(), append(r.bookkeeping(), r.GeneratedKey))
	if err != nil {
		return nil, err
	}
	if _, err := t.Schema().FindOptional("--generated-key", r.GeneratedKey); err != nil {
		return nil, err
	}
	out, _ := r.reportTo(report.CSV)
	c := &checker{run: r, out: report.NewCSV(cmp.Or(out, io.Discard))}
	if err := c.bind(t, key); err != nil { // An error lists the whole table's columns.
		return nil, err
	}
	needed := append(r.bookkeeping(), key...)
	t.Columns = t.Pick(t.Select(func(c *drivers.Column) bool { return containsName(needed, c.Name) }))
	return c, c.bind(t, key)
}

func (c *checker) bind(t *drivers.Table, key []string) (err error) {
	c.schema = c.inZone(t.Schema())
	if c.key, err = c.schema.Find("--key", key...); err != nil {
		return err
	}
	c.books, err = c.History.Bind(c.schema)
	return err
}

func (c *checker) add(class int64, r row.Row) (err error) {
	if class != c.class {
		err = c.endKey()
	}
	c.class, c.rows = class, append(c.rows, r)
	return err
}

func (c *checker) endKey() error {
	if len(c.rows) == 0 {
		return nil
	}
	first, findings := c.rows[0], c.books.Check(c.rows)
	c.rows = c.rows[:0]
	if c.summary.Keys++; c.summary.Keys%progressStep == 0 {
		c.advance(func(p *Progress) { p.Rows = c.summary.Keys })
	}
	for _, kind := range findings {
		if err := c.note(kind, first); err != nil {
			return err
		}
	}
	return nil
}

// note counts a finding at a row's key, and lists it if it is a fault.
func (c *checker) note(kind history.Finding, at row.Row) error {
	s := &c.summary
	i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Kind == kind })
	if i < 0 {
		i, s.Findings = len(s.Findings), append(s.Findings, Finding{Kind: kind, Example: c.schema.Describe(at, c.key)})
	}
	if s.Findings[i].Count++; !kind.Fault() {
		return nil
	}
	if s.Status != Found {
		s.Status = Found
		if err := c.out.Write(row.New(append(c.schema.Pick(c.key).Names(), "fault")...)); err != nil {
			return err
		}
	}
	return c.out.Write(append(at.Pick(c.key), row.Of(string(kind))))
}
