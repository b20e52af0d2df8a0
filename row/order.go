package row

import (
	"bytes"
	"encoding/binary"
)

// The classes of a sort key, which are its first byte, in order.
const (
	sortNull byte = iota
	sortBelowAll
	sortNegative
	sortZero
	sortPositive
	sortOrdinary
	sortLongYear
	sortAboveAll
	sortNaN
)

// Compare orders two values of the type: NULL first, numbers and times by value, text by bytes.
func (t *Type) Compare(a, b Value) int {
	var left, right [48]byte
	return bytes.Compare(t.appendSortValue(left[:0], a), t.appendSortValue(right[:0], b))
}

// AppendSortKey appends bytes that order rows by the given columns as [Type.Compare] does.
// Two rows have the same bytes only if those columns are equal, and no key is a prefix of another.
func (s Schema) AppendSortKey(dst []byte, r Row, columns []int) []byte {
	for _, c := range columns {
		dst = s[c].Type.appendSortValue(dst, r[c])
	}
	return dst
}

// AppendPackedSortKey is [Schema.AppendSortKey] for a packed row of all the schema's columns.
func (s Schema) AppendPackedSortKey(dst, packed []byte) []byte {
	for i := range s {
		var text []byte
		if text, packed = CutField(packed); text == nil {
			dst = append(dst, sortNull)
		} else {
			dst = s[i].Type.appendSortText(dst, text)
		}
	}
	return dst
}

func (t *Type) appendSortValue(dst []byte, v Value) []byte {
	if !v.Present() {
		return append(dst, sortNull)
	}
	return t.appendSortText(dst, []byte(v.Text()))
}

func (t *Type) appendSortText(dst, text []byte) []byte {
	class := sortOrdinary
	if t.Kind.Numeric() || t.Kind.Dated() {
		var buf [48]byte
		if t.Kind.Numeric() {
			if n, ok := parseNumber(buf[:0], text); ok {
				return n.appendSortKey(dst)
			}
		}
		switch {
		case spelled(text, "-infinity"):
			class = sortBelowAll
		case spelled(text, "infinity"):
			class = sortAboveAll
		case spelled(text, "nan"):
			class = sortNaN
		case bytes.HasSuffix(text, []byte(eraSuffix)):
			year, rest, _ := cutNumber(text, "", 4, 7)
			return appendEscaped(binary.BigEndian.AppendUint32(append(dst, sortNegative), ^uint32(year)), rest)
		case CountDigits(text) > 4:
			return appendEscaped(append(dst, sortLongYear, byte(CountDigits(text))), text)
		}
	}
	return appendEscaped(append(dst, class), text)
}

// appendEscaped appends text and an end mark that sorts before any continuation.
func appendEscaped(dst, text []byte) []byte {
	for zero := bytes.IndexByte(text, 0); zero >= 0; zero = bytes.IndexByte(text, 0) {
		dst, text = append(append(dst, text[:zero]...), 0, 1), text[zero+1:]
	}
	return append(append(dst, text...), 0, 0)
}

// appendSortKey writes the magnitude and then the digits, two to a byte. A negative number has
// them inverted.
func (n number) appendSortKey(dst []byte) []byte {
	if len(n.digits) == 0 {
		return append(dst, sortZero)
	}
	start := len(dst)
	dst = append(dst, sortPositive)
	if biased := n.point + 128; biased > 0 && biased < 255 {
		dst = append(dst, byte(biased))
	} else {
		dst = binary.BigEndian.AppendUint32(append(dst, byte(min(max(biased, 0), 255))), uint32(n.point))
	}
	for i := 0; i < len(n.digits); i += 2 {
		two := 1 + 10*(n.digits[i]-'0')
		if i+1 < len(n.digits) {
			two += n.digits[i+1] - '0'
		}
		dst = append(dst, two)
	}
	dst = append(dst, 0)
	if n.negative {
		dst[start] = sortNegative
		for i := start + 1; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}
