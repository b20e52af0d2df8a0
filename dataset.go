package rowdelta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/mysql"
	"github.com/rowdelta/rowdelta/drivers/postgres"
	"github.com/rowdelta/rowdelta/drivers/sqlite"
	"github.com/rowdelta/rowdelta/drivers/sqlserver"
	"github.com/rowdelta/rowdelta/files"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/locator"
	"github.com/rowdelta/rowdelta/internal/structs"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Dataset is where rows are: a file, a table, a query or Go values.
type Dataset struct {
	name  string // as the user wrote it
	at    locator.Location
	query string
	db    *sqlx.DB // the caller's
	rows  func() (*source.Source, error)
}

// Named is a dataset as the command line names it: "orders.csv", "wh.db#orders",
// "postgres://host/db#sales.orders" or "WAREHOUSE#orders".
func Named(name string) Dataset { return Dataset{name: name} }

// NamedQuery is the result of a query on a database that is named without a table.
func NamedQuery(database, query string) Dataset { return Dataset{name: database, query: query} }

// Table is a table in a pool that the caller owns, opened with lib/pq, go-mssqldb,
// go-sql-driver/mysql or modernc.org/sqlite under the driver's usual name.
func Table(db *sqlx.DB, table string) Dataset {
	return Dataset{db: db, at: locator.Location{Engine: locator.EngineOf(db.DriverName()), Table: table, Name: table}}
}

// Query is the result of a query in a pool that the caller owns. See [Table].
func Query(db *sqlx.DB, query string) Dataset {
	d := Table(db, "")
	d.query, d.at.Name = query, "query"
	return d
}

// Slice is a source of structs. Columns are named by db tags, or else by the fields' names.
// A nil pointer is NULL, and a driver.Valuer gives its own value.
func Slice[T any](rows []T) Dataset { return Seq(row.Stream(rows...)) }

// Seq is [Slice] for a stream, which is read once. An error from it fails the job.
func Seq[T any](rows iter.Seq2[T, error]) Dataset {
	return Dataset{at: locator.Location{Name: "rows"}, rows: func() (*source.Source, error) { return structs.Source(rows) }}
}

// Rows is a source whose columns are only known at run time.
func Rows(columns row.Schema, rows iter.Seq2[row.Row, error]) Dataset {
	return Dataset{at: locator.Location{Name: "rows"}, rows: func() (*source.Source, error) { return rowSource(columns, rows), nil }}
}

func rowSource(columns row.Schema, rows iter.Seq2[row.Row, error]) *source.Source {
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

func (d *Dataset) isZero() bool { return d.name == "" && d.db == nil && d.rows == nil }

func (d *Dataset) isTable() bool { return d.at.Engine != "" && d.query == "" }

// path returns the file that holds the dataset, if one does.
func (d *Dataset) path() string {
	if d.at.Engine == "" || d.at.Engine == locator.SQLite {
		return d.at.Address
	}
	return ""
}

// resolve reads the dataset's name.
func (d *Dataset) resolve() (err error) {
	if d.name != "" {
		if d.at, err = locator.Parse(d.name, d.query != ""); err != nil {
			return err
		}
	}
	switch isDatabase := d.at.Engine != ""; {
	case d.db != nil && !isDatabase:
		return fmt.Errorf("the driver %s is none that rowdelta knows", d.db.DriverName())
	case d.query != "" && (!isDatabase || d.at.Table != ""):
		return fmt.Errorf("%s: a query needs a database, named without #table", d.at.Name)
	case d.query == "" && isDatabase && d.at.Table == "":
		return fmt.Errorf("%s: name a table after #, or give a --query", d.at.Name)
	}
	return nil
}

// connect returns the dataset's database. Access concerns only a SQLite file that is missing.
func (r *run) connect(d *Dataset, access sqlite.Access) (db drivers.Database, err error) {
	var open func(address string) (*sqlx.DB, error)
	switch d.at.Engine {
	case locator.PostgreSQL:
		db.Dialect, open = postgres.Dialect{}, postgres.Open
	case locator.MySQL:
		db.Dialect, open = mysql.Dialect{}, mysql.Open
	case locator.SQLServer:
		db.Dialect, open = sqlserver.Dialect{}, sqlserver.Open
	case locator.SQLite:
		db.Dialect, open = sqlite.Dialect{}, func(path string) (*sqlx.DB, error) { return r.openSQLite(path, access) }
	}
	if db.DB = d.db; db.DB != nil {
		return db, nil
	}
	if db.DB, err = open(d.at.Address); err != nil {
		return db, fmt.Errorf("%s: %w", d.at.Name, err)
	}
	r.later(func() { _ = db.DB.Close() })
	return db, nil
}

func (r *run) openSQLite(path string, access sqlite.Access) (*sqlx.DB, error) {
	switch _, err := os.Stat(path); {
	case err == nil:
		access = sqlite.Existing
	case access == sqlite.Existing || !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case access == sqlite.Create:
		r.later(func() { sqlite.RemoveIfEmpty(path) })
	}
	return sqlite.Open(path, access)
}

// open starts reading a dataset. The filter is for a table; the expected columns help to find a file's header.
func (r *run) open(ctx context.Context, d *Dataset, filter string, expected []string) (*feed.Spool, error) {
	src, err := r.openSource(ctx, d, filter, expected)
	if err != nil {
		return nil, err
	}
	spool := feed.NewSpool(src)
	r.later(spool.Close)
	return spool, nil
}

func (r *run) openSource(ctx context.Context, d *Dataset, filter string, expected []string) (*source.Source, error) {
	switch {
	case d.rows != nil:
		return d.rows()
	case d.at.Engine == "":
		return r.openFile(ctx, d.at.Address, expected)
	}
	db, err := r.connect(d, sqlite.Existing)
	if err != nil {
		return nil, err
	}
	if d.query != "" {
		return db.OpenQuery(ctx, d.query)
	}
	return db.OpenTable(ctx, drivers.Name(d.at.Table), filter)
}

func (r *run) openFile(ctx context.Context, path string, expected []string) (*source.Source, error) {
	options := r.File
	options.DecimalComma = r.Decimal == ','
	options.Expected = slices.Concat(options.Expected, expected, r.Key, r.Drop)
	for _, rename := range r.Rename {
		options.Expected = append(options.Expected, rename.From)
	}
	src, err := files.Open(ctx, path, options)
	if err != nil {
		return nil, fileError{err}
	}
	blocks := src.Blocks
	src.Blocks = row.Produce(func(emit func(source.Block) error) error {
		if err := row.Each(blocks, emit); err != nil {
			return fileError{err}
		}
		return nil
	})
	return src, nil
}
