package history

import (
	"cmp"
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
func (k *Keeper) timeline(rows []row.Row, closing bool) (*timeline, error) {
	versions, err := k.versions(rows, k.comparer.Older)
	if err != nil {
		return nil, err
	}
	open := 0
	for _, v := range versions {
		switch {
		case closing && k.Current.Column != row.None && !k.Current.Says(v.row):
			v.end = v.from // Whatever its dates say, there is nothing to close.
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
	return &timeline{k, versions}, nil
}

func (t *timeline) current() *version { return t.find((*version).open) }

// find returns the latest version that matches, or nil.
func (t *timeline) find(matches func(*version) bool) *version {
	for _, v := range slices.Backward(t.versions) {
		if matches(v) {
			return v
		}
	}
	return nil
}

func (t *timeline) close() ([]row.Change, error) {
	current := t.current()
	if current == nil {
		return nil, nil
	}
	at, err := t.stamp(t.options.AsOf)
	if err != nil {
		return nil, err
	}
	if at.Before(current.from) {
		return nil, t.tooEarly(at, current.from)
	}
	return []row.Change{{Op: row.Delete, Before: current.row}}, t.setEnd(current, at)
}

func (t *timeline) tooEarly(at, stored time.Time) error {
	spell := func(moment time.Time) []byte { return row.AppendTime(nil, moment, t.from.Kind) }
	hint := "--as-of must not go back in time"
	if t.effective != row.None {
		hint = "--any-order splices late rows in"
	}
	return fmt.Errorf("%w: %s is earlier than the stored %s, which it would have to follow; %s", row.ErrRefused, spell(at), spell(stored), hint)
}

// take applies one source row and returns its verdict.
func (t *timeline) take(e event) (row.Change, error) {
	if known := t.alreadyHolding(e); known != nil {
		return row.Change{Op: row.Identical, Before: known.row, After: known.row.With(e.Row), Position: e.Position}, nil
	}
	current := t.current()
	verdict := row.Change{Op: row.Insert, After: e.Row, Position: e.Position}
	if current != nil {
		before := slices.Clone(current.row)
		verdict.Op, verdict.Before, verdict.After = row.Update, before, before.With(e.Row)
		verdict.Changed = before.Differs(e.Row, t.compared)
	}
	switch newVersion := current != nil && !t.same(current, e); {
	case t.options.AnyOrder:
		return verdict, t.splice(e)
	case current == nil:
		return verdict, t.reopen(e)
	case e.at.Before(current.from) && (newVersion || t.effective != row.None):
		return verdict, t.tooEarly(e.at, current.from)
	case len(verdict.Changed) == 0:
		verdict.Op = row.Identical
		return verdict, nil
	case newVersion && (t.options.SameInstant != Correct || !e.at.Equal(current.from)):
		return verdict, t.succeed(current, e)
	default:
		return verdict, t.overwrite(current, e)
	}
}

// same reports whether a source row has a version's type 2 values.
func (t *timeline) same(v *version, e event) bool { return len(v.row.Differs(e.Row, t.type2)) == 0 }

// alreadyHolding returns the version by which a row with its own time is old news, if there is one.
// Other types than 2 are not compared, since past versions do not keep them.
func (t *timeline) alreadyHolding(e event) *version {
	if t.effective == row.None {
		return nil
	}
	current, corrects := t.current(), t.options.SameInstant == Correct
	if e.superseded && (corrects || !t.options.FirstFrom.IsZero()) {
		// An earlier run may have left no version that begins with this row.
		if v := t.find(func(v *version) bool {
			return v.stored != nil && v.from.Equal(e.at) && corrects || v.end.Equal(e.at) && v.from.Equal(t.firstFrom()) && t.same(v, e)
		}); v != nil {
			return v
		}
	}
	if current == nil && e.last && t.comparer.Deletes() && !t.options.AnyOrder {
		return nil // The key has returned.
	}
	lastBegun := t.find(func(v *version) bool { return v.from.Equal(e.at) })
	return t.find(func(v *version) bool {
		switch {
		case !t.same(v, e):
			return false
		case t.options.AnyOrder: // Among this run's rows of one instant, the last one wins.
			return v == lastBegun || v.from.Equal(e.at) && !corrects && v.stored != nil
		case v == current || v.from.Equal(e.at) && lastBegun == current && t.same(current, e):
			return false // Its other types may have changed.
		default:
			return v.covers(e.at) || v.from.Equal(e.at) && !corrects
		}
	})
}

func (t *timeline) firstFrom() time.Time {
	stamped, _ := t.stamp(t.options.FirstFrom) // One that the column cannot hold fails when it is written.
	return stamped
}

// reopen gives a key that has no current version its first, or its next.
func (t *timeline) reopen(e event) error {
	if len(t.versions) == 0 {
		if !t.options.FirstFrom.IsZero() {
			if e.at.Before(t.firstFrom()) {
				return fmt.Errorf("%w: its time is earlier than --first-from", row.ErrRefused)
			}
			e.at = t.firstFrom()
		}
		return t.add(0, e, forever)
	}
	last := t.versions[len(t.versions)-1]
	if e.at.Before(last.end) && t.effective != row.None && t.same(last, e) && !e.at.Before(last.from) {
		// The key was closed after its last change, so only the run can tell when it came back.
		var err error
		if e.at, err = t.stamp(t.options.AsOf); err != nil {
			return err
		}
	}
	for _, v := range t.versions {
		if ended := slices.MaxFunc([]time.Time{v.from, v.end}, time.Time.Compare); e.at.Before(ended) {
			return t.tooEarly(e.at, ended)
		}
	}
	return t.add(len(t.versions), e, forever)
}

// succeed ends a version at the row's time, and lets the row hold for what was left of it.
func (t *timeline) succeed(v *version, e event) error {
	end := v.end
	return cmp.Or(t.setEnd(v, e.at), t.add(slices.Index(t.versions, v)+1, e, end))
}

// splice makes a row a version at its own time, wherever that lies.
func (t *timeline) splice(e event) (err error) {
	next := slices.IndexFunc(t.versions, func(v *version) bool { return v.from.After(e.at) })
	end := forever
	if next < 0 {
		next = len(t.versions)
	} else {
		end = t.versions[next].from
	}
	switch {
	case next > 0 && t.versions[next-1].from.Equal(e.at) && t.options.SameInstant == Correct:
		return t.overwrite(t.versions[next-1], e)
	case next > 0 && t.ValidTo != row.None && t.versions[next-1].covers(e.at), next > 0 && t.versions[next-1].open():
		err = t.succeed(t.versions[next-1], e)
	default:
		err = t.add(next, e, end)
	}
	for i := next; i < len(t.versions) && err == nil; i++ {
		err = t.renumber(i)
	}
	return err
}

func (t *timeline) renumber(i int) error {
	if i == 0 {
		return t.setNumber(t.versions[0], 1)
	}
	return t.setNumber(t.versions[i], t.number(t.versions[i-1])+1)
}

// add puts a new version at place i. It inherits from the one before it.
func (t *timeline) add(i int, e event, end time.Time) error {
	v := &version{row: row.Blank(len(t.schema)), position: e.Position}
	for _, c := range slices.Concat(t.comparer.Key, t.type0) {
		v.row[c] = e.Row[c]
	}
	for _, c := range t.type3 {
		v.row[c] = e.Row[c] // A first version has no previous value.
	}
	if i > 0 {
		for _, c := range t.inherited {
			if c < len(t.versions[i-1].row) {
				v.row[c] = t.versions[i-1].row[c]
			}
		}
	}
	t.versions = slices.Insert(t.versions, i, v)
	return cmp.Or(t.overwrite(v, e), t.setStart(v, e.at), t.setEnd(v, end), t.renumber(i))
}

// overwrite writes a row's values into a version, and its type 1 values into all.
func (t *timeline) overwrite(v *version, e event) error {
	for i, c := range t.type3 {
		if e.Row[c] == row.Unset || e.Row[c] == v.row[c] {
			continue
		}
		previous := v.row[c]
		if column := &t.schema[t.previous[i]]; previous.Present() {
			var err error
			if previous, err = column.Type.Parse(previous.Text()); err != nil {
				return fmt.Errorf("--type3: column %s: %w", column.Name, err)
			}
		}
		v.set(t.previous[i], previous)
	}
	for _, c := range t.carried {
		if c < len(v.row) && e.Row[c] != row.Unset {
			v.set(c, e.Row[c])
		}
	}
	for _, other := range t.versions {
		for _, c := range t.type1 {
			if e.Row[c] != row.Unset {
				other.set(c, e.Row[c])
			}
		}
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
