package engine

import (
	"context"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/bind"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/output"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// A Pairer finds the keys in which a comparison's sides may differ, and gathers their whole rows.
// It may find too many, but never too few, so every pairer leads to the same writes.
type Pairer interface {
	Pair(context.Context, *Run, *Comparison) (Pairs, error)
}

// Pairs are what a [Pairer] has found.
type Pairs struct {
	*modes.Pairing
	// Totals returns the source's totals, once the groups have been read.
	Totals func(context.Context) (feed.Totals, error)
}

// LocalPairer reads both sides in this process, in the job's mode.
type LocalPairer struct{}

// Pair implements [Pairer].
func (LocalPairer) Pair(ctx context.Context, run *Run, c *Comparison) (Pairs, error) {
	options, err := loadOptions(ctx, c)
	if err != nil {
		return Pairs{}, err
	}
	return pairSides(ctx, run, c, viewToScan(c), options)
}

// loadOptions returns the options for pairing a load's rows. They have StreamNew if a key that the
// target's scan lacks can be inserted without asking the server anything.
func loadOptions(ctx context.Context, c *Comparison) (modes.Options, error) {
	options := c.Options
	options.StreamNew = !c.Feed.ChecksOnServer() && c.admitWithinFilter() == nil && !c.Events.HasGaps()
	if !options.StreamNew || len(c.Live) == 0 {
		return options, nil
	}
	hasRows, err := c.Loader.Any(ctx, nil) // The scan leaves out rows that are not live.
	options.StreamNew = !hasRows
	return options, err
}

// viewToScan returns the target with the columns that a pairing scans. If every row is looked up
// anyway, the scan reads only the keys.
func viewToScan(c *Comparison) *drivers.View {
	view := *c.Loader.View
	if c.Options.Mode != modes.Row && !c.Options.Exhaustive {
		view.Values = c.Feed.Values
	}
	return &view
}

// pairSides pairs by digests from the servers if that is wanted, and otherwise by whole rows.
func pairSides(ctx context.Context, run *Run, c *Comparison, target modes.Side, options modes.Options) (Pairs, error) {
	if pairs, done, err := pairByDigests(ctx, run, c, target, options); done || err != nil {
		return pairs, err
	}
	if run.Job.Mode == modes.Digest {
		run.Account.Warn("--mode digest was not used, since no server could send a digest in place of these rows.")
	}
	return pairWhole(ctx, run, c, target, options)
}

func pairWhole(ctx context.Context, run *Run, c *Comparison, target modes.Side, options modes.Options) (Pairs, error) {
	pairing, err := modes.Pair(ctx, countedFeed{c.Source, run.Progress}, target, options)
	return Pairs{pairing, c.Source.Totals}, err
}

// A countedFeed restarts the progress count whenever the source is scanned.
type countedFeed struct {
	*feed.Feed
	progress *output.Progress
}

func (f countedFeed) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	f.progress.StartScan()
	return f.Feed.Scan(ctx, workers, visit)
}

// Pair has a pairer read both sides, and counts the rows that it found unchanged.
func Pair(ctx context.Context, run *Run, c *Comparison, pairer Pairer) (Pairs, error) {
	StartComparing(run, c)
	pairs, err := pairer.Pair(ctx, run, c)
	if err != nil {
		return pairs, err
	}
	run.Defer(pairs.Close)
	run.Progress.Enter(output.Planning)
	run.Account.Mode = pairs.Mode
	run.Account.Identical += pairs.Unchanged
	return pairs, nil
}

// StartComparing has the run's progress follow the reading of the source.
func StartComparing(run *Run, c *Comparison) {
	run.Progress.Enter(output.Comparing)
	if size := c.Source.Size; size > 0 {
		c.Source.Progress = func(done int64) { run.Progress.SetFraction(done, size) }
	}
}

// addTotals puts the source's totals into the account, once the groups have been read.
func (p Pairs) addTotals(ctx context.Context, run *Run, c *Comparison) (feed.Totals, error) {
	totals, err := p.Totals(ctx)
	if err == nil {
		run.Account.AddTotals(totals, c.Feed.Schema, c.Mapping.Sum)
	}
	return totals, err
}

// lookupOptions says how the keys of a view are matched.
func lookupOptions(run *Run, v *drivers.View) modes.Options {
	options := bind.LookupOptions(v.Table, v.Key)
	options.Memory = run.Job.RowMemory()
	return options
}
