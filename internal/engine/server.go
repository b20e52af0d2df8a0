package engine

import (
	"context"
	"errors"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// A ServerPairer has the target's server take away the unchanged rows of a source in the same
// database, and pairs the remainder. Where that is not possible, or not faster, the Fallback pairs.
type ServerPairer struct{ Fallback Pairer }

// Pair implements [Pairer].
func (p ServerPairer) Pair(ctx context.Context, run *Run, c *Comparison) (Pairs, error) {
	rest, err := reduceInServer(ctx, run, c)
	if err != nil {
		return Pairs{}, err
	}
	if rest == nil {
		return p.Fallback.Pair(ctx, run, c)
	}
	options, err := loadOptions(ctx, c)
	if err != nil {
		return Pairs{}, err
	}
	return pairRemainder(ctx, run, c, rest, remainingTable{c.Loader.View, rest}, options)
}

// A remainingTable is a load's target, whose scan shows only the keys of a remainder.
type remainingTable struct {
	modes.Table
	rest *drivers.Remainder
}

func (t remainingTable) Scan(ctx context.Context, _ int, visit row.Visitor) error {
	return t.rest.ScanTarget(ctx, visit)
}

// pairRemainder pairs what the server has left, and counts what it has taken away.
func pairRemainder(ctx context.Context, run *Run, c *Comparison, rest *drivers.Remainder, target modes.Side, options modes.Options) (Pairs, error) {
	options.Mode = modes.Cached
	pairs, err := pairWhole(ctx, run, c, target, options)
	if err != nil {
		return pairs, err
	}
	pairs.Mode, pairs.Unchanged, pairs.TargetRows = modes.Server, pairs.Unchanged+rest.Unchanged, pairs.TargetRows+rest.Unchanged
	pairs.Totals = func(ctx context.Context) (feed.Totals, error) {
		totals, err := c.Source.Totals(ctx)
		totals.Rows, totals.Sums = totals.Rows+rest.Unchanged, rest.Sums
		return totals, err
	}
	return pairs, nil
}

// reduceInServer makes the rows that the server cannot find unchanged the comparison's source. It
// returns nil, and changes nothing, if the comparison is to be made in another way.
func reduceInServer(ctx context.Context, run *Run, c *Comparison) (rest *drivers.Remainder, err error) {
	if named := run.Job.Mode == modes.Server; named || autoPrefersServer(run.Job, c) {
		rest, err = findRemainder(ctx, run, c)
		if reason, unsuited := errors.AsType[drivers.Unsuited](err); unsuited {
			if err = nil; named {
				run.Account.Warn("--mode server was not used, since " + string(reason) + ".")
			}
		}
	}
	if _, deferred := c.Source.Table.(*drivers.SentQuery); deferred && err == nil {
		err = c.Source.Drain(ctx) // It needs the target's session.
	}
	return rest, err
}

func findRemainder(ctx context.Context, run *Run, c *Comparison) (*drivers.Remainder, error) {
	diff, err := newServerDiff(run.Job, c)
	if err != nil {
		return nil, err
	}
	rest, err := diff.Run(ctx)
	if err != nil {
		return nil, err
	}
	run.Defer(rest.Close)
	part := *c.Source.Source
	part.Blocks, part.Table, part.Close = rest.SourceBlocks(), nil, func() error { return nil }
	rows, err := readPart(ctx, run, &part)
	if err == nil {
		err = requireValid(ctx, run, c, c.Source.Over(rows))
	}
	if err != nil {
		rows.Close()
		return nil, err
	}
	c.replaceSource(rows)
	c.Locate = func(row.Record) string { return rows.Name } // The rows have lost their numbers.
	return rest, nil
}

// requireValid gives up on a remainder that has an invalid row. Only a plain read knows its number.
func requireValid(ctx context.Context, run *Run, c *Comparison, rows *feed.Feed) error {
	err := rows.Scan(ctx, run.Job.Workers(), func(int, *row.Batch) error { return nil })
	if err == nil && (c.Feed.ChecksOnServer() || c.admitWithinFilter() != nil) {
		err = row.Each(rows.Fetch(ctx, nil), func(row.Record) error { return nil })
	}
	var totals feed.Totals
	if err == nil {
		totals, err = rows.Totals(ctx)
	}
	if totals.Invalid > 0 || row.CauseOf(err).Place != "" {
		return drivers.Unsuited("the source has an invalid row")
	}
	if rows.HasSurveyed() { // All rows have a say in the notation.
		return drivers.Unsuited("the source has numbers or dates in a local notation")
	}
	return err
}
