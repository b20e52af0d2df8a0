package drivers

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// diffQueries spells the statements of a [ServerDiff]. Each side is a subquery whose columns have
// reserved names, so that the user's filter sees the target alone.
type diffQueries struct {
	*ServerDiff
	DiffSettings
	differ      Differ
	session     *Session
	connections int

	keyTerms []Terms
	// unchanged are the conditions that a joined pair meets if it can be taken away.
	unchanged []string
	// unfitKey are conditions of which one holds for a key that the join may have failed to match.
	unfitKey []string
}

func sourceRef(field int) string  { return "rowdelta_s" + strconv.Itoa(field) }
func targetRef(column int) string { return "rowdelta_t" + strconv.Itoa(column) }
func orderRef(i int) string       { return "rowdelta_order" + strconv.Itoa(i) }

// joinedKey returns the key's columns that the source has.
func (d *ServerDiff) joinedKey() []Counterpart {
	return slices.DeleteFunc(slices.Clone(d.Key), func(c Counterpart) bool { return c.Field == row.None })
}

func (q *diffQueries) operands(c Counterpart) (target, source Operand) {
	target = Operand{&q.Target.Table.Columns[c.Column], targetRef(c.Column)}
	if c.Field == row.None {
		return target, Operand{target.Column, q.session.Dialect.Literal(target.Column, c.Constant)}
	}
	return target, Operand{&q.Source.Table.Columns[c.Field], sourceRef(c.Field)}
}

func (q *diffQueries) spellConditions() error {
	q.unchanged = []string{"rowdelta_in_source = 1", "rowdelta_in_target = 1"}
	for _, c := range q.joinedKey() {
		target, source := q.operands(c)
		terms, ok := q.differ.AsKeys(target, source)
		if !ok || !isComparable(&target.Type, &source.Type) {
			return errTypes(target)
		}
		q.keyTerms = append(q.keyTerms, terms)
		if tester, ok := q.differ.(FitTester); ok {
			for _, ref := range []string{target.Ref, source.Ref} {
				q.unfitKey = append(q.unfitKey, ref+" IS NOT NULL AND "+fails(tester.Fits(target.Column, ref)))
			}
		}
	}
	if len(q.keyTerms) == 0 {
		return Unsuited("the source has no column of the key")
	}
	for _, c := range slices.Concat(q.Key, q.Compared) {
		if err := q.requireEqual(c); err != nil {
			return err
		}
	}
	for _, c := range q.Checked {
		target, source := q.operands(c)
		if holdsAll(target.Column, source.Column) {
			q.require(c, q.fits(target, source), source.Ref+" IS NULL")
		} else if err := q.requireEqual(c); err != nil { // A value that the target holds must fit.
			return err
		}
	}
	return nil
}

func errTypes(target Operand) error {
	return Unsuited("the server cannot compare the two types of column " + target.Name + " as rowdelta does")
}

func (q *diffQueries) requireEqual(c Counterpart) error {
	target, source := q.operands(c)
	if c.Field == row.None && c.Constant == row.Null {
		q.unchanged = append(q.unchanged, target.Ref+" IS NULL")
		return nil
	}
	terms, ok := q.differ.Strictly(target, source)
	if !ok || !isComparable(&target.Type, &source.Type) {
		return errTypes(target)
	}
	var equal []string
	if c.Field != row.None {
		equal = q.fits(target, source)
	}
	if !slices.Contains(q.keyTerms, terms) {
		equal = append(equal, terms.Target+" = "+terms.Source)
	}
	// The terms will not do for this test, since MySQL turns a very long one into NULL.
	bothNull := target.Ref + " IS NULL AND " + source.Ref + " IS NULL"
	if target.Type.Kind == row.Opaque { // A record of NULLs passes for NULL, but its text does not.
		bothNull += " AND " + terms.Target + " IS NULL AND " + terms.Source + " IS NULL"
	}
	// To MySQL, a zero date IS NULL in a column that cannot be NULL.
	c.NotNull = c.NotNull || target.NotNull || source.NotNull
	if len(equal) > 0 {
		q.require(c, equal, bothNull)
	}
	return nil
}

