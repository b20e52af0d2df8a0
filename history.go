package rowdelta

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/row"
)

// effectiveColumn follows the table's columns in a source row, and holds its exact time.
const effectiveColumn = "(effective time)"

// adoptConventions fills in the usual names that the job leaves open, where the table has them or is yet to be made.
func (r *run) adoptConventions(t *drivers.Table) {
	usual := func(name string) string {
		if t.Missing || t.Schema().Index(name) != row.None {
			return name
		}
		return ""
	}
	if h := &r.History; h.ValidFrom+h.ValidTo+h.Current.Column+h.Version == "" {
		h.ValidFrom, h.ValidTo, h.Current.Column = usual("valid_from"), usual("valid_to"), usual("is_current")
	}
	if r.GeneratedKey == "" && !containsName(r.Key, "sk") {
		r.GeneratedKey = usual("sk")
	}
}

// bindHistory builds history's judge. Effective is empty, or the source's field of --effective.
func (s *syncing) bindHistory(ctx context.Context, compared, effective []int) error {
	b, t, options := &s.binding, s.loader.Table, s.History
	if err := s.checkTypedColumns(); err != nil {
		return err
	}
	for i, c := range t.Columns {
		if b.Inputs[i].Field == row.None && (c.Identity || c.Computed || c.Default && t.Unique([]int{i})) {
			options.NotInherited = append(options.NotInherited, c.Name)
		}
	}
	for _, field := range effective {
		exact := row.Type{Kind: row.Instant, Scale: row.MaxTimeScale, Zone: s.Timezone}
		b.Schema = append(b.Schema, row.Column{Name: effectiveColumn, Type: exact, NotNull: true})
		b.Inputs, options.Effective = append(b.Inputs, feed.Input{Field: field, Echo: true}), effectiveColumn
	}
	comparer, err := s.comparer(compared)
	if err != nil {
		return err
	}
	keeper, err := history.New(comparer, options)
	if err != nil {
		return err
	}
	// A row needs no second look if its values, and its bookkeeping, are just what the source would give it.
	s.judge, b.Values = keeper.Group, slices.Clone(keeper.Compared())
	s.expect(keeper.ValidTo, keeper.OpenEnd)
	s.expect(keeper.Current.Column, keeper.Current.Yes)
	for _, field := range effective {
		b.Schema[keeper.ValidFrom] = row.Column{Name: s.History.Effective, Type: keeper.StartType(), NotNull: true}
		b.Inputs[keeper.ValidFrom], b.Values = feed.Input{Field: field, Echo: true}, append(b.Values, keeper.ValidFrom)
	}
	if comparer.GeneratedKey != row.None {
		identify(s.loader, comparer.GeneratedKey)
	} else {
		type1, _ := t.Schema().Find("", options.Type1...) // The keeper has checked them.
		identify(s.loader, slices.Concat(keeper.Columns(), type1)...)
	}
	return s.bindCurrent(ctx, keeper.Books)
}

// checkTypedColumns checks that the source has the columns that are given a type.
func (s *syncing) checkTypedColumns() error {
	h := &s.History
	overwritten := slices.Concat(h.Type1, h.Type1Current)
	for _, pair := range h.Type3 {
		overwritten = append(overwritten, pair.Column)
	}
	for _, name := range overwritten {
		if containsName(s.Ignore, name) || row.SameName(name, h.Effective) || slices.ContainsFunc(s.Set, func(set Set) bool { return row.SameName(set.Column, name) }) {
			return fmt.Errorf("column %s has two roles: it is of type 1 or 3, but --ignore, --set or --effective says not to compare it", name)
		}
	}
	_, err := supplied("--type1, --type1-current or --type3", &s.binding, overwritten...)
	return err
}

// bindCurrent has scans see the rows that may be current. It rejects a table that marks them all in another way.
func (s *syncing) bindCurrent(ctx context.Context, books *history.Books) error {
	if flag := books.Current; flag.Column != row.None {
		s.live = drivers.AnyOf{{Column: flag.Column, Value: flag.Yes}}
		s.loader.Live = s.live
	}
	if books.ValidTo == row.None {
		return nil
	}
	marked := drivers.AnyOf{{Column: books.ValidTo, Value: books.OpenEnd}}
	open := drivers.AnyOf{{Column: books.ValidTo, Value: row.Null}, {Column: books.ValidTo, Comparison: drivers.AtLeast, Value: books.FarEnd}}
	if s.live == nil {
		s.live = slices.Concat(open, marked)
		s.loader.Live = s.live
	}
	if found, err := s.loader.Any(ctx, marked); err != nil || found {
		return err
	}
	found, err := s.loader.Any(ctx, open)
	if found && books.OpenEnd.Present() && s.loader.Table.Columns[books.ValidTo].Type.Kind == row.Text {
		return nil // The text may be another spelling of the marker, which each key's own check can tell.
	}
	if found {
		err = fmt.Errorf("table %s has rows whose %s is NULL or in the year 2100 or later, but none where it is %s; --open-end gives the table's own marker",
			s.loader.Table.Name, s.History.ValidTo, books.OpenEnd)
	}
	return err
}
