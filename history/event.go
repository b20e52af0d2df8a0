package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/row"
)

// An event is a source row and the time at which it takes effect.
type event struct {
	row.Record
	at time.Time
	// ownTime says that the time is the row's, not the run's.
	ownTime bool
	// superseded says that the key's next row has the same time, and last that there is none.
	superseded, last bool
}

// dated reports whether source rows have times of their own.
func (k *Keeper) dated() bool { return k.effective != row.None }

// events puts a key's records in time order, within the positions that they hold. They are sorted
// by their exact times, which the table may be too coarse to tell apart.
func (k *Keeper) events(records []row.Record) (events []event, err error) {
	events = make([]event, len(records))
	for i, record := range records {
		events[i] = event{Record: record, at: k.options.AsOf, ownTime: k.dated()}
		if !k.dated() {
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
