package drivers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rowdelta/rowdelta/row"
)

// A ServerDiff has a server compare a source with a target in the same database. It takes away each
// source row that is alone with its key and surely equals the key's only live row. Just the other
// rows travel.
//
// It runs in the source's session, which thus sees the source as a plain read would, and it leaves
// the target's session alone. Its snapshot of the target may be a little later than that session's.
// So a load takes only keys from it, and looks up their rows in the snapshot in which it writes.
type ServerDiff struct {
	Source *Relation
	// Target must exist, with all its columns.
	Target *View
	// SameAddress says that both sessions have connected in the same way. Otherwise their settings
	// may differ, and with them the rows that a filter lets through.
	SameAddress bool
	// OnlyIfFaster makes it [Unsuited] where reading both sides is likely to take less time.
	OnlyIfFaster bool
	// Key has one entry for each column of the target's key. Compared are the other columns in which
	// an unchanged row is equal. Checked are those whose source values need only fit.
	Key, Compared, Checked []Counterpart
	// Sums are the source columns to total.
	Sums []int
	// WholeTargets asks for all columns of the target's rows, and not only for the key.
	WholeTargets bool
	// Workers limits the connections. Memory is the budget in bytes.
	Workers, Memory int
}

// A Counterpart says what a column of the target is compared with.
type Counterpart struct {
	Column int
	// Field is a column of the source, or [row.None] for the Constant.
	Field    int
	Constant row.Value
	// NotNull says that a NULL in the source is no value for the column.
	NotNull bool
}

// Unsuited is the error of a [ServerDiff] that has no result, and says why. Both sessions can go on.
type Unsuited string

func (u Unsuited) Error() string { return string(u) }

const errRepeatedKey Unsuited = "a key has several rows"

// Run compares the two sides. The remainder must be closed.
func (d *ServerDiff) Run(ctx context.Context) (*Remainder, error) {
	q, err := d.plan(ctx)
	if err != nil {
		return nil, err
	}
	s, rest := d.Source.session, newRemainder(q)
	attempt := d.Source.guard
	if attempt == nil {
		attempt = s.attempt
	}
	err = attempt(ctx, func() error { return q.run(ctx, rest) })
	if _, unsuited := errors.AsType[Unsuited](err); q.Restore != "" && (err == nil || unsuited) {
		if _, restoreErr := s.exec(ctx, q.Restore); restoreErr != nil {
			err = restoreErr
		}
	}
	if err == nil {
		err = rest.finish()
	}
	if err != nil {
		rest.Close()
		return nil, err
	}
	return rest, nil
}

// plan finds out whether the server can make the comparison, and how.
func (d *ServerDiff) plan(ctx context.Context) (*diffQueries, error) {
	s, target := d.Source.session, d.Target.Table
	differ, ok := s.Dialect.(Differ)
	switch {
	case !ok || s.Dialect != d.Target.Session.Dialect:
		return nil, errElsewhere
	case target.View || target.HidesRows:
		return nil, Unsuited("the target is a view, or has row security")
	case d.Target.Where != "" && !d.SameAddress:
		return nil, Unsuited("--target-where may mean something else on the source's connection")
	}
	q := &diffQueries{ServerDiff: d, differ: differ, session: s}
	if err := q.spellConditions(); err != nil {
		return nil, err
	}
	if err := d.proveSameDatabase(ctx, differ); err != nil {
		return nil, err
	}
	return q, q.askDialect(ctx)
}

// askDialect fills in the settings.
func (q *diffQueries) askDialect(ctx context.Context) (err error) {
	s, source, target := q.session, q.Source.Table, q.Target
	if q.connections = 1; q.Source.IsStored() && s.DB.Stats().MaxOpenConnections == 0 {
		const most = 4 // Each reads both tables, and needs memory in the server.
		q.connections = min(q.Workers, most)
	}
	request := DiffRequest{Source: source, Target: target.Table, Filter: target.Where, Connections: q.connections, LockWait: s.LockWait}
	if q.DiffSettings, err = q.differ.PlanDiff(ctx, s.conn, request); err != nil {
		return err
	}
	indexed := target.Table.pinpoints(target.Key, true)
	switch q.Repeatable = q.Repeatable && q.Source.IsStored(); {
	case !q.Repeatable && !q.differ.HasFullJoin():
		return Unsuited("this server would read the source twice, and only a transactional table is sure to give the same rows again")
	case q.Repeatable && q.RowByRow && !indexed && len(q.Order) == 0: // Generated keys follow that order.
		return Unsuited("the target has no index on the key, without which this server would mix up the order of the rows")
	case len(q.Sums) > 0 && (!q.Repeatable || slices.ContainsFunc(source.Pick(q.Sums), cannotBeSummed)):
		return Unsuited("the server cannot give the --sum")
	case !q.OnlyIfFaster || !q.RowByRow && q.Source.IsStored():
		return nil
	}
	// Such a join is no faster than reading both sides, unless the network holds that up.
	if slow, err := s.IsSlowLink(ctx); err != nil || slow && (!q.RowByRow || indexed) {
		return err
	}
	return Unsuited("reading both tables is faster")
}

func cannotBeSummed(c Column) bool { return !isExactNumber(c.Type.Kind) || c.Unenforced }

const errElsewhere Unsuited = "the source is in another database, or has another login"

