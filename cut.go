package rowdelta

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/sqlite"
	"github.com/rowdelta/rowdelta/internal/locator"
	"github.com/rowdelta/rowdelta/internal/staging"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// stagingVersion changes with the meaning of anything that is staged, so that workers of
// different releases do not use each other's shards.
const stagingVersion = 1

// cuttable lists the kinds of key column that every engine can order as we do.
var cuttable = []row.Kind{row.Integer, row.Decimal, row.Text, row.UUID, row.Date, row.Timestamp, row.Instant}

// Cut is the first step of a job whose comparison is shared among [Job.Shards] processes. It
// divides the keys, and makes a staging table beside the target. The summary has the number of
// Shards, or says why the job stays Unsharded.
//
// Next come [RunShard] for each shard, then [Run], and last, however those ended, [Uncut]. All take
// the same job with the same [Job.RunID], in any process, and the three for shards can be repeated.
// Run compares for itself if it does not find every shard, so no lost step makes a load wrong.
func Cut(ctx context.Context, job Job) (Summary, error) { return step(ctx, job, (*run).cut) }

// Uncut drops the staging table that [Cut] made for the job.
func Uncut(ctx context.Context, job Job) error {
	job.SummaryFile = ""
	_, err := step(ctx, job, func(r *run, ctx context.Context) error {
		if r.unshardable() != "" {
			return nil
		}
		return r.withStaging(ctx, func(t *staging.Table, cut *staging.Cut) error {
			if cut != nil && cut.RunID != r.RunID {
				return nil
			}
			return t.Drop(ctx)
		})
	})
	return err
}

func (r *run) cut(ctx context.Context) error {
	if r.summary.Unsharded = r.unshardable(); r.summary.Unsharded != "" {
		return nil
	}
	t, err := r.lockTarget(ctx)
	if err != nil {
		return err
	}
	if t.table.Missing {
		r.summary.Unsharded = reasonNewColumns
		return nil
	}
	s, err := r.bindTo(ctx, t)
	if err != nil {
		return err
	}
	s.spool.Close()
	cut, err := s.divide(ctx)
	if err != nil {
		return err
	}
	table, err := staging.Open(ctx, t.session, t.table)
	if err == nil {
		err = table.Drop(ctx)
	}
	if err == nil && cut != nil {
		r.summary.Shards, err = cut.Shards(), table.Create(ctx, cut)
	}
	if err != nil {
		return err
	}
	return t.session.Commit(ctx)
}

// divide returns nil if the job stays unsharded.
func (s *syncing) divide(ctx context.Context) (*staging.Cut, error) {
	if s.summary.Unsharded = s.unshardable(); s.summary.Unsharded != "" {
		return nil, nil
	}
	bounds, err := s.loader.Bounds(ctx, s.Shards)
	if err != nil {
		return nil, err
	}
	if len(bounds) == 0 {
		s.summary.Unsharded = "the table has too few rows"
		return nil, nil
	}
	cut := &staging.Cut{ID: 1 + rand.Int64N(math.MaxInt64), RunID: s.RunID, Signature: s.signature()}
	for _, bound := range bounds {
		cut.Bounds = append(cut.Bounds, bound.Text())
	}
	first := s.binding.Key[0]
	column := s.spool.Columns[s.binding.Inputs[first].Field].Name
	narrower, err := s.narrower(ctx, column)
	if narrower != nil && !slices.ContainsFunc(bounds, func(v row.Value) bool { return !narrower.Takes(s.binding.Schema[first].Type, v) }) {
		cut.SourceColumn = column
	}
	return cut, err
}

// narrower returns nil if no server can pick the source's rows by the column. A SQLite file is read
// whole like any other, which shows that all workers have the same one.
func (r *run) narrower(ctx context.Context, column string) (*drivers.Narrower, error) {
	if r.Source.path() != "" {
		return nil, nil
	}
	db, err := r.connect(&r.Source, sqlite.Existing)
	if err != nil {
		return nil, err
	}
	return db.Narrower(ctx, drivers.Name(r.Source.at.Table), r.Source.query, column)
}

const reasonNewColumns = "the table or some of its columns are new"

// unshardable says why shards would be wrong or of no use, as far as the job alone shows.
func (r *run) unshardable() string {
	return firstThatHolds([]rule{
		{r.Shards < 2 || r.RunID == "" || r.Command != Sync && r.Command != History, "only a sync or history load with a run ID can have two or more shards"},
		{r.Source.name == "" || r.Target.name == "" || r.Source.name == "-", "other processes cannot read the source or the target"},
		{!r.Target.isTable() || r.Target.at.Engine == locator.SQLite, "the target is not on a database server"},
		{r.DryRun, "a dry run writes no staging table"},
		{r.Divert != Divert{}, "--divert needs the whole source in one place"},
		{r.Mode == modes.Row || r.Mode == modes.Sorted, "shards compare in cached mode, and --mode is " + string(r.Mode)},
		{r.Cache != "", "--cache stands in for reading the target"},
	})
}

// unshardable adds what the datasets show.
func (s *syncing) unshardable() string {
	columns, first := s.loader.Table.Columns, s.binding.Key[0]
	return firstThatHolds([]rule{
		{slices.ContainsFunc(columns, func(c drivers.Column) bool { return c.Missing }), reasonNewColumns},
		{s.empty, "the source has no rows"},
		{s.options.Exhaustive, "--map-op writes identical rows too"},
		{s.options.Inexact, "only the server can tell which keys are equal, because of their collation or type"},
		{!slices.Contains(cuttable, columns[first].Type.Kind), "the first key column is of type " + columns[first].Type.Kind.String()},
	})
}

// signature is a digest of all that decides what a shard stages, but for the rows.
func (s *syncing) signature() uint64 {
	b, v := &s.binding, s.loader.View
	return xxh3.HashString(fmt.Sprint(stagingVersion, s.Source.at.Name, s.Source.query, s.spool.Columns.Names(),
		b.Schema, b.Inputs, b.Key, b.Values, b.Sums, b.Notation, v.Where, v.Live, v.Rank, s.findsDeletes()))
}

// withStaging does some work on the staging table and its cut, which may be nil, in a transaction
// of its own. That is kept short, because it holds up any load that drops the table.
func (r *run) withStaging(ctx context.Context, work func(*staging.Table, *staging.Cut) error) error {
	db, err := r.connect(&r.Target, sqlite.Existing)
	if err != nil {
		return err
	}
	s, target, err := r.begin(ctx, db, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	table, err := staging.Open(ctx, s, target)
	if err != nil {
		return err
	}
	cut, err := table.Cut(ctx)
	if err == nil {
		err = work(table, cut)
	}
	if err != nil {
		return err
	}
	return s.Commit(ctx)
}
