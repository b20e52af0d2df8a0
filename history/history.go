// Package history keeps the old versions of changed rows: slowly changing dimensions of types
// 0 to 3, as the History_Preserving transform of SAP BODS and its kin do. It knows no SQL.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/row"
)

// SameInstant says what a change at the very instant at which a version began does to it.
type SameInstant string

// The policies. The zero value is Keep.
const (
	Keep    SameInstant = "keep"    // The version stays, closed with an empty interval.
	Correct SameInstant = "correct" // It is overwritten.
)

// Type3 names a column that is overwritten, and the one that keeps its previous value.
type Type3 struct{ Column, Previous string }

// Options configure a [Keeper]. Compared columns that are given no other type are of type 2.
type Options struct {
	Conventions
	// AsOf is the instant at which versions begin and end.
	AsOf time.Time
	// FirstFrom, if not zero, is when a key's first version begins.
	FirstFrom time.Time
	// Effective names a column of the source rows whose time replaces AsOf, except for closing.
	Effective string
	// AnyOrder makes every distinct Effective time a version, and splices late rows in.
	AnyOrder    bool
	SameInstant SameInstant

	// Type0 columns never change. Type1 columns are overwritten in every version, and
	// Type1Current ones in the current version.
	Type0, Type1, Type1Current []string
	Type3                      []Type3
	// NotInherited lists columns of the target's own that a new version does not take over.
	NotInherited []string
}

// A Keeper turns comparisons into history.
type Keeper struct {
	*Books
	comparer  *compare.Comparer
	options   Options
	effective int

	type0, type1, type1Current, type3, previous []int
	type2, compared                             []int
	carried                                     []int // what a source row may write
	inherited                                   []int
}

// New checks the options against the comparer's schema and key.
func New(comparer *compare.Comparer, o Options) (*Keeper, error) {
	schema := comparer.Schema
	k := &Keeper{comparer: comparer, options: o}
	var columns, previous []string
	for _, pair := range o.Type3 {
		columns, previous = append(columns, pair.Column), append(previous, pair.Previous)
	}
	var fresh []int
	var errs [8]error
	k.Books, errs[0] = o.Bind(schema)
	k.effective, errs[1] = schema.FindOptional("--effective", o.Effective)
	k.type0, errs[2] = schema.Find("--type0", o.Type0...)
	k.type1, errs[3] = schema.Find("--type1", o.Type1...)
	k.type1Current, errs[4] = schema.Find("--type1-current", o.Type1Current...)
	k.type3, errs[5] = schema.Find("--type3", columns...)
	k.previous, errs[6] = schema.Find("--type3", previous...)
	fresh, errs[7] = schema.Find("NotInherited", o.NotInherited...)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	own := slices.Concat(k.Columns(), k.previous, []int{comparer.GeneratedKey})
	k.carried = schema.Except(own, comparer.Key, k.type0)
	k.inherited = schema.Except(k.Columns(), fresh, []int{comparer.GeneratedKey, k.effective})
	overwritten := slices.Concat(k.type1, k.type1Current, k.type3)
	for _, c := range comparer.Columns {
		if slices.Contains(k.carried, c) && !slices.Contains(overwritten, c) && c != k.effective {
			k.type2 = append(k.type2, c)
		}
	}
	k.compared = slices.Sorted(slices.Values(slices.Concat(k.type2, overwritten)))
	return k, cmp.Or(k.checkRoles(), k.checkOptions())
}

func (k *Keeper) checkRoles() error {
	roles := make([]string, len(k.schema))
	for _, role := range []struct {
		flag    string
		columns []int
	}{
		{"--key", k.comparer.Key}, {"--generated-key", []int{k.comparer.GeneratedKey}},
		{"--valid-from", []int{k.ValidFrom}}, {"--valid-to", []int{k.ValidTo}},
		{"--current-column", []int{k.Current.Column}}, {"--version-column", []int{k.Version}},
		{"--type0", k.type0}, {"--type1", k.type1}, {"--type1-current", k.type1Current},
		{"--type3", k.type3}, {"--type3", k.previous},
	} {
		for _, c := range role.columns {
			if c == row.None {
				continue
			}
			if roles[c] != "" {
				return fmt.Errorf("column %s has two roles: %s and %s", k.schema[c].Name, roles[c], role.flag)
			}
			roles[c] = role.flag
		}
	}
	return nil
}

