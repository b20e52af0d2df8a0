package rowdelta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/notation"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

const (
	// usualTimeScale is the fraction of a second that every engine can keep.
	usualTimeScale = 6
	// mostIndexed and longestIndexed are within what every engine allows in an index.
	mostIndexed    = 16
	longestIndexed = 2000
	// allColumnsIndexed is how many columns are indexed when all are the key. More would limit their widths.
	allColumnsIndexed = 2
)

// complete gives the table the columns, or if it is missing the whole shape, that the job needs.
// Nothing is created yet.
func (r *run) complete(ctx context.Context, t *drivers.Table, catalog drivers.Catalog, o *offer, key []string) error {
	lacking := slices.DeleteFunc(slices.Clone(o.kept), func(field int) bool { return t.Schema().Index(o.columns[field].Name) != row.None })
	if len(lacking) > 0 && !t.Missing && !r.AddColumns {
		return fmt.Errorf("table %s has no column %s; --add-columns adds it, --drop leaves it out, and --rename maps it to one of %s",
			t.Name, strings.Join(o.columns.Pick(lacking).Names(), ", "), strings.Join(t.Schema().Names(), ", "))
	}
	if !t.Missing && !r.AddColumns {
		return nil
	}
	wanted, err := r.sourceTypes(ctx, o, lacking)
	if err != nil {
		return err
	}
	for _, own := range r.ownColumns(slices.Concat(t.Schema(), wanted)) {
		if t.Schema().Index(own.Name) == row.None && wanted.Index(own.Name) == row.None {
			wanted = append(wanted, own)
		}
	}
	for i := range wanted {
		r.overrideType(&wanted[i])
		wanted[i].Name = strings.TrimSpace(wanted[i].Name)
	}
	if t.Missing {
		return r.shape(ctx, t, catalog, o, wanted, key)
	}
	for _, c := range wanted {
		t.Columns = append(t.Columns, missing(catalog.Declare(c, false, 0)))
	}
	return nil
}

func missing(c drivers.Column) drivers.Column {
	c.Missing = true
	return c
}

func (r *run) overrideType(c *row.Column) (overridden bool) {
	i := slices.IndexFunc(r.ColumnTypes, func(t ColumnType) bool { return row.SameName(t.Column, c.Name) })
	if i >= 0 {
		c.Type = row.Type{Kind: r.ColumnTypes[i].Kind, Scale: usualTimeScale}
	}
	return i >= 0
}

// sourceTypes returns some source columns with the types from its catalog, or else from all its values.
func (r *run) sourceTypes(ctx context.Context, o *offer, fields []int) (row.Schema, error) {
	columns, asked := slices.Clone(o.columns), make(row.Schema, len(o.columns))
	for _, field := range fields {
		columns[field].NotNull = false
		if asked[field].Name = columns[field].Name; !r.overrideType(&columns[field]) && o.spool.Untyped {
			asked[field].Type.Kind = notation.Unknown
		}
	}
	unknown := func(c row.Column) bool { return c.Type.Kind == notation.Unknown }
	if !slices.ContainsFunc(asked, unknown) {
		err := sizeDecimals(ctx, o.spool, columns, fields)
		return columns.Pick(fields), err
	}
	survey, err := o.spool.Survey(ctx, asked, r.notation(), modes.Workers(r.room()))
	for i := 0; i < len(asked) && err == nil; i++ {
		if unknown(asked[i]) {
			columns[i].Type, err = survey.Infer(i)
		}
	}
	return columns.Pick(fields), err
}

// sizeDecimals notes the digits of those decimals that a typed source does not limit, such as
// PostgreSQL's plain numeric. Other engines must be told a size, and would round to it.
func sizeDecimals(ctx context.Context, spool *feed.Spool, columns row.Schema, fields []int) error {
	open := slices.DeleteFunc(slices.Clone(fields), func(field int) bool {
		t := &columns[field].Type
		return spool.Untyped || t.Kind != row.Decimal || t.Precision > 0 || spool.Columns[field].Type.Kind != row.Decimal
	})
	digits, err := spool.Digits(ctx, open)
	for i, d := range digits {
		t := &columns[open[i]].Type
		t.Scale, t.Length = d.Fraction, d.Whole+d.Fraction
	}
	return err
}

// ownColumns returns the columns that the job itself fills.
func (r *run) ownColumns(others row.Schema) (columns row.Schema) {
	add := func(name string, t row.Type) {
		if name != "" && columns.Index(name) == row.None {
			columns = append(columns, row.Column{Name: name, Type: t})
		}
	}
	addFlag := func(flag row.Flag) {
		switch strings.ToLower(flag.Yes + "/" + flag.No) {
		case "/", "true/false":
			add(flag.Column, row.Type{Kind: row.Boolean})
		case "1/0":
			add(flag.Column, row.Type{Kind: row.Integer})
		default:
			add(flag.Column, row.Type{})
		}
	}
	timestamp, h := row.Type{Kind: row.Timestamp, Scale: usualTimeScale}, r.History
	for _, pair := range h.Type3 {
		if c := others.Index(pair.Column); c != row.None {
			add(pair.Previous, others[c].Type)
		}
	}
	add(r.Checksum.Column, row.Type{Kind: row.Integer})
	for _, set := range r.Set {
		if set.Value == Now {
			add(set.Column, timestamp)
		}
		add(set.Column, row.Type{})
	}
	addFlag(r.DeletedColumn)
	add(h.ValidFrom, timestamp)
	add(h.ValidTo, timestamp)
	addFlag(h.Current)
	add(h.Version, row.Type{Kind: row.Integer})
	return columns
}

// shape designs a missing table. Its primary key is the generated key, or else the business key
// where that can be one.
func (r *run) shape(ctx context.Context, t *drivers.Table, catalog drivers.Catalog, o *offer, wanted row.Schema, key []string) error {
	if r.GeneratedKey != "" {
		wanted = slices.Insert(wanted, 0, row.Column{Name: r.GeneratedKey, Type: row.Type{Kind: row.Integer}, NotNull: true})
		t.PrimaryKey = []int{0}
	}
	columns, err := wanted.Find("--key", key...)
	if err != nil {
		return err
	}
	measures, err := o.spool.Measure(ctx)
	if err != nil {
		return err
	}
	canBePrimary, most := r.GeneratedKey == "", mostIndexed
	if slices.Contains(r.Key, allColumns) {
		canBePrimary, most = false, allColumnsIndexed
	}
	var indexed []int
	for _, c := range columns {
		var m feed.Measure
		if field := o.field(wanted[c].Name); field != row.None {
			m = measures[field]
		}
		if wanted[c].Type.Kind == row.Text {
			wanted[c].Type.Length = max(wanted[c].Type.Length, m.Longest)
		}
		if len(indexed) < most && m.Longest*min(len(columns), most) <= longestIndexed && !catalog.Declare(wanted[c], true, min(len(columns), most)).Unindexable {
			indexed = append(indexed, c)
		}
		canBePrimary = canBePrimary && !m.HasEmpty
	}
	if canBePrimary = canBePrimary && len(indexed) == len(columns); canBePrimary {
		t.PrimaryKey = indexed
	}
	if len(indexed) > 0 {
		t.Indexes = []drivers.Index{{Columns: indexed, Unique: canBePrimary}}
	}
	for i, c := range wanted {
		c.NotNull = slices.Contains(t.PrimaryKey, i)
		t.Columns = append(t.Columns, missing(catalog.Declare(c, slices.Contains(indexed, i), len(indexed))))
	}
	return nil
}
