package feed

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rowdelta/rowdelta/internal/advice"
	"github.com/rowdelta/rowdelta/internal/parallel"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// checkBytes is the size of the records that wait for one round trip to the server.
const checkBytes = 8 << 20

// Fetch yields the marked records, or all if marks is nil, in source order. It follows a scan.
// Invalid rows whose key cannot be read are left out.
func (f *Feed) Fetch(ctx context.Context, marks *source.Marks) iter.Seq2[row.Record, error] {
	fetched := fetchBlocks(ctx, f, marks, f.unpack)
	if !f.binding.ChecksOnServer() {
		return fetched
	}
	size := func(r row.Record) int { return r.Row.Size() }
	return row.Expand(row.ChunkBy(fetched, checkBytes, size), func(batch []row.Record) ([]row.Record, error) {
		err := f.checkOnServer(ctx, batch)
		if err == nil && f.binding.Admit != nil {
			err = f.admit(ctx, batch)
		}
		return slices.DeleteFunc(batch, func(r row.Record) bool { return r.Row == nil }), err
	})
}

// FetchPacked is Fetch without making rows of the records. Each is valid until the next.
func (f *Feed) FetchPacked(ctx context.Context, marks *source.Marks) iter.Seq2[row.PackedRecord, error] {
	if f.binding.ChecksOnServer() {
		return row.PackRecords(f.Fetch(ctx, marks))
	}
	blocks := fetchBlocks(ctx, f, marks, func(block *fetchedBlock) []*fetchedBlock { return []*fetchedBlock{block} })
	return row.Produce(func(emit func(row.PackedRecord) error) error {
		return row.Each(blocks, func(block *fetchedBlock) error {
			defer f.spareBlocks.Put(block)
			return row.Each(row.Stream(block.records...), emit)
		})
	})
}

// A fetchedBlock has the wanted records of one block.
type fetchedBlock struct {
	records []row.PackedRecord
	rows    []byte // holds those of the records
}

// unpack returns a block's records, and gives the block up.
func (f *Feed) unpack(block *fetchedBlock) []row.Record {
	defer f.spareBlocks.Put(block)
	width := len(f.binding.Schema)
	records := make([]row.Record, len(block.records))
	for i, r := range block.records {
		records[i] = row.Record{Row: row.Unpack(make(row.Row, 0, width), r.Row), Position: r.Position, Line: r.Line, Invalid: r.Invalid}
	}
	return records
}

// fetchBlocks decodes blocks on all workers, and yields what finish makes of each there.
func fetchBlocks[T any](ctx context.Context, f *Feed, marks *source.Marks, finish func(*fetchedBlock) []T) iter.Seq2[T, error] {
	var numbers []int
	for number := range f.known() {
		if marks == nil || marks.Touches(number) {
			numbers = append(numbers, number)
		}
	}
	converters := sync.Pool{New: func() any { return f.newConverter() }}
	return parallel.Expand(row.Stream(numbers...), f.binding.Workers, f.blockSize, func(number int) (_ []T, err error) {
		c := converters.Get().(*converter)
		defer converters.Put(c)
		c.fetching = true
		if c.block, err = f.read(number, c.block.Data); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, context.Cause(ctx))
		}
		fetched := f.spareBlocks.Get().(*fetchedBlock)
		err = c.fetch(ctx, fetched, number, marks)
		return finish(fetched), err
	})
}

// fetch fills a fetchedBlock from the converter's block, which has that number.
func (c *converter) fetch(ctx context.Context, into *fetchedBlock, number int, marks *source.Marks) error {
	c.block.Seen = true
	c.start(c.block)
	into.records, into.rows = into.records[:0], into.rows[:0]
	add := func(index int) error {
		r := row.PackedRecord{Position: source.Position(number, index), Line: c.record.Line}
		var found fault
		if c.binding.Divert {
			found, r.Invalid = c.faultAt(r.Position)
		}
		if c.record.Blank || found.keyless {
			return nil
		}
		rows, err := c.appendRow(ctx, into.rows, r.Invalid)
		if err == nil {
			r.Row = rows[len(into.rows):]
			into.records, into.rows = append(into.records, r), rows
		}
		return err
	}
	if marks == nil {
		return records(c.block, &c.record, add)
	}
	cursor, err := c.block.Format.Open(c.block)
	if err != nil {
		return err
	}
	next := 0
	for index := range marks.In(number) {
		cursor.Skip(index - next)
		if _, err := cursor.Next(&c.record); err != nil {
			return err
		}
		if err := add(index); err != nil {
			return err
		}
		next = index + 1
	}
	return nil
}

// appendRow appends the record as a packed row. An invalid one has only its key.
func (c *converter) appendRow(ctx context.Context, dst []byte, invalid bool) (_ []byte, err error) {
	var r row.Row
	switch {
	case invalid:
		r, err = c.partOfRow(ctx, c.order[:len(c.binding.Key)])
	case c.deletes != nil || c.hasChecksum || len(c.record.Gaps) > 0:
		r, err = c.fetchRow(ctx, c.columnSteps)
	default: // The steps make the whole row.
		c.losses = c.losses[:0]
		return c.appendAll(ctx, dst, c.columnSteps)
	}
	return r.Pack(dst), err
}

