package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// take applies one source row and returns its verdict.
func (t *timeline) take(e event) (row.Change, error) {
	current, holder := t.current(), t.holder(e)
	verdict := t.verdict(current, e)
	switch {
	case holder != nil && t.returns(e):
		return verdict, t.bringBack(e)
	case holder != nil:
		return row.Change{Op: row.Identical, Before: holder.row, After: holder.row.With(e.Row), Position: e.Position}, nil
	case t.options.AnyOrder:
		return verdict, t.takeInAnyOrder(e)
	case current == nil:
		return verdict, t.begin(e)
	case e.at.Before(current.from) && (t.dated() || !t.same(current, e)):
		return verdict, t.tooEarly(e, current.from)
	case len(verdict.Changed) == 0:
		verdict.Op = row.Identical
		return verdict, nil
	case t.same(current, e) || t.corrects(current, e):
		return verdict, t.overwrite(current, e)
	default:
		return verdict, t.succeed(current, e)
	}
}

// verdict calls a row new, or else changed from the current version.
func (t *timeline) verdict(current *version, e event) row.Change {
	if current == nil {
		return row.Change{Op: row.Insert, After: e.Row, Position: e.Position}
	}
	before := current.row
	if !current.untouched() { // It may yet be changed in place.
		before = slices.Clone(before)
	}
	return row.Change{Op: row.Update, Before: before, After: before.With(e.Row), Changed: before.Differs(e.Row, t.compared), Position: e.Position}
}

// same reports whether a source row has a version's type 2 values.
func (t *timeline) same(v *version, e event) bool { return len(v.row.Differs(e.Row, t.type2)) == 0 }

// corrects reports whether a row replaces a version instead of following it.
func (t *timeline) corrects(v *version, e event) bool {
	return t.options.SameInstant == Correct && v.from.Equal(e.at)
}

// holder returns the version by which a row with a time of its own is old news, or nil. Only type 2
// values count, since past versions do not keep the others.
func (t *timeline) holder(e event) *version {
	if !t.dated() {
		return nil
	}
	begun := t.begunAt(e.at)
	if v := t.replayed(e, begun); v != nil {
		return v
	}
	return t.find(func(v *version) bool {
		if t.options.AnyOrder {
			return v == begun && t.same(v, e)
		}
		return v.covers(e.at) && !v.open() && t.same(v, e) // The current version is compared in full.
	})
}

// replayed returns the trace that a row left in an earlier run, though a further row of the same
// instant took its place. Once this run has begun a version at that instant, it is no rerun.
func (t *timeline) replayed(e event, begun *version) *version {
	switch {
	case begun == nil || begun.stored == nil:
		return nil
	case t.options.SameInstant == Correct && e.superseded:
		return begun
	case t.options.SameInstant == Correct:
		return nil
	case !e.superseded && begun.open() && t.same(begun, e):
		return nil // It is the current version's row, whose other types may have changed.
	}
	return t.find(func(v *version) bool {
		return !v.open() && t.same(v, e) && (v.from.Equal(e.at) || e.superseded && v.end.Equal(e.at))
	})
}

// returns reports whether a row shows that a closed key is back in the source, as it last was.
func (t *timeline) returns(e event) bool {
	return e.last && t.comparer.Deletes() && t.current() == nil && t.same(t.versions[len(t.versions)-1], e)
}

// bringBack begins a version at the run's time, since the row's own is that of an old one.
func (t *timeline) bringBack(e event) (err error) {
	if e.at, err = t.stamp(t.options.AsOf); err != nil {
		return err
	}
	e.ownTime = false
	return t.begin(e)
}

// begin gives a key that has no current version its first, or its next.
func (t *timeline) begin(e event) error {
	if len(t.versions) == 0 && !t.options.FirstFrom.IsZero() {
		if e.at.Before(t.firstFrom) {
			return fmt.Errorf("%w: its time is earlier than --first-from", row.ErrRefused)
		}
		e.at = t.firstFrom
	}
	for _, v := range slices.Backward(t.versions) {
		for _, stored := range []time.Time{v.end, v.from} {
			if e.at.Before(stored) {
				return t.tooEarly(e, stored)
			}
		}
	}
	return t.add(len(t.versions), e, forever)
}

func (t *timeline) takeInAnyOrder(e event) error {
	if err := t.splice(e); err != nil || !t.returns(e) {
		return err
	}
	return t.bringBack(e)
}

// splice makes a row a version at its own time, wherever that lies.
func (t *timeline) splice(e event) error {
	before := t.find(func(v *version) bool { return !v.from.After(e.at) })
	next := slices.Index(t.versions, before) + 1
	switch {
	case before != nil && t.corrects(before, e):
		return t.overwrite(before, e)
	case before != nil && before.covers(e.at):
		return t.succeed(before, e)
	case next < len(t.versions):
		return t.add(next, e, t.versions[next].from)
	default:
		return t.add(next, e, forever)
	}
}

// close ends the current version, if there is one, and returns the verdict on it.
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
		return nil, t.tooEarly(event{at: at}, current.from)
	}
	verdict := row.Change{Op: row.Delete, Before: current.row}
	return []row.Change{verdict}, t.setEnd(current, at)
}

func (t *timeline) tooEarly(e event, stored time.Time) error {
	hint := "--as-of must not go back in time"
	if e.ownTime {
		hint = "--any-order splices late rows in"
	}
	if stored.After(time.Now()) && t.find(func(v *version) bool { return v.end.Equal(stored) }) != nil {
		hint += ", and if that end marks a current row, give it as --open-end"
	}
	return fmt.Errorf("%w: %s is earlier than the stored %s, which it would have to follow; %s",
		row.ErrRefused, t.spell(e.at), t.spell(stored), hint)
}
