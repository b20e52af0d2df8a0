package notation

import (
	"bytes"

	"github.com/rowdelta/rowdelta/row"
)

// A shape is all that a survey could learn from a plain number or an ISO 8601 date. Most of a
// column's values have one of a few shapes, and only the first of each needs to be read in full.
// Zero is the shape of all other values.
type shape uint64

// recentShapes are some of those that a column has had.
type recentShapes [64]shape

// has reports whether a shape is known to have been seen, and notes it.
func (r *recentShapes) has(s shape) bool {
	const spread = 0x9e3779b97f4a7c15
	slot := &r[s*spread>>58]
	seen := *slot == s && s != 0
	*slot = s
	return seen
}

// numberShape knows numbers like -12.50 that a float can hold. Their shape is where the point is,
// and where the significant digits are.
func numberShape(text []byte) shape {
	if len(text) > exactFloatDigits && !anyFloat.Keeps(text) {
		return 0
	}
	var point, first, last, sign shape // The positions count from 1.
	for i, c := range text {
		switch at := shape(i + 1); {
		case c-'1' < 9:
			if last = at; first == 0 {
				first = at
			}
		case c == '0':
		case c == '.' && point == 0:
			point = at
		case c == '-' && i == 0:
			sign = 1
		default:
			return 0
		}
	}
	if last < point || point == 0 {
		last = 0 // Zeros at the end of the whole part count as any other digit.
	}
	return shape(len(text)) | point<<8 | first<<16 | last<<24 | sign<<32
}

// dateShape knows real days and times like 2026-01-31 and 2026-01-31T23:59:59.50+01:00. Their
// shape is the separator, the fraction's digits, and the zone as it is written.
func dateShape(text []byte) shape {
	const dateEnd, clockEnd, longestZone = len("2026-01-31"), len("2026-01-31T23:59:59"), len("+01:00")
	if len(text) < dateEnd || !anyDate.Keeps(text[:dateEnd]) || text[0] == '0' || text[0] == '9' { // The first and last years are special.
		return 0
	}
	if len(text) == dateEnd {
		return 1
	}
	if len(text) < clockEnd || text[dateEnd] != ' ' && text[dateEnd] != 'T' || !anyClock.Keeps(text[dateEnd+1:clockEnd]) {
		return 0
	}
	var fraction []byte
	zone, hasPoint := bytes.CutPrefix(text[clockEnd:], []byte("."))
	if hasPoint {
		fraction, zone = zone[:row.CountDigits(zone)], zone[row.CountDigits(zone):]
	}
	if hasPoint && len(fraction) == 0 || len(fraction) > row.MaxTimeScale || len(zone) > longestZone || !isOffsetOrNone(zone) {
		return 0
	}
	s := shape(text[dateEnd]) | shape(len(fraction))<<8 | shape(len(bytes.TrimRight(fraction, "0")))<<12
	for i, c := range zone {
		s |= shape(c) << (16 + 8*i)
	}
	return s
}

// isOffsetOrNone is false of AM and PM, which suit only some hours.
func isOffsetOrNone(zone []byte) bool {
	return len(zone) == 0 || (zone[0] == 'Z' || zone[0] == '+' || zone[0] == '-') && zone[len(zone)-1] != 0
}

var anyFloat, anyDate, anyClock = row.Type{Kind: row.Float}, row.Type{Kind: row.Date}, row.Type{Kind: row.Time}
