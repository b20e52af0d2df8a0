package notation

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/rowdelta/rowdelta/row"
)

const (
	exactFloatDigits   = 15 // so many significant digits always survive a 64-bit float
	exactIntegerDigits = 18 // and so many always fit a 64-bit integer
)

// A profile says which types could hold all the values of a column.
type profile struct {
	filled     bool
	notBoolean bool
	numbers    [len(marks)]numberProfile
	dates      dateProfile
}

func (p *profile) notNumber() bool {
	return p.numbers[point].has(broken) && p.numbers[comma].has(broken)
}

// isText reports whether no further value can make the column anything but text.
func (p *profile) isText() bool { return p.notBoolean && p.dates.broken && p.notNumber() }

func (p *profile) merge(other *profile) {
	p.filled = p.filled || other.filled
	p.notBoolean = p.notBoolean || other.notBoolean
	for m, o := range other.numbers {
		n := &p.numbers[m]
		*n = numberProfile{n.traits | o.traits, max(n.scale, o.scale), max(n.digits, o.digits)}
	}
	d, o := &p.dates, &other.dates
	*d = dateProfile{d.broken || o.broken, d.timed || o.timed, d.zoned || o.zoned, max(d.scale, o.scale)}
}

// A trait is something that at least one number of a column shows.
type trait uint8

const (
	broken       trait = 1 << iota // no number, or one whose spelling would be lost: 007, +49, -0, (1)
	fractional                     // 1.5
	scientific                     // 1.5e3 or 1e-5
	bareExponent                   // 12E3, which is as likely a code
	looseGroups                    // 192.168.100.200 or 555 123 456, likewise
	beyondInteger
	beyondFloat
)

// A numberProfile describes a column's values as read with one decimal mark.
type numberProfile struct {
	traits        trait
	scale, digits int
}

func (p *numberProfile) has(t trait) bool { return p.traits&t != 0 }

func (p *numberProfile) add(n *number, ok bool) {
	if p.has(broken) || !ok || n.isCode() {
		p.traits |= broken
		return
	}
	scale, digits := n.measure()
	p.scale, p.digits = max(p.scale, scale), max(p.digits, digits)
	switch {
	case n.exponent != nil && (n.marked || row.CountDigits(n.exponent) == 0):
		p.traits |= scientific
	case n.exponent != nil:
		p.traits |= bareExponent
	case n.marked:
		p.traits |= fractional
	case n.separator == "." || n.separator == " ":
		p.traits |= looseGroups
	}
	if digits > exactFloatDigits || n.exponent != nil {
		p.traits |= n.limits(digits)
	}
}

// isCode reports whether a numeric column would drop something that the text may mean.
func (n *number) isCode() bool {
	zeroFirst := len(n.whole) > 0 && n.whole[0] == '0'
	return n.plus || n.bracketed || zeroFirst && (len(n.whole) > 1 || n.negative && !n.marked) || n.marked && len(n.fraction) == 0
}

// limits returns the traits that tell which types are too narrow for the number.
func (n *number) limits(digits int) (t trait) {
	var in, out [64]byte
	plain := n.append(in[:0])
	if digits > exactIntegerDigits && !n.marked {
		if _, err := strconv.ParseInt(string(plain), 10, 64); err != nil {
			t |= beyondInteger
		}
	}
	f, err := strconv.ParseFloat(string(plain), 64)
	given, kept := significand(plain), significand(strconv.AppendFloat(out[:0], f, 'e', -1, 64))
	switch {
	case err != nil, f == 0 && len(given) > 0, len(n.exponent) > len("-308"):
		t |= broken
	case !bytes.Equal(given, kept):
		t |= beyondFloat
	}
	return t
}

// significand returns the significant digits of a plain number, in the number's own memory.
func significand(plain []byte) []byte {
	plain, _, _ = bytes.Cut(plain, []byte("e"))
	return bytes.Trim(slices.DeleteFunc(plain, func(c byte) bool { return c == '.' }), "-0")
}

// A dateProfile describes a column's values as dates.
type dateProfile struct {
	broken, timed, zoned bool
	scale                int
}

func (p *dateProfile) add(r *dateReadings) {
	d := &r.dates[dayFirst]
	p.timed, p.zoned = p.timed || d.clock.given, p.zoned || d.clock.zoned
	p.scale = max(p.scale, len(bytes.TrimRight(d.clock.fraction, "0")))
	// An offset can carry the first or the last day into a year that no column holds.
	atEdge := d.year == 1 && d.month == 1 && d.day == 1 && d.clock.offset > 0 ||
		d.year == 9999 && d.month == 12 && d.day == 31 && d.clock.offset < 0
	if !r.ok[dayFirst] && !r.ok[monthFirst] || d.spelling == codeLike || p.scale > row.MaxTimeScale || atEdge {
		p.broken = true
	}
}
