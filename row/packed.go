package row

import (
	"encoding/binary"
	"iter"
	"slices"
)

// The packed encoding of a row is its fields in order. A field is a uvarint tag (0 for Null,
// 1 for Unset, else the text's length plus 2) and then the text. It lives in memory and in
// temporary files only.

const (
	nullTag        = 0
	unsetField     = "\x01"
	firstLengthTag = 2
	oneByteTags    = 0x80
)

// AppendNull appends a Null field.
func AppendNull(dst []byte) []byte { return append(dst, nullTag) }

// AppendField appends a field that holds text.
func AppendField[T string | []byte](dst []byte, text T) []byte {
	if tag := len(text) + firstLengthTag; tag < oneByteTags {
		dst = append(dst, byte(tag))
	} else {
		dst = binary.AppendUvarint(dst, uint64(tag))
	}
	return append(dst, text...)
}

// AppendFields appends a field for each of texts, which is Null for nil.
func AppendFields(dst []byte, texts [][]byte) []byte {
	// A short text is copied as two parts of a fixed size that overlap, which is quicker than a call.
	const short = 32
	for _, text := range texts {
		n, start := len(text), len(dst)
		if text == nil {
			dst = AppendNull(dst)
			continue
		}
		if n == 0 || n > short || n >= cap(dst)-start {
			dst = AppendField(dst, text)
			continue
		}
		dst = dst[:start+1+n]
		dst[start] = byte(n + firstLengthTag)
		switch to := dst[start+1:][:n]; {
		case n >= 16:
			*(*[16]byte)(to), *(*[16]byte)(to[n-16:]) = [16]byte(text), [16]byte(text[n-16:])
		case n >= 8:
			*(*[8]byte)(to), *(*[8]byte)(to[n-8:]) = [8]byte(text), [8]byte(text[n-8:])
		case n >= 4:
			*(*[4]byte)(to), *(*[4]byte)(to[n-4:]) = [4]byte(text), [4]byte(text[n-4:])
		default:
			to[0], to[n/2], to[n-1] = text[0], text[n/2], text[n-1]
		}
	}
	return dst
}

// OpenField starts a field whose text the caller appends next. It returns the mark for [CloseField].
func OpenField(dst []byte) (opened []byte, mark int) { return append(dst, 0), len(dst) }

// CloseField ends the field that [OpenField] began at mark.
func CloseField(dst []byte, mark int) []byte {
	tag := len(dst) - mark - 1 + firstLengthTag
	if tag < oneByteTags {
		dst[mark] = byte(tag)
		return dst
	}
	return widenTag(dst, mark, tag)
}

func widenTag(dst []byte, mark, tag int) []byte {
	var buf [binary.MaxVarintLen64]byte
	return slices.Replace(dst, mark, mark+1, binary.AppendUvarint(buf[:0], uint64(tag))...)
}

// CutField splits off the first field of packed. Its text is nil for Null and Unset.
func CutField(packed []byte) (text, rest []byte) {
	tag, n := readTag(packed)
	if tag < firstLengthTag {
		return nil, packed[n:]
	}
	end := n + tag - firstLengthTag
	return packed[n:end:end], packed[end:]
}

// CutFields is [CutField] for each of texts in turn.
func CutFields(texts [][]byte, packed []byte) (rest []byte) {
	at := 0
	for i := range texts {
		if tag := int(packed[at]); tag >= firstLengthTag && tag < oneByteTags {
			end := at + 1 + tag - firstLengthTag
			texts[i], at = packed[at+1:end:end], end
			continue
		}
		texts[i], rest = CutField(packed[at:])
		at = len(packed) - len(rest)
	}
	return packed[at:]
}

// SkipFields returns what follows the first n fields of packed.
func SkipFields(packed []byte, n int) (rest []byte) {
	at := 0
	for range n {
		tag, width := readTag(packed[at:])
		at += width + max(tag-firstLengthTag, 0)
	}
	return packed[at:]
}

