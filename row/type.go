package row

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// A Kind is a family of types that share one canonical spelling.
type Kind uint8

// The kinds, each with examples of its canonical text.
const (
	Text      Kind = iota // as it is, less CHAR padding
	Integer               // -7
	Decimal               // 1.50 at a fixed scale of 2, else 1.5
	Float                 // 0.1, 1e+20, NaN, -Infinity: the shortest text that reads back the same
	Boolean               // true, false
	Date                  // 2026-01-31
	Time                  // 23:59:59.5
	Timestamp             // 2026-01-31 23:59:59.5
	Instant               // 2026-01-31 23:59:59.5+00: a timestamp with a zone, always given in UTC
	UUID                  // lower case, with hyphens
	Binary                // \x00ff
	Opaque                // whatever the server prints: only it can make a value canonical
)

// String returns the kind's name.
func (k Kind) String() string {
	return [...]string{
		"text", "integer", "decimal", "float", "boolean", "date", "time", "timestamp",
		"timestamptz", "uuid", "binary", "other",
	}[k]
}

// ParseKind returns the kind that has the name.
func ParseKind(name string) (Kind, bool) {
	for k := Text; k <= Opaque; k++ {
		if k.String() == name {
			return k, true
		}
	}
	return Text, false
}

// Numeric reports whether values of the kind are numbers.
func (k Kind) Numeric() bool { return k == Integer || k == Decimal || k == Float }

// Dated reports whether values of the kind have a calendar day.
func (k Kind) Dated() bool { return k == Date || k == Timestamp || k == Instant }

// A Unit is what the length of a text column counts.
type Unit uint8

// The units of length.
const (
	Characters Unit = iota
	UTF8Bytes
	UTF16Units
)

// A Tick is a clock resolution that is no power of ten.
type Tick uint8

// The resolutions. DecimalTick leaves it to [Type.Scale].
const (
	DecimalTick Tick = iota
	ThreeHundredthTick
	MinuteTick
)

// MaxTimeScale is the number of digits of a second's fraction that a value can have.
const MaxTimeScale = 9

// UsualTimeScale is the most of those digits that every engine can keep.
const UsualTimeScale = 6

// A Type says which values a column holds and how it rounds them. The zero Type is any text.
type Type struct {
	Kind Kind

	// Length limits Text (in Units) and Binary (in bytes). Zero is no limit.
	Length int
	Unit   Unit
	// Padded marks CHAR(n), whose trailing spaces mean nothing, and BINARY(n), filled with zeros.
	Padded bool
	// NoNUL marks Text that cannot hold the zero byte.
	NoNUL bool

	// Bits is the width of an Integer or a Float. Zero means 64.
	Bits     int
	Unsigned bool
	// Truthy lets an Integer take true and false, as 1 and 0.
	Truthy bool
	// BitString marks bit(n), whose n is in Bits. It is an Integer in MySQL, and Opaque in PostgreSQL.
	BitString bool
	Array     Array

	// Precision is a Decimal's number of digits. Zero allows any number, at any scale.
	Precision int
	// Scale is the number of digits after the point, of a Decimal or of a time's seconds.
	Scale int
	// KeepsZeros marks a Decimal without a Precision that stores 2.50 as it is written, as PostgreSQL's
	// numeric does. Equal values can then differ in their bytes: see [Type.Canonical].
	KeepsZeros bool
	// ViaFloat marks a Decimal that is stored as a 64-bit integer or float, and so can lose digits.
	ViaFloat bool

	Tick Tick
	// Compact marks a Date that is spelled 20260131, as a column of numbers holds it.
	Compact bool
	// Zone is the zone of times that name none. Nil means UTC.
	Zone *time.Location
	// ZeroDates allows MySQL's dates with a zero year, month or day, and its YEAR of zero.
	ZeroDates bool

	// NaN allows not-a-number. Infinite allows both infinities, and years beyond 1 to 9999.
	NaN, Infinite bool
	// Min and Max, where not empty, are the canonical texts of the least and greatest value.
	Min, Max string
}

// ErrSyntax is wrapped by the error for text that is no plain spelling of a value of the kind,
// as opposed to a value that does not fit.
var ErrSyntax = errors.New("not a valid")

