package drivers

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// sortMemory is what a loader may hold in memory while it sorts rows.
const sortMemory = 16 << 20

// ErrChanged is wrapped by the refusal of a load that another writer got in the way of.
var ErrChanged = errors.New("another writer changed a row between the comparison and the write; run the load again")

// A Loader writes changes, whose rows have the table's layout, to a view.
type Loader struct {
	*View
	// Identity lists the columns by which a change's Before finds its row. Rows that agree in
	// them must be changed alike.
	Identity []int
	// Supplied lists the columns whose values the source or the load decides, and so must not be Restamped.
	Supplied []int
	// OneLiveRow forbids inserting a key that has a live row outside the view's filter.
	OneLiveRow bool
	// RestoresForms says that a change's After may be followed by forms, as [Loader.OtherForms] gives them.
	RestoresForms bool

	// Compared lists the columns, beside the key, that the table must keep as the load leaves them.
	// If a trigger rewrites one, that is only a warning, unless the column is also in Exact.
	Compared, Exact []int
	// Warn, if set, is called with each warning, which is a whole sentence.
	Warn func(sentence string)

	cascaded  bool
	rewritten []int
}

// Rewritten returns the columns in which the table has stored other values than Load wrote, as far
// as that is only a warning.
func (l *Loader) Rewritten() []int { return l.rewritten }

// Cascaded reports whether a foreign key of the table to itself has changed rows that were not
// among the writes, or in a rehearsal would have.
func (l *Loader) Cascaded() bool { return l.cascaded }

// Unread returns the columns whose before images Load and Rehearse do not need.
func (l *Loader) Unread() []int {
	if l.mustRelock() || l.Table.MayAlter != "" || len(l.Table.selfReferences()) > 0 {
		return nil
	}
	needed := slices.Concat(l.Key, l.Identity, l.uniqueColumns(), l.Table.Select(func(c *Column) bool { return c.Restamped || c.InsertOnly }))
	for _, f := range l.Table.Parents {
		needed = append(needed, f.Columns...)
	}
	return l.Table.Schema().Except(needed)
}

// Load writes the changes, each run of one operation in bulk. It skips Identical and Discard. It
// keeps the order given, except where the table's unique constraints, or its foreign keys to
// itself, demand another. If the table may have stored something else, Load reads the rows back.
//
// Each phase may use the session before it yields its first change, but not afterwards. It is read
// only when the earlier phases are written, unless the table has a foreign key to itself.
func (l *Loader) Load(ctx context.Context, phases ...row.Changes) (written Written, err error) {
	expected := spill.NewLog()
	defer expected.Close()
	phases = slices.Clone(phases)
	for i, changes := range phases {
		phases[i] = row.Map(changes, func(change row.Change) (row.Change, error) {
			written.Count(change.Op)
			return l.inForms(change), l.expectRow(expected, change)
		})
	}
	if len(l.Table.selfReferences()) > 0 {
		err = l.writeOrdered(ctx, row.Concat(phases...))
	} else {
		err = row.Each(row.Stream(phases...), func(changes row.Changes) error { return l.writePhase(ctx, changes) })
	}
	if deferrer, ok := l.Session.Dialect.(Deferrer); ok && err == nil && l.Table.MayAlter != "" {
		_, err = l.Session.exec(ctx, deferrer.RunDeferred())
		err = l.failed("writing to", err)
	}
	if err == nil && expected.Len() > 0 {
		err = l.verify(ctx, expected)
	}
	return written, err
}

func (l *Loader) writePhase(ctx context.Context, changes row.Changes) error {
	return eachRun(changes, func(change row.Change) row.Op { return change.Op }, func(first row.Change, run row.Changes) error {
		switch first.Op {
		case row.Delete:
			return l.failedTo(row.Delete, l.rewrite(ctx, row.Delete, run, l.relock))
		case row.Update:
			return l.update(ctx, run)
		case row.Insert:
			return l.failedTo(row.Insert, l.insert(ctx, run))
		default:
			return row.Each(run, func(row.Change) error { return nil })
		}
	})
}

// eachRun calls do for each run of changes with the same label, which it must read to its end. First
// is valid only until the run is read. An error of the stream is returned as it is.
func eachRun[L comparable](changes row.Changes, label func(row.Change) L, do func(first row.Change, run row.Changes) error) error {
	next, stop := iter.Pull2(changes)
	defer stop()
	change, streamErr, more := next()
	run := func(yield func(row.Change, error) bool) {
		for same := label(change); more && streamErr == nil && label(change) == same; change, streamErr, more = next() {
			if !yield(change, nil) {
				return
			}
		}
		if streamErr != nil {
			yield(row.Change{}, streamErr)
		}
	}
	for more && streamErr == nil {
		if err := do(change, run); err != nil && streamErr == nil {
			return err
		}
	}
	return streamErr
}

// failedTo names the operation and the table in an error.
func (l *Loader) failedTo(op row.Op, err error) error {
	return l.failed(map[row.Op]string{row.Delete: "deleting from", row.Update: "updating", row.Insert: "inserting into"}[op], err)
}

// checkCount refuses a statement that has written another number of rows than planned.
func (l *Loader) checkCount(op row.Op, affected, planned int64) error {
	switch {
	case affected == planned:
		return nil
	case op == row.Insert && affected < planned && l.Table.Triggers:
		return row.Cause{Problem: row.RoutedRows}.Wrap(fmt.Errorf(
			"%w: the table took %d of %d rows, because a trigger or a rule has skipped the others or sent them to another table",
			row.ErrRefused, affected, planned))
	default:
		return fmt.Errorf("%w: the %s met %d rows where %d were planned, so a trigger, a rule or another writer is in the way; "+
			"if it was a writer, run the load again",
			row.ErrRefused, op, affected, planned)
	}
}

func (l *Loader) warn(format string, arguments ...any) {
	if l.Warn != nil {
		l.Warn(fmt.Sprintf(format, arguments...))
	}
}

// describeKey spells a row's business key for a message.
func (l *Loader) describeKey(r row.Row) string { return l.Table.Schema().Describe(r, l.Key) }

// appendStorable appends the given columns of r, with NULL for Unset.
func appendStorable(dst, r row.Row, columns []int) row.Row {
	dst = slices.Grow(dst, len(columns))
	for _, c := range columns {
		if r[c] == row.Unset {
			dst = append(dst, row.Null)
		} else {
			dst = append(dst, r[c])
		}
	}
	return dst
}
