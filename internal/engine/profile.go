package engine

import (
	"context"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/bind"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/notation"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// completeTable gives a draft's table the columns that the load is to create. To learn their types
// it may read the whole source.
func completeTable(ctx context.Context, run *Run, d bind.Draft, s *drivers.Session, src *feed.Spool) (_ bind.Draft, err error) {
	if err := d.CheckGivenTypes(s.Dialect); err != nil || !d.MayCreate() {
		return d, err
	}
	profile, err := newColumnTypes(ctx, run, d, s, src)
	if err != nil {
		return d, err
	}
	if d.Table.Missing {
		if profile.Measures, err = src.Measure(ctx); err != nil {
			return d, err
		}
	}
	if d, err = d.WithNewColumns(s.Dialect, profile); err != nil {
		return d, err
	}
	return d, drivers.CheckNames(s.Dialect, d.Table)
}

// newColumnTypes returns the columns to create, with the types from --column-type, else from the
// source's catalog, else from all its values.
func newColumnTypes(ctx context.Context, run *Run, d bind.Draft, s *drivers.Session, src *feed.Spool) (p bind.Profile, err error) {
	columns, fields := slices.Clone(d.Source.Columns), d.NewFields()
	if len(fields) == 0 {
		return p, nil
	}
	fitting, err := src.FittingTypes(ctx)
	if err != nil {
		return p, err
	}
	var unknown, asDeclared []int
	for _, field := range fields {
		c := &columns[field]
		given, isGiven := bind.GivenType(&d.Mapping, c.Name)
		switch c.NotNull = false; {
		case isGiven:
			c.Type = given
		case src.IsUntyped(field):
			unknown = append(unknown, field)
		case fitting[field] == c.Type:
			asDeclared = append(asDeclared, field)
		default:
			c.Type = fitting[field]
		}
	}
	if err := sizeDecimals(ctx, src, columns, fields); err != nil {
		return p, err
	}
	if err := inferFields(ctx, run, src, columns, unknown); err != nil {
		return p, err
	}
	p.Columns = columns.Pick(fields)
	p.Copyable, err = s.Copyable(ctx, src.Source, asDeclared)
	return p, err
}

// sizeDecimals measures the decimals of a typed source that have no size, such as PostgreSQL's
// plain numeric. Other engines must be told one, and would round to it.
func sizeDecimals(ctx context.Context, src *feed.Spool, columns row.Schema, fields []int) error {
	unsized := slices.DeleteFunc(slices.Clone(fields), func(field int) bool {
		t := &columns[field].Type
		return src.IsUntyped(field) || t.Kind != row.Decimal || t.Precision > 0 || !src.Columns[field].Type.Kind.Numeric()
	})
	digits, err := src.Digits(ctx, unsized)
	for i, found := range digits {
		t := &columns[unsized[i]].Type
		t.Scale, t.Length = found.Fraction, found.Whole+found.Fraction
	}
	return err
}

// inferFields gives some of the columns the types of their values.
func inferFields(ctx context.Context, run *Run, src *feed.Spool, columns row.Schema, fields []int) error {
	if len(fields) == 0 {
		return nil
	}
	survey, err := surveyFields(ctx, run, src, columns, fields)
	for i := 0; i < len(fields) && err == nil; i++ {
		columns[fields[i]].Type, err = survey.Infer(fields[i])
	}
	return err
}

// orderTypes returns the source's columns. Those of --order-by whose types neither side declares
// get the types of their values.
func orderTypes(ctx context.Context, run *Run, d bind.Draft, src *feed.Spool) (row.Schema, error) {
	columns := slices.Clone(d.Source.Columns)
	fields := slices.DeleteFunc(d.OrderFieldsToInfer(), func(field int) bool { return !src.IsUntyped(field) })
	err := inferFields(ctx, run, src, columns, fields)
	for _, field := range fields {
		if t := &columns[field].Type; t.Kind == row.Float { // 12E4 is more likely a position in hexadecimal.
			*t = row.Type{}
		}
	}
	return columns, err
}

// inferTypes returns a file's columns with types by which a diff can compare their values. An ambiguous one is text.
func inferTypes(ctx context.Context, run *Run, src *feed.Spool) (row.Schema, error) {
	columns := make(row.Schema, len(src.Columns))
	numbersMayBeDates := run.Job.Mapping.Notation.Overrides(row.Date)
	var unknown []int
	for field := range columns {
		if src.Contents != nil && src.Contents[field] == source.PlainNumbers && !numbersMayBeDates {
			columns[field].Type.Kind = row.Decimal
		} else {
			unknown = append(unknown, field)
		}
	}
	survey, err := surveyFields(ctx, run, src, src.Columns, unknown)
	for i := 0; i < len(unknown) && err == nil; i++ {
		if t, ambiguous := survey.Infer(unknown[i]); ambiguous == nil {
			columns[unknown[i]].Type = t
		}
	}
	return columns, err
}

// surveyFields reads the whole source for the kinds of value in some fields.
func surveyFields(ctx context.Context, run *Run, src *feed.Spool, columns row.Schema, fields []int) (*notation.Survey, error) {
	asked := make(row.Schema, len(columns))
	for _, field := range fields {
		asked[field] = row.Column{Name: columns[field].Name, Type: row.Type{Kind: notation.Unknown}}
	}
	return src.Survey(ctx, asked, run.Job.Mapping.Notation, run.Job.Workers())
}