var (
	errRange   = errors.New("out of the column's range")
	errsSyntax = func() (errs [Opaque + 1]error) {
		for k := range errs {
			errs[k] = fmt.Errorf("%w %s", ErrSyntax, Kind(k))
		}
		return errs
	}()
)

// A Loss is the set of ways in which a stored value may differ from what its text meant.
type Loss uint8

const (
	// Exact is the empty set.
	Exact Loss = 0
	// Rounded says that the column cannot keep all the digits.
	Rounded Loss = 1
	// Ambiguous says that a time without an offset lies in the hour that is repeated when the clocks
	// go back. It was taken for the later instant, as PostgreSQL does.
	Ambiguous Loss = 2
)

func roundedIf(rounded bool) Loss {
	if rounded {
		return Rounded
	}
	return Exact
}

// Append appends the canonical text of the value that a column of this type would store for text,
// and reports what was lost on the way. Numbers are read with a decimal point and times in
// ISO 8601 order. After an error the returned slice is not to be used.
func (t *Type) Append(dst, text []byte) (out []byte, loss Loss, err error) {
	if t.Keeps(text) {
		return append(dst, text...), Exact, nil
	}
	switch t.Kind {
	case Text:
		out, err = t.appendText(dst, text)
		return out, Exact, err
	case Opaque:
		return t.Array.append(dst, text), Exact, nil
	case Binary:
		out, err = t.appendBinary(dst, text)
		return out, Exact, err
	case Integer:
		out, err = t.appendInteger(dst, trim(text))
	case Decimal:
		out, loss, err = t.appendDecimal(dst, trim(text))
	case Float:
		out, loss, err = t.appendFloat(dst, trim(text))
	case Boolean:
		out, err = appendBoolean(dst, trim(text))
	case Date, Time, Timestamp, Instant:
		out, loss, err = t.appendTime(dst, trim(text))
	case UUID:
		out, err = respellUUID(dst, trim(text))
	}
	if err == nil && (t.Min != "" || t.Max != "") && !t.inBounds(out[len(dst):]) {
		err = errRange
	}
	return out, loss, err
}

// Keeps reports whether [Type.Append] would surely give text back as it is. It is a quick test
// for the usual number or time, and may say false of any text.
func (t *Type) Keeps(text []byte) bool {
	var canonical bool
	switch t.Kind {
	case Integer:
		canonical = t.isCanonicalInteger(text)
	case Decimal:
		canonical = t.isCanonicalDecimal(text)
	case Float:
		canonical = t.isCanonicalFloat(text)
	case Date, Time, Timestamp, Instant:
		canonical = t.isCanonicalTime(text)
	case UUID:
		canonical = isCanonicalUUID(text)
	case Boolean:
		canonical = string(text) == "true" || string(text) == "false"
	default:
	}
	return canonical && (t.Min == "" && t.Max == "" || t.inBounds(text))
}

// Parse is [Type.Append] for a single value.
func (t *Type) Parse(text string) (Value, error) {
	out, _, err := t.Append(nil, []byte(text))
	if err != nil {
		return Null, fmt.Errorf("%s is %w", Quote(text), err)
	}
	return Of(string(out)), nil
}

func (t *Type) inBounds(canonical []byte) bool {
	if t.ZeroDates && t.Kind.Dated() && isZeroDate(canonical) {
		return t.Kind != Instant || string(canonical) == ZeroInstant
	}
	if !t.Kind.Numeric() {
		return string(canonical) >= t.Min && (t.Max == "" || string(canonical) <= t.Max)
	}
	v := Of(string(canonical))
	return t.ZeroDates && v == Of("0") || (t.Min == "" || t.Compare(v, Of(t.Min)) >= 0) && (t.Max == "" || t.Compare(v, Of(t.Max)) <= 0)
}

// trim is bytes.TrimSpace, with the usual case inlined.
func trim(text []byte) []byte {
	if len(text) > 0 && text[0]-'!' < '~'-'!' && text[len(text)-1]-'!' < '~'-'!' {
		return text
	}
	return bytes.TrimSpace(text)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func spelled(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}