// readTag is binary.Uvarint, but small enough to be inlined.
func readTag(packed []byte) (tag, width int) {
	for ; packed[width] >= oneByteTags; width++ {
		tag |= int(packed[width]-oneByteTags) << (7 * width)
	}
	return tag | int(packed[width])<<(7*width), width + 1
}

// Pack appends the packed encoding of r.
func (r Row) Pack(dst []byte) []byte {
	for _, v := range r {
		if v == Null {
			dst = AppendNull(dst)
		} else {
			dst = append(dst, v.field...)
		}
	}
	return dst
}

// Unpack appends the values of a packed row to dst. They share no memory with packed.
func Unpack(dst Row, packed []byte) Row { return unpack(dst, packed, string(packed)) }

// unpack is [Unpack] with the copy of packed that the values are to be parts of.
func unpack(dst Row, packed []byte, all string) Row {
	for at, end := 0, 0; at < len(packed); at = end {
		switch tag := int(packed[at]); {
		case tag == nullTag:
			at, end = at+1, at+1
		case tag < oneByteTags:
			end = at + 1 + max(tag-firstLengthTag, 0)
		default:
			_, rest := CutField(packed[at:])
			end = len(packed) - len(rest)
		}
		dst = append(dst, Value{all[at:end]})
	}
	return dst
}

// A PackedRecord is a [Record] whose row is packed.
type PackedRecord struct {
	Row            []byte
	Position, Line int64
	Invalid        bool
}

// Pack returns the record with its row packed into buf.
func (r Record) Pack(buf []byte) PackedRecord {
	return PackedRecord{Row: r.Row.Pack(buf[:0]), Position: r.Position, Line: r.Line, Invalid: r.Invalid}
}

// PackRecords packs a stream of records. Each is valid until the next.
func PackRecords(records iter.Seq2[Record, error]) iter.Seq2[PackedRecord, error] {
	var packed PackedRecord
	return Map(records, func(r Record) (PackedRecord, error) {
		packed = r.Pack(packed.Row)
		return packed, nil
	})
}

// A Batch holds many rows in one reused buffer, each as its packed key, its packed compared
// values and a reference. A producer appends a row's fields to Data, key first, then calls Add.
// A consumer must not keep any of it.
type Batch struct {
	Data []byte
	rows []batchRow
}

type batchRow struct {
	keyEnd, end int
	ref         int64
}

// Add ends the row whose key stops at Data[keyEnd]. The producer defines what ref means, such as a position.
func (b *Batch) Add(keyEnd int, ref int64) {
	b.rows = append(b.rows, batchRow{keyEnd, len(b.Data), ref})
}

// SetEqualRows makes the batch n rows of one size, whose references count up from first. The producer then fills Data.
func (b *Batch) SetEqualRows(n, keySize, size int, first int64) {
	b.Data, b.rows = slices.Grow(b.Data[:0], n*size)[:n*size], slices.Grow(b.rows[:0], n)[:n]
	for i := range b.rows {
		b.rows[i] = batchRow{i*size + keySize, (i + 1) * size, first + int64(i)}
	}
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.rows) }

// At returns row i.
func (b *Batch) At(i int) (key, values []byte, ref int64) {
	packed, keySize, ref := b.Whole(i)
	return packed[:keySize], packed[keySize:], ref
}

// Whole returns row i in one piece, whose first keySize bytes are the key.
func (b *Batch) Whole(i int) (packed []byte, keySize int, ref int64) {
	start := 0
	if i > 0 {
		start = b.rows[i-1].end
	}
	r := b.rows[i]
	return b.Data[start:r.end], r.keyEnd - start, r.ref
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Data, b.rows = b.Data[:0], b.rows[:0] }

// A Visitor receives batches. Calls that name different workers may run at the same time.
type Visitor func(worker int, batch *Batch) error
