package feed

import (
	"bytes"
	"context"

	"github.com/rowdelta/rowdelta/source"
)

// Digits are the most that a column's numbers have before and after the point.
type Digits struct{ Whole, Fraction int }

// Digits reads the whole of a typed source, and measures the given Decimal fields.
func (s *Spool) Digits(ctx context.Context, fields []int) ([]Digits, error) {
	digits := make([]Digits, len(fields))
	if len(fields) == 0 {
		return digits, nil
	}
	var rec source.Record
	return digits, s.each(ctx, 1, func(_, _ int, block source.Block) error {
		return records(block, &rec, func(int) error {
			for i := 0; i < len(fields) && !rec.Blank && rec.Fault == nil; i++ {
				whole, fraction, _ := bytes.Cut(bytes.TrimLeft(rec.Fields[fields[i]], "-0"), []byte("."))
				digits[i] = Digits{max(digits[i].Whole, len(whole)), max(digits[i].Fraction, len(fraction))}
			}
			return nil
		})
	})
}
