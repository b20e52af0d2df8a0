package engine

import (
	"context"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/job"
	"github.com/rowdelta/rowdelta/modes"
)

// leastValues is the size of table, in rows times columns, from which auto mode measures the link.
// Even a slow one carries less in a moment.
const leastValues = 100_000

// wantsDigests reports whether a job would have a table's server send digests.
func wantsDigests(ctx context.Context, j *job.Job, s *drivers.Session, t *drivers.Table) (bool, error) {
	_, can := s.Dialect.(drivers.Digester)
	switch {
	case !can || t.Incomplete():
		return false, nil
	case j.Mode == modes.Digest:
		return true, nil
	case j.Mode != modes.Auto && j.Mode != modes.Server, t.EstimatedRows*int64(len(t.Columns)) < leastValues:
		return false, nil
	default:
		return s.IsSlowLink(ctx)
	}
}

// wantsListing is wantsDigests for a side that is read as a source.
func wantsListing(ctx context.Context, j *job.Job, r *drivers.Relation) (bool, error) {
	if m := &j.Mapping; r == nil || whyEveryRowIsRead(j, m) != "" || m.HasPositions() {
		return false, nil
	}
	return wantsDigests(ctx, j, r.Session(), r.Table)
}

// isWorthListing reports whether a load can expect most of a source's rows to be unchanged. They are
// not if the target is much smaller, or if the source is small enough to be a day's changes.
func (c *Comparison) isWorthListing(j *job.Job, r *drivers.Relation) bool {
	switch rows := r.Table.EstimatedRows; {
	case j.Command == job.Diff:
		return true
	case c.Table.Incomplete():
		return false
	default:
		return j.Mode == modes.Digest || rows/2 <= c.Table.EstimatedRows && rows > c.lookupLimit()
	}
}

// lookupLimit returns the number of source rows up to which auto mode does not scan the target.
func (c *Comparison) lookupLimit() int64 {
	if c.Options.Deletions || c.Options.Mode == modes.Digest {
		return 0
	}
	return c.Options.LookupLimit
}

// isTiny reports whether the source has so few rows that they will be looked up, and that measuring
// the link would be a noticeable part of the load.
func (c *Comparison) isTiny(ctx context.Context) (bool, error) {
	const tiny = 10_000
	limit := min(c.lookupLimit(), tiny)
	if limit == 0 || !c.Source.Begun() {
		return false, nil
	}
	rows, err := c.Source.CountUpTo(ctx, limit)
	return rows < limit, err
}
