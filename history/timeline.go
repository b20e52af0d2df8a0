package history

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// A timeline is all versions of one key, in order, as a run changes them.
type timeline struct {
	*Keeper
	versions []*version
}

// timeline reads a key's rows, and rejects those on which nothing can safely be built.
func (k *Keeper) timeline(rows []row.Row) (*timeline, error) {
	versions, err := k.versions(rows, k.comparer.Older)
	if err != nil {
		return nil, err
	}
	open := 0
	for _, v := range versions {
		switch {
		case v.foreignEnd:
			return nil, fmt.Errorf("a version has %s, but current rows end in %s; --open-end gives the table's own marker",
				k.schema.Describe(v.row, []int{k.ValidTo}), k.OpenEnd)
		case k.flagAtOdds(v):
			return nil, fmt.Errorf("a version's flag is at odds with its end (%s); --current-column col=YES/NO and --open-end give the "+
				"table's own markers, and rowdelta check lists such keys", k.schema.Describe(v.row, []int{k.Current.Column, k.ValidTo}))
		case v.open():
			open++
		}
	}
	if open > 1 {
		return nil, errors.New("it has more than one current version; rowdelta check lists such keys")
	}
	if i := slices.IndexFunc(versions, k.foreignFlag); i >= 0 && open == 0 {
		return nil, fmt.Errorf("a version has %s, which is neither %s nor %s; --current-column col=YES/NO gives the table's own markers",
			k.schema.Describe(versions[i].row, []int{k.Current.Column}), k.Current.Yes, k.Current.No)
	}
	if last := len(versions) - 1; k.endsOnly() && open == 1 && last > 0 {
		versions[last].from = versions[last-1].end // It began no earlier.
	}
	return &timeline{k, versions}, nil
}

// find returns the latest version that matches, or nil.
func (t *timeline) find(matches func(*version) bool) *version {
	for _, v := range slices.Backward(t.versions) {
		if matches(v) {
			return v
		}
	}
	return nil
}

func (t *timeline) current() *version { return t.find((*version).open) }

// begunAt returns the last version to have begun at a time, or nil.
func (t *timeline) begunAt(at time.Time) *version {
	return t.find(func(v *version) bool { return v.from.Equal(at) })
}

// succeed ends a version at the row's time, and lets the row hold for what was left of it.
func (t *timeline) succeed(v *version, e event) error {
	end := v.end
	if err := t.setEnd(v, e.at); err != nil {
		return err
	}
	return t.add(slices.Index(t.versions, v)+1, e, end)
}

// add puts a new version at place i, and numbers it and those after it.
func (t *timeline) add(i int, e event, end time.Time) error {
	if t.options.DistinctStarts && t.begunAt(e.at) != nil {
		return fmt.Errorf("it has a version that began at %s, and a unique index allows no second; "+
			"--same-instant correct overwrites one that is current", t.spell(e.at))
	}
	v := &version{row: t.inherit(i, e), position: e.Position}
	t.versions = slices.Insert(t.versions, i, v)
	if err := t.overwrite(v, e); err != nil {
		return err
	}
	if err := t.setStart(v, e.at); err != nil {
		return err
	}
	if err := t.setEnd(v, end); err != nil {
		return err
	}
	return t.renumber(i)
}

// inherit returns what a version at place i holds before its source row is written into it.
func (t *timeline) inherit(i int, e event) row.Row {
	values := row.Blank(len(t.schema))
	from, columns := e.Row, t.inherited
	if len(t.versions) > 0 {
		from = t.versions[max(i-1, 0)].row
	} else {
		columns = slices.Concat(t.comparer.Key, t.type0, t.type3)
	}
	for _, c := range columns {
		values[c] = from[c]
	}
	return values
}

// renumber counts on from the version before place i.
func (t *timeline) renumber(i int) error {
	var number int64
	if i > 0 {
		number = t.number(t.versions[i-1])
	}
	for _, v := range t.versions[i:] {
		number++
		if err := t.setNumber(v, number); err != nil {
			return err
		}
	}
	return nil
}

// overwrite writes a row's values into a version, and its type 1 values into all.
func (t *timeline) overwrite(v *version, e event) error {
	if err := t.keepPrevious(v, e); err != nil {
		return err
	}
	v.copy(e.Row, t.carried)
	for _, other := range t.versions {
		other.copy(e.Row, t.type1)
	}
	return nil
}

// keepPrevious saves the type 3 values that a row is about to replace.
func (t *timeline) keepPrevious(v *version, e event) (err error) {
	for i, c := range t.type3 {
		old, keeper := v.row[c], &t.schema[t.previous[i]]
		if e.Row[c] == row.Unset || e.Row[c] == old {
			continue
		}
		if old.Present() {
			if old, err = keeper.Type.Parse(old.Text()); err != nil {
				return fmt.Errorf("--type3: column %s: %w", keeper.Name, err)
			}
		}
		v.set(t.previous[i], old)
	}
	return nil
}

// writes returns what has become of the stored rows, and the new ones.
func (t *timeline) writes() (writes []row.Change) {
	for _, v := range t.versions {
		switch {
		case v.stored == nil:
			writes = append(writes, row.Change{Op: row.Insert, After: v.row, Position: v.position})
		case !slices.Equal(v.stored, v.row):
			writes = append(writes, row.Change{Op: row.Update, Before: v.stored, After: v.row})
		}
	}
	return writes
}
