package engine

import (
	"context"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/job"
	"github.com/rowdelta/rowdelta/modes"
)

// mayPairByColumns reports whether a diff's job can do without the unchanged rows, and without positions in the whole source.
func mayPairByColumns(j *job.Job, c *Comparison) bool {
	return (j.Mode == modes.Auto || j.Mode == modes.Cached) && !c.Options.Exhaustive && j.Outputs.Divert == (job.Divert{})
}

// pairByColumns pairs two columnar files by the hashes of their values.
func pairByColumns(ctx context.Context, run *Run, c *Comparison, old *feed.Feed) (Pairs, error) {
	src, target := c.Source.ByColumns(), old.ByColumns()
	run.Defer(src.Close)
	defer target.Close()
	c.Locate = src.Place
	pairing, err := modes.Pair(ctx, src, target, c.Options)
	return Pairs{pairing, src.Totals}, err
}
