package modes

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// A partition that is matched in slices takes millions of rows to reach from outside.
func TestALargePartitionMatchesAsAMapDoes(t *testing.T) {
	const keys = 30_000
	random := rand.New(rand.NewPCG(1, 2))
	f := newFinder(Options{Deletions: true, StreamNew: true}, true)
	defer f.keys.Close()
	sides := map[side]*index{}
	entries := map[side][]entry{}
	tallies := map[string]*tally{}
	for _, which := range []side{targetSide, sourceSide} {
		var page []byte
		for position := range int64(keys) {
			key := strconv.Itoa(random.IntN(keys))
			e := entry{[]byte(key), newDigest([]byte(key+strconv.Itoa(random.IntN(2))), len(key), 0), position}
			if tallies[key] == nil {
				tallies[key] = &tally{}
			}
			if page, entries[which] = e.pack(page), append(entries[which], e); which == targetSide {
				tallies[key].addTarget(&e)
			} else {
				tallies[key].addSource(&e)
			}
		}
		sides[which] = &index{pages: [partitions][][]byte{{page}}}
	}
	m := matcher{finder: f}
	if err := m.match(sides[sourceSide], sides[targetSide], 0); err != nil || len(m.slices) < 2 {
		t.Fatalf("%d slices, and %v", len(m.slices), err)
	}
	for _, e := range entries[sourceSide] {
		if o := f.outcomeOf(tallies[string(e.key)]); f.candidates.Has(e.ref) != (o == candidate) || f.added.Has(e.ref) != (o == added) {
			t.Fatalf("source row %d is not marked for outcome %d", e.ref, o)
		}
	}
	for _, e := range entries[targetSide] {
		if o := f.outcomeOf(tallies[string(e.key)]); f.old.Has(e.ref) != (o == candidate || o == missing) {
			t.Fatalf("target row %d is not marked for outcome %d", e.ref, o)
		}
	}
}
