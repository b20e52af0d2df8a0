package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// The start of a version that has none, and the end of one that has not ended. Both lie beyond
// the infinities of [row.Type.ToTime].
var (
	always  = time.Date(-99_999_999, 1, 1, 0, 0, 0, 0, time.UTC)
	forever = time.Date(99_999_999, 1, 1, 0, 0, 0, 0, time.UTC)
)

// A version is one row of a key's history. It holds for [from, end).
type version struct {
	stored    row.Row // nil if this run adds it
	row       row.Row
	from, end time.Time
	position  int64
	// foreignEnd says that the row ends in an open-end marker that is not the one in force.
	foreignEnd bool
}

func (v *version) open() bool { return v.end.Equal(forever) }

func (v *version) covers(t time.Time) bool { return !t.Before(v.from) && t.Before(v.end) }

// versions reads stored rows, in order of time.
func (b *Books) versions(rows []row.Row, older func(a, b row.Row) int) ([]*version, error) {
	versions := make([]*version, len(rows))
	for i, r := range rows {
		var err error
		if versions[i], err = b.read(r); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(versions, func(x, y *version) int {
		return cmp.Or(x.from.Compare(y.from), x.end.Compare(y.end), cmp.Compare(b.number(x), b.number(y)), older(x.row, y.row))
	})
	for i := 1; i < len(versions); i++ {
		if v, next := versions[i-1], versions[i].from; !v.open() && b.lastsUntil(v, next) {
			v.end = next
		}
	}
	return versions, nil
}

// lastsUntil reports whether a closed version ends at the next one's start, though its end does not
// say so: the table keeps no ends, or inclusive ones that are finer than a second, such as 23:59:59.997.
func (b *Books) lastsUntil(v *version, next time.Time) bool {
	return b.ValidTo == row.None || b.to.Kind != row.Date && next.Before(v.end) && next.After(b.step(v.end, -1))
}

func (b *Books) read(r row.Row) (v *version, err error) {
	v = &version{stored: r, row: r, from: always, end: forever}
	if b.ValidFrom != row.None && r[b.ValidFrom].Present() {
		if v.from, err = b.from.ToTime(r[b.ValidFrom]); err != nil {
			return nil, b.unreadable(r, b.ValidFrom, err)
		}
	}
	switch {
	case b.ValidTo != row.None:
		return v, b.readEnd(v)
	case !b.Current.Says(r):
		v.end = v.from
	}
	return v, nil
}

func (b *Books) readEnd(v *version) error {
	value := v.row[b.ValidTo]
	if value == b.OpenEnd || !value.Present() {
		v.foreignEnd = value != b.OpenEnd
		return nil
	}
	end, err := b.to.ToTime(value)
	if err != nil {
		return b.unreadable(v.row, b.ValidTo, err)
	}
	switch {
	case b.isOpenEnd(end): // A text column may spell the marker in another way.
	case end.Year() >= farYear:
		v.foreignEnd = true
	default:
		v.end = b.step(end, +1)
	}
	return nil
}

func (b *Books) isOpenEnd(moment time.Time) bool {
	marker, err := b.to.ToTime(b.OpenEnd)
	return err == nil && marker.Equal(moment)
}

func (b *Books) unreadable(r row.Row, column int, err error) error {
	return fmt.Errorf("%s is %w", b.schema.Describe(r, []int{column}), err)
}

func (b *Books) number(v *version) int64 {
	if b.Version == row.None || !v.row[b.Version].Present() {
		return 0
	}
	whole, _ := (&row.Type{Kind: row.Integer}).Parse(v.row[b.Version].Text())
	return max(whole.Rank(), 0)
}

// flagAtOdds reports whether a version's flag contradicts its end.
func (b *Books) flagAtOdds(v *version) bool {
	return b.Current.Column != row.None && b.Current.Says(v.row) != v.open()
}

// foreignFlag reports whether only its flag could tell that a version is current, and is in other words.
func (b *Books) foreignFlag(v *version) bool {
	if b.ValidTo != row.None {
		return false
	}
	flag := v.row[b.Current.Column]
	return flag.Present() && flag != b.Current.Yes && flag != b.Current.No
}

func (v *version) untouched() bool { return v.stored != nil && &v.row[0] == &v.stored[0] }

// set changes one value, on a copy if the row is still the stored one.
func (v *version) set(column int, value row.Value) {
	if column == row.None || v.row[column] == value {
		return
	}
	if v.untouched() {
		v.row = slices.Clone(v.stored)
	}
	v.row[column] = value
}

// copy takes the values that a source row has in the given columns. That row may be the longer one.
func (v *version) copy(source row.Row, columns []int) {
	for _, c := range columns {
		if c < len(v.row) && source[c] != row.Unset {
			v.set(c, source[c])
		}
	}
}

func (b *Books) setStart(v *version, from time.Time) error {
	if v.from = from; b.ValidFrom == row.None {
		return nil
	}
	value, err := b.startValue(from)
	v.set(b.ValidFrom, value)
	return err
}

func (b *Books) setEnd(v *version, end time.Time) error {
	if v.end = end; v.open() {
		v.set(b.Current.Column, b.Current.Yes)
		v.set(b.ValidTo, b.OpenEnd)
		return nil
	}
	if v.set(b.Current.Column, b.Current.No); b.ValidTo == row.None {
		return nil
	}
	value, err := b.endValue(end)
	v.set(b.ValidTo, value)
	return err
}

func (b *Books) setNumber(v *version, n int64) error {
	if b.Version == row.None {
		return nil
	}
	value, err := b.schema[b.Version].Type.Parse(fmt.Sprint(n))
	v.set(b.Version, value)
	return err
}
