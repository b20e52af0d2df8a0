package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/rowdelta/rowdelta/jobs"
	"github.com/rowdelta/rowdelta/report"
)

const columnGap = "  "

// The columns of the closing table.
const (
	nameColumn = iota
	outcomeColumn
	newColumn
	changedColumn
	deletedColumn
	identicalColumn
	secondsColumn
	remarkColumn
	tableColumns
)

type tableRow [tableColumns]string

// stateColors holds the parameters of ANSI colour sequences.
var stateColors = map[jobs.State]string{jobs.Succeeded: "32", jobs.Failed: "31", jobs.Skipped: "33"}

// resultTable returns the closing table of a run.
func resultTable(results []jobs.Result, colored bool) string {
	if len(results) == 0 {
		return ""
	}
	rows := []tableRow{{"job", "result", "new", "changed", "deleted", "identical", "seconds"}}
	for _, r := range results {
		rows = append(rows, resultRow(r))
	}
	var widths [tableColumns]int
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var b strings.Builder
	for n, cells := range rows {
		for i := range remarkColumn {
			if i < newColumn {
				cells[i] = runewidth.FillRight(cells[i], widths[i])
			} else {
				cells[i] = runewidth.FillLeft(cells[i], widths[i])
			}
		}
		if colored && n > 0 {
			cells[outcomeColumn] = "\x1b[" + stateColors[results[n-1].State] + "m" + cells[outcomeColumn] + "\x1b[0m"
		}
		fmt.Fprintln(&b, strings.TrimRight(strings.Join(cells[:], columnGap), " "))
	}
	return b.String()
}

func resultRow(r jobs.Result) tableRow {
	s := r.Summary
	cells := tableRow{nameColumn: r.Name, outcomeColumn: outcome(r), remarkColumn: report.Escape(remark(r))}
	if hasCounts(r) {
		cells[newColumn], cells[changedColumn] = humanize.Comma(s.New), humanize.Comma(s.Changed)
		cells[deletedColumn], cells[identicalColumn] = humanize.Comma(s.Deleted), humanize.Comma(s.Identical)
	}
	if r.State == jobs.Succeeded || r.State == jobs.Failed {
		cells[secondsColumn] = fmt.Sprintf("%.2f", s.Seconds)
	}
	return cells
}
