package engine

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// An IncrementalPairer takes a row for unchanged if its --incremental column is. Where that column
// does not decide, the Fallback pairs.
type IncrementalPairer struct{ Fallback Pairer }

// Pair implements [Pairer].
func (p IncrementalPairer) Pair(ctx context.Context, run *Run, c *Comparison) (pairs Pairs, err error) {
	if c.Incremental == nil {
		return p.Fallback.Pair(ctx, run, c)
	}
	if c.isIncremental() {
		if pairs, err = pairIncrement(ctx, run, c); err == nil {
			pairs.Mode = modes.Incremental
		}
	} else {
		pairs, err = p.Fallback.Pair(ctx, run, c)
	}
	totalsOf := pairs.Totals
	pairs.Totals = func(ctx context.Context) (feed.Totals, error) {
		totals, err := totalsOf(ctx)
		if err == nil {
			err = checkUnrounded(c, totals)
		}
		return totals, err
	}
	return pairs, err
}

func (c *Comparison) isIncremental() bool { return c.Incremental != nil && c.Incremental.Decides }

// checkUnrounded refuses a target in which two values of the incremental column could become one.
func checkUnrounded(c *Comparison, totals feed.Totals) error {
	column := c.Incremental.Column
	if totals.Rounded[column] == 0 {
		return nil
	}
	name := c.Table.Columns[column].Name
	return row.Cause{Column: name}.Wrap(fmt.Errorf("--incremental: column %s of table %s would round %s, and so could hide a change; give it the source's precision",
		name, c.Table.Name, english.Plural(int(totals.Rounded[column]), "value", "")))
}

// An increment says which of the source's rows an incremental load has read. The zero value means all.
type increment struct {
	// listed is set if a listing has chosen the rows.
	listed *selection
	// isRecent says that they are those of --lookback.
	isRecent bool
}

// readIncrement makes the rows that may have changed the comparison's source. It comes before the
// lookups, which would read the whole source. If it leaves the source as it is, the same rows are
// found unchanged, but only after they have been read.
func readIncrement(ctx context.Context, run *Run, c *Comparison) (increment, error) {
	if !c.isIncremental() {
		return increment{}, nil
	}
	StartComparing(run, c)
	r := relationOf(c.Source)
	if r != nil && c.Mapping.Lookback != nil {
		if isRecent, err := readRecent(ctx, run, c, r); isRecent || err != nil {
			return increment{isRecent: true}, err
		}
	}
	if reason := whyNotListed(run, c); reason != "" {
		run.Account.Warn("--incremental reads all rows whole, because " + reason + ".")
		return increment{}, nil
	}
	if hasRows, err := c.Loader.Any(ctx, nil); !hasRows {
		return increment{}, err
	}
	plan := c.Source.Listing(c.Feed.Values)
	listed, err := c.selectListed(ctx, run, newListing(run, c.Source, r, plan, r.Columns(ctx, plan.Fields)), viewToScan(c))
	return increment{listed: listed}, err
}

// whyNotListed says why a source's keys cannot be read apart from its rows, or returns nothing.
func whyNotListed(run *Run, c *Comparison) string {
	switch {
	case drivers.RelationOf(c.Source.Source) == nil:
		return "the query has an ORDER BY or a column of unknown type, or the server does not take it as a subquery"
	case c.Source.Begun():
		return "the source had to be read before the comparison"
	case !c.Source.CanList(nil):
		return "--lookup or --set gives the key"
	case run.Job.Outputs.Divert.Identical != "":
		return "--divert asks for the identical ones"
	default:
		return ""
	}
}

// pairIncrement pairs the rows that readIncrement has left.
func pairIncrement(ctx context.Context, run *Run, c *Comparison) (Pairs, error) {
	if listed := c.increment.listed; listed != nil {
		return listed.pair(ctx, c)
	}
	options, err := loadOptions(ctx, c)
	if err != nil {
		return Pairs{}, err
	}
	options.Exhaustive = false // Whatever is remembered of a key, its unchanged row brings no news.
	if c.increment.isRecent {
		return pairRecent(ctx, run, c, options)
	}
	return pairWhole(ctx, run, c, viewToScan(c), options)
}
