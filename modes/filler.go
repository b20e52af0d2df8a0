package modes

import "github.com/rowdelta/rowdelta/row"

// pagesAtOnce is how many pages a filler allocates together.
const pagesAtOnce = 64

// An entryForm says how rows become entries. Two indexes can be matched only if they have the same form.
type entryForm struct {
	seed    uint64
	keyless bool // the hashes of the keys stand in for them
}

// A filler adds one goroutine's entries to an index.
//
// It gathers each partition's entries in a buffer that stays in the core's cache, and copies a full
// one to a page. To write them straight to their pages would miss that cache for every few entries.
type filler struct {
	index   *index
	buffers [partitions][]byte
	spare   []byte // a page that the index has given back, or nil
	fresh   []byte // to cut other pages from
}

func (f *filler) addBatch(batch *row.Batch, form entryForm) error {
	var e entry
	for i := range batch.Len() {
		if e.take(batch, i, form.seed); form.keyless {
			e.key = nil
		}
		if err := f.add(&e); err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) add(e *entry) (err error) {
	partition := partitionOf(e.digest.keyHash())
	buffer := &f.buffers[partition]
	if len(*buffer) > 0 && len(*buffer)+len(e.key)+entryOverhead > pageSize {
		f.spare, err = f.index.swap(partition, append(f.emptyPage(), *buffer...))
		*buffer = (*buffer)[:0]
	}
	*buffer = e.pack(*buffer)
	return err
}

func (f *filler) emptyPage() (page []byte) {
	if f.spare != nil {
		return f.spare
	}
	if len(f.fresh) == 0 {
		f.fresh = make([]byte, pagesAtOnce*pageSize)
	}
	page, f.fresh = f.fresh[:0:pageSize], f.fresh[pageSize:]
	return page
}

// close hands the buffers themselves to the index.
func (f *filler) close() error {
	for partition, buffer := range f.buffers {
		if len(buffer) > 0 {
			if _, err := f.index.swap(partition, buffer); err != nil {
				return err
			}
		}
	}
	return nil
}
