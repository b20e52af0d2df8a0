package rowdelta

import (
	"context"
	"fmt"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

const (
	defaultMaxInvalid = 1000
	// lookupCost is how many rows can be scanned in the time that it takes to look one up.
	lookupCost = 10
)

// A comparison is what sync, history, diff and apply share: a source in the target's layout, its
// pairing with the target, and the count of the verdicts.
type comparison struct {
	*run
	binding feed.Binding
	feed    *feed.Feed
	options modes.Options
	pairing *modes.Pairing
	judge   judge
	// place and count are the feed's, unless shards have read the source.
	place row.Locator
	count func(context.Context) (feed.Totals, error)
	// writer, if set, is shown the verdicts.
	writer report.Writer

	changedBy             []int64
	identical, duplicates source.Marks // only those that are diverted
	totals                feed.Totals
	scanned               int64 // rows of the latest scan
}

// compareAs starts a comparison in a layout. The caller completes the binding, and then calls start.
func (r *run) compareAs(layout row.Schema, o *offer) (c *comparison, err error) {
	c = &comparison{run: r, binding: feed.Binding{
		Schema: r.inZone(layout), Notation: r.notation(), Workers: modes.Workers(r.room()),
		Divert: r.Divert.Invalid != "", MaxInvalid: defaultMaxInvalid, Undivertible: r.Command == Apply,
	}}
	c.binding.Progress = c.read
	if r.MaxInvalid != nil {
		c.binding.MaxInvalid = *r.MaxInvalid
	}
	for _, override := range r.ColumnTypes {
		if _, err := layout.Find("--column-type", override.Column); err != nil {
			return nil, err
		}
	}
	if c.binding.Inputs, err = o.inputs(layout); err != nil {
		return nil, err
	}
	c.binding.Sums, err = o.fields("--sum", r.Sum...)
	return c, err
}

// comparer returns the judge of single rows.
func (c *comparison) comparer(compared []int) (*compare.Comparer, error) {
	schema := c.binding.Schema
	return compare.New(schema, compare.Options{
		Key: schema.Pick(c.binding.Key).Names(), Columns: schema.Pick(compared).Names(),
		GeneratedKey: c.GeneratedKey, Duplicates: c.Duplicates, Deleted: c.DeletedColumn,
		Deletes: c.findsDeletes(), LatestOnly: c.DeleteLatestOnly || c.mapped(row.Delete) == row.Insert,
		Locate: func(r row.Record) string { return c.place(r) },
	})
}

// view makes a table the target.
func (c *comparison) view(s *drivers.Session, t *drivers.Table) *drivers.View {
	b := &c.binding
	for i, column := range t.Columns {
		b.Inputs[i].Vetted = column.Vetted && b.Inputs[i].Field != row.None
	}
	b.Vet = func(ctx context.Context, column int, values []row.Value, reject func(int, error) error) error {
		return s.Vet(ctx, t.Columns[column], values, reject)
	}
	v := &drivers.View{Session: s, Table: t, Where: c.TargetWhere, Key: b.Key}
	c.options = c.lookupOptions(v)
	c.options.Overlap = !b.Vets()
	if t.Indexed(b.Key) {
		c.options.LookupLimit = t.EstimatedRows / lookupCost
	}
	// A sync compares only a key's row with the largest generated key. History has its own marks for that.
	if c.Command != History && c.GeneratedKey != "" {
		if g := t.Schema().Index(c.GeneratedKey); g != row.None && ranks(t.Columns[g].Type) {
			v.Rank, c.options.Ranked = []int{g}, true
		}
	}
	return v
}

// lookupOptions says how a view's keys are matched.
func (r *run) lookupOptions(v *drivers.View) modes.Options {
	o := modes.Options{Schema: v.Table.Schema(), Key: v.Key, Memory: r.room(), Unique: v.Table.Unique(v.Key)}
	for _, c := range v.Table.Pick(v.Key) {
		o.Inexact = o.Inexact || c.Inexact
	}
	return o
}

// ranks reports whether every value of a type is a 64-bit integer.
func ranks(t row.Type) bool {
	const int64Digits = 18
	switch t.Kind {
	case row.Integer:
		return !t.Unsigned || t.Bits > 0 && t.Bits < 64
	case row.Decimal:
		return t.Scale == 0 && t.Precision > 0 && t.Precision <= int64Digits
	default:
		return false
	}
}

// start binds the source.
func (c *comparison) start(spool *feed.Spool) {
	c.enter("comparing")
	if size := spool.Size; size > 0 {
		spool.Progress = func(done int64) {
			c.advance(func(p *Progress) { p.Fraction = min(float64(done)/float64(size), 1) })
		}
	}
	c.feed, c.changedBy = feed.New(spool, c.binding), make([]int64, len(c.binding.Schema))
	c.place, c.count = c.feed.Place, c.feed.Totals
}

// read counts rows that a scan has read. A second scan shows only once it is ahead of the first.
func (c *comparison) read(rows int64) {
	c.advance(func(p *Progress) {
		if c.scanned += rows; p.Stage == "comparing" {
			p.Rows = max(p.Rows, c.scanned)
		}
	})
}

// recounted is a feed whose scans each count their rows from zero.
type recounted struct {
	*feed.Feed
	c *comparison
}

func (r recounted) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	r.c.advance(func(*Progress) { r.c.scanned = 0 })
	return r.Feed.Scan(ctx, workers, visit)
}

