package rowdelta

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/locator"
	"github.com/rowdelta/rowdelta/internal/staging"
	"github.com/rowdelta/rowdelta/modes"
)

const (
	reasonUnstaged = "its shards are not staged: no workers ran them, or another load of the table came in between"
	reasonUnlike   = "the shards did not all see the same columns and settings"
)

// endCut drops the staging table of any sharded run, live or dead. Every load that does not use
// the shards does this under the table's lock, because its writes outdate what they have read.
func (r *run) endCut(ctx context.Context, t *target) error {
	if r.DryRun || r.Target.at.Engine == locator.SQLite {
		return nil
	}
	table, err := staging.Open(ctx, t.session, t.table)
	if err != nil {
		return err
	}
	return table.Drop(ctx)
}

// resume takes the pairing and the totals from the job's shards, and reports whether it could.
func (s *syncing) resume(ctx context.Context, t *target) (bool, error) {
	if s.Shards < 2 {
		return false, nil
	}
	if s.summary.Unsharded = cmp.Or(s.run.unshardable(), s.unshardable()); s.summary.Unsharded != "" {
		return false, nil
	}
	table, err := staging.Open(ctx, t.session, t.table)
	if err != nil {
		return false, err
	}
	cut, err := table.Cut(ctx)
	if err != nil {
		return false, err
	}
	total, err := s.addUp(ctx, table, cut)
	if err != nil {
		return false, err
	}
	if s.summary.Unsharded = total.Unusable; total.Unusable != "" {
		return false, nil
	}
	s.spool.Close()
	s.summary.Shards, s.place = cut.Shards(), total.Origins.Place
	s.count = func(context.Context) (feed.Totals, error) { return total.Totals, nil }
	pairing, err := modes.Resume(ctx, table.Items(ctx, cut), total.Narrowed, s.loader.View, s.pairingOptions())
	if err == nil {
		s.adopt(pairing)
	}
	return true, err
}

// addUp returns the result of all shards together.
func (s *syncing) addUp(ctx context.Context, table *staging.Table, cut *staging.Cut) (total *staging.Result, err error) {
	switch {
	case cut == nil || cut.RunID != s.RunID:
		return &staging.Result{Unusable: reasonUnstaged}, nil
	case cut.Signature != s.signature():
		return &staging.Result{Unusable: reasonUnlike}, nil
	}
	for shard := range cut.Shards() {
		switch result, err := table.Result(ctx, cut, shard); {
		case result == nil:
			return &staging.Result{Unusable: reasonUnstaged}, err
		case err != nil || result.Unusable != "":
			return result, err
		case total == nil:
			total = result
		case result.Fingerprint != total.Fingerprint:
			return nil, fmt.Errorf("%w: the shards did not all read the same %s; every worker must see the same files, and they must not change during the run",
				ErrRefused, s.Source.at.Name)
		default:
			total.Add(result)
		}
	}
	if total.Totals.Rows == 0 {
		total.Unusable = "the source had no rows when the shards read it"
	}
	return total, nil
}
