package rowdelta

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	generated := "sk"
	if containsName(r.Key, generated) {
		generated = "version_sk"
	}
	r.GeneratedKey = cmp.Or(r.GeneratedKey, usual(generated))
}

// bindHistory builds history's judge. Effective is the source's field of --effective, or [row.None].
func (s *syncing) bindHistory(ctx context.Context, compared []int, effective int) error {
	b := &s.binding
	for _, overwritten := range s.overwritten() {
		if _, err := supplied(overwritten.flag, b, overwritten.column); err != nil {
			return err
		}
	}
	options := s.historyOptions()
	if effective != row.None {
		exact := row.Type{Kind: row.Instant, Scale: row.MaxTimeScale, Zone: s.Timezone}
		b.Schema = append(b.Schema, row.Column{Name: effectiveColumn, Type: exact, NotNull: true})
		b.Inputs, options.Effective = append(b.Inputs, feed.Input{Field: effective, Echo: true}), effectiveColumn
	}
	comparer, err := s.comparer(compared)
	if err != nil {
		return err
	}
	keeper, err := history.New(comparer, options)
	if err != nil {
		return err
	}
	t := s.loader.Table
	if keeper.Versioned() && t.Unique(b.Key) {
		return fmt.Errorf("table %s cannot hold two versions of a key, since a unique index or its primary key lies within %s; "+
			"use sync, or a table with a generated key", t.Name, strings.Join(b.Schema.Pick(b.Key).Names(), ", "))
	}
	s.judge = keeper.Group
	// Without an index, finding the keys that have no current version would take a second scan.
	s.options.LiveSuffices = keeper.CurrentSuffices() && t.Indexed(b.Key)
	s.expectUnchanged(keeper, effective)
	if comparer.GeneratedKey != row.None {
		identify(s.loader, comparer.GeneratedKey)
	} else {
		type1, _ := t.Schema().Find("", options.Type1...) // The keeper has checked them.
		identify(s.loader, slices.Concat(keeper.Columns(), type1)...)
	}
	return s.bindCurrent(ctx, keeper.Books)
}

// historyOptions adds to the job's options what the catalog and --set say of the table.
func (s *syncing) historyOptions() history.Options {
	o, t := s.History, s.loader.Table
	o.DistinctStarts = o.ValidFrom != "" && t.Unique(append(slices.Clone(s.binding.Key), t.Schema().Index(o.ValidFrom)))
	o.NotInherited = slices.Clone(o.NotInherited)
	for _, i := range s.targetOnly() {
		if c := t.Columns[i]; c.Identity || c.Computed || (c.Default || c.NotNull) && t.Unique([]int{i}) || s.sets(c.Name) {
			o.NotInherited = append(o.NotInherited, c.Name)
		}
	}
	return o
}

// expectUnchanged says which rows need no second look: those whose values, and whose bookkeeping,
// are just what the source would give them.
func (s *syncing) expectUnchanged(keeper *history.Keeper, effective int) {
	b := &s.binding
	b.Values = slices.Clone(keeper.Compared())
	s.expect(keeper.ValidTo, keeper.OpenEnd)
	// Scans see only the rows whose flag is Yes. Unless it is a boolean, other spellings may pass for that.
	if flag := keeper.Current; flag.Column != row.None && b.Schema[flag.Column].Type.Kind != row.Boolean {
		s.expect(flag.Column, flag.Yes)
	}
	if start := keeper.ValidFrom; effective != row.None {
		// A time that the column cannot hold is reported under the source's name for it.
		b.Schema[start] = row.Column{Name: s.History.Effective, Type: keeper.StartType(), NotNull: true}
		b.Inputs[start], b.Values = feed.Input{Field: effective, Echo: true}, append(b.Values, start)
	}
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
