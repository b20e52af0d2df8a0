package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/row"
)

// A line is one of the first records of a delimited file or a sheet that are not blank.
type line struct {
	number int64
	cells  []string // without surrounding spaces
	// afterBlank says that a blank line sets it off from the one before.
	afterBlank bool
	// broken says that its quotes make no sense.
	broken bool
}

// filled counts the cells that are not empty.
func (l line) filled() int { return count(l.cells, func(cell string) bool { return cell != "" }) }

// reach is the number of cells up to the last that is not empty.
func (l line) reach() int {
	n := len(l.cells)
	for n > 0 && l.cells[n-1] == "" {
		n--
	}
	return n
}

func (l line) cell(i int) string {
	if i < len(l.cells) {
		return l.cells[i]
	}
	return ""
}

// values counts the cells that look like data, and not like names.
func (l line) values() int { return count(l.cells, isValue) }

// names counts the expected columns that the line names.
func (l line) names(expected []string) int {
	return count(expected, func(name string) bool {
		return slices.ContainsFunc(l.cells, func(cell string) bool { return row.SameName(cell, name) })
	})
}

// isValue reports whether a cell looks like a number, a date or a time.
func isValue(cell string) bool {
	return strings.ContainsAny(cell, "0123456789") && strings.Trim(cell, "0123456789+-.,:/ ") == ""
}

func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// findHeader returns the index of the header among lines, of which there is at least one.
//
// Taking a row for the header would lose that row and those above it. So a line is passed over
// only on evidence, and where there is evidence both ways, the error says how to settle it.
func findHeader(lines []line, origin string, opts Options) (int, error) {
	if opts.Skip != 0 {
		return 0, nil
	}
	start := tableStart(lines)
	if named, ok := namedHeader(lines, start, opts.Expected); ok {
		return named, nil
	}
	rival := start
	switch header := lines[start]; {
	case start == 0 && header.values() > 0 && !headsValues(lines):
		return 0, fmt.Errorf("%s %d looks like data, not like a header; name the columns with --columns, "+
			"or give --skip %d if it is the header", origin, header.number, header.number-1)
	case start == 0 && !isLoneTitle(lines):
		return 0, nil
	case start == 0:
		rival = 1
	case header.values() == 0 && (isSetOff(lines, start) || headsValues(lines[start:])):
		return start, nil
	case continuesTable(lines, start):
		return 0, nil
	}
	return 0, fmt.Errorf("%s %d or line %d could be the header; give --skip %d or --skip %d, or --columns if there is none",
		origin, lines[0].number, lines[rival].number, lines[0].number-1, lines[rival].number-1)
}

// tableStart returns the first line of several cells that is wide enough for most lines below it.
func tableStart(lines []line) int {
	for i, l := range lines {
		below, reach := lines[i+1:], l.reach()
		wider := count(below, func(b line) bool { return b.reach() > reach })
		if reach > 1 && 2*wider <= len(below) && !isSparse(l, below) {
			return i
		}
	}
	return 0
}

// isSparse reports whether a line leaves so much of the table's width empty that it is more
// likely a title or a row of group headings. One name may be missing, as over a pandas index.
func isSparse(l line, below []line) bool {
	return len(below) > 0 && below[0].values() == 0 && below[0].filled() > l.filled()+1
}

// namedHeader returns the line that names most of the expected columns. Among equals it prefers
// start, and then the first.
func namedHeader(lines []line, start int, expected []string) (int, bool) {
	best, most := start, lines[start].names(expected)
	for i, l := range lines {
		if most == len(expected) {
			break
		}
		// One name can be a value by chance, which it must not take for the end of the titles.
		couldHead := i < start || lines[start].filled() <= 1 || l.filled() > lines[start].filled()
		if n := l.names(expected); n > most && (n > 1 || couldHead) {
			best, most = i, n
		}
	}
	return best, most > 0
}

// headsValues reports whether the first line has a word over a column of numbers or dates.
func headsValues(lines []line) bool {
	for i, name := range lines[0].cells {
		values := count(lines[1:], func(l line) bool { return isValue(l.cell(i)) })
		filled := count(lines[1:], func(l line) bool { return l.cell(i) != "" })
		if name != "" && !isValue(name) && 2*values > filled {
			return true
		}
	}
	return false
}

// isSetOff reports whether the lines above start are laid out as titles: parted from it by a
// blank line, or single cells in a row as wide as the table, as a spreadsheet saves them.
func isSetOff(lines []line, start int) bool {
	return lines[start].afterBlank || !slices.ContainsFunc(lines[:start], func(l line) bool {
		return l.filled() > 1 || len(l.cells) < len(lines[start].cells)
	})
}

// isLoneTitle reports whether the first line, a single cell, may be a title over one column.
func isLoneTitle(lines []line) bool {
	return len(lines) > 1 && lines[0].filled() == 1 && lines[1].afterBlank && lines[1].values() == 0 &&
		!slices.ContainsFunc(lines[2:], func(l line) bool { return l.afterBlank })
}

// continuesTable reports whether the wider line at start is a row under the first line: a faulty
// one, or in a file of one column, a value with a delimiter in it.
func continuesTable(lines []line, start int) bool {
	first, wide := lines[0], lines[start]
	if first.values() > 0 {
		return false
	}
	if first.filled() > 1 {
		return wide.values() > 0
	}
	narrow := count(lines[1:], func(l line) bool { return l.reach() <= 1 })
	return wide.values() == wide.filled() || 2*narrow >= len(lines)-1
}
