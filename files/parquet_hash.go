package files

import (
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
	text   []byte
}

// hash is [source.Columnar.Hash] for a file whose first row has that position.
func (r *parquetReader) hash(ctx context.Context, request source.HashRequest, first int64, visit func(*row.Batch) error) error {
	var hashers []*columnHasher
	var leaves []*leaf
	for _, c := range slices.Concat(request.Key, request.Values) {
		n := r.columns[c.Field]
		hashers = append(hashers, &columnHasher{node: n, stored: c.Encoding != "" && c.Encoding == n.encoding()})
		leaves = append(leaves, n.leaves...)
	}
	var batch row.Batch
	rowSize := len(hashers) * hashSize
	return r.readAll(ctx, leaves, func(rows int) error {
		batch.SetEqualRows(rows, len(request.Key)*hashSize, rowSize, first+r.position)
		for i, h := range hashers {
			if done, err := h.fill(h.hashes[:rows]); err != nil {
				return h.explain(err, r.position+int64(done)+1)
			}
			for j, hash := range h.hashes[:rows] {
				binary.LittleEndian.PutUint64(batch.Data[j*rowSize+i*hashSize:], hash)
			}
		}
		r.position += int64(rows)
		return visit(&batch)
	})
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

// fillSome is fill for at least one value.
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
func (h *columnHasher) fillOne(hashes []uint64) (done int, err error) {
	if h.text, err = h.appendField(h.text[:0]); err != nil {
		return 0, err
	}
	hashes[0] = nullHash
	if text, _ := row.CutField(h.text); text != nil {
		hashes[0] = maphash.Bytes(textSeed, text)
	}
	return 1, nil
}

// hashValues hashes the values of the page's vector, from first on. A stored number stands for itself.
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
