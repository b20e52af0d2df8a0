package history

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// farYear is the year from which an end can only be somebody's marker for "still current".
const farYear = 2100

// Conventions are a table's own way of keeping history. Any columns will do that include ValidTo
// or Current.
type Conventions struct {
	ValidFrom, ValidTo string
	Current            row.Flag
	Version            string
	// OpenEnd is the ValidTo of a current row. Empty means NULL.
	OpenEnd string
	// EndInclusive ends a version the day, or second, before the next begins, not at that instant.
	EndInclusive bool
}

// Books are [Conventions] in a schema. Columns that are not in use are [row.None].
type Books struct {
	ValidFrom, ValidTo, Version int
	Current                     row.BoundFlag
	OpenEnd                     row.Value
	// FarEnd is the least ValidTo that is taken for a marker.
	FarEnd row.Value

	schema    row.Schema
	from, to  row.Type // how the two columns tell time
	inclusive bool
	usual     *instant // the run's own, which most versions begin or end at
}

// Bind finds the conventions' columns and checks that they can do their jobs.
func (c Conventions) Bind(schema row.Schema) (*Books, error) {
	b := &Books{schema: schema, inclusive: c.EndInclusive}
	var errs [4]error
	b.ValidFrom, b.from, errs[0] = findClock(schema, "--valid-from", c.ValidFrom)
	b.ValidTo, b.to, errs[1] = findClock(schema, "--valid-to", c.ValidTo)
	b.Version, errs[2] = schema.FindOptional("--version-column", c.Version)
	b.Current, errs[3] = c.Current.Bind("--current-column", schema)
	switch err := cmp.Or(errs[:]...); {
	case err != nil:
		return nil, err
	case b.ValidTo == row.None && b.Current.Column == row.None:
		return nil, errors.New("nothing tells which row is current: name a column with --valid-to or --current-column")
	case b.Version != row.None && !schema[b.Version].Type.Kind.Numeric():
		return nil, fmt.Errorf("--version-column: column %s does not hold numbers", c.Version)
	case b.ValidTo == row.None && (c.OpenEnd != "" || c.EndInclusive):
		return nil, errors.New("--open-end and --end-inclusive need a --valid-to column")
	case b.ValidTo == row.None:
		b.to = b.from
		return b, nil
	case b.ValidFrom == row.None:
		b.from = b.to
	}
	return b, b.bindOpenEnd(c.OpenEnd)
}

// findClock finds a column that tells time. A text column does so in ISO 8601.
func findClock(schema row.Schema, flag, name string) (int, row.Type, error) {
	position, err := schema.FindOptional(flag, name)
	clock := row.Type{Kind: row.Timestamp, Scale: row.MaxTimeScale}
	if position == row.None {
		return position, clock, err
	}
	switch t := schema[position].Type; {
	case t.Kind.Dated():
		clock = t
	case t.Kind == row.Text && t.Length > 0 && t.Length < len(time.DateTime):
		clock = row.Type{Kind: row.Date, Zone: t.Zone}
	case t.Kind == row.Text:
		clock = row.Type{Kind: row.Timestamp, Zone: t.Zone}
	default:
		err = fmt.Errorf("%s: column %s holds %s, not dates or timestamps", flag, name, t.Kind)
	}
	return position, clock, err
}

func (b *Books) bindOpenEnd(marker string) (err error) {
	unbounded := row.Type{Kind: b.to.Kind}
	if b.FarEnd, err = unbounded.Parse(fmt.Sprint(farYear, "-01-01")); err != nil {
		return err
	}
	column := b.schema[b.ValidTo]
	if marker == "" || row.SameName(marker, "null") {
		if column.NotNull {
			return fmt.Errorf("column %s cannot be NULL: --open-end gives the value that marks a current row", column.Name)
		}
		return nil
	}
	if b.OpenEnd, err = b.to.Parse(marker); err != nil {
		return fmt.Errorf("--open-end: %w", err)
	}
	if column.Type.Kind == row.Text {
		b.OpenEnd = row.Of(marker)
	}
	return nil
}

// Columns returns the positions of the columns in use.
func (b *Books) Columns() (columns []int) {
	for _, c := range []int{b.ValidFrom, b.ValidTo, b.Current.Column, b.Version} {
		if c != row.None {
			columns = append(columns, c)
		}
	}
	return columns
}

// endsOnly reports whether nothing but the end of one version tells when the next began.
func (b *Books) endsOnly() bool { return b.ValidFrom == row.None && b.ValidTo != row.None }

// StartType is the type in which the start of a version is told.
func (b *Books) StartType() row.Type { return b.from }

// step moves an end by one day or second, between its inclusive and exclusive form.
func (b *Books) step(end time.Time, direction int) time.Time {
	switch {
	case !b.inclusive:
		return end
	case b.to.Kind == row.Date:
		return end.AddDate(0, 0, direction)
	case b.to.Tick == row.MinuteTick:
		return end.Add(time.Duration(direction) * time.Minute)
	default:
		return end.Add(time.Duration(direction) * time.Second)
	}
}

// stamp returns the moment as both columns can tell it, so that one version ends where the next begins.
func (b *Books) stamp(moment time.Time) (time.Time, error) {
	if b.usual != nil && moment.Equal(b.usual.moment) {
		return b.usual.stamp, nil
	}
	for _, clock := range []*row.Type{&b.from, &b.to} {
		v, err := clock.FromTime(moment)
		if err != nil {
			return moment, err
		}
		if moment, err = clock.ToTime(v); err != nil {
			return moment, err
		}
	}
	return moment, nil
}

// spell writes a moment for a message.
func (b *Books) spell(moment time.Time) string {
	v, _ := b.from.FromTime(moment) // It was stamped or stored.
	return v.Text()
}
