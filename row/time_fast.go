package row

import (
	"bytes"
	"time"
)

// isCanonicalTime is a fast path: it recognizes most canonical values without any arithmetic.
func (t *Type) isCanonicalTime(text []byte) bool {
	switch t.Kind {
	case Date:
		return len(text) == dateLength && isCanonicalDate(text) && !t.Compact
	case Time:
		return t.isCanonicalClock(text)
	case Instant:
		var inUTC bool
		if text, inUTC = bytes.CutSuffix(text, []byte(utcSuffix)); !inUTC {
			return false
		}
	default:
	}
	return len(text) >= timestampLength && text[dateLength] == ' ' && t.Tick == DecimalTick &&
		isCanonicalDate(text) && t.isCanonicalClock(text[dateLength+1:])
}

// appendSameDay is a fast path for timestamps that need no calendar: those that are canonical but for a T,
// trailing zeros in the fraction, or an offset that leaves the day as it is.
func (t *Type) appendSameDay(dst, text []byte) (out []byte, ok bool) {
	if t.Kind != Timestamp && t.Kind != Instant || t.Tick != DecimalTick || len(text) < timestampLength ||
		text[dateLength] != ' ' && text[dateLength] != 'T' || !isCanonicalDate(text) {
		return nil, false
	}
	clock, zone := text[dateLength+1:timestampLength], text[timestampLength:]
	if len(zone) > 1 && zone[0] == '.' && isDigit(zone[1]) {
		end := timestampLength + 1 + CountDigits(zone[1:])
		clock, zone = bytes.TrimSuffix(bytes.TrimRight(text[dateLength+1:end], "0"), []byte(".")), text[end:]
	}
	var offset time.Duration
	if ok = t.isCanonicalClock(clock); ok && len(zone) > 0 {
		offset, ok = parseOffset(zone)
	}
	needsZone := t.zone() != time.UTC && (len(zone) > 0) != (t.Kind == Instant)
	minutes := pair(clock)*60 + pair(clock[3:]) - int(offset/time.Minute)
	if !ok || needsZone || offset%time.Minute != 0 || minutes < 0 || minutes >= 24*60 {
		return nil, false
	}
	dst = append(append(dst, text[:dateLength]...), ' ')
	dst = append(appendPair(append(appendPair(dst, minutes/60), ':'), minutes%60), clock[len("15:04"):]...)
	if t.Kind == Instant {
		dst = append(dst, utcSuffix...)
	}
	return dst, true
}

func isCanonicalDate(text []byte) bool {
	century, year := pair(text), pair(text[2:])
	return text[4] == '-' && text[7] == '-' && century < 100 && year < 100 && century+year > 0 &&
		isDay(century*100+year, pair(text[5:]), pair(text[8:]))
}

func (t *Type) isCanonicalClock(text []byte) bool {
	if len(text) < clockLength || text[2] != ':' || text[5] != ':' ||
		pair(text) > 23 || pair(text[3:]) > 59 || pair(text[6:]) > 59 {
		return false
	}
	fraction := len(text) - clockLength - 1
	return fraction < 0 || fraction > 0 && fraction <= t.Scale && text[clockLength] == '.' &&
		text[len(text)-1] != '0' && CountDigits(text[clockLength+1:]) == fraction
}

// pair returns the number that two digits spell, or 100 if they are not digits.
func pair(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return 100
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

var daysInMonth = [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func isDay(year, month, day int) bool {
	if month < 1 || month > 12 || day < 1 {
		return false
	}
	return day <= daysInMonth[month-1] ||
		month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}