// require adds the conditions for a value, and the one that suffices where NULL is allowed.
func (q *diffQueries) require(c Counterpart, ofValue []string, ofNull string) {
	switch all := strings.Join(ofValue, " AND "); {
	case c.NotNull && all == "":
		q.unchanged = append(q.unchanged, "NOT ("+ofNull+")")
	case c.NotNull:
		q.unchanged = append(q.unchanged, all)
	case all != "":
		q.unchanged = append(q.unchanged, "("+all+" OR "+ofNull+")")
	}
}

func (q *diffQueries) fits(target, source Operand) []string {
	if tester, ok := q.differ.(FitTester); ok {
		return []string{"(" + tester.Fits(target.Column, source.Ref) + ")"}
	}
	return nil
}

// fails holds if a condition is false or NULL.
func fails(condition string) string { return "CASE WHEN " + condition + " THEN 1 ELSE 0 END = 0" }

func isExactNumber(k row.Kind) bool { return k == row.Integer || k == row.Decimal }

// isComparable reports whether a source value that equals the target's is also what the target
// would store for it. Text is compared with the kinds that have only one usual spelling.
func isComparable(target, source *row.Type) bool {
	switch kind := target.Kind; {
	case target.RespellerFrom(source) != nil:
		return false
	case kind == source.Kind:
		return kind != row.Float || (target.Bits == 32) == (source.Bits == 32)
	case source.Kind == row.Text:
		return kind == row.Integer || kind == row.Date || kind == row.UUID
	default:
		return isExactNumber(kind) && isExactNumber(source.Kind)
	}
}

// holdsAll reports whether every value of the source's type fits the target's, unrounded.
func holdsAll(target, source *Column) bool {
	t, s := target.Type, source.Type
	t.Zone, s.Zone = nil, nil
	return t == s || t.Kind == row.Text && s.Kind == row.Text && t.Length == 0 && (!t.NoNUL || s.NoNUL)
}

// order returns the terms that give the source's rows their order.
func (q *diffQueries) order() []string {
	if q.Repeatable {
		return q.Order
	}
	return []string{"ROW_NUMBER() OVER (" + q.Window + ")"}
}

func (q *diffQueries) sourceSide(p diffPart) string {
	list := []string{"1 AS rowdelta_in_source"}
	for i, term := range q.order() {
		list = append(list, term+" AS "+orderRef(i))
	}
	if !q.Repeatable { // The last row always travels, since its number is the count of this very reading.
		list = append(list, "LEAD(0, 1, 1) OVER ("+q.Window+") AS rowdelta_last")
	}
	for i, c := range q.Source.Table.Columns {
		list = append(list, q.session.Dialect.Quote(c.Name)+" AS "+sourceRef(i))
	}
	return "(SELECT " + strings.Join(list, ", ") + " FROM " + q.Source.Table.From() + where(q.Source.filter, p.source) + ") rowdelta_sources"
}

// targetColumns returns the columns that the remainder has of the target.
func (q *diffQueries) targetColumns() []int {
	if q.WholeTargets {
		return q.Target.Table.all()
	}
	var key []int
	for _, c := range q.Key {
		key = append(key, c.Column)
	}
	return key
}

func (q *diffQueries) targetSide(p diffPart) string {
	v, list, columns := q.Target, []string{"1 AS rowdelta_in_target"}, q.targetColumns()
	for _, c := range slices.Concat(q.Compared, q.Checked) {
		columns = append(columns, c.Column)
	}
	for _, c := range slices.Compact(slices.Sorted(slices.Values(columns))) {
		list = append(list, v.ref(c)+" AS "+targetRef(c))
	}
	return "(SELECT " + strings.Join(list, ", ") + " FROM " + v.Table.From() + where(v.Where, v.live(), p.target) + ") rowdelta_targets"
}

// The first columns of a join's result. The order, the source's columns and the target's follow.
const (
	inSourceColumn = iota
	inTargetColumn
	unfitKeyColumn
	leadingColumns
)

