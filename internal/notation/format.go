package notation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// centuryPivot is the first two-digit year that means 19xx, as in POSIX and in Go.
const centuryPivot = 69

// A field is what one step of a format reads.
type field uint8

const (
	literal field = iota
	year
	month
	day
	hour
	minute
	second
)

// A step reads literal text, a month's name, or a number of least to most digits.
type step struct {
	field       field
	text        string
	least, most int
}

// tokens are the words of a format, in upper case, each before those that it starts with.
var tokens = []step{
	{year, "YYYY", 4, 4}, {year, "YY", 2, 2},
	{month, "MONTH", 0, 0}, {month, "MMMM", 0, 0}, {month, "MON", 0, 0}, {month, "MMM", 0, 0},
	{minute, "MI", 2, 2}, {month, "MM", 1, 2}, {month, "M", 1, 2},
	{day, "DD", 1, 2}, {day, "D", 1, 2},
	{hour, "HH24", 1, 2}, {hour, "HH12", 1, 2}, {hour, "HH", 1, 2}, {hour, "H", 1, 2},
	{second, "SS", 2, 2},
}

// formatTail matches the words for a fraction, AM or PM, and a zone at a format's end. These are
// read after any time, and so need no steps.
var formatTail = regexp.MustCompile(`([.,](S{3,9}|F+\d?))?( ?(AM/PM|AM|PM|A|TT))?( ?(Z+|X+|TZ|TZH:TZM|OF))?$`)

// A format is a compiled [Options.DateFormat].
type format struct {
	date, time []step
	yearFirst  bool
	order      order
}

// compileFormat returns nil for an empty pattern.
func compileFormat(pattern string) (*format, error) {
	if pattern == "" {
		return nil, nil
	}
	steps, err := splitFormat(formatTail.ReplaceAllString(strings.ToUpper(strings.TrimSpace(pattern)), ""))
	if err != nil {
		return nil, err
	}
	y, m, d := indexOf(steps, year), indexOf(steps, month), indexOf(steps, day)
	end := max(y, m, d) + 1
	f := &format{date: steps[:end], time: steps[end:], yearFirst: y < m && y < d}
	switch {
	case min(y, m, d) < 0:
		return nil, errors.New("it needs a year, a month and a day")
	case slices.ContainsFunc(f.date, func(s step) bool { return s.field >= hour }):
		return nil, errors.New("the time must follow the date")
	case m < d:
		f.order = monthFirst
	}
	return f, nil
}

func splitFormat(pattern string) (steps []step, err error) {
	pattern = strings.NewReplacer("'T'", "T", `"T"`, "T").Replace(pattern)
	for pattern != "" {
		next := step{text: pattern[:1]}
		if i := slices.IndexFunc(tokens, func(t step) bool { return strings.HasPrefix(pattern, t.text) }); i >= 0 {
			next = tokens[i]
		} else if isLetter(pattern[0]) && pattern[0] != 'T' {
			return nil, fmt.Errorf("%s means nothing", next.text)
		}
		if next.text == "MM" && indexOf(steps, hour) >= 0 && indexOf(steps, minute) < 0 {
			next.field = minute
		}
		if next.field != literal && indexOf(steps, next.field) >= 0 {
			return nil, fmt.Errorf("%s is one too many", next.text)
		}
		// Numbers with nothing between them can be told apart only by their width.
		if last := len(steps) - 1; last >= 0 && next.most > 0 && steps[last].most > 0 {
			next.least, steps[last].least = next.most, steps[last].most
		}
		steps, pattern = append(steps, next), pattern[len(next.text):]
	}
	return steps, nil
}

func indexOf(steps []step, f field) int {
	return slices.IndexFunc(steps, func(s step) bool { return s.field == f })
}

// read reports whether text has the format's shape. Its time may be missing or in a usual
// notation, since one format serves all the columns of a file.
func (f *format) read(text []byte) (d date, ok bool) {
	s := scanner(text)
	var values [second + 1]int
	if !readSteps(&s, f.date, &values) {
		return d, false
	}
	d.year, d.month, d.day = values[year], values[month], values[day]
	if rest := s; len(f.time) > 0 && readSteps(&rest, f.time, &values) {
		d.clock = clock{hour: values[hour], minute: values[minute], second: values[second]}
		if indexOf(f.time, second) >= 0 {
			d.clock.readFraction(&rest)
		}
		if indexOf(f.time, hour) < 0 && rest.done() { // The format only ends in literal text.
			return date{year: d.year, month: d.month, day: d.day}, true
		}
		if d.clock.finish(rest) {
			return d, true
		}
	}
	return d, d.clock.readAfterDate(s)
}

func readSteps(s *scanner, steps []step, values *[second + 1]int) bool {
	for _, step := range steps {
		n := -1
		switch {
		case step.most > 0:
			n = s.number(step.least, step.most)
		case step.field == month:
			n = s.name(monthNames)
		case s.take(step.text):
			n = 0
		}
		if n < 0 {
			return false
		}
		if step.text == "YY" {
			n = 1900 + centuryPivot + (n+100-centuryPivot)%100
		}
		values[step.field] = n
	}
	return true
}
