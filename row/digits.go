package row

import (
	"encoding/binary"
	"math/bits"
)

// CountDigits returns the number of ASCII digits that text starts with.
func CountDigits(text []byte) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		// Digits become the bytes 0 to 9. Any other byte has its high bit set, or gets it from the addition.
		word := binary.LittleEndian.Uint64(text[n:]) ^ '0'*ones
		if others := (word + (0x80-10)*ones | word) & highs; others != 0 {
			return n + bits.TrailingZeros64(others)/8
		}
	}
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}
