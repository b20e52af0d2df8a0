package rowdelta

import (
	"context"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/row"
)

// bind fits a sync or history load to its source and table, and builds the judge.
func (r *run) bind(ctx context.Context, t *target, o *offer) (*syncing, error) {
	if r.Command == History {
		r.adoptConventions(t.table)
	}
	if err := r.checkRoles(); err != nil {
		return nil, err
	}
	effective, err := r.setAside(t.table, o)
	if err != nil {
		return nil, err
	}
	s, compared, err := r.bindColumns(ctx, t, o)
	if err != nil {
		return nil, err
	}
	if r.Command == History {
		err = s.bindHistory(ctx, compared, effective)
	} else {
		err = s.bindSync(compared)
	}
	if err != nil {
		return nil, err
	}
	s.noteTargetOnly()
	if err := s.bindSets(ctx, t); err != nil {
		return nil, err
	}
	s.guardIdentity(s.loader)
	return s, nil
}

// setAside takes the columns out of the offer that are not loaded as they are. It returns the
// field of --effective, or [row.None].
func (r *run) setAside(t *drivers.Table, o *offer) (effective int, err error) {
	effective = row.None
	if name := r.History.Effective; name != "" {
		fields, err := o.fields("--effective", name)
		if err != nil {
			return row.None, err
		}
		if effective = fields[0]; t.Schema().Index(name) == row.None || row.SameName(name, r.History.ValidFrom) {
			o.leaveOut(name)
		}
	}
	if r.GeneratedKey != "" && o.field(r.GeneratedKey) != row.None && !t.Missing {
		o.leaveOut(r.GeneratedKey)
		r.summary.SourceOnly = []string{r.GeneratedKey}
	}
	return effective, r.checkOffer(o)
}

// bindColumns does what sync and history share. It returns the compared columns.
func (r *run) bindColumns(ctx context.Context, t *target, o *offer) (s *syncing, compared []int, err error) {
	primary := t.table.Schema().Pick(t.table.PrimaryKey).Names()
	key, err := r.keyNames(o, primary, append(r.bookkeeping(), r.GeneratedKey, r.History.Effective))
	if err != nil {
		return nil, nil, err
	}
	if err := t.vetPrimaryKey(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.complete(ctx, t.table, t.session.Dialect, o, key); err != nil {
		return nil, nil, err
	}
	s = &syncing{spool: o.spool}
	if s.comparison, err = r.compareAs(t.table.Schema(), o); err != nil {
		return nil, nil, err
	}
	b := &s.binding
	constants, err := s.bindEmpty(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	if b.Key, err = supplied("--key", b, key...); err != nil {
		return nil, nil, err
	}
	if err := s.bindChecksum(o); err != nil {
		return nil, nil, err
	}
	shared := t.table.Select(func(c *drivers.Column) bool { return o.field(c.Name) != row.None && !c.Computed })
	s.loader = &drivers.Loader{View: s.view(t.session, t.table), Supplied: shared, OneLiveRow: r.Command == History}
	compared = slices.DeleteFunc(b.Schema.Except(), func(c int) bool {
		name := b.Schema[c].Name
		isData := slices.Contains(shared, c) && !r.sets(name) && !row.SameName(name, r.History.Effective)
		return !isData && !slices.Contains(constants, c)
	})
	compared, err = s.comparedColumns(b, compared)
	return s, compared, err
}

// bindEmpty puts one row in the place of a source that has none, if the job asks for that. It
// returns the columns in which --set empty: gives that row a value.
func (s *syncing) bindEmpty(ctx context.Context, t *target) (constants []int, err error) {
	if s.empty, err = s.spool.Empty(ctx); err != nil {
		return nil, err
	}
	for _, set := range s.Set {
		if set.When != OnEmptyRow {
			continue
		}
		column, value, err := s.valueOf(ctx, t, set)
		if err != nil {
			return nil, err
		}
		if s.empty {
			s.binding.Inputs[column], constants = feed.Input{Field: row.None, Constant: value}, append(constants, column)
		}
	}
	if columns := s.spool.Columns; s.empty && s.OnEmpty == EmptyRow {
		s.spool = feed.NewSpool(rowSource(columns, row.Stream(make(row.Row, len(columns)))))
		s.later(s.spool.Close)
	}
	return constants, nil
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

// expect makes a column part of the digest, with the value that an unchanged row has there.
func (s *syncing) expect(column int, value row.Value) {
	if column != row.None {
		s.binding.Inputs[column].Constant = value
		s.binding.Values = append(s.binding.Values, column)
	}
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
