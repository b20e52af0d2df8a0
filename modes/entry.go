package modes

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/row"
)

// An entry is all that a mode knows of a row. Packed, it is the number of bytes in the reference, those
// bytes, the digest, and the key as one field. Kept caches hold this encoding: see cacheVersion.
type entry struct {
	key    []byte // empty if its hash stands in for it
	digest digest
	ref    int64 // the position of an Input's row, or the rank of a Table's
}

// A digest starts with a hash of a row's key. Its other 88 bits are a seeded hash of the key and the
// compared values together, so rows whose keys merely have one hash still differ.
type digest struct{ hi, lo uint64 }

const (
	digestSize  = 16
	keyHashBits = 40
	// rowHashMask selects the bits of hi that follow the key's hash.
	rowHashMask = 1<<(64-keyHashBits) - 1
	// entryOverhead is the most that a packed entry has beside its key.
	entryOverhead = 1 + 8 + digestSize + binary.MaxVarintLen32
	leastEntry    = 1 + digestSize + 1
)

// newDigest takes a packed key followed by the packed values.
func newDigest(keyAndValues []byte, keySize int, seed uint64) digest {
	hash := xxh3.Hash128Seed(keyAndValues, seed)
	return digest{hashKey(keyAndValues[:keySize]) | hash.Hi&rowHashMask, hash.Lo}
}

// hashKey returns a packed key's hash, in the bits that it has in a digest's hi.
func hashKey(key []byte) uint64 { return xxh3.Hash(key) &^ rowHashMask }

// tombstone returns the digest that cancels a key's earlier entries in a kept cache.
func tombstone(key []byte) digest { return digest{hi: hashKey(key)} }

func (d digest) isTombstone() bool { return d.hi&rowHashMask|d.lo == 0 }

func (d digest) keyHash() uint64 { return d.hi >> (64 - keyHashBits) }

func (e *entry) pack(dst []byte) []byte {
	start, refSize := len(dst), (bits.Len64(uint64(e.ref))+7)/8
	dst = slices.Grow(dst, entryOverhead)
	room := dst[start : start+entryOverhead]
	room[0] = byte(refSize)
	binary.LittleEndian.PutUint64(room[1:], uint64(e.ref)) // The digest overwrites the bytes that are not needed.
	binary.LittleEndian.PutUint64(room[1+refSize:], e.digest.hi)
	binary.LittleEndian.PutUint64(room[1+refSize+8:], e.digest.lo)
	return row.AppendField(dst[:start+1+refSize+digestSize], e.key)
}

// unpack makes e the first entry of packed. Entries are filled in place, since copying them shows in a profile.
func (e *entry) unpack(packed []byte) (rest []byte) {
	refSize := uint(packed[0])
	e.ref = int64(binary.LittleEndian.Uint64(packed[1:]) & (1<<(8*refSize) - 1))
	rest = packed[1+refSize:]
	e.digest = digest{binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:])}
	e.key, rest = row.CutField(rest[digestSize:])
	return rest
}

// keyOf returns the key of the first entry of packed.
func keyOf(packed []byte) []byte {
	key, _ := row.CutField(packed[1+int(packed[0])+digestSize:])
	return key
}

// take makes e the entry of a batch's row.
func (e *entry) take(batch *row.Batch, i int, seed uint64) {
	packed, keySize, ref := batch.Whole(i)
	e.key, e.digest, e.ref = packed[:keySize], newDigest(packed, keySize, seed), ref
}

// A tally sums up the entries of one key.
type tally struct {
	digest           digest // of the target row of highest rank
	rank             int64
	targets, sources int32
	differs          bool
}

// addTarget must be called for all of a key's target entries before addSource.
func (t *tally) addTarget(e *entry) {
	if e.digest.isTombstone() {
		*t = tally{}
		return
	}
	if t.targets++; t.targets == 1 || e.ref > t.rank {
		t.digest, t.rank, t.differs = e.digest, e.ref, false
	} else if e.ref == t.rank && e.digest != t.digest {
		t.differs = true // Only the whole rows can break a tie.
	}
	t.differs = t.differs || t.targets > 1 && t.rank == UnknownRank
}

func (t *tally) addSource(e *entry) {
	t.sources++
	t.differs = t.differs || e.digest != t.digest
}

// An outcome is what a mode makes of a key.
type outcome uint8

const (
	ignored outcome = iota // only the target has it, and deletions are not wanted
	unchanged
	added
	candidate
	missing // only the target has it
)

func (o *Options) outcomeOf(t *tally) outcome {
	switch {
	case t.sources == 0 && t.targets > 0 && (o.Deletions || o.Inexact && !o.Unique):
		return missing // An inexact key may yet turn out to be one of the source's.
	case t.sources == 0:
		return ignored
	case t.sources == 1 && t.targets == 0 && o.StreamNew && !o.Inexact:
		return added
	case t.sources == 1 && (t.targets == 1 || t.targets > 1 && o.Ranked) && !t.differs && !o.Exhaustive:
		return unchanged
	default:
		return candidate
	}
}
