package rowdelta

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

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

// checkChildless refuses an undo whose deletes would cascade, to rows that came after the load.
func checkChildless(ctx context.Context, p *planned) error {
	deleted := row.Expand(p.changes, func(change row.Change) ([]row.Row, error) {
		if change.Op != row.Delete {
			return nil, nil
		}
		return []row.Row{change.Before}, nil
	})
	child, err := p.loader.Dependent(ctx, deleted)
	if err == nil && child != "" {
		return fmt.Errorf("%w: rows of table %s refer to rows that the load inserted, and deleting these would cascade to them", ErrRefused, child)
	}
	return err
}
