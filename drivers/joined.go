package drivers

import (
	"bytes"
	"crypto/rand"

	"github.com/rowdelta/rowdelta/internal/split"
	"github.com/rowdelta/rowdelta/row"
)

// separator is ASCII's own for the units of a record.
const separator = '\x1f'

// unmatchable equals the values of no source row. A valid one has no Unset, and an invalid one has just one.
var unmatchable = row.Row{row.Unset, row.Unset}

// joined reads the values of some columns that a [Joiner] has made into one.
type joined struct {
	columns []Column
	// nulls has each column's text for NULL: none, or where that could be a value, one that nobody has stored.
	nulls  []string
	fields [][]byte
}

func newJoined(columns []Column) *joined {
	j := &joined{columns: columns, nulls: make([]string, len(columns))}
	marker := rand.Text()[:16]
	for i, c := range columns {
		if c.Type.Kind == row.Text || c.Type.Kind == row.Opaque {
			j.nulls[i] = marker
		}
	}
	return j
}

// expression returns what to select. Positions are those of the columns in the view.
func (j *joined) expression(joiner Joiner, v *View, positions []int) string {
	refs := make([]string, len(positions))
	for i, c := range positions {
		refs[i] = v.ref(c)
	}
	return joiner.Join(j.columns, refs, j.nulls, string(separator))
}

// pack appends joined texts as packed fields. If a text has the separator in it, they equal no
// source row's, and so the row is looked up whole.
func (j *joined) pack(dst, all []byte) []byte {
	if j.fields = split.AtByte(j.fields[:0], all[:cap(all)], len(all), separator, len(j.columns)); len(j.fields) != len(j.columns) {
		return unmatchable.Pack(dst)
	}
	for i, text := range j.fields {
		switch c := &j.columns[i]; {
		case string(text) == j.nulls[i]:
			dst = row.AppendNull(dst)
		case c.Verbatim && c.Type.Kind != row.Boolean:
			dst = row.AppendField(dst, text)
		case c.Type.Kind == row.Float && bytes.IndexByte(text, 'e') < 0:
			dst = row.AppendField(dst, text) // If it is not canonical after all, its row is only looked up.
		default:
			dst = c.appendCanonical(dst, text)
		}
	}
	return dst
}
