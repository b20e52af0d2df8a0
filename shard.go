package rowdelta

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/internal/staging"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// shardPositionBits is the part of a position that one shard's records can take.
const shardPositionBits = 48

// errMisplaced means that a server sent a shard another's key. Equal keys might then be in two
// shards, neither of which would see the duplicate.
var errMisplaced = errors.New("a server orders the first key column differently from rowdelta")

// RunShard compares one range of a job's keys, numbered from 0, and stages the rows that may have
// changed. It takes no lock and leaves the target alone. See [Cut].
//
// It does nothing if the shard is staged already, or another load has ended the cut. Of the
// summary's counts it sets only Identical.
func RunShard(ctx context.Context, job Job, shard int) (Summary, error) {
	return step(ctx, job, func(r *run, ctx context.Context) error {
		cut, err := r.awaiting(ctx, shard)
		if cut == nil && err == nil {
			return nil
		}
		if err == nil {
			err = r.stageShard(ctx, cut, shard)
		}
		if err != nil {
			if cut, again := r.awaiting(ctx, shard); cut == nil && again == nil {
				return nil // It was another attempt, or another load, that got in the way.
			}
		}
		return err
	})
}

// awaiting returns the job's cut, if it still lacks the shard.
func (r *run) awaiting(ctx context.Context, shard int) (awaiting *staging.Cut, err error) {
	if r.unshardable() != "" {
		return nil, nil
	}
	err = r.withStaging(ctx, func(t *staging.Table, cut *staging.Cut) error {
		if cut == nil || cut.RunID != r.RunID || shard < 0 || shard >= cut.Shards() {
			return nil
		}
		result, err := t.Result(ctx, cut, shard)
		if result == nil {
			awaiting = cut
		}
		return err
	})
	return awaiting, err
}

func (r *run) stageShard(ctx context.Context, cut *staging.Cut, shard int) error {
	s, err := r.bindShard(ctx, cut, shard)
	if err != nil {
		return err
	}
	items := spill.NewLog()
	defer items.Close()
	result := &staging.Result{Unusable: reasonUnlike}
	if s.signature() == cut.Signature {
		if result, err = s.narrow(ctx, cut, shard, items); errors.Is(err, errMisplaced) {
			result = &staging.Result{Unusable: errMisplaced.Error()}
		} else if err != nil {
			return err
		}
	}
	s.loader.Session.Close()
	r.summary.Identical = result.Quiet
	r.enter("writing")
	return r.withStaging(ctx, func(t *staging.Table, current *staging.Cut) error {
		if current == nil || current.ID != cut.ID {
			return nil
		}
		return t.Add(ctx, cut, shard, result, items.All())
	})
}

// bindShard opens the target without its lock, and as little of the source as its server allows.
func (r *run) bindShard(ctx context.Context, cut *staging.Cut, shard int) (_ *syncing, err error) {
	// A shard without rows is no empty source. Nor does it stamp any, but binding needs a time.
	r.OnEmpty, r.Set = "", slices.DeleteFunc(slices.Clone(r.Set), func(set Set) bool { return set.When == OnEmptyRow })
	if r.History.AsOf.IsZero() {
		r.History.AsOf = time.Now().Truncate(time.Second)
	}
	t := &target{}
	if t.session, t.table, err = r.readTarget(ctx); err != nil {
		return nil, err
	}
	if cut.SourceColumn != "" {
		narrower, err := r.narrower(ctx, cut.SourceColumn)
		if err != nil {
			return nil, err
		}
		if narrower == nil {
			return nil, errors.New("the source no longer has the column " + cut.SourceColumn)
		}
		part, filter := r.Source, ""
		filter, part.query = narrower.Narrow(cut.Range(shard))
		if t.early, err = r.open(ctx, &part, filter, nil); err != nil {
			return nil, err
		}
	}
	return r.bindTo(ctx, t)
}

// narrow reads the shard's rows on both sides, and adds the suspects to items.
func (s *syncing) narrow(ctx context.Context, cut *staging.Cut, shard int, items *spill.Log) (_ *staging.Result, err error) {
	s.start(s.spool)
	keys, narrowed := cut.Range(shard), cut.SourceColumn != ""
	holds := keys.Holds(s.binding.Schema[s.binding.Key[0]].Type)
	share := &feed.Share{Feed: s.feed, Holds: holds}
	if narrowed {
		share.Offset = int64(shard) << shardPositionBits
	}
	view := s.loader.Within(keys)
	view.Values = s.binding.Values
	result := &staging.Result{}
	if result.Narrowed, err = modes.Narrow(ctx, share, checkedSide{view, holds}, s.pairingOptions(), items.Add); err != nil {
		return nil, err
	}
	if narrowed && share.Others() > 0 {
		return nil, errMisplaced
	}
	if result.Origins = s.spool.Origins(); s.Source.path() != "" {
		result.Fingerprint = s.spool.Fingerprint()
	}
	result.Totals, err = s.feed.Totals(ctx)
	return result, err
}

// A checkedSide fails at a key that is not the shard's. It reads on one connection: several would
// each go through the whole range of an index.
type checkedSide struct {
	modes.Side
	holds func(packed []byte) bool
}

func (c checkedSide) Scan(ctx context.Context, _ int, visit row.Visitor) error {
	return c.Side.Scan(ctx, 1, func(worker int, batch *row.Batch) error {
		for i := range batch.Len() {
			if key, _, _ := batch.At(i); !c.holds(key) {
				return errMisplaced
			}
		}
		return visit(worker, batch)
	})
}