func (k *Keeper) checkOptions() error {
	switch o := k.options; {
	case !slices.Contains([]SameInstant{"", Keep, Correct}, o.SameInstant):
		return fmt.Errorf("--same-instant is keep or correct, not %s", o.SameInstant)
	case k.ValidFrom == row.None && (o.Effective != "" || !o.FirstFrom.IsZero() || o.SameInstant == Correct):
		return errors.New("--effective, --first-from and --same-instant need a --valid-from column")
	case k.effective != row.None && !k.schema[k.effective].Type.Kind.Dated():
		return fmt.Errorf("--effective: column %s does not hold dates or timestamps", o.Effective)
	case o.AnyOrder && o.Effective == "":
		return errors.New("--any-order needs --effective")
	case o.AnyOrder && len(k.type0)+len(k.compared) > len(k.type2):
		return errors.New("--any-order takes type 2 columns only: with other types the result would depend on the order of arrival")
	case o.AnyOrder && !o.FirstFrom.IsZero():
		return errors.New("--any-order cannot work with --first-from, which forgets when the first version really began")
	}
	return nil
}

// Compared returns the columns in which a difference is a change.
func (k *Keeper) Compared() []int { return k.compared }

// Group takes one key's source rows and all its versions. It returns a verdict per source row, or
// a Delete for a version that is closed, as a comparison would; and the updates and inserts to make.
func (k *Keeper) Group(g row.Group) (verdicts, writes []row.Change, err error) {
	records, verdicts, err := k.comparer.Distinct(g.Source)
	if err != nil {
		return nil, nil, err
	}
	closing := len(g.Source) == 0 && k.comparer.Deletes()
	if len(records) == 0 && !closing {
		return verdicts, nil, nil
	}
	t, err := k.timeline(g.Target, closing)
	if err == nil && closing {
		verdicts, err = t.close()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("key %s: %w", k.schema.Describe(g.Target[0], k.comparer.Key), err)
	}
	events, err := k.events(records)
	for i := 0; i < len(events) && err == nil; i++ {
		var verdict row.Change
		if verdict, err = t.take(events[i]); err != nil {
			err = fmt.Errorf("%s: %w", k.comparer.Describe(events[i].Record), err)
		}
		verdicts = append(verdicts, verdict)
	}
	if err != nil {
		return nil, nil, err
	}
	return verdicts, t.writes(), nil
}

// Changes keeps history for a stream of changes from a comparison with the current versions. It
// sees one version per change, so the other versions get no type 1 values: for that, and for keys
// that return, use [Keeper.Group].
func (k *Keeper) Changes(in row.Changes) row.Changes {
	return row.Expand(in, func(change row.Change) ([]row.Change, error) {
		var g row.Group
		if change.Op == row.Discard {
			return nil, nil
		}
		if change.Before != nil {
			g.Target = []row.Row{change.Before}
		}
		if change.After != nil {
			g.Source = []row.Record{{Row: change.After, Position: change.Position}}
		}
		_, writes, err := k.Group(g)
		return writes, err
	})
}

// An event is a source row and the time at which it takes effect.
type event struct {
	row.Record
	at time.Time
	// superseded says that the key's next row has the same time, and last that there is none.
	superseded, last bool
}

// events puts a key's records in time order, within the positions that they hold.
func (k *Keeper) events(records []row.Record) (events []event, err error) {
	events = make([]event, len(records))
	for i, record := range records {
		events[i] = event{Record: record, at: k.options.AsOf}
		if k.effective == row.None {
			continue
		}
		if events[i].at, err = k.schema[k.effective].Type.ToTime(record.Row[k.effective]); err != nil {
			return nil, fmt.Errorf("%s: its --effective time is %w", k.comparer.Describe(record), err)
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	for i := range events {
		e := &events[i]
		if e.at, err = k.stamp(e.at); err != nil {
			return nil, fmt.Errorf("%s: its time: %w", k.comparer.Describe(e.Record), err)
		}
		e.Position, e.last = records[i].Position, i == len(events)-1
		if i > 0 {
			events[i-1].superseded = events[i-1].at.Equal(e.at)
		}
	}
	return events, nil
}
