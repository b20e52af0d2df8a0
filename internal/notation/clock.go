package notation

import "github.com/rowdelta/rowdelta/row"

// A clock is a time of day as it was written, in 24 hours.
type clock struct {
	given                bool
	hour, minute, second int
	fraction             []byte
	zoned                bool
	offset               int // minutes east of UTC
}

// readAfterDate reads all that follows a date: nothing, or a separator and a time.
func (c *clock) readAfterDate(s scanner) bool {
	*c = clock{}
	if s.done() {
		return true
	}
	if !s.take("T", "t", ", ", " at ", " ") {
		return false
	}
	s.skipSpaces()
	return c.read(s)
}

// read reads all of 9:30, 21:30:15.25+01:00, 9:30 PM or 9 PM.
func (c *clock) read(s scanner) bool {
	c.hour = s.number(1, 2)
	if !s.take(":") {
		s.skipSpaces()
		return !s.done() && (s[0]|0x20 == 'a' || s[0]|0x20 == 'p') && c.finish(s)
	}
	c.minute = s.number(2, 2)
	if s.take(":") {
		c.second = s.number(2, 2)
		c.readFraction(&s)
	}
	return c.finish(s)
}

// readCompact reads all of 213015 or T213015Z.
func (c *clock) readCompact(s scanner) bool {
	s.take("T", " ")
	c.hour, c.minute, c.second = s.number(2, 2), s.number(2, 2), s.number(2, 2)
	c.readFraction(&s)
	return c.finish(s)
}

func (c *clock) readFraction(s *scanner) {
	if len(*s) > 1 && row.CountDigits((*s)[1:]) > 0 && s.take(".", ",") {
		c.fraction = s.digits()
	}
}

// finish reads AM or PM and the zone, and reports whether that was all and the time exists.
func (c *clock) finish(s scanner) bool {
	c.given = true
	s.skipSpaces()
	am := s.takeFold("am", "a.m.")
	if pm := !am && s.takeFold("pm", "p.m."); am || pm {
		if c.hour < 1 || c.hour > 12 {
			return false
		}
		if c.hour %= 12; pm {
			c.hour += 12
		}
	}
	s.skipSpaces()
	return c.readZone(s) && min(c.hour, c.minute, c.second) >= 0 && c.hour < 24 && max(c.minute, c.second) < 60
}

// readZone reads nothing, Z, UTC, +01, +0130, +01:30 or GMT+1. Names such as CST and IST each
// stand for several zones, and are not read.
func (c *clock) readZone(s scanner) bool {
	c.zoned = !s.done()
	s.takeFold("z", "utc", "gmt")
	sign := s.skip("+", "-", unicodeMinus)
	if sign == "" {
		return s.done()
	}
	hours, minutes := s.number(1, 2), 0
	if s.take(":") || !s.done() {
		minutes = s.number(2, 2)
	}
	if c.offset = hours*60 + minutes; sign != "+" {
		c.offset = -c.offset
	}
	return s.done() && min(hours, minutes) >= 0 && hours < 24 && minutes < 60
}

// append writes the time in ISO 8601.
func (c *clock) append(dst []byte) []byte {
	dst = appendPair(dst, c.hour)
	dst = appendPair(append(dst, ':'), c.minute)
	dst = appendPair(append(dst, ':'), c.second)
	if len(c.fraction) > 0 {
		dst = append(append(dst, '.'), c.fraction...)
	}
	if !c.zoned {
		return dst
	}
	sign, offset := byte('+'), c.offset
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPair(append(dst, sign), offset/60)
	return appendPair(append(dst, ':'), offset%60)
}
