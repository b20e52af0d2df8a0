package engine

import (
	"slices"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/job"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// newServerDiff asks the server for just what a digest would show: whether a key's rows agree in
// the feed's Values. Its error is a [drivers.Unsuited].
func newServerDiff(j *job.Job, c *Comparison) (*drivers.ServerDiff, error) {
	if reason := whyNotInServer(j, c); reason != "" {
		return nil, reason
	}
	d := &drivers.ServerDiff{
		Source: joinable(c.Source.Spool), Target: c.Loader.View, SameAddress: j.Source.ConnectsLike(j.Target), OnlyIfFaster: j.Mode != modes.Server,
		Sums: c.Feed.Sums, WholeTargets: j.Command == job.Diff, Workers: j.Workers(), Memory: j.RowMemory(),
	}
	for _, column := range slices.Concat(c.Feed.Key, c.Feed.Schema.Except(c.Feed.Key)) {
		input := c.Feed.Inputs[column]
		counterpart := drivers.Counterpart{Column: column, Field: input.Field, Constant: input.Constant, NotNull: c.Feed.Schema[column].NotNull}
		switch isKey, isCompared := slices.Contains(c.Feed.Key, column), slices.Contains(c.Feed.Values, column); {
		case !isKey && !isCompared && (input.Field == row.None || c.Feed.Exact): // A diff has no invalid values.
		case !c.isPlain(column, isKey):
			return nil, drivers.Unsuited("rowdelta itself must read the values of column " + c.Feed.Schema[column].Name)
		case isKey:
			d.Key = append(d.Key, counterpart)
		case isCompared:
			d.Compared = append(d.Compared, counterpart)
		default:
			d.Checked = append(d.Checked, counterpart)
		}
	}
	return d, nil
}

func whyNotInServer(j *job.Job, c *Comparison) drivers.Unsuited {
	m := &c.Mapping
	switch reason := whyEveryRowIsRead(j, m); {
	case c.Loader == nil:
		return "OLD is not a table"
	case c.Table.Incomplete():
		return "the target or some of its columns are new"
	case c.Empty:
		return "the source has no rows"
	case reason != "":
		return drivers.Unsuited(reason)
	case m.IgnoreCase || j.Command == job.Diff && len(m.ColumnTypes) > 0:
		return "--ignore-case and a diff's --column-type change how values are compared"
	case c.Options.Exhaustive:
		return wantsIdentical
	case joinable(c.Source.Spool) == nil:
		return "the source is neither a table nor a query that the server can join"
	default:
		return ""
	}
}

const wantsIdentical = "the job wants the identical rows too"

// whyEveryRowIsRead says why no server may keep back a source's unchanged rows, by a join or by a
// listing. It is empty if the job takes the values as the server has them, and has no use for such rows.
// The mapping is the job's own, or what its comparison has made of that.
func whyEveryRowIsRead(j *job.Job, m *job.Mapping) string {
	switch {
	case len(m.Lookups) > 0:
		return "--lookup works out values that the server does not have"
	case m.Trim || len(databaseNulls(j)) > 0:
		return "--trim and --null change how values are read"
	case m.IsFeed():
		return "a feed's rows are events, and one that equals the stored row may still delete it"
	case j.Outputs.Divert.Identical != "":
		return wantsIdentical
	default:
		return ""
	}
}

// isPlain reports whether a column is one of the target's, and takes a constant or else a field as it is.
func (c *Comparison) isPlain(column int, isKey bool) bool {
	input := c.Feed.Inputs[column]
	switch {
	case column >= len(c.Table.Columns) || input.Reused || input.Checksum != nil:
		return false
	case input.Field == row.None:
		return input.Constant != row.Unset
	case c.Source.IsUntyped(input.Field) && c.Feed.Notation.Overrides(c.Feed.Schema[column].Type.Kind):
		return false
	default: // A diff drops the padding of both sides' keys if either has it.
		return !isKey || c.Feed.Schema[column].Type.Kind != row.Text || c.Feed.Schema[column].Type.Padded == c.Table.Columns[column].Type.Padded
	}
}
