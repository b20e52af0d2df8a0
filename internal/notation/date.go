package notation

import (
	"time"

	"github.com/rowdelta/rowdelta/row"
)

var (
	monthNames = []string{
		"january", "february", "march", "april", "may", "june",
		"july", "august", "september", "october", "november", "december",
	}
	weekdayNames = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
)

// An order says which of two numbers before a year is the day.
type order uint8

const (
	dayFirst order = iota
	monthFirst
)

// A spelling is how a date gives its day and month.
type spelling uint8

const (
	unambiguous spelling = iota // with the year first, a month's name, or in the user's format
	dotted                      // 31.01.2026, which is day first wherever it is used
	either                      // 03/02/2026 or 03-02-2026, held as if it were day first
	codeLike                    // 20260131 or 2026-1-3: a date only in a column that is known to hold dates
)

// A date is a calendar day as it was written, with its time if it has one.
type date struct {
	year, month, day int
	spelling         spelling
	shortYear        bool
	clock            clock
}

// readDate reads the shape of a date in any of the usual notations. It may not be on the calendar.
func readDate(text []byte) (d date, ok bool) {
	s := scanner(text)
	if s.name(weekdayNames) > 0 {
		s.take(",")
		s.skipSpaces()
	}
	switch row.CountDigits(s) {
	case 0:
		ok = d.readMonthName(&s)
	case 1, 2:
		ok = d.readYearLast(&s)
	case len("2026"):
		ok = d.readYearFirst(&s)
	case len("20260131"), len("20260131235959"):
		d.year, d.month, d.day, d.spelling = s.number(4, 4), s.number(2, 2), s.number(2, 2), codeLike
		return d, d.clock.readCompact(s) || d.clock.readAfterDate(s)
	}
	return d, ok && d.clock.readAfterDate(s)
}

// readMonthName reads Jan 31, 2026.
func (d *date) readMonthName(s *scanner) bool {
	if d.month = s.name(monthNames); d.month < 0 || !s.take(". ", "  ", " ", "-", "/") {
		return false
	}
	d.day = s.number(1, 2)
	s.take("st", "nd", "rd", "th")
	return s.take(", ", ",", " ", "-", "/") && d.readYear(s)
}

// readYearLast reads 31.01.2026, 31/01/2026, 1/31/2026 and 31-Jan-2026.
func (d *date) readYearLast(s *scanner) bool {
	d.day = s.number(1, 2)
	separator := s.skip(". ", ".", "/", "-", " ")
	if d.month = s.name(monthNames); d.month > 0 {
		s.take(". ", ", ", separator)
		return d.readYear(s)
	}
	switch separator {
	case ". ", ".":
		d.spelling = dotted
	case "/", "-":
		d.spelling = either
	default:
		return false
	}
	d.month = s.number(1, 2)
	return s.take(separator) && d.readYear(s)
}

// readYearFirst reads 2026-01-31, 2026/1/31, 2026.01.31 and 2026-Jan-31.
func (d *date) readYearFirst(s *scanner) bool {
	d.year = s.number(4, 4)
	before := len(*s)
	separator := s.skip("-", "/", ".")
	if d.month = s.name(monthNames); d.month < 0 {
		d.month = s.number(1, 2)
	}
	if separator == "" || !s.take(separator) {
		return false
	}
	d.day = s.number(1, 2)
	if separator != "/" && before-len(*s) < len("-01-31") {
		d.spelling = codeLike
	}
	return true
}

func (d *date) readYear(s *scanner) bool {
	digits := row.CountDigits(*s)
	d.year, d.shortYear = s.number(2, 4), digits == 2
	return digits == 2 || digits == 4
}

// in returns the date as read in the given order, and whether the calendar has that day.
func (d date) in(o order) (date, bool) {
	if o == monthFirst && d.spelling == either {
		d.day, d.month = d.month, d.day
	}
	if d.shortYear || d.year < 1 || d.month < 1 || d.month > 12 || d.day < 1 || o == monthFirst && d.spelling == dotted {
		return d, false
	}
	const shortestMonth = 28
	return d, d.day <= shortestMonth || d.midnight().Day() == d.day
}

func (d *date) midnight() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

// append writes the date in ISO 8601.
func (d *date) append(dst []byte) []byte {
	dst = appendPair(appendPair(dst, d.year/100), d.year%100)
	dst = appendPair(append(dst, '-'), d.month)
	dst = appendPair(append(dst, '-'), d.day)
	if d.clock.given {
		dst = d.clock.append(append(dst, ' '))
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// dateReadings is a text read in each order.
type dateReadings struct {
	dates [2]date
	ok    [2]bool
	// formatted says that the text has the shape of the user's format, whether or not there is such a day.
	formatted bool
}

// readDates reads text in the format, if there is one, else in any notation that agrees with it.
func readDates(text []byte, f *format) (r dateReadings) {
	var d date
	if f != nil {
		d, r.formatted = f.read(text)
	}
	shaped := r.formatted
	if !shaped {
		d, shaped = readDate(text)
	}
	if !shaped {
		return r
	}
	r.dates[dayFirst], r.ok[dayFirst] = d.in(dayFirst)
	r.dates[monthFirst], r.ok[monthFirst] = d.in(monthFirst)
	if f != nil && !f.yearFirst && (d.spelling == either || d.spelling == dotted) {
		r.ok[1-f.order] = false
	}
	return r
}

// ambiguous reports whether the text is two different days, as 03/02/2026 is.
func (r *dateReadings) ambiguous() bool {
	return r.ok[dayFirst] && r.ok[monthFirst] && r.dates[dayFirst].day != r.dates[monthFirst].day
}
