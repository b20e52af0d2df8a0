package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// parquetFiles is the [source.Columnar] of one or more Parquet files. Each reading opens them anew.
type parquetFiles struct {
	pattern   string
	inputs    []*input
	opts      Options
	columns   row.Schema
	encodings []string
}

// asColumnar returns nil for compressed files, since each reading would decompress them again.
func asColumnar(ctx context.Context, pattern string, inputs []*input, opts Options) (source.Columnar, error) {
	if slices.ContainsFunc(inputs, (*input).isCompressed) {
		return nil, nil
	}
	r, err := openParquetReader(ctx, inputs[0], opts)
	if err != nil {
		return nil, err
	}
	f := &parquetFiles{pattern: pattern, inputs: inputs, opts: opts, columns: r.schema()}
	for _, n := range r.columns {
		f.encodings = append(f.encodings, n.encoding())
	}
	return f, r.close()
}

func (f *parquetFiles) Encoding(field int) string { return f.encodings[field] }

func (f *parquetFiles) Hash(ctx context.Context, request source.HashRequest, visit func(source.HashedRows) error) error {
	return f.each(ctx, func(r *parquetReader, first int64) error { return r.hash(ctx, request, f.encodings, first, visit) })
}

func (f *parquetFiles) Rows(ctx context.Context, marks *source.Marks) iter.Seq2[source.Block, error] {
	return row.Produce(func(emit func(source.Block) error) error {
		return f.each(ctx, func(r *parquetReader, first int64) error {
			pack := func(p *source.Packer) error { return r.named(r.packMarked(ctx, p, marks, first)) }
			return row.Each(source.PackSome(r.name+" row", r.spellers(), pack), emit)
		})
	})
}

// each gives do every file, with its columns in the order of the first, and the position of its first row.
func (f *parquetFiles) each(ctx context.Context, do func(r *parquetReader, first int64) error) error {
	var first int64
	err := row.Each(row.Stream(f.inputs...), func(in *input) (err error) {
		r, err := openParquetReader(ctx, in, f.opts)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.close()) }()
		order, err := align(namedColumns{f.inputs[0].name, f.columns}, namedColumns{in.name, r.schema()})
		if err != nil {
			return err
		}
		stored := slices.Clone(r.columns)
		for i, position := range order {
			r.columns[i] = stored[position]
		}
		err = do(r, first)
		first += r.position
		return err
	})
	return cmp.Or(checkAllUnchanged(f.pattern, f.inputs), err)
}

// packMarked packs the marked rows. It reads no row group that has none.
func (r *parquetReader) packMarked(ctx context.Context, p *source.Packer, marks *source.Marks, first int64) error {
	for number, group := range r.file.RowGroups() {
		end := r.position + group.NumRows()
		if marks.Next(first+r.position) < first+end {
			err := r.withGroup(ctx, number, r.leaves, func() error { return r.packMarkedBefore(ctx, p, marks, first, end) })
			if err != nil {
				return err
			}
		}
		r.position = end
	}
	return nil
}

// packMarkedBefore is packMarked for the row group that ends at that position. It reads on to there,
// since a damaged column that was not hashed may show only by ending elsewhere.
func (r *parquetReader) packMarkedBefore(ctx context.Context, p *source.Packer, marks *source.Marks, first, end int64) error {
	endRow := func() error { return p.EndRowAt(r.position) }
	for {
		next := min(marks.Next(first+r.position)-first, end)
		for _, n := range r.columns {
			if err := n.skip(next - r.position); err != nil {
				return fmt.Errorf("column %s: %w", row.Quote(n.Name()), err)
			}
		}
		if r.position = next; next == end {
			return checkEnded(r.leaves)
		}
		run := 1
		for run < cellsAtOnce && next+int64(run) < end && marks.Has(first+next+int64(run)) {
			run++
		}
		if err := cmp.Or(ctx.Err(), r.packRows(p, run, endRow)); err != nil {
			return err
		}
	}
}
