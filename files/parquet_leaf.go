package files

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/rowdelta/rowdelta/row"
)

var (
	errNotUTF8     = errors.New("the text is not UTF-8")
	errDamagedPage = errors.New("damaged: a page lacks some of its values")
)

// A leaf is the queue of the values of one physical column in the current row group. It takes them
// straight from the arrays that the library decodes a page into.
type leaf struct {
	page
	cells   [cellsAtOnce]row.Cell // those of the entries from at to located are at its end
	present byte                  // the definition level of a value that is not NULL
	repeats bool                  // a row can have several entries
	conversion

	pages   parquet.Pages // nil once the values are spilled
	spilled *spilledValues
	held    parquet.Page // whose memory page uses
	// dictionary has the values of dictionaryOf, which all pages of a row group's column share.
	dictionary   vector
	dictionaryOf parquet.Dictionary
	// dictionaryHashes is for a [columnHasher] to fill. It is nil for a new dictionary.
	dictionaryHashes []uint64
}

// A page is a stretch of a column. Only the entries that are not NULL have a value.
type page struct {
	count, at, located       int    // of the entries; the next one; the first that has no cell yet
	repetitions, definitions []byte // by entry, or empty if none repeats, or none is NULL
	vector
	indexes []int32 // of the values in the vector, if that is a dictionary
	next    int     // value
}

// A vector is values that lie end to end.
type vector struct {
	data    []byte
	width   int      // of each value, or zero if they have offsets
	offsets []uint32 // one more than there are values
	// suspect says that the values are meant to be text, and that some may not be UTF-8.
	suspect bool
}

// cellsAtOnce is how many cells of a column are worked out in one loop.
const cellsAtOnce = 128

// pop returns the next value, or nil for NULL. It is valid until the next call. At the end of the
// row group the error is errShortColumn.
func (l *leaf) pop() (value []byte, _ error) {
	if l.at == l.located {
		if err := l.locate(cellsAtOnce); err != nil {
			return nil, err
		}
	}
	c := l.cells[cellsAtOnce-(l.located-l.at)]
	if l.at++; c.Size < 0 {
		return nil, nil
	}
	if value = l.data[c.Start:][:c.Size]; l.suspect && !utf8.Valid(value) {
		return nil, errNotUTF8
	}
	return value, nil
}

// ready returns the cells of the next entries: at least one, and if it can, as many as are wanted.
// Whoever uses them adds to at.
func (l *leaf) ready(wanted int) (cells row.Cells, err error) {
	if l.at == l.located {
		if err := l.locate(wanted); err != nil {
			return cells, err
		}
	}
	return row.Cells{Data: l.data, Cells: l.cells[cellsAtOnce-(l.located-l.at):]}, nil
}

// appendField pops a value, and appends it as a packed field.
func (l *leaf) appendField(dst []byte) ([]byte, error) {
	value, err := l.pop()
	if value == nil {
		return row.AppendNull(dst), err
	}
	return row.AppendField(dst, value), nil
}

// skip passes over the entries of the next rows.
func (l *leaf) skip(rows int64) error {
	for {
		if err := l.fill(); errors.Is(err, errShortColumn) && rows == 0 {
			return nil
		} else if err != nil {
			return err
		}
		end := l.at + int(min(rows, int64(l.count-l.at)))
		if !l.repeats {
			rows -= int64(end - l.at)
		} else {
			for end = l.at; end < l.count && (rows > 0 || l.repetitions[end] > 0); end++ {
				if l.repetitions[end] == 0 { // This entry starts a row.
					rows--
				}
			}
		}
		l.advance(max(end-l.located, 0))
		if l.at = end; end < l.count {
			return nil
		}
	}
}

// A stretch is some entries of a page, and the place of their values.
type stretch struct {
	entries, values int
	first           int    // value
	definitions     []byte // nil if no entry is NULL
}

// advance moves located on by that many entries, which the page must have.
func (l *leaf) advance(entries int) stretch {
	s := stretch{entries: entries, values: entries, first: l.next}
	if len(l.definitions) > 0 {
		s.definitions = l.definitions[l.located:][:entries]
		s.values = bytes.Count(s.definitions, []byte{l.present})
	}
	l.located, l.next = l.located+entries, l.next+s.values
	return s
}

// spread takes items for the values of a stretch, and moves them apart to make room for the NULLs.
func spread[T row.Cell | uint64](items []T, s stretch, present byte, null T) {
	for i, values := s.entries-1, s.values; i >= values; i-- {
		if s.definitions[i] == present {
			values--
			items[i] = items[values]
		} else {
			items[i] = null
		}
	}
}

// locate works out the cells of the next entries, which must be no more than cellsAtOnce.
func (l *leaf) locate(entries int) error {
	if err := l.fill(); err != nil {
		return err
	}
	s := l.advance(min(entries, l.count-l.at))
	cells, width, offsets := l.cells[cellsAtOnce-s.entries:], uint32(l.width), l.offsets
	switch {
	case s.values == 0:
	case l.indexes != nil && width > 0:
		for i, index := range l.indexes[s.first:l.next] {
			cells[i] = row.Cell{Start: uint32(index) * width, Size: int32(width)}
		}
	case l.indexes != nil:
		for i, index := range l.indexes[s.first:l.next] {
			cells[i] = row.Cell{Start: offsets[index], Size: int32(offsets[index+1] - offsets[index])}
		}
	case width > 0:
		for i := range cells[:s.values] {
			cells[i] = row.Cell{Start: uint32(s.first+i) * width, Size: int32(width)}
		}
	default:
		for i, start := range offsets[s.first:l.next] {
			cells[i] = row.Cell{Start: start, Size: int32(offsets[s.first+i+1] - start)}
		}
	}
	spread(cells, s, l.present, row.Cell{Size: -1})
	return nil
}