// partOfRow returns the record as a row that is Unset in all columns but those of the steps.
func (c *converter) partOfRow(ctx context.Context, steps []*step) (row.Row, error) {
	values, err := c.wholeRow(ctx, steps)
	r := row.Blank(len(c.binding.Schema))
	for i, v := range values {
		r[steps[i].number] = v
	}
	return r, err
}

// checkOnServer has the server check the values that only it can, and make them canonical. Rows that a scan found unchanged need no
// such check, since the server has stored those very texts. A record that loses its key loses its Row.
func (f *Feed) checkOnServer(ctx context.Context, fetched []row.Record) error {
	for column, input := range f.binding.Inputs {
		if !input.ServerChecked {
			continue
		}
		s := &f.steps[column]
		var values []row.Value
		var owners []*row.Record
		for i := range fetched {
			if r := &fetched[i]; r.Row != nil && s.needsServerCheck(r.Row[column]) {
				values, owners = append(values, r.Row[column]), append(owners, r)
			}
		}
		if len(values) == 0 {
			continue
		}
		err := f.binding.CheckOnServer(ctx, column, values, func(i int, reason error) error {
			r := owners[i]
			found := fault{s.invalidValue([]byte(r.Row[column].Text()), reason), slices.Contains(f.binding.Key, column)}
			if r.Invalid = true; found.keyless {
				r.Row = nil
			}
			return f.reject(ctx, *r, found)
		})
		if err != nil {
			return err
		}
		for i, r := range owners {
			if r.Row != nil {
				r.Row[column] = values[i]
			}
		}
	}
	return nil
}

// admit makes the rows invalid that [Binding.Admit] rejects.
func (f *Feed) admit(ctx context.Context, fetched []row.Record) error {
	var rows []row.Row
	var owners []*row.Record
	for i := range fetched {
		if r := &fetched[i]; !r.Invalid && !f.isDeleteRow(r.Row) {
			rows, owners = append(rows, r.Row), append(owners, r)
		}
	}
	return f.binding.Admit(ctx, rows, func(i int, reason error) error {
		owners[i].Invalid = true
		return f.Reject(ctx, *owners[i], reason)
	})
}

// needsServerCheck reports whether only the server can tell if a value fits. ASCII text fits every character set.
func (s *step) needsServerCheck(v row.Value) bool {
	return v.Present() && (s.column.Type.Kind != row.Text || strings.ContainsFunc(v.Text(), func(r rune) bool { return r >= utf8.RuneSelf }))
}

// Valid yields, as the source spells them and in its order, the valid rows at the wanted positions.
func (f *Feed) Valid(ctx context.Context, wanted func(position int64) bool) iter.Seq2[row.Row, error] {
	return f.sourceRows(ctx, func(position int64, rec *source.Record) row.Row {
		if _, invalid := f.invalid[position]; invalid || !wanted(position) {
			return nil
		}
		return f.fields(rec)
	})
}

// Invalid yields the invalid rows in the same way, each followed by its line and the reason.
func (f *Feed) Invalid(ctx context.Context) iter.Seq2[row.Row, error] {
	if len(f.invalid) == 0 {
		return row.Stream[row.Row]()
	}
	return f.sourceRows(ctx, func(position int64, rec *source.Record) row.Row {
		found, invalid := f.invalid[position]
		if !invalid {
			return nil
		}
		return append(f.fields(rec), row.Of(strconv.FormatInt(rec.Line, 10)), row.Of(advice.Explain(found.reason)))
	})
}

func (f *Feed) sourceRows(ctx context.Context, choose func(position int64, rec *source.Record) row.Row) iter.Seq2[row.Row, error] {
	return row.Produce(func(emit func(row.Row) error) error {
		var block source.Block
		var rec source.Record
		err := context.Cause(ctx)
		for number := 0; number < f.known() && err == nil; number++ {
			if block, err = f.read(number, block.Data); err != nil {
				break
			}
			err = records(block, &rec, func(index int) error {
				if rec.Blank {
					return context.Cause(ctx)
				}
				if r := choose(source.Position(number, index), &rec); r != nil {
					return emit(r)
				}
				return nil
			})
		}
		return err
	})
}

// fields returns one value per source column. Surplus fields join the last, so that none is lost.
func (f *Feed) fields(rec *source.Record) row.Row {
	r := make(row.Row, len(f.Columns))
	for i, text := range rec.Fields {
		if last := len(r) - 1; i > last {
			r[last] = row.Of(r[last].Text() + string(f.Delimiter) + string(text))
		} else if text != nil {
			r[i] = row.Of(string(text))
		}
	}
	return r
}
