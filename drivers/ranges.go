package drivers

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// samplePerRange is how many rows are sampled for each bound between two ranges. That makes
// them equal to within a few percent, also where the rows come from a thousand pages.
const samplePerRange = 10_000

// A Range is the values of a column from From up to but not including To, in the order of
// [row.Type.Compare]. A Null bound is open, so NULL is in the range that has no From.
type Range struct{ From, To row.Value }

// A Sampler is a dialect that can read a random part of a table for less than all of it.
type Sampler interface {
	// Sample returns what follows the table's name, and a condition. Either may be empty.
	Sample(t *Table, fraction float64) (suffix, condition string)
}

// Holds returns a test of whether the first field of a packed row is in the range.
func (r Range) Holds(t row.Type) func(packed []byte) bool {
	schema := row.Schema{{Type: t}}
	from, to := schema.AppendSortKey(nil, row.Row{r.From}, []int{0}), schema.AppendSortKey(nil, row.Row{r.To}, []int{0})
	return func(packed []byte) bool {
		var buf [64]byte
		key := schema.AppendPackedSortKey(buf[:0], packed)
		return bytes.Compare(key, from) >= 0 && (r.To == row.Null || bytes.Compare(key, to) < 0)
	}
}

// condition returns the range as SQL. Adjacent ranges compare the same expression with the same
// literal, so they leave out no row, even if the server's order differs from [row.Type.Compare].
func (r Range) condition(d Syntax, c Column) string {
	ordered := inByteOrder(d, c)
	var terms []string
	if r.From != row.Null {
		terms = append(terms, ordered+" >= "+d.Literal(&c, r.From))
	}
	if r.To != row.Null {
		terms = append(terms, ordered+" < "+d.Literal(&c, r.To))
	}
	condition := strings.Join(terms, " AND ")
	if r.From == row.Null && r.To != row.Null && !c.NotNull {
		condition += " OR " + d.Quote(c.Name) + " IS NULL"
	}
	return condition
}

func inByteOrder(d Syntax, c Column) string {
	c.NotNull = true // Otherwise the term could end in NULLS FIRST, which is no expression.
	return d.Order(&c, d.Quote(c.Name))
}

// Within returns the part of the view whose first key column is in the range.
func (v *View) Within(r Range) *View {
	part := *v
	part.Where = allOf(v.Where, r.condition(v.Session.Dialect, v.Table.Columns[v.Key[0]]))
	return &part
}

// Bounds returns ascending values of the first key column that cut the live rows into about equal
// ranges: n of them, or fewer if the column has few values.
func (v *View) Bounds(ctx context.Context, n int) ([]row.Value, error) {
	s, columns := v.Session, v.Table.Pick(v.Key[:1])
	var suffix, sampled string
	if sampler, ok := s.Dialect.(Sampler); ok && v.Table.EstimatedRows > int64(n*samplePerRange) {
		suffix, sampled = sampler.Sample(v.Table, float64(n*samplePerRange)/float64(v.Table.EstimatedRows))
	}
	ref := v.ref(v.Key[0])
	query := fmt.Sprintf(`SELECT %s FROM (
		SELECT %s, ROW_NUMBER() OVER (ORDER BY %s) - 1 AS rowdelta_before, COUNT(*) OVER () AS rowdelta_total FROM %s %s%s
		) rowdelta_keys WHERE rowdelta_before > 0 AND (rowdelta_before * %[7]d) %% rowdelta_total < %[7]d`,
		s.selectList(columns), ref, inByteOrder(s.Dialect, columns[0]), v.Table.From(), suffix, where(v.Where, v.live(), sampled, ref+" IS NOT NULL"), n)
	var bounds []row.Value
	for r, err := range s.rows(ctx, query, columns) {
		if err != nil {
			return nil, v.failed("sampling", err)
		}
		bounds = append(bounds, r[0])
	}
	slices.SortFunc(bounds, columns[0].Type.Compare)
	return slices.Compact(bounds), nil
}

// Drop removes one of rowdelta's own tables, if it exists. On MySQL that commits the transaction.
func (s *Session) Drop(ctx context.Context, t *Table) error {
	_, err := s.exec(ctx, "DROP TABLE IF EXISTS "+t.SQL)
	if err == nil && s.tx.CommitsDDL {
		_, err = s.exec(ctx, "BEGIN")
	}
	if err != nil {
		return fmt.Errorf("dropping table %s: %w", t.Name, err)
	}
	t.Missing = true
	return nil
}
