package feed

import (
	"context"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Columnar is the feed of a [source.Columnar] in an Exact comparison that diverts no rows. Its scan gives hashes in place
// of the [Input.Hashed] values, so it pairs only with another such feed. Only the fetched rows are built
// whole. Their positions keep their order, but are not those of the scan. It must be closed.
type Columnar struct {
	whole   *Feed
	request source.HashRequest
	// spelled converts the values that are not hashed, and keeps the totals.
	spelled *Feed
	// fetched has the rows of the latest fetch.
	fetched *Feed
}

// ByColumns returns the feed, whose source must have a Columnar, as one that is scanned by columns.
func (f *Feed) ByColumns() *Columnar {
	c, rest := &Columnar{whole: f}, f.binding
	rest.Inputs = slices.Repeat([]Input{{Field: row.None}}, len(rest.Inputs))
	spelled := slices.Clone(rest.Sums)
	split := func(columns []int) (hashedFields, others []int) {
		for _, column := range columns {
			if input := f.binding.Inputs[column]; input.Hashed {
				hashedFields = append(hashedFields, input.Field)
			} else {
				rest.Inputs[column], others, spelled = input, append(others, column), append(spelled, input.Field)
			}
		}
		return hashedFields, others
	}
	c.request.Key, rest.Key = split(rest.Key)
	c.request.Values, rest.Values = split(rest.Values)
	slices.Sort(spelled)
	c.request.Spelled = slices.DeleteFunc(slices.Compact(spelled), func(field int) bool { return field == row.None })
	c.spelled = New(f.Spool, rest)
	return c
}

// Scan gives every row to visit, on one worker.
func (c *Columnar) Scan(ctx context.Context, _ int, visit row.Visitor) error {
	f, converter := c.whole, c.spelled.newConverter()
	c.spelled.scanned = append(c.spelled.scanned[:0], converter)
	var joined row.Batch
	return f.Columnar.Hash(ctx, c.request, func(rows source.HashedRows) error {
		batch := rows.Hashes
		if len(c.spelled.order) == 0 {
			converter.rows += int64(batch.Len())
		} else {
			batch = &joined
			if err := converter.joinHashes(ctx, rows, batch); err != nil {
				return err
			}
		}
		if f.binding.Progress != nil {
			f.binding.Progress(int64(batch.Len()))
		}
		if f.Progress != nil {
			f.Progress(converter.rows)
		}
		return visit(0, batch)
	})
}

// joinHashes scans the rows' spelled fields, and fills a batch with their values and the hashes.
func (c *converter) joinHashes(ctx context.Context, rows source.HashedRows, into *row.Batch) error {
	c.start(source.Block{Origin: rows.Origin})
	into.Reset()
	for i := range rows.Hashes.Len() {
		hashedKey, hashedValues, position := rows.Hashes.At(i)
		c.batch.Reset()
		if err := rows.Next(&c.record); err != nil {
			return err
		}
		if err := c.scan(ctx, position); err != nil {
			return err
		}
		key, values, _ := c.batch.At(0)
		into.Data = append(append(into.Data, hashedKey...), key...)
		keyEnd := len(into.Data)
		into.Data = append(append(into.Data, hashedValues...), values...)
		into.Add(keyEnd, position)
	}
	return nil
}

// ScanInOrder is Scan.
func (c *Columnar) ScanInOrder(ctx context.Context, visit row.Visitor) error {
	return c.Scan(ctx, 1, visit)
}

// Fetch yields the marked records in source order.
func (c *Columnar) Fetch(ctx context.Context, marks *source.Marks) iter.Seq2[row.Record, error] {
	return fetchMarked(ctx, c, marks, (*Feed).Fetch)
}

// FetchPacked is Fetch without making rows of the records. Each is valid until the next.
func (c *Columnar) FetchPacked(ctx context.Context, marks *source.Marks) iter.Seq2[row.PackedRecord, error] {
	return fetchMarked(ctx, c, marks, (*Feed).FetchPacked)
}

func fetchMarked[T any](ctx context.Context, c *Columnar, marks *source.Marks, fetch func(*Feed, context.Context, *source.Marks) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return row.Produce(func(emit func(T) error) error {
		c.Close()
		part := *c.whole.Source
		part.Blocks, part.Close = part.Columnar.Rows(ctx, marks), func() error { return nil }
		c.fetched = c.whole.Over(NewSpool(&part))
		if err := c.fetched.checkSizes(ctx); err != nil {
			return err
		}
		return row.Each(fetch(c.fetched, ctx, nil), emit)
	})
}

// Unordered reports that the source has an order.
func (*Columnar) Unordered() bool { return false }

// Place names a fetched record's place for a message.
func (c *Columnar) Place(r row.Record) string { return c.fetched.Place(r) }

// Totals must be called after a complete scan.
func (c *Columnar) Totals(ctx context.Context) (Totals, error) { return c.spelled.Totals(ctx) }

// Close frees the fetched rows.
func (c *Columnar) Close() {
	if c.fetched != nil {
		c.fetched.Close()
	}
}
