package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/rowdelta/rowdelta/internal/spill"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

var errShortColumn = errors.New("damaged: a column has fewer values than the file has rows")

// A parquetReader reads a file one page of each column at a time.
type parquetReader struct {
	name     string
	file     *parquet.File
	close    func() error
	columns  []*node
	leaves   []*leaf // in the file's order
	memory   int     // see [Options.Memory]
	position int64   // the number of rows so far

	// The columns of the rows that are being packed.
	cells  []row.Cells
	others []placedNode
}

func openParquetFiles(ctx context.Context, pattern string, inputs []*input, opts Options) (*source.Source, error) {
	columnar, err := asColumnar(ctx, pattern, inputs, opts)
	if err != nil {
		return nil, err
	}
	src, err := openSeries(ctx, pattern, inputs, checkingEachBlock(openParquet), opts)
	if err == nil {
		src.Columnar = columnar
	}
	return src, err
}

func openParquet(ctx context.Context, in *input, opts Options) (*source.Source, error) {
	r, err := openParquetReader(ctx, in, opts)
	if err != nil {
		return nil, err
	}
	return &source.Source{
		Name: in.name, Columns: r.schema(), Size: r.file.NumRows(), Close: r.close,
		Blocks: source.PackEncoded(in.name+" row", r.spellers(), func(p *source.Packer) error {
			return r.named(r.readAll(ctx, r.leaves, func(most int) error { return r.packRows(p, most, p.EndRow) }))
		}),
	}, nil
}

// openParquetReader returns a reader that must be closed.
func openParquetReader(ctx context.Context, in *input, opts Options) (*parquetReader, error) {
	file, err := in.openRandomAccess(ctx)
	if err != nil {
		return nil, err
	}
	r := &parquetReader{name: in.name, close: sync.OnceValue(file.Close), memory: opts.Memory}
	if err := r.readFooter(file, opts); err != nil {
		return nil, errors.Join(r.named(err), file.Close())
	}
	return r, nil
}

// named puts the file's name before an error.
func (r *parquetReader) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

func (r *parquetReader) readFooter(file randomAccess, opts Options) (err error) {
	defer recoverAsDamaged(&err)
	if r.file, err = openParquetFile(file, file.Size()); err != nil {
		return explainUnopened(file, err)
	}
	for _, column := range r.file.Root().Columns() {
		n, err := newNode(column)
		if err != nil {
			return fmt.Errorf("column %s: %w", row.Quote(column.Name()), err)
		}
		r.columns, r.leaves = append(r.columns, n), append(r.leaves, n.leaves...)
	}
	if len(r.columns) == 0 {
		return errors.New("the file has no columns")
	}
	return checkNamedColumns(r.schema(), opts)
}

func openParquetFile(file io.ReaderAt, size int64) (*parquet.File, error) {
	return parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.FileCompressionCodecs(emptyPageCodec{&parquet.Snappy}, emptyPageCodec{&parquet.Gzip}, emptyPageCodec{&parquet.Brotli}))
}

// explainUnopened uses a file's last bytes to tell a truncated file from one that the library cannot read.
func explainUnopened(file randomAccess, err error) error {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], max(file.Size()-int64(len(magic)), 0)) // A failure leaves no magic number.
	switch string(magic[:]) {
	case "PARE":
		return errors.New("the file is encrypted, which is not supported")
	case "PAR1":
		return fmt.Errorf("its metadata is damaged, or uses a feature that is not supported: %w", err)
	default:
		return fmt.Errorf("not a Parquet file, or cut off: %w", err)
	}
}

// An emptyPageCodec takes no bytes for an empty page. That is what parquet-java writes for a
// version 2 page of NULLs alone, although it is not valid compressed data.
type emptyPageCodec struct{ compress.Codec }

