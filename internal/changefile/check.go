package changefile

import (
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// Check returns the writes of one key's records, or refuses if its rows are not as they expect.
// Only the given columns are compared.
func (r *Reader) Check(g row.Group, key, compared []int) ([]row.Change, error) {
	writes := make([]row.Change, len(g.Source))
	unclaimed := slices.Clone(g.Target)
	for i, record := range g.Source {
		e := entryOf(record)
		refuse := func(format string, arguments ...any) error {
			return fmt.Errorf("%w: %s: key %s %s", row.ErrRefused, r.Place(record), r.schema.Describe(record.Row, key), fmt.Sprintf(format, arguments...))
		}
		if e.Op == row.Insert && int64(len(g.Target)) != e.rowsBefore {
			return nil, refuse("is taken, or has changed: it has %d rows where the file expects %d", len(g.Target), e.rowsBefore)
		}
		if e.Op != row.Insert {
			found := slices.IndexFunc(unclaimed, func(stored row.Row) bool { return len(stored.Differs(e.Before, compared)) == 0 })
			if found < 0 {
				return nil, refuse("is no longer as the file expects: %s", r.difference(unclaimed, e.Before, compared))
			}
			if e.Before = unclaimed[found]; e.Op == row.Update {
				e.After = e.Before.With(e.After)
			}
			unclaimed = slices.Delete(unclaimed, found, found+1)
		}
		writes[i] = e.Change
	}
	return writes, nil
}

// difference describes the stored row that is most like the expected one.
func (r *Reader) difference(stored []row.Row, expected row.Row, compared []int) string {
	if len(stored) == 0 {
		return "its row is gone"
	}
	nearest := slices.MinFunc(stored, func(a, b row.Row) int {
		return len(a.Differs(expected, compared)) - len(b.Differs(expected, compared))
	})
	columns := nearest.Differs(expected, compared)
	return "it has " + r.schema.Describe(nearest, columns) + " for " + r.schema.Describe(expected, columns)
}
