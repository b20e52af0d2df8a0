package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

var (
	errNoObject     = errors.New("not a JSON object")
	errAfterObject  = errors.New("text follows the JSON object")
	errCutOffObject = errors.New("the JSON object does not end on its line")
)

// A member is an object's key, and what is known of it.
type member struct {
	key     []byte
	content source.Content // of its value
	// lead is the text between the previous value and this one, such as ,"id": It is nil if the key has escapes.
	lead []byte
	// number is for the caller to set. It stays while the objects have the same key in this place, and is else negative.
	number int
}

// An objectParser splits JSON objects into members, without allocating.
//
// It only finds where each key and value ends, which takes a third of the time that a library needs
// to give them as tokens. Escapes, nested values and the reason why a text is not JSON are left to
// the library.
type objectParser struct {
	decimalComma bool

	members []member
	// values has each member's value as a field: nil for null, a string's content, or else JSON text.
	values [][]byte
	// newKeys is set when an object has a key that the one before it did not have in that place.
	newKeys bool
	scratch []byte
}

// forget makes the parser let go of the earlier texts.
func (p *objectParser) forget() { p.members, p.values = p.members[:0], p.values[:0] }

// parse returns the members of the object that is all of text, which is UTF-8 and has no white
// space at its ends. They are valid until the next call. The text must not change until forget is
// called, since the next is expected to have the same keys.
func (p *objectParser) parse(text []byte) ([]member, error) {
	if text[0] != '{' {
		return nil, errNoObject
	}
	p.scratch = p.scratch[:0]
	for n, at := 0, 0; at != notJSON; n++ {
		if n < len(p.members) && p.members[n].lead != nil && bytes.HasPrefix(text[at:], p.members[n].lead) {
			at = p.readValue(n, text, at+len(p.members[n].lead))
			continue
		}
		if next, c := skipSpace(text, max(at, 1)); c == '}' && next == len(text)-1 {
			return p.members[:n], nil
		}
		if n == maxColumns {
			return nil, errTooManyColumns
		}
		if n == len(p.members) {
			p.members, p.values = append(p.members, member{}), append(p.values, nil)
		}
		p.newKeys = true
		if at = p.readKey(&p.members[n], text, at); at != notJSON {
			at = p.readValue(n, text, at)
		}
	}
	return nil, explainObject(text)
}

// notJSON is what the functions below return in place of the position after what they have read.
const notJSON = -1

// skipSpace returns the position of the next byte that is not white space, and that byte, or zero at the end.
func skipSpace(text []byte, at int) (int, byte) {
	for ; at < len(text); at++ {
		if c := text[at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return at, c
		}
	}
	return at, 0
}

// readKey reads a member's lead. The first starts with the object's brace, and the others with a comma.
func (p *objectParser) readKey(m *member, text []byte, start int) (end int) {
	*m = member{number: -1}
	at, c := skipSpace(text, start)
	if start > 0 && c != ',' {
		return notJSON
	}
	if at, c = skipSpace(text, at+1); c != '"' {
		return notJSON
	}
	unquoted := len(p.scratch)
	if m.key, at = p.readString(text, at); at == notJSON {
		return notJSON
	}
	if at, c = skipSpace(text, at); c != ':' {
		return notJSON
	}
	if len(p.scratch) == unquoted {
		m.lead = text[start : at+1]
	}
	return at + 1
}

// readValue reads that of member n.
func (p *objectParser) readValue(n int, text []byte, at int) (end int) {
	var value []byte
	content := source.NonNumbers
	switch at, c := skipSpace(text, at); c {
	case '"':
		value, end = p.readString(text, at)
	case '{', '[':
		value, end = p.readNested(text, at)
	case 't':
		value, end = readWord(text, at, "true")
	case 'f':
		value, end = readWord(text, at, "false")
	case 'n':
		_, end = readWord(text, at, "null")
		content = 0
	default:
		value, end, content = p.readNumber(text, at)
	}
	p.values[n], p.members[n].content = value, content
	return end
}

