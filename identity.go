package rowdelta

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

// identify sets the columns by which rows are found again: the primary key, or else the business
// key and whatever tells its rows apart.
func identify(l *drivers.Loader, others ...int) {
	if l.Identity = l.Table.PrimaryKey; len(l.Identity) == 0 {
		l.Identity = slices.Concat(l.Key, slices.DeleteFunc(others, func(c int) bool { return c == row.None }))
	}
}

// nullableKey returns the columns of the primary key that can be NULL, as they can in SQLite.
func nullableKey(t *drivers.Table) []int {
	return slices.DeleteFunc(slices.Clone(t.PrimaryKey), func(c int) bool { return t.Columns[c].NotNull || t.Columns[c].Identity })
}

// vetPrimaryKey forgets a primary key that holds a NULL, since it no longer tells rows apart.
func (t *target) vetPrimaryKey(ctx context.Context) error {
	var isNull drivers.AnyOf
	for _, c := range nullableKey(t.table) {
		isNull = append(isNull, drivers.Test{Column: c, Value: row.Null})
	}
	if len(isNull) == 0 {
		return nil
	}
	found, err := (&drivers.View{Session: t.session, Table: t.table}).Any(ctx, isNull)
	if found {
		t.table.PrimaryKey = nil
	}
	return err
}

// guardIdentity has the judge refuse writes that would find other rows than their own, and inserts
// that leave the primary key empty where the server would not mind.
func (c *comparison) guardIdentity(l *drivers.Loader) {
	unfilled := slices.DeleteFunc(nullableKey(l.Table), func(i int) bool {
		return slices.Contains(l.Key, i) || l.Table.Columns[i].Default || row.SameName(l.Table.Columns[i].Name, c.GeneratedKey)
	})
	if len(l.Table.PrimaryKey) > 0 && len(unfilled) == 0 {
		return
	}
	judge := c.judge
	c.judge = func(g row.Group) (verdicts, writes []row.Change, err error) {
		if verdicts, writes, err = judge(g); err != nil {
			return nil, nil, err
		}
		for _, write := range writes {
			for _, i := range unfilled {
				if write.Op == row.Insert && write.After[i] == row.Unset {
					return nil, nil, fmt.Errorf("table %s: key %s has no value for %s, which is in the primary key; "+
						"--generated-key has sync and history number it", l.Table.Name, c.binding.Schema.Describe(write.After, l.Key), l.Table.Columns[i].Name)
				}
			}
		}
		return verdicts, writes, checkApart(l, writes, g.Target)
	}
}

// checkApart refuses the writes of one key unless its rows that share an identity are all written alike.
func checkApart(l *drivers.Loader, writes []row.Change, stored []row.Row) error {
	if len(l.Table.PrimaryKey) > 0 || len(stored) < 2 || len(writes) == 0 {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(l.Identity), func(c int) bool { return slices.Contains(l.Key, c) })
	identity := func(r row.Row) string { return string(r.Pick(others).Pack(nil)) }
	unwritten, first := map[string]int{}, map[string]row.Change{}
	for _, r := range stored {
		unwritten[identity(r)]++
	}
	for _, write := range writes {
		if write.Op == row.Insert {
			continue
		}
		id := identity(write.Before)
		if _, seen := first[id]; !seen {
			first[id] = write
		}
		if alike(first[id], write) {
			unwritten[id]--
		}
	}
	for _, write := range writes {
		if write.Op != row.Insert && unwritten[identity(write.Before)] > 0 {
			return fmt.Errorf("%w: table %s has several rows with %s, and no primary key that tells which one to %s",
				ErrRefused, l.Table.Name, l.Table.Schema().Describe(write.Before, l.Identity), write.Op)
		}
	}
	return nil
}

// alike reports whether two updates or deletes agree in every cell that either writes.
func alike(a, b row.Change) bool {
	if a.Op != b.Op {
		return false
	}
	for c := range min(len(a.After), len(a.Before)) {
		if a.After[c] != b.After[c] && (a.After[c] != a.Before[c] || b.After[c] != b.Before[c]) {
			return false
		}
	}
	return true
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