// levels returns those of the next entry, and does not move on.
func (l *leaf) levels() (repetition, definition byte, err error) {
	if err = l.fill(); err != nil {
		return 0, 0, err
	}
	if l.at < len(l.repetitions) {
		repetition = l.repetitions[l.at]
	}
	if definition = l.present; l.at < len(l.definitions) {
		definition = l.definitions[l.at]
	}
	return repetition, definition, nil
}

// fill goes on to the next page that has an entry, unless the present one has.
func (l *leaf) fill() (err error) {
	for l.at == l.count && err == nil {
		if l.spilled == nil {
			l.page, err = l.readPage()
		} else if l.page, err = l.spilled.read(l.present); err == nil {
			l.suspect = l.spell == nil && !l.isUTF8()
		}
	}
	if err != nil && errors.Is(err, io.EOF) {
		return errShortColumn
	}
	return err
}

func (l *leaf) readPage() (_ page, err error) {
	defer recoverAsDamaged(&err)
	l.releasePage()
	read, err := l.pages.ReadPage()
	if err != nil {
		return page{}, err
	}
	l.held = read
	p := page{count: int(read.NumValues()), repetitions: read.RepetitionLevels(), definitions: read.DefinitionLevels()}
	values, data := p.count, read.Data()
	if data.Kind() == encoding.Undefined && len(p.definitions) == 0 { // This is the type that has only NULL.
		p.definitions = bytes.Repeat([]byte{l.present + 1}, p.count)
	}
	if len(p.definitions) > 0 {
		p.count, values = len(p.definitions), bytes.Count(p.definitions, []byte{l.present})
	}
	if values == 0 {
		return p, nil
	}
	if values == p.count {
		p.definitions = nil
	}
	if read.Dictionary() == nil {
		p.vector, err = l.newVector(data, values)
	} else if p.indexes = data.Int32(); len(p.indexes) < values {
		err = errDamagedPage
	} else {
		p.vector, err = l.vectorOf(read.Dictionary()) // The library has checked that it has the indexes.
	}
	if err != nil {
		return page{}, err
	}
	return p, nil
}

func (l *leaf) vectorOf(dictionary parquet.Dictionary) (_ vector, err error) {
	if dictionary != l.dictionaryOf {
		l.dictionaryOf, l.dictionaryHashes = dictionary, nil
		l.dictionary, err = l.newVector(dictionary.Page().Data(), dictionary.Len())
	}
	return l.dictionary, err
}

// newVector returns the first n of the values.
func (l *leaf) newVector(values encoding.Values, n int) (v vector, _ error) {
	if v.data, v.offsets = values.Data(); v.data == nil {
		v.data = []byte{} // Its empty values must not be nil.
	}
	switch values.Kind() {
	case encoding.Boolean:
		v.data, v.width = spreadBits(v.data), 1
	case encoding.Int32, encoding.Float:
		v.width = 4
	case encoding.Int64, encoding.Double:
		v.width = 8
	case encoding.Int96:
		v.width = 12
	case encoding.FixedLenByteArray:
		if _, v.width = values.FixedLenByteArray(); v.width == 0 {
			v.offsets = make([]uint32, n+1)
		}
	default:
	}
	if len(v.data) < n*v.width || v.width == 0 && (len(v.offsets) <= n || !slices.IsSorted(v.offsets[:n+1]) || int(v.offsets[n]) > len(v.data)) {
		return v, errDamagedPage
	}
	if v.width == 0 {
		v.offsets = v.offsets[:n+1]
		v.suspect = l.spell == nil && !v.isUTF8()
	}
	return v, nil
}

// spreadBits returns a byte for each bit.
func spreadBits(bits []byte) []byte {
	spread := make([]byte, 8*len(bits))
	for i := range spread {
		spread[i] = bits[i/8] >> (i % 8) & 1
	}
	return spread
}

// isUTF8 checks all values at once, which is several times as fast as one by one.
func (v *vector) isUTF8() bool {
	all := v.data[:v.offsets[len(v.offsets)-1]]
	return utf8.Valid(all[v.offsets[0]:]) &&
		!slices.ContainsFunc(v.offsets, func(start uint32) bool { return int(start) < len(all) && !utf8.RuneStart(all[start]) })
}

// stop releases the row group's pages.
func (l *leaf) stop() error {
	l.releasePage()
	pages := l.pages
	if *l = (leaf{present: l.present, repeats: l.repeats, conversion: l.conversion}); pages == nil {
		return nil
	}
	return pages.Close()
}

func (l *leaf) releasePage() {
	if l.held != nil {
		parquet.Release(l.held)
	}
	l.held, l.page = nil, page{}
}
