package dataset

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/files"
	"github.com/rowdelta/rowdelta/internal/debezium"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// Options say how to open a dataset.
type Options struct {
	File files.Options
	// Envelopes, if set, has a file read as Debezium's events.
	Envelopes *debezium.Options
	// Subquery has a query opened so that it can be read in parts, if it allows that. See [drivers.RelationOf].
	Subquery bool
	// Filter is an SQL condition on a table's rows.
	Filter string
	// Log and LockWait are those of [drivers.Database].
	Log      *slog.Logger
	LockWait time.Duration
}

// Connect returns the dataset's database, and the function that releases it.
func (d Dataset) Connect(missing drivers.IfMissing, log *slog.Logger) (db drivers.Database, release func(), err error) {
	db = drivers.Database{DB: d.pool, Dialect: d.Engine.Dialect, Log: log, Address: d.Address}
	if d.pool != nil {
		return db, func() {}, nil
	}
	if db.DB, release, err = d.Engine.Open(d.Address, missing); err != nil {
		return db, nil, fmt.Errorf("%s: %w", d.Name, err)
	}
	return db, release, nil
}

// Open starts reading the dataset.
func (d Dataset) Open(ctx context.Context, o Options) (*source.Source, error) {
	switch {
	case d.open != nil:
		return d.open()
	case o.Envelopes != nil:
		return openEnvelopes(ctx, d.Address, o)
	case d.Engine == nil:
		return openFile(ctx, d.Address, o.File)
	default:
		return d.openInDatabase(ctx, o)
	}
}

func (d Dataset) openInDatabase(ctx context.Context, o Options) (src *source.Source, err error) {
	db, release, err := d.Connect(drivers.FailIfMissing, o.Log)
	if err != nil {
		return nil, err
	}
	switch db.LockWait = o.LockWait; {
	case d.Query == "":
		src, err = db.OpenTable(ctx, drivers.Name(d.Table), o.Filter)
	case o.Subquery:
		src, err = db.OpenSubquery(ctx, d.Query)
	default:
		src, err = db.OpenQuery(ctx, d.Query)
	}
	if err != nil {
		release()
		return nil, err
	}
	closeSource := src.Close
	src.Close = func() error {
		defer release()
		return closeSource()
	}
	return src, nil
}

func openFile(ctx context.Context, path string, options files.Options) (*source.Source, error) {
	src, err := files.Open(ctx, path, options)
	if err != nil {
		return nil, fileError{err}
	}
	if src.Blocks = fromFile(src.Blocks); src.Columnar != nil {
		src.Columnar = columnarFile{src.Columnar}
	}
	return src, nil
}

// openEnvelopes reads files of Debezium's events to their end.
func openEnvelopes(ctx context.Context, path string, o Options) (*source.Source, error) {
	lines, err := files.OpenLines(ctx, path, o.File)
	if err != nil {
		return nil, fileError{err}
	}
	defer func() { _ = lines.Close() }() // They have only been read.
	src, err := debezium.Read(lines, *o.Envelopes)
	if err != nil {
		return nil, fileError{err}
	}
	return src, nil
}

// RowSource returns a source of rows whose values are canonical for the columns.
func RowSource(columns row.Schema, rows iter.Seq2[row.Row, error]) *source.Source {
	blocks := source.Pack("row", 1, len(columns), func(p *source.Packer) error {
		return row.Each(rows, func(r row.Row) error {
			if len(r) != len(columns) {
				return fmt.Errorf("a row has %d values for %d columns", len(r), len(columns))
			}
			p.Data = r.Pack(p.Data)
			return p.EndRow()
		})
	})
	return &source.Source{Name: "the rows", Columns: columns, Blocks: blocks, Close: func() error { return nil }}
}
