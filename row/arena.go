package row

import "strings"

// arenaSize is small, so that a row which is kept does not keep much else. A row that is larger shares
// no allocation, since whatever shares one stays in memory together.
const arenaSize = 16 << 10

// An Arena makes the rows of a long stream with one allocation for many. The rows are the caller's
// to keep, like any others. The zero value is ready for use by one goroutine.
type Arena struct {
	text    strings.Builder
	values  []Value
	rows    []Row
	records []Record
}

// Unpack returns a packed row, with room for that many values.
func (a *Arena) Unpack(packed []byte, width int) Row {
	if len(packed) > arenaSize {
		return Unpack(make(Row, 0, width), packed)
	}
	if a.text.Cap()-a.text.Len() < len(packed) {
		a.text.Reset()
		a.text.Grow(arenaSize)
	}
	a.text.Write(packed)
	const valueSize = 16
	return unpack(take(&a.values, width, arenaSize/valueSize), packed, a.text.String()[a.text.Len()-len(packed):])
}

// sliceRefill is how many slices of one item are allocated together. One is what a group's side usually has.
const sliceRefill = 64

// AppendRow is append for a [Group]'s Target.
func (a *Arena) AppendRow(dst []Row, r Row) []Row {
	if dst == nil && r.Size() <= arenaSize {
		dst = take(&a.rows, 1, sliceRefill)
	}
	return append(dst, r)
}

// AppendRecord is append for a [Group]'s Source.
func (a *Arena) AppendRecord(dst []Record, r Record) []Record {
	if dst == nil && r.Row.Size() <= arenaSize {
		dst = take(&a.records, 1, sliceRefill)
	}
	return append(dst, r)
}

// take returns an empty slice with room for n items. It cuts that from free, which it refills with at least so many.
func take[T any](free *[]T, n, refill int) []T {
	if len(*free) < n {
		*free = make([]T, max(n, refill))
	}
	taken := (*free)[:0:n]
	*free = (*free)[n:]
	return taken
}