func readWord(text []byte, at int, word string) (value []byte, end int) {
	if end = at + len(word); end > len(text) || string(text[at:end]) != word {
		return nil, notJSON
	}
	return text[at:end], end
}

func (p *objectParser) readString(text []byte, at int) (content []byte, end int) {
	if end = skipPlain(text, at+1); end < len(text) && text[end] == '"' {
		return text[at+1 : end], end + 1
	}
	if end = endOfString(text, end); end == notJSON {
		return nil, notJSON
	}
	unquoted, err := jsontext.AppendUnquote(p.scratch, text[at:end])
	return p.keep(unquoted, end, err)
}

// keep takes what the library has appended to the scratch space as a value.
func (p *objectParser) keep(scratch []byte, end int, err error) ([]byte, int) {
	if err != nil {
		return nil, notJSON
	}
	value := scratch[len(p.scratch):]
	p.scratch = scratch
	return value, end
}

// skipPlain returns the position of the next quote, backslash or control character, or the end of text.
func skipPlain(text []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(text); at += 8 {
		// Subtracting n from each of eight ASCII bytes sets the high bit of the first that is less than n.
		word := binary.LittleEndian.Uint64(text[at:])
		if found := ((word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones) | (word - ' '*ones)) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' && text[at] >= ' ' {
		at++
	}
	return at
}

// endOfString returns the position after the closing quote of the string that at is within.
func endOfString(text []byte, at int) int {
	for at = skipPlain(text, at); at < len(text) && text[at] == '\\'; {
		at = skipPlain(text, at+2)
	}
	if at >= len(text) || text[at] != '"' {
		return notJSON
	}
	return at + 1
}

// readNested returns an array or object as compact text.
func (p *objectParser) readNested(text []byte, at int) (value []byte, end int) {
	depth := 1
	for end = at + 1; depth > 0; {
		if end == notJSON || end == len(text) {
			return nil, notJSON
		}
		switch end++; text[end-1] {
		case '"':
			end = endOfString(text, end)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	compact, err := jsontext.AppendFormat(p.scratch, text[at:end], jsontext.AllowDuplicateNames(true))
	return p.keep(compact, end, err)
}

func (p *objectParser) readNumber(text []byte, at int) (value []byte, end int, content source.Content) {
	start := skipOneOf(text, at, '-', '-')
	if end = skipDigits(text, start); end == notJSON || text[start] == '0' && end > start+1 {
		return nil, notJSON, 0
	}
	point := end
	if end < len(text) && text[end] == '.' {
		if end = skipDigits(text, end+1); end == notJSON {
			return nil, notJSON, 0
		}
	}
	hasPoint, content := end > point, source.PlainNumbers
	if next := skipOneOf(text, end, 'e', 'E'); next > end {
		if end, content = skipDigits(text, skipOneOf(text, next, '+', '-')), source.Numbers; end == notJSON {
			return nil, notJSON, 0
		}
	}
	if value = text[at:end]; hasPoint && p.decimalComma {
		value, end = p.keep(append(append(append(p.scratch, text[at:point]...), ','), text[point+1:end]...), end, nil)
	}
	return value, end, content
}

func skipOneOf(text []byte, at int, a, b byte) int {
	if at < len(text) && (text[at] == a || text[at] == b) {
		return at + 1
	}
	return at
}

// skipDigits needs at least one.
func skipDigits(text []byte, at int) (end int) {
	if end = at + row.CountDigits(text[at:]); end == at {
		return notJSON
	}
	return end
}

// explainObject says why a text that starts as an object is not just that.
func explainObject(text []byte) error {
	_, err := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true)).ReadValue()
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutOffObject
	case isSyntax:
		return fmt.Errorf("not JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	default:
		return errAfterObject
	}
}
