package rowdelta

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// A keptCache keeps a [modes.Cache] in step with the load's own writes. A nil one does nothing.
type keptCache struct {
	*modes.Cache
	view    *drivers.View
	schema  row.Schema
	summary *Summary
	dryRun  bool
	// inspection is nil until the cache has been consulted, and stays so if nothing can be proved.
	inspection *drivers.Inspection
	proof      string
}

// openCache returns nil if the job keeps no cache, or none could be proved current. A filter may
// depend on the time or on other tables, so nothing proves what it shows.
func (s *syncing) openCache() (*keptCache, error) {
	if s.Cache == "" {
		return nil, nil
	}
	v := s.loader.View
	_, provable := v.Session.Dialect.(drivers.Prover)
	if s.summary.Cache = "unprovable"; s.Mode == modes.Row || s.Mode == modes.Sorted || s.options.Exhaustive {
		s.summary.Cache = "unused"
		return nil, nil
	}
	// What the server computes is not what the load wrote.
	computed := slices.ContainsFunc(v.Table.Pick(slices.Concat(v.Key, v.Rank, s.binding.Values)), func(c drivers.Column) bool { return c.Computed })
	if !provable || computed || v.Where != "" || v.Table.Incomplete() {
		return nil, nil
	}
	k := &keptCache{view: v, schema: v.Table.Schema(), summary: &s.summary, dryRun: s.DryRun}
	signature := fmt.Sprint(s.Target.at.Name, v.Table.SQL, v.Key, s.binding.Values, v.Rank, v.Live)
	var err error
	k.Cache, err = modes.OpenCache(s.Cache, signature, func(ctx context.Context, proof string) (_ bool, err error) {
		k.inspection, err = v.Session.Inspect(ctx, v.Table, proof)
		return k.inspection != nil && k.inspection.Unchanged, err
	})
	if k.Cache == nil {
		return nil, err
	}
	s.later(k.Close)
	s.options.Cache = k.Cache
	return k, nil
}

func (k *keptCache) idle() bool { return k == nil || k.inspection == nil || k.dryRun }

// rewritten notes what a key's updates and deletes leave of its stored rows, and their true ranks.
func (k *keptCache) rewritten(g row.Group, writes []row.Change) error {
	if k.idle() || len(k.view.Rank) == 0 && !slices.ContainsFunc(writes, func(w row.Change) bool { return w.Before != nil }) {
		return nil
	}
	left := slices.Clone(g.Target)
	for i, stored := range g.Target {
		if w := slices.IndexFunc(writes, func(w row.Change) bool { return slices.Equal(w.Before, stored) }); w >= 0 {
			left[i] = writes[w].After
		}
		if err := k.Forget(stored.Pick(k.view.Key)); err != nil {
			return err
		}
	}
	return row.Each(row.Stream(left...), k.remember)
}

func (k *keptCache) inserted(change row.Change) error {
	if k.idle() || change.Op != row.Insert {
		return nil
	}
	return k.remember(change.After)
}

func (k *keptCache) remember(r row.Row) error {
	if r == nil || !k.view.Live.Holds(k.schema, r) {
		return nil
	}
	var rank int64
	for _, c := range k.view.Rank {
		if rank = r[c].Rank(); r[c] == row.Unset {
			rank = modes.UnknownRank
		}
	}
	return k.Remember(r.Pick(k.view.Key), r.Pick(k.view.Values), rank)
}

// prove follows the writes, and seal the commit.
func (k *keptCache) prove(ctx context.Context, written drivers.Written) (err error) {
	if k.inspection == nil {
		return nil
	}
	if k.summary.Cache = "rebuilt"; k.Reused {
		k.summary.Cache = "reused"
	}
	if k.dryRun {
		written = drivers.Written{}
	}
	k.proof, err = k.inspection.Prove(ctx, written)
	return err
}

func (k *keptCache) seal() error {
	if k.inspection == nil {
		return nil
	}
	return k.Seal(k.proof)
}
