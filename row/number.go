package row

import (
	"errors"
	"strconv"
)

// maxExponent bounds the number of digits that a short text such as 1e999999 expands to. It is PostgreSQL's limit.
const maxExponent = 131072

// exactFloatDigits is how many significant digits always survive a 64-bit float.
const exactFloatDigits = 15

var (
	errFraction   = errors.New("not a whole number")
	errDigitsLost = errors.New("a number that SQLite would store with digits lost")
)

// A number is 0.digits times ten to the power of point. The digits have no zero at either end,
// so zero has none.
type number struct {
	negative bool
	digits   []byte
	point    int
	// writtenScale is the number of digits after the point in the number's text, trailing zeros included.
	writtenScale int
}

// parseNumber reads a decimal number with an optional exponent, and keeps its digits in buf.
func parseNumber(buf, text []byte) (n number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	n.point = CountDigits(text)
	buf = append(buf, text[:n.point]...)
	n.digits, text = buf, text[n.point:]
	if len(text) > 0 && text[0] == '.' {
		end := 1 + CountDigits(text[1:])
		n.digits, text = append(n.digits, text[1:end]...), text[end:]
	}
	if len(n.digits) == 0 {
		return n, false
	}
	if len(text) > 0 {
		exponent, err := strconv.Atoi(string(text[1:]))
		if text[0]|0x20 != 'e' || err != nil || exponent < -maxExponent || exponent > maxExponent {
			return n, false
		}
		n.point += exponent
	}
	n.writtenScale = n.scale()
	for len(n.digits) > 0 && n.digits[0] == '0' {
		n.digits, n.point = n.digits[1:], n.point-1
	}
	return n.trimmed(), true
}

func (n number) trimmed() number {
	for len(n.digits) > 0 && n.digits[len(n.digits)-1] == '0' {
		n.digits = n.digits[:len(n.digits)-1]
	}
	if len(n.digits) == 0 {
		return number{writtenScale: n.writtenScale}
	}
	return n
}

// scale returns the number of digits after the point; it is negative for a multiple of ten.
func (n number) scale() int { return len(n.digits) - n.point }

// round rounds half away from zero to a scale less than n's own, reusing n's digits.
func (n number) round(scale int) number {
	keep := n.point + scale
	if keep < 0 {
		return number{}
	}
	if n.digits[keep] < '5' {
		n.digits = n.digits[:keep]
		return n.trimmed()
	}
	for keep > 0 && n.digits[keep-1] == '9' {
		keep--
	}
	if keep == 0 {
		return number{negative: n.negative, digits: append(n.digits[:0], '1'), point: n.point + 1}
	}
	n.digits = n.digits[:keep]
	n.digits[keep-1]++
	return n
}

// append writes n without an exponent, with scale digits after the point.
func (n number) append(dst []byte, scale int) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	if n.point <= 0 {
		dst = append(dst, '0')
	}
	for i := min(n.point, 0); i < n.point+max(scale, 0); i++ {
		if i == n.point {
			dst = append(dst, '.')
		}
		if i >= 0 && i < len(n.digits) {
			dst = append(dst, n.digits[i])
		} else {
			dst = append(dst, '0')
		}
	}
	return dst
}

// plainShape measures text of the form 12 or -0.50: no plus sign, exponent or leading zero.
// Negative numbers that start with zero are left to the slow path, since one of them is -0.
func plainShape(text []byte) (whole, fraction int, ok bool) {
	if len(text) > 1 && text[0] == '-' && text[1] != '0' {
		text = text[1:]
	}
	whole = CountDigits(text)
	if whole == 0 || whole > 1 && text[0] == '0' {
		return 0, 0, false
	}
	if whole == len(text) {
		return whole, 0, true
	}
	fraction = len(text) - whole - 1
	return whole, fraction, text[whole] == '.' && fraction > 0 && CountDigits(text[whole+1:]) == fraction
}

func (t *Type) bits() int {
	if t.Bits == 0 {
		return 64
	}
	return t.Bits
}

func (t *Type) isCanonicalInteger(text []byte) bool {
	surelyFits := (t.bits() - 1) * 3 / 10 // digits; log10(2) is just over 0.3
	return len(text) > 0 && len(text) <= surelyFits && (text[0] != '0' || len(text) == 1) && CountDigits(text) == len(text)
}

func (t *Type) appendInteger(dst, text []byte) ([]byte, error) {
	var buf [32]byte
	n, ok := parseNumber(buf[:0], text)
	switch {
	case !ok && t.Truthy && spelled(text, "true", "t"):
		return append(dst, '1'), nil
	case !ok && t.Truthy && spelled(text, "false", "f"):
		return append(dst, '0'), nil
	case !ok:
		return nil, errsSyntax[Integer]
	case n.scale() > 0:
		return nil, errFraction
	}
	out := n.append(dst, 0)
	var err error
	if t.Unsigned {
		_, err = strconv.ParseUint(string(out[len(dst):]), 10, t.bits())
	} else {
		_, err = strconv.ParseInt(string(out[len(dst):]), 10, t.bits())
	}
	if err != nil {
		return nil, errRange
	}
	return out, nil
}

func (t *Type) appendDecimal(dst, text []byte) (out []byte, loss Loss, err error) {
	var buf [48]byte
	n, ok := parseNumber(buf[:0], text)
	if !ok {
		out, err = t.appendNonFinite(dst, text)
		return out, Exact, err
	}
	scale := n.scale()
	if t.KeepsZeros {
		scale = n.writtenScale
	}
	if t.Precision > 0 {
		if len(n.digits) > 0 && scale > t.Scale {
			n, loss = n.round(t.Scale), Rounded
		}
		scale = t.Scale
	}
	if t.Precision > 0 && len(n.digits) > 0 && n.point > t.Precision-t.Scale || t.Unsigned && n.negative {
		return nil, Exact, errRange
	}
	out = n.append(dst, scale)
	if t.ViaFloat && !n.survivesSQLite() {
		return nil, Exact, errDigitsLost
	}
	return out, loss, nil
}

func (t *Type) isCanonicalDecimal(text []byte) bool {
	whole, fraction, ok := plainShape(text)
	if !ok || t.Unsigned || t.ViaFloat && whole+fraction > exactFloatDigits {
		return false
	}
	if t.Precision == 0 {
		return t.KeepsZeros || fraction == 0 || text[len(text)-1] != '0'
	}
	return fraction == t.Scale && whole <= t.Precision-t.Scale
}

// survivesSQLite reports whether n is a 64-bit integer, or reads back the same from a float.
func (n number) survivesSQLite() bool {
	text := string(n.append(nil, n.scale()))
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	return err == nil && strconv.FormatFloat(f, 'f', -1, 64) == text
}

func (t *Type) appendNonFinite(dst, text []byte) ([]byte, error) {
	canonical, allowed := "", t.Infinite
	switch {
	case spelled(text, "nan"):
		canonical, allowed = "NaN", t.NaN
	case spelled(text, "inf", "+inf", "infinity", "+infinity"):
		canonical = "Infinity"
	case spelled(text, "-inf", "-infinity"):
		canonical = "-Infinity"
	default:
		return nil, errsSyntax[t.Kind]
	}
	if !allowed {
		return nil, errRange
	}
	return append(dst, canonical...), nil
}
