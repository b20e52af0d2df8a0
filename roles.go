package rowdelta

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/mapop"
	"github.com/rowdelta/rowdelta/row"
)

// bind gives every column its role in a sync or history load, and builds the judge.
func (r *run) bind(ctx context.Context, t *target, o *offer) (*syncing, error) {
	if r.Command == History {
		r.adoptConventions(t.table)
	}
	effective, err := r.setAside(t.table, o)
	if err != nil {
		return nil, err
	}
	key, err := r.keyNames(o, t.table.Schema().Pick(t.table.PrimaryKey).Names(), append(r.bookkeeping(), r.GeneratedKey, r.History.Effective))
	if err == nil {
		err = r.complete(ctx, t.table, t.session.Dialect, o, key)
	}
	if err != nil {
		return nil, err
	}
	s := &syncing{spool: o.spool}
	if s.comparison, err = r.compareAs(t.table.Schema(), o); err != nil {
		return nil, err
	}
	shared := t.table.Select(func(c *drivers.Column) bool { return o.field(c.Name) != row.None && !c.Computed })
	compared, err := s.bindSource(ctx, o, key, shared)
	if err != nil {
		return nil, err
	}
	s.loader = &drivers.Loader{View: s.view(t.session, t.table), Supplied: shared, OneLiveRow: r.Command == History}
	if r.Command == History {
		err = s.bindHistory(ctx, compared, effective)
	} else {
		err = s.bindSync(compared)
	}
	if err != nil {
		return nil, err
	}
	s.noteTargetOnly()
	return s, s.bindSets()
}

// bookkeeping names the columns that the job keeps by itself.
func (r *run) bookkeeping() []string {
	h := &r.History
	return []string{h.ValidFrom, h.ValidTo, h.Current.Column, h.Version, r.DeletedColumn.Column, r.Checksum.Column}
}

// setAside takes the columns out of the offer that are not loaded as they are, and returns the
// field of --effective.
func (r *run) setAside(t *drivers.Table, o *offer) (effective []int, err error) {
	own := r.bookkeeping()
	if name := r.History.Effective; name != "" {
		if effective, err = o.fields("--effective", name); err != nil {
			return nil, err
		}
		if t.Schema().Index(name) == row.None || containsName(own, name) {
			o.leaveOut(name)
		}
	}
	if r.GeneratedKey != "" && o.field(r.GeneratedKey) != row.None && !t.Missing && !containsName(r.Key, r.GeneratedKey) {
		o.leaveOut(r.GeneratedKey)
		r.summary.SourceOnly = []string{r.GeneratedKey}
	}
	own = append(own, r.GeneratedKey)
	for _, pair := range r.History.Type3 {
		own = append(own, pair.Previous)
	}
	for _, name := range own {
		if name != "" && o.field(name) != row.None {
			return nil, fmt.Errorf("column %s has two roles: the source has it, and the load fills it in; --drop or --rename the source's", name)
		}
	}
	return effective, nil
}

// bindSource binds the key, the checksum and the row that stands for an empty source, and returns
// the compared columns.
func (s *syncing) bindSource(ctx context.Context, o *offer, key []string, shared []int) (compared []int, err error) {
	b := &s.binding
	compared = slices.DeleteFunc(slices.Clone(shared), func(c int) bool {
		name := b.Schema[c].Name
		return row.SameName(name, s.History.Effective) ||
			slices.ContainsFunc(s.Set, func(set Set) bool { return set.When != OnEmptyRow && row.SameName(set.Column, name) })
	})
	if s.empty, err = o.spool.Empty(ctx); err != nil {
		return nil, err
	}
	for _, set := range s.Set {
		column, value, err := s.valueOf(set)
		if err != nil {
			return nil, err
		}
		if set.When == OnEmptyRow && s.empty {
			if b.Inputs[column] = (feed.Input{Field: row.None, Constant: value}); !slices.Contains(compared, column) {
				compared = append(compared, column)
			}
		}
	}
	if s.empty && s.OnEmpty == EmptyRow {
		src := rowSource(o.spool.Columns, row.Stream(make(row.Row, len(o.spool.Columns))))
		s.spool = feed.NewSpool(src)
		s.later(s.spool.Close)
	}
	if b.Key, err = supplied("--key", b, key...); err != nil {
		return nil, err
	}
	if err := s.bindChecksum(o); err != nil {
		return nil, err
	}
	return s.comparedColumns(b, compared)
}

func (s *syncing) bindChecksum(o *offer) error {
	column, err := s.binding.Schema.FindOptional("--checksum (--add-columns adds its column)", s.Checksum.Column)
	if column == row.None {
		return err
	}
	input := &s.binding.Inputs[column]
	if input.Checksum = o.kept; len(s.Checksum.Of) > 0 {
		input.Checksum, err = o.fields("--checksum", s.Checksum.Of...)
	}
	return err
}

