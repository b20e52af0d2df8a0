package modes

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// indexShare is the part of the memory budget, in percent, that each side's entries may take.
const indexShare = 34

// match finds the candidates by cutting both sides' entries into partitions by key, and matching those one by one.
func (f *finder) match(ctx context.Context, src Input, target Side, seed uint64) error {
	scratch := &store{limit: mappedLimit(f.Memory)}
	defer scratch.discard()
	workers, limit := Workers(f.Memory), f.Memory/100*indexShare
	sources, targets := newIndex(scratch, sourceSide, limit), newIndex(scratch, targetSide, limit)
	form := entryForm{seed: seed, keyless: f.hashesSuffice()}
	indexTarget := func(ctx context.Context) error { return targets.fill(ctx, target, workers, form) }
	if c := f.Cache; c != nil {
		form.seed, targets.store, c.store.limit = c.seal.Seed, c.store, scratch.limit
		indexTarget = func(ctx context.Context) error { return c.loadOrBuild(ctx, targets, target, workers) }
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return sources.fill(groupCtx, src, workers, form) })
	group.Go(func() error { return indexTarget(groupCtx) })
	if err := group.Wait(); err != nil {
		return err
	}
	sources.spare, targets.spare = nil, nil
	if err := scratch.endWrites(); err != nil {
		return err
	}
	if err := cmp.Or(f.checkKeySizes(ctx, sources, src), f.checkKeySizes(ctx, targets, target)); err != nil {
		return err
	}
	var next atomic.Int32
	group, groupCtx = errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() (err error) {
			m := matcher{finder: f}
			for p := int(next.Add(1) - 1); p < partitions && err == nil; p = int(next.Add(1) - 1) {
				if err = context.Cause(groupCtx); err == nil {
					err = m.match(sources, targets, p)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// hashesSuffice reports whether the entries can do without their keys, which makes them much smaller.
// Keys that share a hash then count as one repeated key, and all their rows must become candidates, to
// be grouped by their real keys. So the target's rows must be fetched by position; none may be passed over
// for being only in the target or for a lower rank; and neither a server nor a cache may need the keys.
func (f *finder) hashesSuffice() bool {
	return f.byPosition && f.Deletions && !f.Ranked && !f.Inexact && f.Cache == nil
}
