package modes

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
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
		hashes, err := x.commonHashes(partition, most)
		if err != nil {
			return err
		}
		counts, schema := map[string]int{}, f.Schema.Pick(f.Key)
		for _, hash := range hashes { // Several keys may share one.
			err := f.eachKeyWithHash(ctx, x, of, hash, func(key []byte) error {
				if counts[string(key)]++; counts[string(key)] > most {
					return errKeyTooLarge(schema.Describe(row.Unpack(nil, key), schema.Except()), limit)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// commonHashes returns the key hashes that a partition has more than so many times.
func (x *index) commonHashes(partition, times int) (hashes []uint64, err error) {
	counts := map[uint64]int{}
	err = x.eachEntry(partition, func(e *entry) error {
		hash := e.digest.keyHash()
		if counts[hash]++; counts[hash] == times+1 {
			hashes = append(hashes, hash)
		}
		return nil
	})
	return hashes, err
}

// eachKeyWithHash gives do the packed key of each row whose key has that hash. Where the entries have no
// keys, it fetches the rows.
func (f *finder) eachKeyWithHash(ctx context.Context, x *index, of Side, hash uint64, do func(key []byte) error) error {
	var positions source.Marks
	keyless := f.hashesSuffice()
	err := x.eachEntry(partitionOf(hash), func(e *entry) error {
		switch {
		case e.digest.keyHash() != hash:
		case keyless:
			positions.Add(e.ref)
		default:
			return do(e.key)
		}
		return nil
	})
	if err != nil || !keyless {
		return err
	}
	return row.Each(of.(Input).Fetch(ctx, &positions), func(r row.Record) error { return do(f.Schema.Canonical(r.Row, f.Key).Pack(nil)) })
}