func (c emptyPageCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

// recoverAsDamaged turns a panic into an error. The library panics on some malformed files.
func recoverAsDamaged(err *error) {
	if reason := recover(); reason != nil {
		*err = fmt.Errorf("damaged: %v", reason)
	}
}

func (r *parquetReader) schema() row.Schema {
	schema := make(row.Schema, len(r.columns))
	for i, n := range r.columns {
		schema[i] = row.Column{Name: n.Name(), NotNull: n.Required()}
		if n.flat != nil {
			schema[i].Type = n.flat.Type
		}
	}
	return schema
}

// spellers say how each column's fields are packed: a flat one's as Parquet stores them, others as JSON text.
func (r *parquetReader) spellers() []source.Speller {
	spellers := make([]source.Speller, len(r.columns))
	for i, n := range r.columns {
		if n.flat != nil {
			spellers[i] = n.flat.spell
		}
	}
	return spellers
}

// readAll reads some of the leaves from start to end, by calling take. Each call must read at least one
// row from those leaves, and add the number of rows to the position.
func (r *parquetReader) readAll(ctx context.Context, leaves []*leaf, take func(most int) error) error {
	for number, group := range r.file.RowGroups() {
		if err := r.withGroup(ctx, number, leaves, func() error { return r.readUntil(ctx, r.position+group.NumRows(), leaves, take) }); err != nil {
			return err
		}
	}
	if r.position < r.file.NumRows() {
		return errShortColumn
	}
	return nil
}

// readUntil is readAll for the row group that ends at that position.
func (r *parquetReader) readUntil(ctx context.Context, end int64, leaves []*leaf, take func(most int) error) error {
	for r.position < end {
		if err := cmp.Or(ctx.Err(), take(int(min(end-r.position, cellsAtOnce)))); err != nil {
			return err
		}
	}
	return checkEnded(leaves)
}

// checkEnded returns an error if a leaf has entries left in its row group.
func checkEnded(leaves []*leaf) error {
	for _, l := range leaves {
		if err := l.fill(); !errors.Is(err, errShortColumn) {
			return errors.Join(errors.New("damaged: a column does not end with its row group"), err)
		}
	}
	return nil
}

// withGroup has some of the leaves at the start of a row group while read runs.
func (r *parquetReader) withGroup(ctx context.Context, number int, leaves []*leaf, read func() error) (err error) {
	toSpill, err := r.columnsToSpill(&r.file.Metadata().RowGroups[number])
	if err != nil {
		return err
	}
	pages, err := openPages(r.file, number)
	if err != nil {
		return err
	}
	spilled := spill.NewFile(source.BlockSize)
	defer spilled.Close()
	for i := range pages {
		r.leaves[i].pages = pages[i]
		defer func() { err = errors.Join(err, r.leaves[i].stop()) }()
	}
	for _, i := range toSpill {
		if !slices.Contains(leaves, r.leaves[i]) {
			continue
		}
		if err := r.leaves[i].spill(ctx, spilled); err != nil {
			return err
		}
	}
	return read()
}

// packRows packs at least one row, and at most as many as all flat columns have at hand.
func (r *parquetReader) packRows(p *source.Packer, most int, endRow func() error) (err error) {
	r.cells, r.others = r.cells[:0], r.others[:0]
	for _, n := range r.columns {
		if n.flat != nil {
			cells, err := n.flat.ready(most)
			if err != nil {
				return n.explain(err, r.position+1)
			}
			if most = min(most, len(cells.Cells)); !n.flat.suspect {
				r.cells = append(r.cells, cells)
				continue
			}
		}
		r.others = append(r.others, placedNode{n, len(r.cells)})
	}
	for i := range most {
		r.position++
		from := 0
		for _, n := range r.others {
			if p.Data, err = n.appendField(row.AppendCells(p.Data, r.cells[from:n.after], i)); err != nil {
				return n.explain(err, r.position)
			}
			from = n.after
		}
		p.Data = row.AppendCells(p.Data, r.cells[from:], i)
		if err := endRow(); err != nil {
			return err
		}
	}
	for _, n := range r.columns {
		if n.flat != nil && !n.flat.suspect {
			n.flat.at += most
		}
	}
	return nil
}

// A placedNode is a column that is read value by value, and comes after so many that are not.
type placedNode struct {
	*node
	after int
}

func (n *node) explain(err error, number int64) error {
	return fmt.Errorf("row %d, column %s: %w", number, row.Quote(n.Name()), err)
}
