package row

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

const (
	dateLength      = len("2006-01-02")
	clockLength     = len("15:04:05")
	timestampLength = dateLength + 1 + clockLength
	utcSuffix       = "+00"
	eraSuffix       = " BC"
)

// ZeroInstant is MySQL's placeholder for a missing TIMESTAMP. That type holds no other date with zeros.
const ZeroInstant = "0000-00-00 00:00:00" + utcSuffix

var errSkippedTime = errors.New("a time that does not exist in the time zone, whose clocks skip it")

// FromTime returns the value that a column of this dated type holds for the moment. What the
// column cannot keep is cut off, not rounded, so that the value is never later than the moment.
func (t *Type) FromTime(moment time.Time) (Value, error) {
	step := time.Duration(pow10[MaxTimeScale-t.Scale])
	switch t.Tick {
	case MinuteTick:
		step = time.Minute
	case ThreeHundredthTick:
		step = 10 * time.Millisecond
	case DecimalTick:
	}
	return t.Parse(string(AppendTime(nil, moment.Truncate(step).In(t.zone()), t.Kind)))
}

// ToTime returns the moment that a value of this dated type stands for. A date stands for the
// start of its day, and a time in the repeated hour for the later instant. The infinities become
// moments beyond all others.
func (t *Type) ToTime(v Value) (time.Time, error) {
	const beyond = 9_999_999
	switch v.Text() {
	case "infinity":
		return time.Date(beyond, 1, 1, 0, 0, 0, 0, time.UTC), nil
	case "-infinity":
		return time.Date(-beyond, 1, 1, 0, 0, 0, 0, time.UTC), nil
	}
	text := []byte(v.Text())
	if t.Compact {
		text = ExpandDate(text)
	}
	written, ok := parseTimestamp(text)
	if !ok {
		return time.Time{}, errsSyntax[t.Kind]
	}
	return written.in(t.zone()), nil
}

var pow10 = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// AppendTime appends the canonical text of a Date, Time, Timestamp or Instant, unrounded.
// All but an Instant show the moment's own wall clock.
func AppendTime(dst []byte, moment time.Time, kind Kind) []byte {
	if kind == Instant {
		moment = moment.UTC()
	}
	year, month, day := moment.Date()
	if kind != Time {
		shown := max(year, 1-year)
		if shown > 9999 {
			dst = strconv.AppendInt(dst, int64(shown/10000), 10)
		}
		dst = appendPair(appendPair(dst, shown/100%100), shown%100)
		dst = appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
	}
	if kind == Timestamp || kind == Instant {
		dst = append(dst, ' ')
	}
	if kind != Date {
		dst = appendClock(dst, moment)
	}
	if kind == Instant {
		dst = append(dst, utcSuffix...)
	}
	if year < 1 && kind != Time {
		dst = append(dst, eraSuffix...)
	}
	return dst
}

