package modes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
)

// cacheVersion changes with the encoding of entries or of canonical values. A cache of another
// version is rebuilt.
const cacheVersion = 2

// A Cache is a target's index that is kept between runs. It is a Badger store, and beside it a
// seal that is written last and says that the store is complete.
type Cache struct {
	// Reused reports, after [Pair], whether the kept index stood in for reading the target.
	Reused bool

	dir         string
	lock        *flock.Flock
	unchanged   func(ctx context.Context, proof string) (bool, error)
	seal        seal
	store       *store
	edits       *spill.Log
	row, packed []byte             // reused
	sums        map[string]fileSum // by the file's name
	opening     sync.WaitGroup
}

type seal struct {
	Version int    `json:"version"`
	Proof   string `json:"proof"`
	Seed    uint64 `json:"seed"`
	Serial  uint64 `json:"serial"`
	// Built is the size of the store's files when it was built. Files is their checksum now, so
	// that Badger never opens damaged ones.
	Built int64  `json:"built"`
	Files uint64 `json:"files"`
}

// OpenCache opens the cache in dir for one way of reading one table, which signature describes in
// full. Pair calls unchanged with the proof that was last sealed in, or an empty one, to learn
// whether the table is still as it was then. The result is nil if another run is using the cache.
func OpenCache(dir, signature string, unchanged func(ctx context.Context, proof string) (bool, error)) (*Cache, error) {
	dir = filepath.Join(dir, fmt.Sprintf("%x", xxh3.HashString128(signature).Bytes()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("--cache: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	c := &Cache{dir: dir, lock: lock, unchanged: unchanged, store: &store{dir: filepath.Join(dir, "index")}, edits: spill.NewLog(), sums: map[string]fileSum{}}
	if text, err := os.ReadFile(c.sealPath()); err != nil || !c.seal.read(text) {
		c.seal = seal{Version: cacheVersion, Seed: rand.Uint64()}
	}
	return c, nil
}

func (c *Cache) sealPath() string { return filepath.Join(c.dir, "seal.json") }

func (s *seal) read(text []byte) bool {
	return json.Unmarshal(text, s) == nil && s.Version == cacheVersion
}

// loadOrBuild gives targets the kept entries if the table is unchanged. Otherwise it scans the
// table, and keeps the new entries.
func (c *Cache) loadOrBuild(ctx context.Context, targets *index, table Side, workers int) error {
	// Edits pile up with every run, so a store that has doubled is built afresh.
	const slack = 4 << 20
	if sum, size, err := c.checksum(); err != nil || sum != c.seal.Files || size > 2*c.seal.Built+slack {
		c.seal.Proof = ""
	}
	unchanged, err := c.unchanged(ctx, c.seal.Proof)
	if err != nil {
		return err
	}
	if c.Reused = unchanged && c.seal.Proof != ""; c.Reused {
		c.store.readOnly, c.store.serial, targets.stored = true, c.seal.Serial, true
		return nil
	}
	clear(c.sums)
	if err := errors.Join(os.RemoveAll(c.sealPath()), os.RemoveAll(c.store.dir)); err != nil {
		return fmt.Errorf("--cache: %w", err)
	}
	if err := targets.fill(ctx, table, workers, entryForm{seed: c.seal.Seed}); err != nil {
		return err
	}
	if err := c.store.startWrites(); err != nil { // An empty table has a store too.
		return err
	}
	return targets.flush()
}

// checksum covers the store's files and the seal's own fields.
func (c *Cache) checksum() (sum uint64, size int64, err error) {
	hash := xxh3.New()
	fmt.Fprintln(hash, c.seal.Proof, c.seal.Seed, c.seal.Serial)
	files, err := os.ReadDir(c.store.dir)
	for i := 0; i < len(files) && err == nil; i++ {
		var file fileSum
		file, err = c.sumOf(files[i])
		size += file.size
		fmt.Fprintln(hash, files[i].Name(), file.size, file.sum)
	}
	return hash.Sum64(), size, err
}

// A fileSum is the checksum of a file of the store.
type fileSum struct {
	size int64
	sum  uint64
}

// sumOf reads a file, unless it is a value log that has kept its size. Those are the large ones, and
// Badger only appends to them. If one has changed anyway, the next run finds the sum wrong and rebuilds the cache.
func (c *Cache) sumOf(entry fs.DirEntry) (fileSum, error) {
	info, err := entry.Info()
	if err != nil {
		return fileSum{}, err
	}
	if known, ok := c.sums[entry.Name()]; ok && known.size == info.Size() && filepath.Ext(entry.Name()) == ".vlog" {
		return known, nil
	}
	file, err := os.Open(filepath.Join(c.store.dir, entry.Name()))
	if err != nil {
		return fileSum{}, err
	}
	hash := xxh3.New()
	size, err := io.Copy(hash, file)
	c.sums[entry.Name()] = fileSum{size, hash.Sum64()}
	return c.sums[entry.Name()], errors.Join(err, file.Close())
}

// Forget notes that the run takes away or changes rows that have this key. Remember must follow
// for each row that then has it.
func (c *Cache) Forget(key row.Row) error {
	c.row = key.Pack(c.row[:0])
	return c.edit(entry{key: c.row, digest: tombstone(c.row)})
}

// UnknownRank is that of a row which the server numbers. If its key has other rows, the next run looks them up.
const UnknownRank = math.MaxInt64

// Remember notes a row that a scan will show once the run has committed.
func (c *Cache) Remember(key, values row.Row, rank int64) error {
	c.row = key.Pack(c.row[:0])
	keySize := len(c.row)
	c.row = values.Pack(c.row)
	return c.edit(entry{c.row[:keySize], newDigest(c.row, keySize, c.seal.Seed), rank})
}

func (c *Cache) edit(e entry) error {
	c.packed = e.pack(c.packed[:0])
	return c.edits.Add(c.packed)
}

// ExpectSeal opens the store for writing in the background, which takes a while, so that Seal need not
// wait for that. It follows [Pair]. If no Seal comes, the next run rebuilds the cache.
func (c *Cache) ExpectSeal() {
	c.opening.Go(func() { _ = c.store.startWrites() }) // Seal meets the same error.
}

// Seal stores what was noted, and then the proof of the table's state. It follows the commit.
func (c *Cache) Seal(proof string) error {
	c.opening.Wait()
	if c.edits.Len() > 0 {
		if err := c.store.startWrites(); err != nil {
			return err
		}
	}
	edits := filler{index: newIndex(c.store, targetSide, c.store.limit)}
	for packed, err := range c.edits.All() {
		if err == nil {
			var e entry
			e.unpack(packed)
			err = edits.add(&e)
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(edits.close(), edits.index.flush(), c.store.close()); err != nil {
		return err
	}
	c.seal.Proof, c.seal.Serial = proof, c.store.serial
	sum, size, err := c.checksum()
	if c.seal.Files = sum; !c.Reused {
		c.seal.Built = size
	}
	text, _ := json.Marshal(c.seal) // It is made of numbers and text.
	if err != nil {
		return err
	}
	return os.WriteFile(c.sealPath(), text, 0o600) // A half-written seal is unreadable, so the cache is rebuilt.
}

// Close releases the cache. One that was changed and not sealed is rebuilt by the next run.
func (c *Cache) Close() {
	c.opening.Wait()
	_ = c.store.close()
	c.edits.Close()
	_ = c.lock.Unlock()
}
