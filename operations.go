package rowdelta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/mapop"
	"github.com/rowdelta/rowdelta/row"
)

// bindSync builds sync's judge: a comparison, and then --map-op.
func (s *syncing) bindSync(compared []int) error {
	comparer, err := s.comparer(compared)
	if err != nil {
		return err
	}
	if err := s.checkAppendable(comparer.GeneratedKey); err != nil {
		return err
	}
	s.binding.Values, s.options.Exhaustive = compared, s.mapped(row.Identical).Writes()
	deleted := comparer.Deleted
	identify(s.loader, comparer.GeneratedKey, deleted.Column)
	if deleted.Column != row.None {
		s.expect(deleted.Column, deleted.No)
		s.live = drivers.AnyOf{{Column: deleted.Column, Comparison: drivers.IsNot, Value: deleted.Yes}}
		if comparer.GeneratedKey == row.None { // Otherwise a flagged row may be its key's latest.
			s.loader.Live = s.live
		}
	}
	mapper, err := mapop.New(comparer.Schema, s.mapRules(deleted)...)
	if err != nil {
		return err
	}
	s.judge = func(g row.Group) (verdicts, writes []row.Change, err error) {
		verdicts, err = comparer.Group(g)
		for _, verdict := range verdicts {
			if write := mapper.Map(verdict); write.Op.Writes() {
				writes = append(writes, write)
			}
		}
		if len(g.Source) > 1 && len(verdicts) > 1 && s.Duplicates == compare.DuplicatesAll {
			writes = compare.Net(writes, verdicts[0].Before)
		}
		return verdicts, writes, err
	}
	return nil
}

// checkAppendable rejects append-only history under a generated key that need not grow with each row.
// A random UUID does not, and the server's clock may stand still for a whole load.
func (s *syncing) checkAppendable(generated int) error {
	if !s.appends() {
		return nil
	}
	c := &s.binding.Schema[generated]
	if kind := c.Type.Kind; kind.Numeric() || kind.Dated() && s.Duplicates != compare.DuplicatesAll {
		return nil
	}
	return fmt.Errorf("--map-op gives a key further rows, and the --generated-key %s holds %s, whose largest need not be the latest; "+
		"name a column of numbers", c.Name, c.Type.Kind)
}

// mapRules returns the job's mappings. A row that becomes an insert leaves the target's own columns
// to their defaults, and a soft delete is an update of the flag.
func (s *syncing) mapRules(deleted row.BoundFlag) (rules []mapop.Rule) {
	var defaults []mapop.Assignment
	for _, c := range s.binding.Schema.Pick(s.targetOnly()) {
		defaults = append(defaults, mapop.Constant(c.Name, row.Unset))
	}
	for _, m := range s.MapOps {
		rule := mapop.Rule{From: m.From, To: m.To}
		if m.To == row.Insert {
			rule.Set = defaults
		}
		rules = append(rules, rule)
	}
	if deleted.Column == row.None || s.mapped(row.Delete) != row.Delete {
		return rules
	}
	flag := mapop.Constant(s.DeletedColumn.Column, deleted.Yes)
	rules = slices.DeleteFunc(rules, func(rule mapop.Rule) bool { return rule.From == row.Delete })
	return append(rules, mapop.Rule{From: row.Delete, To: row.Update, Set: []mapop.Assignment{flag}})
}

// bindSets has the judge's writes pass through --set.
func (s *syncing) bindSets(ctx context.Context, t *target) error {
	inserts, updates := mapop.Rule{From: row.Insert, To: row.Insert}, mapop.Rule{From: row.Update, To: row.Update}
	for _, set := range s.Set {
		if set.When == OnEmptyRow {
			continue
		}
		column, value, err := s.valueOf(ctx, t, set)
		if err != nil {
			return err
		}
		if slices.Contains(s.binding.Key, column) {
			return twoRoles(set.Column, "--set", "the key")
		}
		if set.When != OnUpdate {
			inserts.Set = append(inserts.Set, mapop.Constant(set.Column, value))
		}
		if set.When != OnInsert {
			updates.Set = append(updates.Set, mapop.Constant(set.Column, value))
		}
	}
	setter, err := mapop.New(s.binding.Schema, inserts, updates)
	if err != nil {
		return err
	}
	judge := s.judge
	s.judge = func(g row.Group) (verdicts, writes []row.Change, err error) {
		verdicts, writes, err = judge(g)
		for i := range writes {
			writes[i] = setter.Map(writes[i])
		}
		return verdicts, writes, err
	}
	return nil
}

// valueOf returns a Set's column, and its value as that column stores it.
func (s *syncing) valueOf(ctx context.Context, t *target, set Set) (int, row.Value, error) {
	found, err := t.table.Schema().Find("--set", set.Column)
	if err != nil {
		return row.None, row.Null, err
	}
	c := t.table.Columns[found[0]]
	value, err := s.constant(s.binding.Schema[found[0]].Type, set.Value)
	switch {
	case err != nil:
	case c.Computed:
		err = errors.New("the server computes that column")
	case c.NotNull && value == row.Null:
		err = errors.New("an empty value is NULL, which the column does not allow")
	case c.Vetted && value != row.Null:
		values := []row.Value{value}
		err = t.session.Vet(ctx, c, values, func(_ int, reason error) error { return fmt.Errorf("%s is %w", row.Quote(set.Value), reason) })
		value = values[0]
	}
	if err != nil {
		err = fmt.Errorf("--set %s: %w", set.Column, err)
	}
	return found[0], value, err
}

// constant reads the value of a Set.
func (s *syncing) constant(t row.Type, text string) (row.Value, error) {
	switch now := s.History.AsOf.In(s.Timezone); {
	case text == Now && t.Kind.Dated():
		return t.FromTime(s.History.AsOf)
	case text == Now && t.Kind == row.Time:
		return t.Parse(now.Format(time.TimeOnly))
	case text == Now:
		return t.Parse(now.Format(time.DateTime))
	case text == "" && t.Kind != row.Text:
		return row.Null, nil
	}
	t.Truthy = true
	return t.Parse(text)
}
