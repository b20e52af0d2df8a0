package drivers

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Remainder is what a [ServerDiff] has left of both sides: for some keys, all source rows and all live rows.
type Remainder struct {
	// Unchanged counts the pairs of rows that were taken away.
	Unchanged int64
	// Sums are those of the whole source.
	Sums []string

	queries *diffQueries
	mu      sync.Mutex
	sources *spill.Sorter // in the source's order
	targets *spill.Log
	// keys has the hashes of the first keys in sources.
	keys                   map[uint64]struct{}
	sourceRows, targetRows int64 // of the whole sides
	unsuited               error
}

// remainderShare divides the memory budget, to give the part for the source's rows, and again that for keys.
const remainderShare = 8

func newRemainder(q *diffQueries) *Remainder {
	return &Remainder{queries: q, sources: spill.NewSorter(q.Memory / remainderShare), targets: spill.NewLog(), keys: map[uint64]struct{}{}}
}

// Close frees the rows.
func (r *Remainder) Close() {
	r.sources.Close()
	r.targets.Close()
}

// SourceBlocks yields the source's rows, in their order but numbered anew.
func (r *Remainder) SourceBlocks() iter.Seq2[source.Block, error] {
	relation := r.queries.Source
	return source.Pack(relation.name+" row", 1, len(relation.Table.Columns), func(p *source.Packer) error {
		defer r.sources.Close()
		return row.Each(r.sources.All(), func(item spill.Item) error {
			p.Data = append(p.Data, item.Payload...)
			return p.EndRow()
		})
	})
}

// Target returns the target's rows, under [ServerDiff.WholeTargets].
func (r *Remainder) Target() *source.Source {
	t := r.queries.Target.Table
	return packedSource("table "+t.Name, t.Columns, func(p *source.Packer) error {
		return row.Each(r.targets.All(), func(packed []byte) error {
			p.Data = append(p.Data, packed...)
			return p.EndRow()
		})
	})
}

// ScanTarget is [View.Scan] for the remaining keys, whose values equal those of no source row.
func (r *Remainder) ScanTarget(ctx context.Context, visit row.Visitor) error {
	var batch row.Batch
	err := row.Each(r.targets.All(), func(key []byte) error {
		batch.Data = append(batch.Data, key...)
		keyEnd := len(batch.Data)
		batch.Data = Unmatchable.Pack(batch.Data)
		if batch.Add(keyEnd, 0); len(batch.Data) < batchSize {
			return context.Cause(ctx)
		}
		defer batch.Reset()
		return visit(0, &batch)
	})
	if err != nil {
		return err
	}
	return visit(0, &batch)
}

func (r *Remainder) countTargets(rows int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.targetRows += rows
}

// finish counts the unchanged rows. No two target rows have one key. So if the source has lost more
// rows than the target, some of them shared a target row, and are duplicates.
func (r *Remainder) finish() error {
	r.Unchanged, r.keys = r.sourceRows-r.sources.Len(), nil
	switch {
	case r.unsuited != nil:
		return r.unsuited
	case r.sourceRows == 0:
		return Unsuited("the source has no rows")
	case r.Unchanged != r.targetRows-r.targets.Len():
		return errRepeatedKey
	default:
		return nil
	}
}

// newReader returns a function that takes the rows of one join.
func (r *Remainder) newReader() func([]driver.Value) error {
	q := r.queries
	sources, targets := decoder{columns: q.Source.Table.Columns}, decoder{columns: q.Target.scanColumns(q.targetColumns())}
	if q.WholeTargets {
		targets.columns = q.Target.Table.Columns
	}
	key, sourceStart := q.joinedKey(), leadingColumns+len(q.order())
	targetStart := sourceStart + len(sources.columns)
	var packed, packedKey, order []byte
	return func(values []driver.Value) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if values[unfitKeyColumn] != nil {
			r.unsuited = errUnfitKey
		}
		if r.unsuited != nil {
			return nil
		}
		if values[inTargetColumn] != nil {
			packed = targets.pack(packed[:0], values[targetStart:], 0, len(targets.columns))
			if err := r.targets.Add(packed); err != nil || values[inSourceColumn] == nil {
				return err
			}
		}
		packedKey = packedKey[:0]
		for _, c := range key {
			packedKey = sources.pack(packedKey, values[sourceStart:], c.Field, c.Field+1)
		}
		if r.unsuited = r.checkKey(key, packedKey); !q.Repeatable {
			number, _ := values[leadingColumns].(int64)
			r.sourceRows = max(r.sourceRows, number)
		}
		order, packed = appendOrder(order[:0], values[leadingColumns:sourceStart]), sources.pack(packed[:0], values[sourceStart:], 0, len(sources.columns))
		return r.sources.Add(binary.BigEndian.AppendUint64(order, uint64(r.sources.Len())), packed)
	}
}

const errUnfitKey Unsuited = "a key is not written as the target would store it"

// checkKey refuses a key that the target would alter, since it may then be that of a row which was
// taken away. It also refuses a repeated one, whose rows a message must name by their true numbers.
func (r *Remainder) checkKey(key []Counterpart, packed []byte) error {
	const bytesEach = 32
	hash := xxh3.Hash(packed)
	if _, seen := r.keys[hash]; seen {
		return errRepeatedKey
	}
	if len(r.keys) < r.queries.Memory/remainderShare/bytesEach {
		r.keys[hash] = struct{}{}
	}
	var buf [64]byte
	for _, c := range key {
		var text []byte
		text, packed = row.CutField(packed)
		if text == nil && !c.NotNull {
			continue
		}
		stored, loss, err := r.queries.Target.Table.Columns[c.Column].Type.Append(buf[:0], text)
		kind := r.queries.Source.Table.Columns[c.Field].Type.Kind
		if text == nil || err != nil || loss != row.Exact || (kind == row.Text || kind == row.Binary) && !bytes.Equal(stored, text) {
			return errUnfitKey
		}
	}
	return nil
}

// appendOrder appends bytes that sort as the values do. Each is a number, or a text of numbers such as (12,3).
func appendOrder(dst []byte, values []driver.Value) []byte {
	for _, value := range values {
		if n, ok := value.(int64); ok {
			dst = binary.BigEndian.AppendUint64(dst, uint64(n)+math.MaxInt64+1)
			continue
		}
		for digits := range bytes.FieldsFuncSeq(appendText(nil, &Column{}, value), func(r rune) bool { return r < '0' || r > '9' }) {
			n, _ := strconv.ParseUint(string(digits), 10, 64)
			dst = binary.BigEndian.AppendUint64(dst, n)
		}
	}
	return dst
}