// valueOf returns a Set's column, and its value as that column stores it.
func (s *syncing) valueOf(set Set) (column int, value row.Value, err error) {
	if column, err = s.binding.Schema.FindOptional("--set", cmp.Or(set.Column, " ")); err != nil {
		return 0, value, err
	}
	switch t := s.binding.Schema[column].Type; {
	case set.Value == Now && t.Kind.Dated():
		value, err = t.FromTime(s.History.AsOf)
	case set.Value == Now:
		value, err = t.Parse(s.History.AsOf.In(s.Timezone).Format("2006-01-02 15:04:05"))
	case set.Value != "" || t.Kind == row.Text:
		t.Truthy = true
		value, err = t.Parse(set.Value)
	}
	if err != nil {
		err = fmt.Errorf("--set %s: %w", set.Column, err)
	}
	return column, value, err
}

// expect makes a column part of the digest, with the value that an unchanged row has there.
func (s *syncing) expect(column int, value row.Value) {
	if column != row.None {
		s.binding.Inputs[column].Constant = value
		s.binding.Values = append(s.binding.Values, column)
	}
}

// identify sets the columns by which rows are found again: the primary key, or else the business
// key and whatever tells its rows apart.
func identify(l *drivers.Loader, others ...int) {
	if l.Identity = l.Table.PrimaryKey; len(l.Identity) == 0 {
		l.Identity = slices.Concat(l.Key, slices.DeleteFunc(others, func(c int) bool { return c == row.None }))
	}
}

func (s *syncing) bindSync(compared []int) error {
	comparer, err := s.comparer(compared)
	if err != nil {
		return err
	}
	s.binding.Values, s.options.Exhaustive = compared, s.mapped(row.Identical).Writes()
	deleted, _ := s.DeletedColumn.Bind("", comparer.Schema) // The comparer has checked it.
	identify(s.loader, comparer.GeneratedKey, deleted.Column)
	s.expect(deleted.Column, deleted.No)
	rules := s.mapRules()
	if deleted.Column != row.None {
		s.live = drivers.AnyOf{{Column: deleted.Column, Comparison: drivers.IsNot, Value: deleted.Yes}}
		if comparer.GeneratedKey == row.None { // Otherwise a flagged row may be its key's latest.
			s.loader.Live = s.live
		}
		if s.mapped(row.Delete) == row.Delete {
			rules = slices.DeleteFunc(rules, func(rule mapop.Rule) bool { return rule.From == row.Delete })
			rules = append(rules, mapop.Rule{From: row.Delete, To: row.Update, Set: []mapop.Assignment{mapop.Constant(s.DeletedColumn.Column, deleted.Yes)}})
		}
	}
	mapper, err := mapop.New(comparer.Schema, rules...)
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
	return err
}

// mapRules returns the job's mappings. A row that becomes an insert leaves the target's own columns to their defaults.
func (s *syncing) mapRules() (rules []mapop.Rule) {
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
	return rules
}

// targetOnly returns the table's columns that get no value from the source.
func (c *comparison) targetOnly() (columns []int) {
	for i, input := range c.binding.Inputs {
		if input.Field == row.None && input.Constant == row.Unset && input.Checksum == nil {
			columns = append(columns, i)
		}
	}
	return columns
}

func (s *syncing) noteTargetOnly() {
	own := append(s.ownColumns(s.binding.Schema).Names(), s.GeneratedKey)
	s.summary.TargetOnly = slices.DeleteFunc(s.binding.Schema.Pick(s.targetOnly()).Names(), func(name string) bool { return containsName(own, name) })
}

// bindSets has the judge's writes pass through --set.
func (s *syncing) bindSets() error {
	inserts, updates := mapop.Rule{From: row.Insert, To: row.Insert}, mapop.Rule{From: row.Update, To: row.Update}
	for _, set := range s.Set {
		column, value, _ := s.valueOf(set) // bindSource has checked it.
		if set.When == OnEmptyRow {
			continue
		}
		if slices.Contains(s.binding.Key, column) || containsName(append(s.bookkeeping(), s.GeneratedKey), set.Column) {
			return fmt.Errorf("column %s has two roles: --set, and a key or bookkeeping", set.Column)
		}
		if set.When != OnUpdate {
			inserts.Set = append(inserts.Set, mapop.Constant(set.Column, value))
		}
		if set.When != OnInsert {
			updates.Set = append(updates.Set, mapop.Constant(set.Column, value))
		}
	}
	setter, err := mapop.New(s.binding.Schema, inserts, updates)
	unset := s.judge
	s.judge = func(g row.Group) (verdicts, writes []row.Change, err error) {
		verdicts, writes, err = unset(g)
		for i := range writes {
			writes[i] = setter.Map(writes[i])
		}
		return verdicts, writes, err
	}
	return err
}
