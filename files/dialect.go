package files

import (
	"bytes"
	"fmt"

	"github.com/rowdelta/rowdelta/source"
)

const quote = '"'

// A dialect is the grammar of a delimited file. The cutter, Next and Skip all find quoted fields
// through its two methods for that, and so cannot disagree on where a record ends.
type dialect struct {
	// delimiter is one character. In a file of one column it is the newline, which no line holds.
	delimiter []byte
	// newline is \n, with or without \r before it, or else \r.
	newline byte
	// spaced says that a space after a delimiter belongs to the delimiter, as in 1, "Ann".
	spaced bool
}

// openingQuote returns the position of the next quote that starts a field, or len(text). Text
// starts with a record, and from lies outside quoted fields.
func (d *dialect) openingQuote(text []byte, from int) int {
	for {
		at := indexFrom(text, from, quote)
		if at == len(text) || at == 0 || text[at-1] == d.newline || d.followsDelimiter(text, at) {
			return at
		}
		if d.spaced && text[at-1] == ' ' && at > 1 && d.followsDelimiter(text, at-1) {
			return at
		}
		from = at + 1
	}
}

func (d *dialect) followsDelimiter(text []byte, at int) bool {
	if len(d.delimiter) == 1 {
		return text[at-1] == d.delimiter[0]
	}
	return bytes.HasSuffix(text[:at], d.delimiter)
}

// tokenize returns a tokenizer of the block, or of a copy without the spaces of spaced delimiters.
func (d dialect) tokenize(block source.Block, nulls []string) tokenizer {
	if !d.spaced {
		return newTokenizer(d, nulls, block)
	}
	text, spaced := block.Data, append(bytes.Clone(d.delimiter), ' ')
	block.Data = make([]byte, 0, len(text))
	for from := 0; from < len(text); {
		open := d.openingQuote(text, from)
		block.Data = append(block.Data, bytes.ReplaceAll(text[from:open], spaced, d.delimiter)...)
		if from = open; open < len(text) {
			closing, _ := closingQuote(text, open)
			from = min(closing+1, len(text))
			block.Data = append(block.Data, text[open:from]...)
		}
	}
	d.spaced = false
	return newTokenizer(d, nulls, block)
}

// closingQuote returns the position of the quote that ends the field opened at open, or
// len(text), and reports whether there are doubled quotes between the two.
func closingQuote(text []byte, open int) (at int, doubled bool) {
	for from := open + 1; ; from, doubled = at+2, true {
		at = indexFrom(text, from, quote)
		if at+1 >= len(text) || text[at+1] != quote {
			return at, doubled
		}
	}
}

// indexFrom returns the position of the first c at or after from, or len(text).
func indexFrom(text []byte, from int, c byte) int {
	if i := bytes.IndexByte(text[from:], c); i >= 0 {
		return from + i
	}
	return len(text)
}

// wholeRecords finds the last newline that lies outside quoted fields.
func (d *dialect) wholeRecords(text []byte) int {
	last := 0 // the end of the last unquoted stretch that has a newline
	for from, newline := 0, -1; from < len(text); {
		if newline < from {
			newline = indexFrom(text, from, d.newline)
		}
		open := d.openingQuote(text, from)
		if newline < open {
			last = open
		}
		if open == len(text) {
			break
		}
		closing, _ := closingQuote(text, open)
		from = closing + 1
	}
	return bytes.LastIndexByte(text[:last], d.newline) + 1
}

func (d *dialect) checkOpenRecord(text []byte, origin string, line int64) error {
	for open := d.openingQuote(text, 0); open < len(text); {
		closing, _ := closingQuote(text, open)
		if closing == len(text) {
			return unclosedQuote(origin, line+d.countLines(text[:open]))
		}
		open = d.openingQuote(text, closing+1)
	}
	return nil
}

func (d *dialect) countLines(text []byte) int64 {
	return int64(bytes.Count(text, []byte{d.newline}))
}

func unclosedQuote(origin string, line int64) error {
	return fmt.Errorf("%s %d: a quote opens a field and is not closed", origin, line)
}

// findNewline returns the byte that ends the first line, which is \r only in files of old Macs.
func findNewline(head []byte) byte {
	quoted := false
	for i, c := range head {
		switch {
		case c == quote:
			// An odd quote within a word is an inch mark, and opens nothing.
			quoted = !quoted && (i == 0 || bytes.IndexByte([]byte(`"`+usualDelimiters), head[i-1]) >= 0)
		case quoted:
		case c == '\n':
			return '\n'
		case c == '\r':
			if bytes.HasPrefix(bytes.TrimLeft(head[i:], "\r"), []byte("\n")) {
				return '\n'
			}
			return '\r'
		}
	}
	return '\n'
}
