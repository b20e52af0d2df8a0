package rowdelta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// A flagging is the application of a dataset whose rows say what to do with them, as diff's do.
// Its records have the table's columns and then the flag.
type flagging struct {
	*comparison
	table *drivers.Table
	// values are the columns that a changed row writes.
	values []int
}

// planFlagged plans the writes that a flag column asks for.
func (r *run) planFlagged(ctx context.Context, t *target) (*planned, error) {
	if t.table.Missing {
		return nil, fmt.Errorf("table %s does not exist", t.table.Name)
	}
	flag := row.Column{Name: r.flagName(t.table.Schema())}
	o, err := r.openOffer(ctx, t.early, append(t.table.Schema(), flag))
	if err != nil {
		return nil, err
	}
	field, err := o.fields("--flag-column", flag.Name)
	if err != nil {
		return nil, err
	}
	o.leaveOut(flag.Name)
	f, err := r.bindFlagged(ctx, t, o)
	if err != nil {
		return nil, err
	}
	b := &f.binding
	l := &drivers.Loader{View: f.view(t.session, t.table), Supplied: slices.Concat(b.Key, f.values)}
	identify(l)
	b.Schema, b.Inputs = append(b.Schema, flag), append(b.Inputs, feed.Input{Field: field[0]})
	r.Mode, f.judge = modes.Row, f.judgeGroup
	f.guardIdentity(l)
	f.start(o.spool)
	if err := f.pair(ctx, l.View); err != nil {
		return nil, err
	}
	p, err := f.planGroups(ctx, l, f.pairing.All())
	if err != nil {
		return nil, err
	}
	return p, f.account(ctx)
}

// flagName is as given, or else as diff names its flag for such a table.
func (r *run) flagName(schema row.Schema) string {
	if r.FlagColumn != "" {
		return r.FlagColumn
	}
	name := "flag"
	for schema.Index(name) != row.None {
		name = "_" + name
	}
	return name
}

func (r *run) bindFlagged(ctx context.Context, t *target, o *offer) (*flagging, error) {
	key, err := r.keyNames(o, t.table.Schema().Pick(t.table.PrimaryKey).Names(), nil)
	if err != nil {
		return nil, err
	}
	if err := t.vetPrimaryKey(ctx); err != nil {
		return nil, err
	}
	if err := r.complete(ctx, t.table, t.session.Dialect, o, key); err != nil {
		return nil, err
	}
	f := &flagging{table: t.table}
	if f.comparison, err = r.compareAs(t.table.Schema(), o); err != nil {
		return nil, err
	}
	b := &f.binding
	if b.Key, err = supplied("--key", b, key...); err != nil {
		return nil, err
	}
	f.values = b.Schema.Except(b.Key, f.targetOnly(), t.table.Select(func(c *drivers.Column) bool { return c.Computed }))
	r.summary.TargetOnly = b.Schema.Pick(f.targetOnly()).Names()
	// Whether a field may be empty depends on the row's flag. In text it is the empty string anyway.
	for i := range b.Schema {
		b.Schema[i].NotNull = b.Schema[i].NotNull && (b.Schema[i].Type.Kind == row.Text || slices.Contains(b.Key, i))
	}
	return f, nil
}

func (f *flagging) judgeGroup(g row.Group) (verdicts, writes []row.Change, err error) {
	if len(g.Source) > 1 && slices.ContainsFunc(g.Source, func(r row.Record) bool { return f.op(r) != row.Delete }) {
		return nil, nil, f.at(g.Source[1], errors.New("repeats "+f.feed.Place(g.Source[0])))
	}
	for i, record := range g.Source {
		change, err := f.change(g, i)
		if err != nil {
			return nil, nil, f.at(record, err)
		}
		if verdicts = append(verdicts, change); change.Op.Writes() {
			writes = append(writes, change)
		}
	}
	return verdicts, writes, nil
}

func (f *flagging) at(record row.Record, err error) error {
	return fmt.Errorf("%s: key %s %w", f.feed.Place(record), f.binding.Schema.Describe(record.Row, f.binding.Key), err)
}

func (f *flagging) flag(record row.Record) string { return record.Row[len(f.table.Columns)].Text() }

// op returns what a record's flag stands for, or Discard.
func (f *flagging) op(record row.Record) row.Op {
	op, _ := row.ParseOp(strings.ToLower(strings.TrimSpace(f.flag(record))), row.Op.Verdict)
	return op
}

// change returns what a key's record i asks for, if the table allows it.
func (f *flagging) change(g row.Group, i int) (row.Change, error) {
	record, width := g.Source[i], len(f.table.Columns)
	op := f.op(record)
	change := row.Change{Op: op, After: slices.Clone(record.Row[:width]), Position: record.Position}
	switch stored := len(g.Target); {
	case op == row.Discard:
		return change, fmt.Errorf("has the flag %s, not new, changed, deleted or identical", row.Quote(f.flag(record)))
	case op == row.Insert && stored > 0, op == row.Update && stored != 1, op == row.Delete && stored != len(g.Source):
		return change, fmt.Errorf("is %w: it is flagged %s, but the table has %d rows with it", ErrRefused, op.Verdict(), stored)
	case op == row.Identical:
		return change, nil
	case op == row.Delete:
		change.Before, change.After = g.Target[i], nil
		return change, nil
	case op == row.Update:
		change.Before, change.Changed = g.Target[0], g.Target[0].Differs(record.Row, f.values)
		change.After = slices.Clone(change.Before)
		for _, c := range change.Changed {
			change.After[c] = record.Row[c]
		}
	}
	return change, f.settleNulls(&change)
}

// settleNulls leaves to the server what a new row lacks and cannot do without, such as its
// identity. Any other NULL must be allowed.
func (f *flagging) settleNulls(change *row.Change) error {
	for i, c := range f.table.Columns {
		switch {
		case change.After[i] != row.Null:
		case change.Op == row.Insert && (c.Identity || c.Computed || c.NotNull && c.Default || f.onlyPrimary(i)):
			change.After[i] = row.Unset
		case c.NotNull:
			return fmt.Errorf("has an empty column %s, which cannot be NULL; --drop leaves a column alone", c.Name)
		}
	}
	return nil
}

// onlyPrimary reports whether a column that can be NULL is in the primary key, and not in the business key.
func (f *flagging) onlyPrimary(c int) bool {
	return !f.table.Columns[c].NotNull && slices.Contains(f.table.PrimaryKey, c) && !slices.Contains(f.binding.Key, c)
}
