package spill

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

const (
	pageSize         = 256 << 10
	slotSize         = 24
	longestCommon    = 256 // bytes that a sort passes over at the start of all keys
	prefetchedAtOnce = 32  // see [pile.prefetch]
)

// A pile is items in memory.
type pile struct {
	pages  [][]byte // paged, so that growing copies nothing
	page   int      // the one being filled
	slots  []slot
	spare  []slot // room for sorting
	size   int
	common []byte // what all keys start with
	stale  int    // how many of the first slots need a new prefix, because common has shrunk since
	sum    byte   // keeps the compiler from dropping the reads of prefetch
}

func newPile() *pile { return &pile{pages: [][]byte{nil}} }

// A slot stands for an item while sorting. Eight bytes of the key, after those that all keys start with, settle most comparisons.
type slot struct {
	prefix           uint64
	page, start, end uint32
}

func (p *pile) add(key []byte, kind byte, payload []byte) {
	if filled := len(p.pages[p.page]); filled > 0 && filled+binary.MaxVarintLen32+len(key)+1+len(payload) > pageSize {
		if p.page++; p.page == len(p.pages) {
			p.pages = append(p.pages, make([]byte, 0, pageSize))
		}
	}
	if len(p.slots) == 0 {
		p.common = append(p.common[:0], key[:min(len(key), longestCommon)]...)
	} else if !bytes.HasPrefix(key, p.common) {
		p.common, p.stale = commonStart(p.common, key), len(p.slots)
	}
	page := p.pages[p.page]
	start := len(page)
	page = append(append(row.AppendField(page, key), kind), payload...)
	p.slots = append(p.slots, slot{prefixOf(key[len(p.common):]), uint32(p.page), uint32(start), uint32(len(page))})
	p.pages[p.page], p.size = page, p.size+len(page)-start+2*slotSize
}

// commonStart returns as much of a as b starts with.
func commonStart(a, b []byte) []byte {
	for !bytes.HasPrefix(b, a) {
		a = a[:min(len(a)-1, len(b))]
	}
	return a
}

// empty keeps the pile's memory.
func (p *pile) empty() {
	for i := range p.pages {
		p.pages[i] = p.pages[i][:0]
	}
	p.page, p.slots, p.size = 0, p.slots[:0], 0
}

func (p *pile) bytes(at slot) []byte { return p.pages[at.page][at.start:at.end] }

// prefetch brings items into the processor's cache. In sorted order each is a miss, and
// in so short a loop the misses overlap.
func (p *pile) prefetch(slots []slot) {
	sum := p.sum
	for _, at := range slots {
		page := p.pages[at.page]
		sum += page[at.start] + page[(at.start+at.end)/2] + page[at.end-1]
	}
	p.sum = sum
}

// prefixOf returns the first eight bytes of a key, as a number that orders them.
func prefixOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var prefix uint64
	for i, b := range key {
		prefix |= uint64(b) << (56 - 8*i)
	}
	return prefix
}

func (p *pile) sort() {
	for i, at := range p.slots[:p.stale] {
		p.slots[i].prefix = prefixOf(cutItem(p.bytes(at)).Key[len(p.common):])
	}
	p.stale = 0
	p.sortByPrefix()
	for rest := p.slots; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].prefix == rest[0].prefix {
			n++
		}
		if n > 1 {
			p.prefetch(rest[:min(n, prefetchedAtOnce)])
			slices.SortFunc(rest[:n], p.compare)
		}
		rest = rest[n:]
	}
}

// sortByPrefix is a radix sort, which is several times as fast as one that compares.
func (p *pile) sortByPrefix() {
	var differing uint64
	for _, at := range p.slots {
		differing |= at.prefix ^ p.slots[0].prefix
	}
	p.spare = slices.Grow(p.spare[:0], len(p.slots))[:len(p.slots)]
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]int // first the number of slots with each byte, then where the next of them goes
		for _, at := range p.slots {
			next[byte(at.prefix>>shift)]++
		}
		start := 0
		for b, count := range next {
			next[b], start = start, start+count
		}
		for _, at := range p.slots {
			b := byte(at.prefix >> shift)
			p.spare[next[b]] = at
			next[b]++
		}
		p.slots, p.spare = p.spare, p.slots
	}
}

// compare orders two slots by their whole keys, and then by age.
func (p *pile) compare(a, b slot) int {
	return cmp.Or(bytes.Compare(cutItem(p.bytes(a)).Key, cutItem(p.bytes(b)).Key), cmp.Compare(a.page, b.page), cmp.Compare(a.start, b.start))
}
