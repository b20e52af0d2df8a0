package rowdelta

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/files"
	"github.com/rowdelta/rowdelta/internal/changefile"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// planApply plans the writes of a change file, or else of a flagged dataset.
func (r *run) planApply(ctx context.Context, t *target) (*planned, error) {
	file, err := r.openChangeFile()
	switch {
	case err == nil:
		return r.planChangeFile(ctx, t, file)
	case !errors.Is(err, changefile.ErrOtherFormat):
		return nil, err
	case r.Reverse:
		return nil, fmt.Errorf("--reverse: %s: %w", r.Source.at.Name, err)
	default:
		return r.planFlagged(ctx, t)
	}
}

// openChangeFile leaves a source of another format to be read from its start.
func (r *run) openChangeFile() (*changefile.Reader, error) {
	path := r.Source.path()
	if path == "-" {
		stdin := bufio.NewReader(cmp.Or[io.Reader](r.File.Stdin, os.Stdin))
		r.File.Stdin = stdin
		return changefile.NewReader("standard input", stdin)
	}
	if info, err := os.Stat(path); err != nil && r.Reverse && path != "" {
		return nil, err
	} else if err != nil || !info.Mode().IsRegular() || r.Source.at.Engine != "" {
		return nil, changefile.ErrOtherFormat
	}
	text, err := files.OpenText(path)
	if err != nil {
		return nil, err
	}
	r.later(func() { _ = text.Close() })
	return changefile.NewReader(path, bufio.NewReader(text))
}

func (r *run) planChangeFile(ctx context.Context, t *target, file *changefile.Reader) (*planned, error) {
	if r.TargetWhere != "" || r.FlagColumn != "" || len(r.Rename)+len(r.Drop) > 0 {
		return nil, errors.New("a change file is applied whole and as it is: --target-where, --flag-column, --rename and --drop are for flagged files")
	}
	file.Reverse, r.GeneratedKey = r.Reverse, file.GeneratedKey
	l, err := file.Loader(t.session, t.table)
	if err != nil {
		return nil, err
	}
	identify(l, l.Identity...)
	r.enter("comparing")
	records := row.Map(file.Records(t.table.Schema()), func(record row.Record) (row.Record, error) { return record, context.Cause(ctx) })
	groups, err := modes.Gather(ctx, records, l.View, r.lookupOptions(l.View))
	if err != nil {
		return nil, err
	}
	defer groups.Close()

	c := &comparison{run: r, binding: feed.Binding{Schema: t.table.Schema(), Key: l.Key}, changedBy: make([]int64, len(t.table.Columns))}
	compared := t.table.Select(func(c *drivers.Column) bool { return !c.Computed })
	c.judge = func(g row.Group) (verdicts, writes []row.Change, err error) {
		writes, err = file.Check(g, l.Key, compared)
		tellApart(l, writes, g.Target)
		return writes, writes, err
	}
	p, err := c.planGroups(ctx, l, groups.All())
	if err != nil {
		return nil, err
	}
	if file.Sequence != "" && file.Pending() {
		r.Sequence = file.Sequence
		p.generator, err = r.fromSequence(ctx, l)
		return p, err
	}
	return p, r.checkKeysFree(ctx, p)
}

// tellApart widens the identity of a table without a primary key, until the writes of one key
// find none of its other rows. The load itself may not have seen those, for its filter.
func tellApart(l *drivers.Loader, writes []row.Change, stored []row.Row) {
	if len(l.Table.PrimaryKey) > 0 || len(stored) < 2 {
		return
	}
	matchable := l.Table.Select(func(c *drivers.Column) bool { return c.Type.Kind != row.Opaque })
	matchable = slices.DeleteFunc(matchable, func(c int) bool { return slices.Contains(l.Key, c) })
	for _, write := range writes {
		for i := 0; write.Before != nil && i < len(stored); i++ {
			differing := stored[i].Differs(write.Before, matchable)
			if !slices.ContainsFunc(differing, func(c int) bool { return slices.Contains(l.Identity, c) }) {
				l.Identity = append(l.Identity, differing...)
			}
		}
	}
}

// planGroups plans the writes that the judge finds in the groups.
func (c *comparison) planGroups(ctx context.Context, l *drivers.Loader, groups iter.Seq2[row.Group, error]) (*planned, error) {
	if c.DryRun {
		if err := c.show(report.Table, len(l.Table.Columns)); err != nil {
			return nil, err
		}
	}
	held := c.newPlan()
	p := &planned{loader: l, changes: held.Changes(nil), comparison: c}
	return p, row.Each(row.Expand(groups, c.take), func(change row.Change) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		p.size++
		return held.Add(change)
	})
}

// checkKeysFree refuses inserts whose generated keys are in use, by rows that the plan does not
// delete. The column need not have a unique index that would.
func (r *run) checkKeysFree(ctx context.Context, p *planned) error {
	view, schema := *p.loader.View, p.loader.Table.Schema()
	generated := schema.Index(r.GeneratedKey)
	if r.GeneratedKey == "" || generated == row.None {
		return nil
	}
	view.Key = []int{generated}
	records := row.Expand(p.changes, func(change row.Change) ([]row.Record, error) {
		if change.Op == row.Update || !change.Image()[generated].Present() {
			return nil, nil
		}
		return []row.Record{{Row: append(slices.Clip(change.Image()), row.Of(change.Op.String()))}}, nil
	})
	groups, err := modes.Gather(ctx, records, &view, r.lookupOptions(&view))
	if err != nil {
		return err
	}
	defer groups.Close()
	return row.Each(groups.All(), func(g row.Group) error {
		ops := map[string]int{}
		for _, record := range g.Source {
			ops[record.Row[len(schema)].Text()]++
		}
		if ops[row.Insert.String()] > 0 && len(g.Target) > ops[row.Delete.String()] {
			return fmt.Errorf("%w: the generated key %s is taken", ErrRefused, schema.Describe(g.Target[0], view.Key))
		}
		return nil
	})
}
