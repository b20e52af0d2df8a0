package notation

import (
	"bytes"

	"github.com/rowdelta/rowdelta/row"
)

// A scanner is the unread rest of a value. A method that finds nothing consumes nothing.
type scanner []byte

func (s *scanner) done() bool { return len(*s) == 0 }

// skip consumes the first of the prefixes that is there, and returns it.
func (s *scanner) skip(prefixes ...string) string {
	for _, prefix := range prefixes {
		if len(*s) >= len(prefix) && string((*s)[:len(prefix)]) == prefix {
			*s = (*s)[len(prefix):]
			return prefix
		}
	}
	return ""
}

// take consumes one of the prefixes, and reports whether one was there.
func (s *scanner) take(prefixes ...string) bool { return s.skip(prefixes...) != "" }

// takeFold is take for words in any letter case.
func (s *scanner) takeFold(words ...string) bool {
	for _, word := range words {
		if len(*s) >= len(word) && bytes.EqualFold((*s)[:len(word)], []byte(word)) {
			*s = (*s)[len(word):]
			return true
		}
	}
	return false
}

func (s *scanner) skipSpaces() { *s = bytes.TrimSpace(*s) }

// digits consumes all the digits that come next.
func (s *scanner) digits() []byte {
	digits := (*s)[:row.CountDigits(*s)]
	*s = (*s)[len(digits):]
	return digits
}

// number consumes up to most digits, and returns -1 if there are fewer than least.
func (s *scanner) number(least, most int) int {
	count := min(row.CountDigits(*s), most)
	if count < least {
		return -1
	}
	n := 0
	for _, digit := range (*s)[:count] {
		n = n*10 + int(digit-'0')
	}
	*s = (*s)[count:]
	return n
}

// name consumes one of the names, in full or cut to three letters or more, and returns its
// position from 1. It returns -1 if none is there.
func (s *scanner) name(names []string) int {
	length := 0
	for length < len(*s) && isLetter((*s)[length]) {
		length++
	}
	if length < 3 {
		return -1
	}
	for i, name := range names {
		if length <= len(name) && s.takeFold(name[:length]) {
			return i + 1
		}
	}
	return -1
}

func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

// isOneOf reports whether text is one of the words, in any letter case.
func isOneOf(text []byte, words ...string) bool {
	for _, word := range words {
		if bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}