// selected returns a join's select list.
func (q *diffQueries) selected() string {
	d, list := q.session.Dialect, []string{"rowdelta_in_source", "rowdelta_in_target", "NULL"}
	if len(q.unfitKey) > 0 {
		list[unfitKeyColumn] = "CASE WHEN " + strings.Join(q.unfitKey, " OR ") + " THEN 1 END"
	}
	for i := range q.order() {
		list = append(list, orderRef(i))
	}
	for i := range q.Source.Table.Columns {
		if q.Source.isQuery { // Its columns describe values as the driver gives them.
			list = append(list, sourceRef(i))
		} else {
			list = append(list, d.Read(&q.Source.Table.Columns[i], sourceRef(i)))
		}
	}
	for _, c := range q.targetColumns() {
		list = append(list, d.Read(&q.Target.Table.Columns[c], targetRef(c)))
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM "
}

// joins returns the statements that select a part's remainder.
func (q *diffQueries) joins(p diffPart) []string {
	on, unchanged := make([]string, len(q.keyTerms)), slices.Clone(q.unchanged)
	for i, terms := range q.keyTerms {
		on[i] = terms.Target + " = " + terms.Source
	}
	if !q.Repeatable {
		unchanged = append(unchanged, "rowdelta_last = 0")
	}
	rest := " JOIN " + q.targetSide(p) + " ON " + strings.Join(on, " AND ") + " WHERE " + fails(strings.Join(unchanged, " AND "))
	if q.RowByRow && q.Repeatable {
		return []string{q.KeepOrder + q.selected() + q.sourceSide(p) + " LEFT" + rest, q.targetOnly(p)}
	}
	return []string{q.selected() + q.sourceSide(p) + " FULL" + rest}
}

// targetOnly selects what a FULL JOIN has beyond a LEFT JOIN, with NULL for all of the source.
func (q *diffQueries) targetOnly(p diffPart) string {
	keys, on := make([]string, len(q.keyTerms)), make([]string, len(q.keyTerms))
	var fields []int
	for i, c := range q.joinedKey() {
		name := "rowdelta_key" + strconv.Itoa(i)
		keys[i], on[i], fields = q.keyTerms[i].Source+" AS "+name, q.keyTerms[i].Target+" = "+name, append(fields, c.Field)
	}
	distinct := "DISTINCT " // The server then stores the keys, and gives them an index.
	if q.Source.Table.pinpoints(fields, false) && !slices.ContainsFunc(q.keyTerms, func(t Terms) bool { return strings.Contains(t.Source, " ") }) {
		distinct = ""
	}
	nulls := []string{"NULL AS rowdelta_in_source"}
	for i := range q.order() {
		nulls = append(nulls, "NULL AS "+orderRef(i))
	}
	for i := range q.Source.Table.Columns {
		nulls = append(nulls, "NULL AS "+sourceRef(i))
	}
	return fmt.Sprintf("%s(SELECT %s) rowdelta_nulls CROSS JOIN %s LEFT JOIN (SELECT %s%s FROM %s) rowdelta_keys ON %s WHERE rowdelta_key0 IS NULL",
		q.selected(), strings.Join(nulls, ", "), q.targetSide(p), distinct, strings.Join(keys, ", "), q.sourceSide(p), strings.Join(on, " AND "))
}

// keyIsUnique reports whether a constraint lets no two live rows of the target have one key.
func (q *diffQueries) keyIsUnique() bool {
	t := q.Target.Table
	// An index may have another collation than its column, and does not cover tables that inherit.
	inexact := slices.ContainsFunc(t.Pick(q.Target.Key), func(c Column) bool { return c.Inexact })
	return t.uniqueAmong(q.Target.Key, q.Target.Live) && !inexact && t.PartialRows == ""
}

// targetCount selects the number of a part's live rows, and the most that one key has.
func (q *diffQueries) targetCount(p diffPart) string {
	if q.keyIsUnique() {
		return "SELECT COUNT(*), 1 FROM " + q.targetSide(p)
	}
	key := make([]string, len(q.keyTerms))
	for i, terms := range q.keyTerms {
		key[i] = terms.Target
	}
	return "SELECT COALESCE(SUM(n), 0), COALESCE(MAX(n), 0) FROM (SELECT COUNT(*) AS n FROM " + q.targetSide(p) +
		" GROUP BY " + strings.Join(key, ", ") + ") rowdelta_keys"
}

// sourceCount selects the number of the source's rows, and its sums.
func (q *diffQueries) sourceCount() string {
	list := []string{"COUNT(*)"}
	for _, field := range q.Sums {
		list = append(list, "COALESCE(SUM("+sourceRef(field)+"), 0)")
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + q.sourceSide(diffPart{})
}
