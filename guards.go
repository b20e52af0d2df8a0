package rowdelta

import (
	"context"
	"fmt"
	"strconv"

	"github.com/rowdelta/rowdelta/row"
)

// The default limit on deletions. The few rows of a small table may always go.
const (
	usualDeletePercent = 10
	fewDeletes         = 10
)

// String spells the limit as its flag does.
func (l Limit) String() string {
	amount := strconv.FormatFloat(l.Amount, 'f', -1, 64)
	if l.Percent {
		return amount + "%"
	}
	return amount
}

// guard refuses a plan that looks like the result of a broken extract.
func (s *syncing) guard(ctx context.Context) error {
	rows, deleted := s.totals.Rows, s.summary.Deleted
	if s.empty {
		rows = 0
	}
	if s.mapped(row.Delete) == row.Discard {
		deleted = 0
	}
	switch {
	case s.ExpectRows != nil && rows != *s.ExpectRows:
		return fmt.Errorf("%w: the source has %d rows, and --expect-rows is %d", ErrRefused, rows, *s.ExpectRows)
	case s.empty && s.OnEmpty == RefuseEmpty:
		return fmt.Errorf("%w: the source has no rows, and --on-empty is refuse", ErrRefused)
	case s.empty && s.OnEmpty == "" && deleted > 0:
		return fmt.Errorf("%w: the source has no rows, so %d would be deleted; --on-empty proceed allows that", ErrRefused, deleted)
	}
	maxDeletes := s.MaxDeletes
	if maxDeletes == nil && deleted > fewDeletes && (!s.empty || s.OnEmpty != ProceedEmpty) {
		maxDeletes = &Limit{usualDeletePercent, true}
	}
	if err := s.within(ctx, maxDeletes, deleted, "deleted", "--max-deletes"); err != nil {
		return err
	}
	return s.within(ctx, s.MaxChanges, s.summary.Changed+deleted, "changed or deleted", "--max-changes")
}

func (s *syncing) within(ctx context.Context, limit *Limit, n int64, what, flag string) error {
	if limit == nil || n == 0 || !limit.Percent && float64(n) <= limit.Amount {
		return nil
	}
	of, err := s.liveRows(ctx)
	if err != nil || limit.Percent && float64(n*100)/float64(of) <= limit.Amount {
		return err
	}
	return fmt.Errorf("%w: %d of the target's %d rows would be %s, more than %s; if the source is right, raise %s", ErrRefused, n, of, what, limit, flag)
}

// liveRows counts the target's current rows in view, unless the pairing has.
func (s *syncing) liveRows(ctx context.Context) (int64, error) {
	if s.pairing.TargetRows >= 0 && len(s.live) == len(s.loader.Live) {
		return s.pairing.TargetRows, nil
	}
	view := *s.loader.View
	view.Live = s.live
	return view.Count(ctx)
}
