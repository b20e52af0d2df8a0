package modes

import (
	"bytes"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/rowdelta/rowdelta/row"
)

// indexShare is the part of the memory budget, in percent, that each side's entries may take.
const indexShare = 21

// match narrows by cutting both sides' entries into partitions by key, and matching those one by one.
func (f *findings) match(ctx context.Context, src Input, target Side, seed uint64) error {
	scratch := &store{limit: mappedLimit(f.Memory)}
	defer scratch.discard()
	workers, limit := Workers(f.Memory), f.Memory/100*indexShare
	sources, targets := newIndex(scratch, sourceSide, limit), newIndex(scratch, targetSide, limit)
	indexTarget := func(ctx context.Context) error { return targets.fill(ctx, target, workers, seed) }
	if c := f.Cache; c != nil {
		seed, targets.store, c.store.limit = c.seal.Seed, c.store, scratch.limit
		indexTarget = func(ctx context.Context) error { return c.ready(ctx, targets, target, workers) }
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return sources.fill(groupCtx, src, workers, seed) })
	group.Go(func() error { return indexTarget(groupCtx) })
	if err := group.Wait(); err != nil {
		return err
	}
	var next atomic.Int32
	group, groupCtx = errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() (err error) {
			m := matcher{findings: f}
			for p := int(next.Add(1) - 1); p < partitions && err == nil; p = int(next.Add(1) - 1) {
				if err = context.Cause(groupCtx); err == nil {
					err = m.match(sources, targets, p)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// A matcher matches one partition at a time, in memory that it reuses.
type matcher struct {
	*findings
	packed           []byte  // the target's entries, then the source's
	table            []int32 // open addressing: one more than a place in keys, or zero
	keys             []keyTally
	sources, targets []member
}

type keyTally struct {
	tally
	start   int // of the key's first entry in packed
	outcome outcome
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
	targetEnd := len(m.packed)
	if m.packed, err = sources.take(m.packed, partition); err != nil {
		return err
	}
	const leastEntry = digestSize + 3
	size := 1 << bits.Len(uint(len(m.packed)/leastEntry))
	m.table = slices.Grow(m.table[:0], size)[:size]
	clear(m.table)
	m.keys, m.sources, m.targets = m.keys[:0], m.sources[:0], m.targets[:0]
	for rest := m.packed; len(rest) > 0; {
		start := len(m.packed) - len(rest)
		var e entry
		e, rest = cutEntry(rest)
		key := m.place(e.key, start)
		if start < targetEnd {
			m.keys[key].addTarget(e)
			m.targets = append(m.targets, member{e.ref, key})
		} else {
			m.keys[key].addSource(e)
			m.sources = append(m.sources, member{e.ref, key})
		}
	}
	return m.report()
}

func (m *matcher) key(k *keyTally) []byte {
	key, _ := row.CutField(m.packed[k.start:])
	return key
}

// place returns the place of a key in m.keys, and adds it if it is new.
func (m *matcher) place(key []byte, start int) int32 {
	mask := uint64(len(m.table) - 1)
	for slot := xxh3.Hash(key) & mask; ; slot = (slot + 1) & mask {
		if m.table[slot] == 0 {
			m.keys = append(m.keys, keyTally{start: start})
			m.table[slot] = int32(len(m.keys))
		} else if !bytes.Equal(key, m.key(&m.keys[m.table[slot]-1])) {
			continue
		}
		return m.table[slot] - 1
	}
}

func (m *matcher) report() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.keys {
		k := &m.keys[i]
		k.outcome = m.judge(&k.tally)
		if err := m.noteKey(m.key(k), &k.tally, k.outcome); err != nil {
			return err
		}
	}
	for _, s := range m.sources {
		m.noteSource(s.ref, m.keys[s.key].outcome)
	}
	for _, t := range m.targets {
		m.noteTarget(t.ref, m.keys[t.key].outcome)
	}
	return nil
}
