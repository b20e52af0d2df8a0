package engine

import (
	"context"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/job"
	"github.com/rowdelta/rowdelta/modes"
)

// leastServerRows is the size below which reading a table is about as quick as asking the server.
const leastServerRows = 10_000

// autoMayUseServer reports whether the mode is auto, and nothing in the job itself rules out server mode.
func autoMayUseServer(j *job.Job) bool {
	return j.Mode == modes.Auto && j.Cache == "" && (j.Source.Engine == j.Target.Engine || j.Source.IsQueriedFile())
}

// isBigTable reports whether auto mode should keep a source unread, for the server to compare.
func isBigTable(j *job.Job, r *drivers.Relation) bool {
	return autoMayUseServer(j) && r.IsStored() && r.Table.EstimatedRows >= leastServerRows
}

// mayJoinQuery is isBigTable for a query, which has yet to be opened. It can be joined on only one
// connection, and that pays only over a slow link. Without deletes it may be small, and better looked up.
func mayJoinQuery(ctx context.Context, j *job.Job, t Target) (bool, error) {
	switch m := &j.Mapping; {
	case j.Command == job.Apply || t.Missing || whyEveryRowIsRead(j, m) != "" || j.Source.CompetesWith(j.Target):
		return false, nil
	case j.Mode == modes.Server:
		return j.Source.IsQueriedFile(), nil // Any other query is opened as a subquery anyway.
	case !autoMayUseServer(j) || t.EstimatedRows < leastServerRows || j.Command != job.Diff && !m.FindsDeletes():
		return false, nil
	default:
		return t.Session.IsSlowLink(ctx)
	}
}

// allowsDuplicates reports whether --duplicates takes some of a key's several rows, by their order.
func (c *Comparison) allowsDuplicates() bool {
	return c.Mapping.Duplicates != "" && c.Mapping.Duplicates != compare.DuplicatesError
}

// autoPrefersServer reports whether auto mode should try server mode. That is faster if most of the
// source's rows have one target row each.
func autoPrefersServer(j *job.Job, c *Comparison) bool {
	r := joinable(c.Source.Spool)
	if r == nil || c.Table == nil || !autoMayUseServer(j) {
		return false
	}
	var key []int
	for _, column := range c.Feed.Key {
		key = append(key, c.Feed.Inputs[column].Field)
	}
	if c.allowsDuplicates() && !r.Table.Unique(key) {
		return false
	}
	const mostPerTargetRow = 2
	rows := r.Table.EstimatedRows
	return r.IsQuery() || isBigTable(j, r) && rows > c.Options.LookupLimit && rows <= mostPerTargetRow*c.Table.EstimatedRows
}