// pair reads both sides.
func (c *comparison) pair(ctx context.Context, target modes.Side) error {
	if v, ok := target.(*drivers.View); ok && c.Mode != modes.Row && !c.options.Exhaustive {
		v.Values = c.binding.Values // Otherwise every row is looked up anyway.
	}
	pairing, err := modes.Pair(ctx, recounted{c.feed, c}, target, c.pairingOptions())
	if err == nil {
		c.adopt(pairing)
	}
	return err
}

// pairingOptions completes the options, once the binding is.
func (c *comparison) pairingOptions() modes.Options {
	o := c.options
	o.Schema, o.Key = c.binding.Schema, c.binding.Key
	o.Mode, o.Memory, o.Deletions = c.Mode, c.room(), c.findsDeletes()
	return o
}

func (c *comparison) adopt(p *modes.Pairing) {
	c.enter("planning")
	c.later(p.Close)
	c.pairing, c.summary.Mode = p, p.Mode
	c.summary.Identical += p.Quiet
}

// take counts and shows a judgement's verdicts, and returns its writes.
func (c *comparison) take(j judgement) ([]row.Change, error) {
	for _, verdict := range j.verdicts {
		c.tally(verdict)
		if c.shows(verdict.Op) {
			if err := c.writer.Write(verdict); err != nil {
				return nil, err
			}
		}
	}
	return j.writes, nil
}

func (c *comparison) tally(verdict row.Change) {
	c.summary.count(verdict.Op)
	for _, column := range verdict.Changed {
		c.changedBy[column]++
	}
	switch {
	case verdict.Op == row.Identical && c.Divert.Identical != "":
		c.identical.Add(verdict.Position)
	case verdict.Op == row.Discard && c.Divert.Duplicate != "":
		c.duplicates.Add(verdict.Position)
	}
}

func (c *comparison) shows(verdict row.Op) bool {
	return c.writer != nil && (verdict.Writes() || verdict == row.Identical && c.Report.Unchanged != "")
}

// account takes in the source's totals, once all its rows have been checked.
func (c *comparison) account(ctx context.Context) (err error) {
	if c.totals, err = c.count(ctx); err != nil {
		return err
	}
	s := &c.summary
	s.Invalid, s.Skipped = c.totals.Invalid, c.totals.Skipped
	s.RoundedByColumn = byName(c.binding.Schema, c.totals.Rounded)
	for i, name := range c.Sum {
		s.Sums[name] = Decimal(c.totals.Sums[i])
	}
	if c.totals.Keyless > 0 && s.Deleted > 0 {
		return fmt.Errorf("%w: the keys of %d invalid rows cannot be read, so the %d rows that seem deleted may not be; "+
			"mend them (a run without --divert invalid names the first), or use --deletes ignore", ErrRefused, c.totals.Keyless, s.Deleted)
	}
	return nil
}
