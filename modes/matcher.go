package modes

import (
	"bytes"
	"math/bits"
	"slices"
)

const (
	// sliceSize is how many bytes of entries can be matched within a core's own cache.
	sliceSize = 128 << 10
	// tableBits are the last of a key's hash, which are enough to place it in a slice's table.
	tableBits = 16
)

// A matcher matches one partition at a time, in memory that it reuses.
type matcher struct {
	*finder
	packed []byte // the partition
	slices []slice
	table  []int32 // open addressing: one more than a place in keys, or zero
	keys   []keyTally
	// The entries that are not their key's first on their side.
	furtherSources, furtherTargets []member
}

// A slice holds the entries of some of a partition's keys: the target's, and then the source's.
type slice struct {
	packed    []byte
	targetEnd int
}

type keyTally struct {
	tally
	hash  uint32 // the last 32 bits of the key's hash
	start int    // of the key's first entry in the slice
	// source and target are the references of the first entries, where the tally counts any.
	source, target int64
}

// A member is an entry's reference and the place of its key.
type member struct {
	ref int64
	key int32
}

func (m *matcher) match(sources, targets *index, partition int) (err error) {
	if m.packed, err = targets.take(m.packed[:0], partition); err != nil {
		return err
	}
	whole := slice{targetEnd: len(m.packed)}
	if m.packed, err = sources.take(m.packed, partition); err != nil {
		return err
	}
	whole.packed = m.packed
	for _, s := range m.cut(whole) {
		m.tally(s)
		if err := m.report(s); err != nil {
			return err
		}
	}
	return nil
}

// cut returns slices of about sliceSize, each with all entries of its keys.
func (m *matcher) cut(whole slice) []slice {
	if len(whole.packed) <= 4*sliceSize {
		return []slice{whole}
	}
	n := 1 << bits.Len(uint(len(whole.packed)/sliceSize))
	m.slices = slices.Grow(m.slices[:0], n)[:n]
	for i := range m.slices {
		m.slices[i].packed = m.slices[i].packed[:0]
	}
	m.spread(whole.packed[:whole.targetEnd])
	for i := range m.slices {
		m.slices[i].targetEnd = len(m.slices[i].packed)
	}
	m.spread(whole.packed[whole.targetEnd:])
	return m.slices
}

// spread adds entries to their slices, by bits of the hash that neither partitions nor the table use.
func (m *matcher) spread(packed []byte) {
	for len(packed) > 0 {
		var e entry
		rest := e.unpack(packed)
		s := &m.slices[int(e.digest.keyHash()>>tableBits)&(len(m.slices)-1)]
		s.packed, packed = append(s.packed, packed[:len(packed)-len(rest)]...), rest
	}
}

func (m *matcher) tally(s slice) {
	size := 1 << bits.Len(uint(len(s.packed)/leastEntry))
	m.table = slices.Grow(m.table[:0], size)[:size]
	clear(m.table)
	m.keys, m.furtherSources, m.furtherTargets = m.keys[:0], m.furtherSources[:0], m.furtherTargets[:0]
	var e entry
	for rest := s.packed; len(rest) > 0; {
		start := len(s.packed) - len(rest)
		rest = e.unpack(rest)
		place := m.place(s.packed, &e, start)
		if k := &m.keys[place]; start >= s.targetEnd {
			if k.addSource(&e); k.sources == 1 {
				k.source = e.ref
			} else {
				m.furtherSources = append(m.furtherSources, member{e.ref, place})
			}
		} else if k.addTarget(&e); k.targets == 1 {
			k.target = e.ref
		} else if m.byPosition {
			m.furtherTargets = append(m.furtherTargets, member{e.ref, place})
		}
	}
}

// place returns the place of an entry's key in m.keys, and adds it if it is new.
func (m *matcher) place(packed []byte, e *entry, start int) int32 {
	hash, mask := uint32(e.digest.keyHash()), uint32(len(m.table)-1)
	for slot := hash & mask; ; slot = (slot + 1) & mask {
		place := m.table[slot] - 1
		if place < 0 {
			m.keys = append(m.keys, keyTally{hash: hash, start: start})
			m.table[slot] = int32(len(m.keys))
			return m.table[slot] - 1
		}
		// An entry without a key is matched by its hash alone: see [finder.hashesSuffice].
		if k := &m.keys[place]; k.hash == hash && (len(e.key) == 0 || bytes.Equal(e.key, keyOf(packed[k.start:]))) {
			return place
		}
	}
}

func (m *matcher) report(s slice) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.keys {
		k := &m.keys[i]
		o := m.outcomeOf(&k.tally)
		if m.count(&k.tally, o); o == unchanged {
			continue
		}
		if err := m.noteKey(keyOf(s.packed[k.start:]), &k.tally, o); err != nil {
			return err
		}
		if k.sources > 0 {
			m.noteSource(k.source, o)
		}
		if k.targets > 0 {
			m.noteTarget(k.target, o)
		}
	}
	for _, further := range m.furtherSources {
		m.noteSource(further.ref, m.outcomeOf(&m.keys[further.key].tally))
	}
	for _, further := range m.furtherTargets {
		m.noteTarget(further.ref, m.outcomeOf(&m.keys[further.key].tally))
	}
	return nil
}
