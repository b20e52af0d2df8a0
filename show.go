package rowdelta

import (
	"context"
	"slices"

	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// show starts the report of the first width columns.
func (c *comparison) show(usual report.Format, width int) error {
	out, format := c.reportTo(usual)
	if out == nil {
		return nil
	}
	s := &c.summary
	writer, err := report.New(format, out, report.Layout{
		Old: s.Target, New: s.Source, Columns: c.binding.Schema[:width], Key: c.binding.Key, OnlyOld: s.TargetOnly, OnlyNew: s.SourceOnly,
		UnchangedOld: c.Report.Unchanged == OldSide, Width: c.Report.Width, Color: c.Report.Color,
	})
	if err == nil {
		c.writer = fitted{writer, width}
		c.later(writer.Abandon)
	}
	return err
}

// fitted cuts rows to a report's columns, or fills them up.
type fitted struct {
	report.Writer
	width int
}

func (f fitted) Write(change row.Change) error {
	change.Before, change.After = f.fit(change.Before), f.fit(change.After)
	return f.Writer.Write(change)
}

func (f fitted) fit(image row.Row) row.Row {
	switch {
	case len(image) == 0:
		return image
	case len(image) >= f.width:
		return image[:f.width]
	default:
		return slices.Concat(image, row.Blank(f.width-len(image)))
	}
}

func (f fitted) Close(totals report.Totals) error {
	totals.ChangedByColumn = totals.ChangedByColumn[:f.width]
	return f.Writer.Close(totals)
}

// finish ends the report and writes the diverted rows, once every verdict is in.
func (c *comparison) finish(ctx context.Context) error {
	s := &c.summary
	s.ChangedByColumn = byName(c.binding.Schema, c.changedBy)
	if err := c.divert(ctx); err != nil || c.writer == nil {
		return err
	}
	return c.writer.Close(report.Totals{
		New: s.New, Changed: s.Changed, Deleted: s.Deleted, Identical: s.Identical, Duplicate: s.Duplicate, Invalid: s.Invalid,
		ChangedByColumn: c.changedBy,
	})
}
