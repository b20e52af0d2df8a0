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
	r.adoptConventions(t)
	names, err := r.keyNames(nil, t.Schema().Pick(t.PrimaryKey).Names(), append(r.bookkeeping(), r.GeneratedKey))
	if err != nil {
		return err
	}
	// Only the key and the bookkeeping are read.
	needed := *t
	needed.Columns = t.Pick(t.Select(func(c *drivers.Column) bool { return containsName(append(r.bookkeeping(), names...), c.Name) }))
	c := &checker{run: r, schema: r.inZone(needed.Schema())}
	_, errKey := t.Schema().Find("--key", names...)
	_, errBooks := r.History.Bind(t.Schema())
	if err := cmp.Or(errKey, errBooks); err != nil {
		return err
	}
	c.key, _ = c.schema.Find("", names...)
	c.books, _ = r.History.Bind(c.schema)
	out, _ := r.reportTo(report.CSV)
	c.out = report.NewCSV(cmp.Or(out, io.Discard))
	r.enter("comparing")
	view := drivers.View{Session: s, Table: &needed, Where: r.TargetWhere, Key: c.key}
	if err := cmp.Or(view.Each(ctx, c.add), c.endKey(), c.out.Flush()); err != nil {
		return err
	}
	return r.outputs.publish()
}

type checker struct {
	*run
	schema row.Schema
	key    []int
	books  *history.Books
	out    *report.CSVWriter

	class int64
	rows  []row.Row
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
	first, s := c.rows[0], &c.summary
	findings, err := c.books.Check(c.rows)
	if err != nil {
		return fmt.Errorf("key %s: %w", c.schema.Describe(first, c.key), err)
	}
	if c.rows, s.Keys = c.rows[:0], s.Keys+1; s.Keys%progressStep == 0 {
		c.advance(func(p *Progress) { p.Rows = s.Keys })
	}
	for _, kind := range findings {
		i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.Kind == kind })
		if i < 0 {
			i, s.Findings = len(s.Findings), append(s.Findings, Finding{Kind: kind, Example: c.schema.Describe(first, c.key)})
		}
		if s.Findings[i].Count++; !kind.Fault() {
			continue
		}
		if s.Status != Found {
			s.Status, err = Found, c.out.Write(row.New(append(c.schema.Pick(c.key).Names(), "fault")...))
		}
		err = cmp.Or(err, c.out.Write(append(first.Pick(c.key), row.Of(string(kind)))))
	}
	return err
}
