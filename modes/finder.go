package modes

import (
	"context"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A finder finds the candidates of one pairing, and records which rows are to be gathered whole.
type finder struct {
	Options
	// byPosition says that the target is an Input, whose rows are fetched by position and not by key.
	byPosition bool

	mu            sync.Mutex
	candidates    *source.Marks // nil means all
	added         source.Marks
	old           source.Marks // the wanted rows of an Input target
	keys          *spill.Log   // packed, for a Table target: the missing ones, and the candidate ones if listsCandidates
	candidateKeys keySet       // the candidate and missing keys, if they are inexact
	listedAll     bool         // keys has those of all source rows
	unchanged     int64
	targetRows    int64
}

func newFinder(o Options, byPosition bool) *finder {
	return &finder{Options: o, byPosition: byPosition, candidates: &source.Marks{}, keys: spill.NewLog(), candidateKeys: newKeySet(o.Memory)}
}

// count adds a key to the totals. The caller holds the lock, as for noteKey, noteSource and noteTarget.
func (f *finder) count(t *tally, o outcome) {
	if f.targetRows += int64(t.targets); o == unchanged {
		f.unchanged++
	}
}

// noteKey lists a key, if its outcome calls for that.
func (f *finder) noteKey(key []byte, t *tally, o outcome) error {
	if f.Inexact && (o == candidate || o == missing) {
		f.candidateKeys.add(key)
	}
	if !f.byPosition && (o == missing || o == candidate && f.listsCandidates() && (t.targets > 0 || !f.KnownKeysOnly)) {
		return f.keys.Add(key)
	}
	return nil
}

// listsCandidates reports whether the candidates' keys are listed as they are found. The table
// can then be asked for them while the source's rows are still being fetched.
func (f *finder) listsCandidates() bool {
	return f.Overlap && !f.Inexact && (f.candidates != nil || f.listedAll)
}

func (f *finder) noteSource(position int64, o outcome) {
	switch o {
	case candidate:
		f.candidates.Add(position)
	case added:
		f.added.Add(position)
	default:
	}
}

func (f *finder) noteTarget(position int64, o outcome) {
	if f.byPosition && (o == candidate || o == missing) {
		f.old.Add(position)
	}
}

// takeAll treats every key as a candidate. It reads the source, to check it and to count
// it against a limit, which is negative if there is none.
func (f *finder) takeAll(ctx context.Context, src Input, limit int64) error {
	var rows int64
	keys, lists := spill.NewLog(), f.listsCandidates()
	defer keys.Close()
	err := src.Scan(ctx, Workers(f.Memory), func(_ int, batch *row.Batch) (err error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if rows += int64(batch.Len()); rows > limit && limit >= 0 {
			return errOverLimit
		}
		for i := 0; lists && i < batch.Len() && err == nil; i++ {
			key, _, _ := batch.At(i)
			err = keys.Add(key)
		}
		return err
	})
	if err != nil {
		return err
	}
	f.widenToAll()
	f.targetRows, f.listedAll = -1, lists
	return row.Each(keys.All(), f.keys.Add)
}

// widenToAll makes every source row a candidate.
func (f *finder) widenToAll() { f.candidates, f.added, f.unchanged = nil, source.Marks{}, 0 }

// A keySet holds the hashes of packed keys, until it is full.
type keySet struct {
	hashes map[xxh3.Uint128]struct{}
	limit  int
}

func newKeySet(memory int) keySet {
	const share, bytesEach = 8, 48
	return keySet{map[xxh3.Uint128]struct{}{}, memory / share / bytesEach}
}

func (s keySet) full() bool { return len(s.hashes) > s.limit }

func (s keySet) add(key []byte) {
	if !s.full() {
		s.hashes[xxh3.Hash128(key)] = struct{}{}
	}
}

func (s keySet) has(key []byte) bool {
	_, ok := s.hashes[xxh3.Hash128(key)]
	return ok
}
