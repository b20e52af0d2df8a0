package row

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// BinaryPrefix starts the canonical text of a Binary value. Hexadecimal digits follow.
const BinaryPrefix = `\x`

// UUIDBytes is the [Type.Length] of a Binary that also takes a UUID.
const UUIDBytes = 16

var errNUL = errors.New("text with a zero byte, which the column cannot hold")

func (t *Type) appendText(dst, text []byte) ([]byte, error) {
	for t.Padded && len(text) > 0 && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	if t.Length > 0 && len(text) > t.Length && t.Unit.count(text) > t.Length {
		return nil, t.tooLong()
	}
	if t.NoNUL && bytes.IndexByte(text, 0) >= 0 {
		return nil, errNUL
	}
	return append(dst, text...), nil
}

func (t *Type) tooLong() error { return fmt.Errorf("too long for a length of %d", t.Length) }

func (u Unit) count(text []byte) int {
	switch u {
	case UTF8Bytes:
		return len(text)
	case UTF16Units:
		n := 0
		for _, r := range string(text) {
			n += utf16.RuneLen(r)
		}
		return n
	default:
		return utf8.RuneCount(text)
	}
}

// AppendBinary appends the canonical text of raw bytes.
func AppendBinary(dst, raw []byte) []byte { return hex.AppendEncode(append(dst, BinaryPrefix...), raw) }

// Bytes returns the raw bytes of a Binary value.
func (v Value) Bytes() ([]byte, error) {
	return hex.AppendDecode([]byte{}, bytes.TrimPrefix([]byte(v.Text()), []byte(BinaryPrefix)))
}

// appendBinary reads hexadecimal after \x or 0x. Other text stands for its own bytes, unless it
// has a backslash, which PostgreSQL would read as an escape. A column of 16 bytes also takes a UUID.
func (t *Type) appendBinary(dst, text []byte) ([]byte, error) {
	raw := text
	if t.Length == UUIDBytes && len(text) >= 2*UUIDBytes {
		var buf [36]byte
		if id, err := respellUUID(buf[:0], text); err == nil {
			return append(append(dst, BinaryPrefix...), slices.DeleteFunc(id, func(c byte) bool { return c == '-' })...), nil
		}
	}
	if bytes.HasPrefix(text, []byte(BinaryPrefix)) || bytes.HasPrefix(text, []byte("0x")) {
		var buf [64]byte
		var err error
		if raw, err = hex.AppendDecode(buf[:0], text[len(BinaryPrefix):]); err != nil {
			return nil, errsSyntax[Binary]
		}
	} else if bytes.IndexByte(text, '\\') >= 0 {
		return nil, errsSyntax[Binary]
	}
	if t.Length > 0 && len(raw) > t.Length {
		return nil, t.tooLong()
	}
	dst = AppendBinary(dst, raw)
	for n := len(raw); t.Padded && n < t.Length; n++ {
		dst = append(dst, "00"...)
	}
	return dst, nil
}

func appendBoolean(dst, text []byte) ([]byte, error) {
	if len(text) == 1 {
		switch text[0] {
		case 't', 'T', 'y', 'Y', '1':
			return append(dst, "true"...), nil
		case 'f', 'F', 'n', 'N', '0':
			return append(dst, "false"...), nil
		}
	}
	switch {
	case spelled(text, "true", "yes", "on"):
		return append(dst, "true"...), nil
	case spelled(text, "false", "no", "off"):
		return append(dst, "false"...), nil
	}
	return nil, errsSyntax[Boolean]
}

func isCanonicalUUID(text []byte) bool {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return false
	}
	digits := 0
	for _, c := range text {
		if lowerHex[c] == c && c != 0 {
			digits++
		}
	}
	return digits == 32
}

// AppendUUID appends the canonical text of a UUID's 16 bytes.
func AppendUUID(dst, id []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}

// respellUUID reads 32 hexadecimal digits, with or without hyphens and braces, or as the text of 16 bytes.
func respellUUID(dst, text []byte) ([]byte, error) {
	text = bytes.TrimPrefix(text, []byte(BinaryPrefix))
	if len(text) > 2 && text[0] == '{' && text[len(text)-1] == '}' {
		text = text[1 : len(text)-1]
	}
	for i, size := range [...]int{8, 4, 4, 4, 12} {
		if i > 0 {
			dst = append(dst, '-')
			if len(text) > 0 && text[0] == '-' {
				text = text[1:]
			}
		}
		if len(text) < size {
			return nil, errsSyntax[UUID]
		}
		for _, c := range text[:size] {
			if lowerHex[c] == 0 {
				return nil, errsSyntax[UUID]
			}
			dst = append(dst, lowerHex[c])
		}
		text = text[size:]
	}
	if len(text) > 0 {
		return nil, errsSyntax[UUID]
	}
	return dst, nil
}

// lowerHex maps a hexadecimal digit to its lower case, and any other byte to zero.
var lowerHex = func() (table [256]byte) {
	for _, c := range []byte("0123456789abcdefABCDEF") {
		table[c] = c | 0x20
	}
	return table
}()
