package bind

import (
	"slices"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// Hashes say how two [source.Columnar] sides are compared without making rows of them.
type Hashes struct{ Old, New source.HashRequest }

// hashes returns nil unless both sides are columnar, and their hashes show all that a scan of the feeds would.
func (in *DiffInputs) hashes(b *feed.Binding) *Hashes {
	// A type from --column-type makes other values equal, and has its own losses to count.
	if in.Old.Columnar == nil || in.New.Columnar == nil || len(b.Sums) > 0 || len(in.Mapping.ColumnTypes) > 0 {
		return nil
	}
	var h Hashes
	for _, c := range slices.Concat(b.Key, b.Values) {
		if slices.ContainsFunc(h.Old.Key, func(key source.HashedColumn) bool { return key.Field == c }) {
			continue
		}
		field := b.Inputs[c].Field
		if c >= len(in.Old.Columns) || field == row.None || b.Inputs[c].Reused || !spelledAlike(in.Old.Columns[c].Type, in.New.Columns[field].Type) {
			return nil
		}
		encoding, isKey := in.Old.Columnar.Encoding(c), slices.Contains(b.Key, c)
		if encoding != in.New.Columnar.Encoding(field) || isKey && !isStoredOneWay(b.Schema[c].Type.Kind) {
			encoding = ""
		}
		old, fresh := &h.Old.Values, &h.New.Values
		if isKey {
			old, fresh = &h.Old.Key, &h.New.Key
		}
		*old = append(*old, source.HashedColumn{Field: c, Encoding: encoding})
		*fresh = append(*fresh, source.HashedColumn{Field: field, Encoding: encoding})
	}
	return &h
}

// spelledAlike reports whether the values of two types are equal just if their canonical texts are.
func spelledAlike(a, b row.Type) bool {
	return a.Kind == b.Kind && (a.Kind != row.Float || a.Bits == b.Bits) && (a.Kind != row.Decimal || a.Scale == b.Scale)
}

// isStoredOneWay reports whether equal values have equal bytes, unlike 0 and -0. In a compared column
// other bytes only make a row a candidate, but in a key they would hide that it is repeated.
func isStoredOneWay(kind row.Kind) bool {
	return kind == row.Integer || kind == row.Date || kind == row.UUID
}