// proveSameDatabase asks the server, since one address can lead to several servers, and several to one.
func (d *ServerDiff) proveSameDatabase(ctx context.Context, differ Differ) error {
	if d.Source.session == d.Target.Session {
		return nil
	}
	query, err := differ.Mark(ctx, d.Source.session.conn)
	if err != nil {
		return err
	}
	if same, err := d.Target.Session.number(ctx, query); err != nil || same == 1 {
		return err
	}
	return errElsewhere
}

// IsQuery reports whether the relation is a query, and not a table or view.
func (r *Relation) IsQuery() bool { return r.isQuery }

// IsStored reports whether the relation is a table that has its rows within transactions. Any other
// may give other rows each time it is read.
func (r *Relation) IsStored() bool { return !r.isQuery && !r.Table.View && r.Table.Unwritable == "" }

// run reads the remainder and the counts. After the server's first refusal it starts no further
// statement. It cancels none, since that would end the session.
func (q *diffQueries) run(ctx context.Context, rest *Remainder) error {
	parts, err := q.prepare(ctx)
	if err != nil {
		return q.orUnsuited(ctx, err)
	}
	var tasks []func(context.Context, *Session) error
	for _, p := range parts {
		tasks = append(tasks, func(ctx context.Context, s *Session) error { return q.comparePart(ctx, s, p, rest) })
	}
	if q.keyIsUnique() { // The counts come last, so that the connection which is free first takes them.
		tasks = append(tasks, func(ctx context.Context, s *Session) error { return q.countTarget(ctx, s, diffPart{}, rest) })
	}
	if q.Repeatable {
		tasks = append(tasks, func(ctx context.Context, s *Session) error { return q.countSource(ctx, s, rest) })
	}
	var refusal atomic.Pointer[error]
	err = q.session.shareOut(ctx, q.Share, len(parts), len(tasks), func(ctx context.Context, s *Session, _, task int) error {
		if refusal.Load() != nil {
			return nil
		}
		err := q.orUnsuited(ctx, tasks[task](ctx, s))
		if _, unsuited := errors.AsType[Unsuited](err); !unsuited {
			return err
		}
		refusal.CompareAndSwap(nil, &err)
		return nil
	})
	if first := refusal.Load(); err == nil && first != nil {
		return *first
	}
	return err
}

// orUnsuited turns the server's refusal into a reason to compare in another way. If the cause is
// the user's query or filter, that way will report it.
func (q *diffQueries) orUnsuited(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	switch q.session.Dialect.Classify(err) {
	case Unanswered:
		return err
	case Blocked:
		return Unsuited("another connection is waiting to lock one of the tables")
	default:
		return Unsuited("the server refused the comparison")
	}
}

// A diffPart is the rows of some keys, as a condition on each side. No key is in two parts.
type diffPart struct{ source, target string }

// prepare returns a part for each connection: a range of the first key column that can give some.
func (q *diffQueries) prepare(ctx context.Context) ([]diffPart, error) {
	if q.Prepare != "" {
		if _, err := q.session.exec(ctx, q.Prepare); err != nil {
			return nil, err
		}
	}
	d := q.session.Dialect
	for _, key := range q.joinedKey() {
		source, target := q.Source.Table.Columns[key.Field], q.Target.Table.Columns[key.Column]
		if q.Share == "" || target.Inexact || source.Type.Kind != target.Type.Kind {
			continue
		}
		view := *q.Target
		view.Session, view.Key = q.session, []int{key.Column}
		bounds, err := view.Bounds(ctx, q.connections)
		if err != nil {
			return nil, err
		}
		if len(bounds) == 0 {
			continue
		}
		bounds = slices.Concat([]row.Value{row.Null}, bounds, []row.Value{row.Null})
		parts := make([]diffPart, len(bounds)-1)
		for i := range parts {
			keys := Range{bounds[i], bounds[i+1]}
			parts[i] = diffPart{keys.condition(d, source), keys.condition(d, target)}
		}
		return parts, nil
	}
	return []diffPart{{}}, nil
}

func (q *diffQueries) comparePart(ctx context.Context, s *Session, p diffPart, rest *Remainder) error {
	if !q.keyIsUnique() { // Repeated keys must be found first, since they would multiply the rows of the join.
		if err := q.countTarget(ctx, s, p, rest); err != nil {
			return err
		}
	}
	for _, query := range q.joins(p) {
		if err := s.query(ctx, query, rest.newReader()); err != nil {
			return fmt.Errorf("comparing %s with table %s: %w", q.Source.name, q.Target.Table.Name, err)
		}
	}
	return nil
}

func (q *diffQueries) countTarget(ctx context.Context, s *Session, p diffPart, rest *Remainder) error {
	var rows, most int64
	if err := s.conn.QueryRowxContext(ctx, q.targetCount(p)).Scan(&rows, &most); err != nil {
		return err
	}
	if most > 1 {
		return errRepeatedKey
	}
	rest.countTargets(rows)
	return nil
}

func (q *diffQueries) countSource(ctx context.Context, s *Session, rest *Remainder) error {
	sums := make([]string, len(q.Sums))
	results := []any{&rest.sourceRows}
	for i := range sums {
		results = append(results, &sums[i])
	}
	if err := s.conn.QueryRowxContext(ctx, q.sourceCount()).Scan(results...); err != nil {
		return err
	}
	for _, text := range sums {
		sum, err := (&row.Type{Kind: row.Decimal}).Parse(text)
		if err != nil {
			return Unsuited("the server's --sum is no number")
		}
		rest.Sums = append(rest.Sums, sum.Text())
	}
	return nil
}
