package rowdelta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/changefile"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// planApply plans the writes of a change file, or else of a flagged dataset.
func (r *run) planApply(ctx context.Context, t *target) (*planned, error) {
	path := r.Source.path()
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		r.later(func() { _ = file.Close() })
		if reader, err := changefile.NewReader(path, file); err != nil {
			return nil, err
		} else if reader != nil {
			return r.planChangeFile(ctx, t, reader)
		}
	}
	switch {
	case r.Reverse:
		return nil, fmt.Errorf("--reverse needs a file that --changes wrote, and %s is none", r.Source.at.Name)
	case t.table.Missing:
		return nil, fmt.Errorf("table %s does not exist", t.table.Name)
	}
	return r.planFlagged(ctx, t)
}

func (r *run) planChangeFile(ctx context.Context, t *target, file *changefile.Reader) (*planned, error) {
	if t.table.Missing && (!file.Creates || r.Reverse) {
		return nil, fmt.Errorf("table %s does not exist", t.table.Name)
	}
	if err := file.Complete(t.table, t.session.Dialect); err != nil {
		return nil, err
	}
	schema := t.table.Schema()
	l := &drivers.Loader{View: &drivers.View{Session: t.session, Table: t.table}, Supplied: schema.Except()}
	var identity []int
	var errs [2]error
	l.Key, errs[0] = schema.Find("the change file's key", file.Key...)
	identity, errs[1] = schema.Find("the change file's identity", file.Identity...)
	if err := cmp.Or(errs[:]...); err != nil || len(l.Key) == 0 {
		return nil, cmp.Or(err, errors.New("the change file names no key"))
	}
	identify(l, slices.DeleteFunc(identity, func(c int) bool { return slices.Contains(l.Key, c) })...)
	r.enter("comparing")
	groups, err := modes.Gather(ctx, file.Records(schema, r.Reverse), l.View, r.lookupOptions(l.View))
	if err != nil {
		return nil, err
	}
	defer groups.Close()
	held, compared := r.newPlan(), t.table.Select(func(c *drivers.Column) bool { return !c.Computed })
	p := &planned{loader: l, changes: held.Changes(nil)}
	checked := row.Expand(groups.All(), func(g row.Group) ([]row.Change, error) { return file.Check(g, l.Key, compared) })
	err = row.Each(checked, func(change row.Change) error {
		r.summary.count(change.Op)
		p.size++
		return held.Add(change)
	})
	if r.GeneratedKey = file.GeneratedKey; err == nil && file.Sequence != "" && !file.Applied {
		r.Sequence = file.Sequence
		p.generator, err = r.fromSequence(ctx, l)
	} else if err == nil {
		err = r.checkKeysFree(ctx, p)
	}
	return p, err
}

// checkKeysFree refuses inserts whose generated keys are in use, by rows that the plan does not delete.
func (r *run) checkKeysFree(ctx context.Context, p *planned) error {
	view := *p.loader.View
	schema := view.Table.Schema()
	if view.Key = []int{schema.Index(r.GeneratedKey)}; r.GeneratedKey == "" || view.Key[0] == row.None {
		return nil
	}
	keys := row.Expand(p.changes, func(change row.Change) ([]row.Row, error) {
		if change.Op != row.Insert || !change.After[view.Key[0]].Present() {
			return nil, nil
		}
		return []row.Row{change.After.Pick(view.Key)}, nil
	})
	return view.Lookup(ctx, keys, func(stored row.Row) error {
		return fmt.Errorf("%w: the generated key %s is taken", ErrRefused, schema.Describe(stored, view.Key))
	})
}

// planFlagged plans the writes that a flag column asks for, as diff writes it.
func (r *run) planFlagged(ctx context.Context, t *target) (*planned, error) {
	o, err := r.openOffer(ctx, t.early, append(t.table.Schema(), row.Column{Name: cmp.Or(r.FlagColumn, "flag")}))
	if err != nil {
		return nil, err
	}
	if r.FlagColumn == "" {
		for r.FlagColumn = "flag"; t.table.Schema().Index(r.FlagColumn) != row.None; {
			r.FlagColumn = "_" + r.FlagColumn
		}
	}
	flag, err := o.fields("--flag-column", r.FlagColumn)
	if err != nil {
		return nil, err
	}
	o.leaveOut(r.FlagColumn)
	key, err := r.keyNames(o, t.table.Schema().Pick(t.table.PrimaryKey).Names(), nil)
	if err == nil {
		err = r.complete(ctx, t.table, t.session.Dialect, o, key)
	}
	if err != nil {
		return nil, err
	}
	c, err := r.compareAs(t.table.Schema(), o)
	if err != nil {
		return nil, err
	}
	b := &c.binding
	if b.Key, err = supplied("--key", b, key...); err != nil {
		return nil, err
	}
	l := &drivers.Loader{View: c.view(t.session, t.table), Supplied: b.Schema.Except(c.targetOnly())}
	identify(l)
	c.judge = c.flagJudge(b.Schema.Except(b.Key, c.targetOnly()))
	b.Schema, b.Inputs = append(b.Schema, row.Column{Name: r.FlagColumn}), append(b.Inputs, feed.Input{Field: flag[0]})
	r.Mode = modes.Row
	if c.start(o.spool); err == nil {
		err = c.pair(ctx, l.View)
	}
	if err != nil {
		return nil, err
	}
	held := r.newPlan()
	err = cmp.Or(row.Each(row.Expand(c.pairing.All(), c.take), held.Add), c.account(ctx))
	return &planned{loader: l, changes: held.Changes(nil), comparison: c, size: r.summary.New + r.summary.Changed + r.summary.Deleted}, err
}

// flagJudge takes each row's verdict from its last value, and checks that the table allows it.
func (c *comparison) flagJudge(values []int) judge {
	return func(g row.Group) (verdicts, writes []row.Change, err error) {
		for i, record := range g.Source {
			last := len(record.Row) - 1
			op, known := row.ParseOp(strings.ToLower(strings.TrimSpace(record.Row[last].Text())), row.Op.Verdict)
			place := c.feed.Place(record) + ": key " + c.binding.Schema.Describe(record.Row, c.binding.Key)
			change := row.Change{Op: op, After: record.Row[:last], Position: record.Position}
			switch stored := len(g.Target); {
			case !known || op == row.Discard:
				return nil, nil, fmt.Errorf("%s has the flag %s, not new, changed, deleted or identical", place, row.Quote(record.Row[last].Text()))
			case i > 0 && (op != row.Delete || verdicts[0].Op != row.Delete):
				return nil, nil, fmt.Errorf("%s repeats %s", place, c.feed.Place(g.Source[0]))
			case op == row.Insert && stored > 0, op == row.Update && stored != 1, op == row.Delete && stored != len(g.Source):
				return nil, nil, fmt.Errorf("%w: %s is flagged %s, but the table has %d rows with it", ErrRefused, place, op.Verdict(), stored)
			case op == row.Update:
				change.Before, change.Changed = g.Target[0], g.Target[0].Differs(record.Row, values)
				change.After = slices.Clone(change.Before)
				for _, column := range change.Changed {
					change.After[column] = record.Row[column]
				}
			case op == row.Delete:
				change.Before, change.After = g.Target[i], nil
			}
			if verdicts = append(verdicts, change); op.Writes() {
				writes = append(writes, change)
			}
		}
		return verdicts, writes, nil
	}
}
