package row

import (
	"bytes"
	"time"
)

// A timestamp is a date and time as they were written.
type timestamp struct {
	wall   time.Time // the wall clock, held as a UTC time
	offset time.Duration
	zoned  bool
	cut    bool // digits beyond the nanosecond were dropped
}

// in returns the moment, in zone. A timestamp without an offset is taken to be in that zone.
// In the hour that is repeated when the clocks go back, it means the later instant.
func (ts timestamp) in(zone *time.Location) time.Time {
	if ts.zoned || zone == time.UTC {
		return ts.wall.Add(-ts.offset).In(zone)
	}
	_, last, _ := instantsOf(ts.wall, zone)
	return last
}

// isMidnight reports whether the timestamp may stand for a whole day, as many programs write one.
func (ts timestamp) isMidnight() bool { return ts.wall.Equal(ts.wall.Truncate(24 * time.Hour)) }

// ExpandDate rewrites a date of the form 20260131 as 2026-01-31. It returns any other text as it is.
func ExpandDate(text []byte) []byte {
	if len(text) != len("20260131") || CountDigits(text) != len(text) {
		return text
	}
	return []byte{text[0], text[1], text[2], text[3], '-', text[4], text[5], '-', text[6], text[7]}
}

// parseTimestamp reads 2026-01-31, then optionally a time after T or a space, a zone, and BC.
func parseTimestamp(text []byte) (ts timestamp, ok bool) {
	text, beforeChrist := bytes.CutSuffix(text, []byte(eraSuffix))
	year, text, okYear := cutNumber(text, "", 4, 7)
	month, text, okMonth := cutNumber(text, "-", 1, 2)
	day, text, okDay := cutNumber(text, "-", 1, 2)
	if !okYear || !okMonth || !okDay || year == 0 {
		return ts, false
	}
	if beforeChrist {
		year = 1 - year
	}
	if !isDay(year, month, day) {
		return ts, false
	}
	ts.wall = time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if len(text) == 0 {
		return ts, true
	}
	if text[0] != ' ' && text[0] != 'T' && text[0] != 't' {
		return ts, false
	}
	var clock time.Duration
	if clock, ts.cut, text, ok = parseClock(text[1:]); !ok {
		return ts, false
	}
	ts.wall = ts.wall.Add(clock)
	if ts.zoned = len(text) > 0; ts.zoned {
		ts.offset, ok = parseOffset(bytes.TrimPrefix(text, []byte(" ")))
	}
	return ts, ok
}

// parseClock reads 9:30, 09:30:15 or 09:30:15.25, up to 24:00:00.
func parseClock(text []byte) (clock time.Duration, cut bool, rest []byte, ok bool) {
	hour, text, okHour := cutNumber(text, "", 1, 2)
	minute, text, okMinute := cutNumber(text, ":", 2, 2)
	second, text, hasSecond := cutNumber(text, ":", 2, 2)
	clock = time.Duration((hour*60+minute)*60+second) * time.Second
	if hasSecond && len(text) > 1 && (text[0] == '.' || text[0] == ',') && isDigit(text[1]) {
		end := 1 + CountDigits(text[1:])
		kept := min(end-1, MaxTimeScale)
		fraction, _, _ := cutNumber(text[1:1+kept], "", 1, MaxTimeScale)
		clock += time.Duration(fraction * pow10[MaxTimeScale-kept])
		cut, text = len(bytes.Trim(text[1+kept:end], "0")) > 0, text[end:]
	}
	return clock, cut, text, okHour && okMinute && minute < 60 && second < 60 && clock <= 24*time.Hour
}

// parseOffset reads Z, UTC, GMT, +01, +0130, +01:30 or +01:30:15.
func parseOffset(text []byte) (offset time.Duration, ok bool) {
	if spelled(text, "z", "utc", "gmt") {
		return 0, true
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	rest := text[1:]
	for _, unit := range [...]time.Duration{time.Hour, time.Minute, time.Second} {
		if len(rest) < 2 || pair(rest) > 59 {
			return 0, false
		}
		offset, rest = offset+time.Duration(pair(rest))*unit, rest[2:]
		if len(rest) == 0 {
			break
		}
		rest = bytes.TrimPrefix(rest, []byte(":"))
	}
	if text[0] == '-' {
		offset = -offset
	}
	return offset, len(rest) == 0 && offset.Abs() < 24*time.Hour
}

// cutNumber reads a prefix and then between least and most digits. If it cannot, rest is text.
func cutNumber(text []byte, prefix string, least, most int) (n int, rest []byte, ok bool) {
	if len(text) < len(prefix) || string(text[:len(prefix)]) != prefix {
		return 0, text, false
	}
	rest = text[len(prefix):]
	count := CountDigits(rest)
	if count < least || count > most {
		return 0, text, false
	}
	for _, c := range rest[:count] {
		n = n*10 + int(c-'0')
	}
	return n, rest[count:], true
}
