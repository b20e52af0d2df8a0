package bind

import (
	"slices"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/row"
)

// markHashed marks the key's and the compared columns that two columnar sides store alike.
// It reports whether there are any.
func (in *DiffInputs) markHashed(old, fresh *feed.Binding) (found bool) {
	if in.Old.Columnar == nil || in.New.Columnar == nil {
		return false
	}
	scanned, readers := slices.Concat(fresh.Key, fresh.Values), make(map[int]int)
	for _, c := range scanned {
		readers[fresh.Inputs[c].Field]++
	}
	for _, c := range scanned {
		field := fresh.Inputs[c].Field
		if field == row.None || fresh.Inputs[c].Reused || readers[field] > 1 || slices.Contains(fresh.Sums, field) {
			continue
		}
		// A type from --column-type makes other values equal, and has its own losses to count.
		_, given := GivenType(&in.Mapping, fresh.Schema[c].Name)
		alike := !given && in.Old.Columnar.Encoding(c) == in.New.Columnar.Encoding(field)
		if alike && (!slices.Contains(fresh.Key, c) || isStoredOneWay(fresh.Schema[c].Type.Kind)) {
			old.Inputs[c].Hashed, fresh.Inputs[c].Hashed, found = true, true, true
		}
	}
	return found
}

// isStoredOneWay reports whether equal values have equal bytes, unlike 0 and -0. In a compared column
// other bytes only make a row a candidate, but in a key they would hide that it is repeated.
func isStoredOneWay(kind row.Kind) bool {
	return kind == row.Text || kind == row.Integer || kind == row.Date || kind == row.UUID
}
