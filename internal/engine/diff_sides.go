package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/bind"
	"github.com/rowdelta/rowdelta/internal/dataset"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/output"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// An openedDiff is a diff's comparison, and its old side.
type openedDiff struct {
	comparison *Comparison
	old        oldSide
	bound      bind.Diff
}

// Pair implements [Pairer]. Of two tables that a server compares, only the remainder is read.
func (d *openedDiff) Pair(ctx context.Context, run *Run, c *Comparison) (Pairs, error) {
	rest, err := reduceInServer(ctx, run, c)
	if err != nil {
		return Pairs{}, err
	}
	if rest != nil {
		d.old.spool = spool(run, rest.Target())
	}
	old, err := d.old.side(ctx, run, c, d.bound)
	switch oldFeed, isFeed := old.(*feed.Feed); {
	case err != nil:
		return Pairs{}, err
	case rest != nil:
		return pairRemainder(ctx, run, c, rest, old, c.Options)
	case isFeed && d.bound.ByColumns && mayPairByColumns(run.Job, c):
		return pairByColumns(ctx, run, c, oldFeed)
	default:
		return pairSides(ctx, run, c, old, c.Options)
	}
}

// An oldSide is a diff's OLD: a table that has only been described, or else a spool.
type oldSide struct {
	table Target
	spool *feed.Spool
}

func openOld(ctx context.Context, run *Run, scripted bool) (old oldSide, err error) {
	switch j := run.Job; {
	case j.Target.IsTable():
		old.table, err = ReadTable(ctx, run, j.Target)
	case scripted:
		err = errors.New("--format sql needs OLD to be a table, whose dialect it writes")
	case j.Mapping.TargetWhere != "":
		err = errors.New("--target-where needs OLD to be a table")
	case j.Target.IsStdin() && j.Source.IsStdin():
		err = errors.New("only one side can be standard input")
	default:
		old.spool, err = openOldRows(ctx, run)
	}
	return old, err
}

func (o oldSide) description() *source.Source {
	if o.spool != nil {
		return o.spool.Source
	}
	return &source.Source{Name: "table " + o.table.Name, Columns: o.table.Schema()}
}

// openDiff opens and binds both sides.
func openDiff(ctx context.Context, run *Run, scripted bool) (*openedDiff, error) {
	j := run.Job
	run.Progress.Enter(output.Reading)
	openNew, err := PrepareSource(ctx, run)
	if err != nil {
		return nil, err
	}
	old, err := openOld(ctx, run, scripted)
	if err != nil {
		return nil, err
	}
	src, err := old.openNew(ctx, run, openNew)
	if err != nil {
		return nil, err
	}
	if old.spool != nil && old.spool.Assumed {
		if old.spool.Columns, err = bind.AssumedOld(j.Mapping, src.Source); err != nil {
			return nil, err
		}
	}
	c := &Comparison{Mapping: withoutAppliedTypes(j.Mapping, old.spool, src)}
	in := bind.DiffInputs{
		Mapping: c.Mapping, Table: old.table.Target, Unchanged: j.Outputs.Report.Unchanged != "", Script: scripted, Locate: c.locate,
		Old: bind.Side{Source: old.description(), InDatabase: j.Target.Engine != nil, IsTable: j.Target.IsTable()},
		New: bind.Side{Source: src.Source, InDatabase: j.Source.Engine != nil, IsTable: j.Source.IsTable()},
	}
	if bind.NeedInference(in.Old.Source, in.New.Source) {
		if in.Old.Inferred, err = inferTypes(ctx, run, old.spool); err != nil {
			return nil, err
		}
		if in.New.Inferred, err = inferTypes(ctx, run, src); err != nil {
			return nil, err
		}
	}
	bound, err := bind.NewDiff(in)
	if err != nil {
		return nil, err
	}
	if c.Binding = bound.Binding; old.spool == nil {
		c.Loader = c.Binding.Loader(old.table.Session)
		c.Loader.Key = bound.Key
	}
	c.attachSource(run, src, respellOnServer(run, j.Target, func(column int) int { return column }))
	return &openedDiff{c, old, bound}, nil
}

// side returns OLD as pairing reads it.
func (o oldSide) side(ctx context.Context, run *Run, c *Comparison, bound bind.Diff) (_ modes.Side, err error) {
	j := run.Job
	if o.spool == nil {
		// The table is otherwise read as a file is. A read-only session cannot make the temp table for
		// lookups, sorted mode would rely on the server's order, and SQLite can hold values that do
		// not fit their columns' types.
		if bound.InPlace && !o.table.Session.ReadOnly() && j.Mode != modes.Sorted && !j.Target.Engine.InFile() && len(databaseNulls(j)) == 0 {
			return viewToScan(c), nil
		}
		o.table.Session.Close() // A script needs only its dialect.
		if o.spool, err = Open(ctx, run, j.Target, j.Mapping.TargetWhere, nil); err != nil {
			return nil, err
		}
		if !slices.Equal(o.spool.Columns.Names(), o.table.Schema().Names()) {
			return nil, fmt.Errorf("the columns of table %s changed while it was being opened; run the diff again", o.table.Name)
		}
	}
	if j.Source.Engine == nil && j.Target.Engine == nil {
		feed.ShareCores(o.spool, c.Source.Spool)
	}
	b := withinBudget(j, bound.OldFeed)
	b.CheckOnServer = respellOnServer(run, j.Source, func(column int) int { return c.Feed.Inputs[column].Field })
	c.Options.Ranked = false // A feed's rows have no rank.
	return feed.New(o.spool, b), nil
}

// respellOnServer returns a check that has one side's server spell the other side's text as a column of its
// table would. Text that the server refuses stays as it is, and so is a difference.
func respellOnServer(run *Run, table dataset.Dataset, position func(column int) int) serverCheck {
	return func(ctx context.Context, column int, values []row.Value, _ func(int, error) error) error {
		db, release, err := table.Connect(drivers.FailIfMissing, run.Job.Outputs.Log)
		if err != nil {
			return err
		}
		defer release()
		s, err := db.Begin(ctx, nil)
		if err != nil {
			return err
		}
		defer s.Close()
		t, err := s.Describe(ctx, drivers.Name(table.Table))
		if err != nil || s.ReadOnly() || position(column) >= len(t.Columns) {
			return err
		}
		return s.Respell(ctx, t.Columns[position(column)], values)
	}
}
