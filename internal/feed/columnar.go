package feed

import (
	"context"
	"iter"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Columnar is the feed of a [source.Columnar] in an Exact comparison. Its scan gives hashes in place
// of keys and values, so it pairs only with another such feed. Only the fetched rows are converted.
// Their positions keep their order, but are not those of the scan. It must be closed.
type Columnar struct {
	whole   *Feed
	request source.HashRequest
	rows    int64
	fetched *Feed // of the latest fetch, or nil
}

// ByColumns returns the feed, whose source must have a Columnar, as one that is scanned by hashes.
func (f *Feed) ByColumns(request source.HashRequest) *Columnar {
	return &Columnar{whole: f, request: request}
}

// Scan gives the hashes of every row to visit, on one worker.
func (c *Columnar) Scan(ctx context.Context, _ int, visit row.Visitor) error {
	f := c.whole
	c.rows = 0
	return f.Columnar.Hash(ctx, c.request, func(batch *row.Batch) error {
		if c.rows += int64(batch.Len()); f.binding.Progress != nil {
			f.binding.Progress(int64(batch.Len()))
		}
		if f.Progress != nil {
			f.Progress(c.rows)
		}
		return visit(0, batch)
	})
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
func (c *Columnar) Totals(context.Context) (Totals, error) {
	return Totals{Rows: c.rows, Losses: newLosses(len(c.whole.binding.Schema))}, nil
}

// Close frees the fetched rows.
func (c *Columnar) Close() {
	if c.fetched != nil {
		c.fetched.Close()
	}
}
