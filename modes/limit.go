package modes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/rowdelta/rowdelta/row"
)

// rowOverhead is what a row takes beside its values while its key is judged: its record, its
// verdict and its write.
const rowOverhead = 256

// maxKeySize returns how many bytes the rows of one key may take. They are judged together, so they
// cannot go to disk.
func maxKeySize(memory int) int {
	const least = 8 << 20
	return max(cmp.Or(memory, DefaultMemory)/2, least)
}

func errKeyTooLarge(key string, limit int) error {
	return row.Cause{Key: key, Problem: row.TooLarge}.Wrap(
		fmt.Errorf("key %s has too many rows: those of one key must fit in %s of the memory budget", key, humanize.Bytes(uint64(limit))))
}

// checkKeySizes refuses a key that has more rows than could be gathered, before the matching of
// its partition takes memory for them all. Only such a key makes one partition far larger than the rest.
func (f *finder) checkKeySizes(ctx context.Context, x *index, of Side) error {
	limit, total := maxKeySize(f.Memory), 0
	for _, size := range x.totals {
		total += size
	}
	most := limit / rowOverhead
	for partition, size := range x.totals {
		if size < 2*total/partitions || size < most*digestSize {
			continue
		}
		crowded, err := x.findRepeated(partition, most)
		if err != nil {
			return err
		}
		if crowded == nil {
			continue
		}
		if keys := f.Schema.Pick(f.Key); !x.keyless {
			return errKeyTooLarge(keys.Describe(row.Unpack(nil, crowded.key), keys.Except()), limit)
		}
		record, err := fetchOne(ctx, of.(Input), crowded.ref)
		if err != nil {
			return err
		}
		return errKeyTooLarge(f.Schema.Describe(record.Row, f.Key), limit)
	}
	return nil
}

// findRepeated returns an entry whose key a partition has more than so many times, or nil.
func (x *index) findRepeated(partition, times int) (found *entry, err error) {
	counts := map[uint64]int{}
	err = x.each(partition, func(entries []byte) {
		for e := (entry{}); len(entries) > 0 && found == nil; {
			entries = e.unpack(entries)
			if counts[e.digest.keyHash()]++; counts[e.digest.keyHash()] > times {
				found = &entry{bytes.Clone(e.key), e.digest, e.ref}
			}
		}
	})
	return found, err
}
