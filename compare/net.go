package compare

import (
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// Net folds the writes that several source rows of one key make, one after the other, so that each
// row is written once: an Insert and then an Update is one Insert. Stored is the target row that
// the first of them met, or nil. Changes that write nothing are left out.
func Net(changes []row.Change, stored row.Row) []row.Change {
	var net []row.Change
	for _, change := range changes {
		last := len(net) - 1
		switch {
		case change.Op == row.Insert:
			net = append(net, change)
		case change.Op != row.Update && change.Op != row.Delete:
		case last < 0 && stored != nil:
			change.Before = stored
			net = append(net, change)
		case last < 0 || net[last].Op == row.Delete: // There is no row to change.
		case change.Op == row.Update:
			net[last].After = change.After
		case net[last].Op == row.Insert:
			net = net[:last]
		default:
			net[last].Op, net[last].After = row.Delete, nil
		}
	}
	return slices.DeleteFunc(net, func(c row.Change) bool { return c.Op == row.Update && slices.Equal(c.Before, c.After) })
}
