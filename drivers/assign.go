package drivers

import (
	"fmt"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// assignments is the SET clause of a run of updates, and the stage columns that it reads.
type assignments struct {
	sql     string
	columns []int
	masked  []int // the columns that only some changes write; a staged mask has a 1 for each that does
	staged  []Column
}

func (l *Loader) assignments(w *rewrite) assignments {
	var a assignments
	var terms []string
	mask := l.Session.helper("mask", row.Text)
	for c, writes := range w.writes {
		if writes == 0 {
			continue
		}
		column := &l.Table.Columns[c]
		// Closing versions writes one time and one flag, which then need not be staged for each.
		if kind := column.Type.Kind; writes == w.log.Len() && w.shared[c] != row.Unset && (kind.Dated() || kind == row.Boolean) {
			terms = append(terms, l.ref(c)+" = "+l.Session.Dialect.Literal(column, w.shared[c]))
			continue
		}
		value := staged(*column, "value", c)
		a.columns, a.staged = append(a.columns, c), append(a.staged, value)
		expression := value.Name
		if writes < w.log.Len() {
			a.masked = append(a.masked, c)
			expression = fmt.Sprintf("CASE WHEN SUBSTRING(%s, %d, 1) = '1' THEN %s ELSE %s END", mask.Name, len(a.masked), value.Name, l.ref(c))
		}
		terms = append(terms, l.ref(c)+" = "+expression)
	}
	if len(a.masked) > 0 {
		a.staged = append(a.staged, mask)
	}
	if writable := l.Table.Select(func(c *Column) bool { return !c.Computed && !c.Identity }); len(terms) == 0 && len(writable) > 0 {
		last := l.ref(writable[len(writable)-1]) // An update of nothing still fires the table's triggers.
		terms = append(terms, last+" = "+last)
	}
	a.sql = strings.Join(terms, ", ")
	return a
}

// rows turns a rewrite's rows into those of its stage.
func (a assignments) rows(logged Rows, keys int) Rows {
	var out row.Row
	mask := make([]byte, len(a.masked))
	return row.Map(logged, func(r row.Row) (row.Row, error) {
		out = appendStorable(append(out[:0], r[:keys]...), r[keys:], a.columns)
		for i, c := range a.masked {
			if mask[i] = '1'; r[keys+c] == row.Unset {
				mask[i] = '0'
			}
		}
		if len(mask) > 0 {
			out = append(out, row.Of(string(mask)))
		}
		return out, nil
	})
}