func appendClock(dst []byte, moment time.Time) []byte {
	hour, minute, second := moment.Clock()
	dst = appendPair(append(appendPair(append(appendPair(dst, hour), ':'), minute), ':'), second)
	if nanos := moment.Nanosecond(); nanos > 0 {
		point := len(dst)
		dst = bytes.TrimRight(strconv.AppendInt(dst, int64(1e9+nanos), 10), "0")
		dst[point] = '.'
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func (t *Type) appendTime(dst, text []byte) (out []byte, loss Loss, err error) {
	if out, ok := t.appendSameDay(dst, text); ok {
		return out, Exact, nil
	}
	if t.Compact {
		return t.appendCompactDate(dst, text)
	}
	if t.Kind == Time {
		return t.appendTimeOfDay(dst, text)
	}
	written, ok := parseTimestamp(text)
	if !ok {
		out, err = t.appendSpecialDate(dst, text)
		return out, Exact, err
	}
	moment, loss, err := t.resolve(written)
	if err != nil {
		return nil, Exact, err
	}
	stored := t.round(moment)
	if year := stored.Year(); !t.Infinite && (year < 1 || year > 9999) {
		return nil, Exact, errRange
	}
	return AppendTime(dst, stored, t.Kind), loss | roundedIf(written.cut || !stored.Equal(moment)), nil
}

func (t *Type) appendCompactDate(dst, text []byte) (out []byte, loss Loss, err error) {
	var buf [dateLength]byte
	plain := Type{Kind: Date, Zone: t.Zone}
	date, loss, err := plain.appendTime(buf[:0], ExpandDate(text))
	if err != nil {
		return nil, Exact, err
	}
	return append(append(append(dst, date[:4]...), date[5:7]...), date[8:]...), loss, nil
}

// resolve returns the Instant that was written, or for other kinds the wall clock, as a UTC time.
func (t *Type) resolve(written timestamp) (time.Time, Loss, error) {
	switch {
	case t.Kind != Instant && (!written.zoned || t.Kind == Date && written.isMidnight()):
		return written.wall, Exact, nil
	case t.Kind != Instant:
		return wallClock(written.in(t.zone())), Exact, nil
	case written.zoned || t.zone() == time.UTC:
		return written.in(time.UTC), Exact, nil
	}
	switch first, last, skipped := instantsOf(written.wall, t.Zone); {
	case skipped && !written.isMidnight(): // A day without a midnight still has a start.
		return last, Exact, errSkippedTime
	case !first.Equal(last):
		return last.UTC(), Ambiguous, nil
	default:
		return last.UTC(), Exact, nil
	}
}

func (t *Type) round(moment time.Time) time.Time {
	switch {
	case t.Kind == Date:
		return moment.Truncate(24 * time.Hour)
	case t.Tick == MinuteTick:
		return moment.Round(time.Minute)
	case t.Tick == ThreeHundredthTick: // shown, as SQL Server shows it, in whole milliseconds
		ticks := (int64(moment.Nanosecond())*300 + 5e8) / 1e9
		return moment.Truncate(time.Second).Add(time.Duration((ticks*10+1)/3) * time.Millisecond)
	default:
		return moment.Round(time.Duration(pow10[MaxTimeScale-t.Scale]))
	}
}

func (t *Type) appendTimeOfDay(dst, text []byte) (out []byte, loss Loss, err error) {
	const day = 24 * time.Hour
	clock, cut, rest, ok := parseClock(text)
	if !ok || len(rest) > 0 {
		return nil, Exact, errsSyntax[Time]
	}
	stored := clock.Round(time.Duration(pow10[MaxTimeScale-t.Scale]))
	if stored == day {
		return append(dst, "24:00:00"...), roundedIf(cut || stored != clock), nil
	}
	return appendClock(dst, time.Time{}.Add(stored)), roundedIf(cut || stored != clock), nil
}

// appendSpecialDate handles the dates that are on no calendar: the infinities and MySQL's zeros.
func (t *Type) appendSpecialDate(dst, text []byte) ([]byte, error) {
	switch {
	case t.Infinite && spelled(text, "infinity", "+infinity"):
		return append(dst, "infinity"...), nil
	case t.Infinite && spelled(text, "-infinity"):
		return append(dst, "-infinity"...), nil
	case !t.ZeroDates || !isZeroDate(text):
		return nil, errsSyntax[t.Kind]
	}
	// Read the time of day with a real date, and then put the zeros back.
	const realDay = "2000-01-01"
	plain := Type{Kind: t.Kind, Scale: t.Scale}
	out, _, err := plain.appendTime(dst, append([]byte(realDay), text[dateLength:]...))
	if err == nil {
		copy(out[len(dst):], text[:dateLength])
	}
	return out, err
}

func isZeroDate(text []byte) bool {
	if len(text) < dateLength || CountDigits(text) != 4 || text[4] != '-' || text[7] != '-' {
		return false
	}
	month, day := pair(text[5:]), pair(text[8:])
	return month <= 12 && day <= 31 && (month == 0 || day == 0 || string(text[:4]) == "0000")
}
