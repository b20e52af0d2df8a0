package files

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// hashSize is the bytes of one value's hash. A change goes unseen once in 2^64, and the next run has other seeds.
const hashSize = 8

// Text and stored bytes have seeds of their own, since the bytes of one value can be the text of another.
var (
	textSeed, storedSeed = maphash.MakeSeed(), maphash.MakeSeed()
	nullHash             = rand.Uint64()
)

// encoding is [source.Columnar.Encoding].
func (n *node) encoding() string {
	if n.flat == nil || n.flat.Kind == row.Text {
		return ""
	}
	return fmt.Sprint(n.Type().Kind(), n.Type().Length(), n.flat.Type)
}

// A columnHasher hashes the values of one column.
type columnHasher struct {
	*node
	stored bool // by their bytes, and not by their text
	hashes [cellsAtOnce]uint64
}

// hash is [source.Columnar.Hash] for a file whose first row has that position. In a column that is not
// in the given encoding, as can be in a series of files, it hashes the values' text.
func (r *parquetReader) hash(ctx context.Context, request source.HashRequest, encodings []string, first int64, visit func(source.HashedRows) error) error {
	var hashers []*columnHasher
	for _, field := range slices.Concat(request.Key, request.Values) {
		n := r.columns[field]
		hashers = append(hashers, &columnHasher{node: n, stored: encodings[field] != "" && encodings[field] == n.encoding()})
	}
	var leaves []*leaf
	for _, field := range slices.Concat(request.Key, request.Values, request.Spelled) {
		leaves = append(leaves, r.columns[field].leaves...)
	}
	rows := source.HashedRows{Hashes: new(row.Batch), Origin: r.name + " row", Next: r.spellRecords(request.Spelled)}
	rowSize := len(hashers) * hashSize
	var visitErr error
	err := r.readAll(ctx, leaves, func(n int) error {
		rows.Hashes.SetEqualRows(n, len(request.Key)*hashSize, rowSize, first+r.position)
		for i, h := range hashers {
			if done, err := h.fill(h.hashes[:n]); err != nil {
				return h.explain(err, r.position+int64(done)+1)
			}
			for j, hash := range h.hashes[:n] {
				binary.LittleEndian.PutUint64(rows.Hashes.Data[j*rowSize+i*hashSize:], hash)
			}
		}
		r.position += int64(n)
		visitErr = visit(rows)
		return visitErr
	})
	return cmp.Or(visitErr, r.named(err))
}

// spellRecords returns a [source.HashedRows.Next] for these columns.
func (r *parquetReader) spellRecords(fields []int) func(*source.Record) error {
	var line int64
	texts := make([][]byte, len(r.columns))
	return func(rec *source.Record) (err error) {
		line++
		*rec = source.Record{Fields: texts, Line: line}
		for _, field := range fields {
			if texts[field], err = r.columns[field].popText(); err != nil {
				return r.named(r.columns[field].explain(err, line))
			}
		}
		return nil
	}
}

// fill hashes the next values, and returns how many it has done.
func (h *columnHasher) fill(hashes []uint64) (done int, _ error) {
	for done < len(hashes) {
		n, err := h.fillSome(hashes[done:])
		if done += n; err != nil {
			return done, err
		}
	}
	return done, nil
}

// fillSome hashes at least one value, and at most the rest of the page.
func (h *columnHasher) fillSome(hashes []uint64) (done int, _ error) {
	l := h.flat
	if l != nil {
		if err := l.fill(); err != nil {
			return 0, err
		}
	}
	if l == nil || l.suspect {
		return h.fillOne(hashes)
	}
	s := l.advance(min(len(hashes), l.count-l.at))
	switch l.at = l.located; {
	case s.values == 0:
	case l.indexes == nil:
		h.hashValues(hashes[:s.values], s.first)
	default:
		if l.dictionaryHashes == nil {
			l.dictionaryHashes = make([]uint64, l.dictionaryOf.Len())
			h.hashValues(l.dictionaryHashes, 0)
		}
		for i, index := range l.indexes[s.first:l.next] {
			hashes[i] = l.dictionaryHashes[index]
		}
	}
	spread(hashes, s, l.present, nullHash)
	return s.entries, nil
}

// fillOne hashes a text that must first be made or checked.
func (h *columnHasher) fillOne(hashes []uint64) (done int, _ error) {
	text, err := h.popText()
	if err != nil {
		return 0, err
	}
	if hashes[0] = nullHash; text != nil {
		hashes[0] = maphash.Bytes(textSeed, text)
	}
	return 1, nil
}

// hashValues hashes the values of the page's vector, from first on. A number of 4 or 8 bytes is its own hash.
func (h *columnHasher) hashValues(hashes []uint64, first int) {
	switch v, spell := &h.flat.vector, h.flat.spell; {
	case spell == nil:
		v.hashBytes(hashes, first, textSeed)
	case !h.stored:
		for i := range hashes {
			h.text = spell(h.text[:0], v.value(first+i))
			hashes[i] = maphash.Bytes(textSeed, h.text)
		}
	case v.width == 8:
		for i, data := 0, v.data[8*first:]; i < len(hashes); i++ {
			hashes[i] = binary.LittleEndian.Uint64(data[8*i:])
		}
	case v.width == 4:
		for i, data := 0, v.data[4*first:]; i < len(hashes); i++ {
			hashes[i] = uint64(binary.LittleEndian.Uint32(data[4*i:]))
		}
	default:
		v.hashBytes(hashes, first, storedSeed)
	}
}

func (v *vector) hashBytes(hashes []uint64, first int, seed maphash.Seed) {
	for i := range hashes {
		hashes[i] = maphash.Bytes(seed, v.value(first+i))
	}
}

func (v *vector) value(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width:][:v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}
