package row

import (
	"bytes"
	"testing"
)

func TestCountDigitsStopsAtEveryOtherByteInEveryPlace(t *testing.T) {
	const digits = "90817263544536271809"
	for place := range len(digits) {
		for c := range 256 {
			text, want := []byte(digits), place
			if text[place] = byte(c); bytes.ContainsAny(text[place:place+1], "0123456789") {
				want = len(digits)
			}
			if got := CountDigits(text); got != want {
				t.Fatalf("%q starts with %d digits, not %d", text, want, got)
			}
		}
	}
}
