package rowdelta_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/history"
)

type Store struct {
	ID   int
	City string
	Area *float64 `db:"floor_m2"`
}

// warehouse returns an in-memory SQLite database. Each connection would get a database of its own,
// so the pool is limited to one.
func warehouse(script string) *sqlx.DB {
	db := sqlx.MustOpen("sqlite", ":memory:")
	db.SetMaxOpenConns(1)
	db.MustExec(script)
	return db
}

func show(db *sqlx.DB, query string) {
	var lines []string
	if err := db.Select(&lines, query); err != nil {
		log.Fatal(err)
	}
	for _, line := range lines {
		fmt.Println(line)
	}
}

// Sync a slice of structs into a table.
func Example() {
	db := warehouse(`CREATE TABLE stores (id int PRIMARY KEY, city text, floor_m2 real);
		INSERT INTO stores VALUES (1, 'Kiel', NULL), (2, 'Bonn', 180), (3, 'Ulm', 60)`)
	stores := []Store{{1, "Kiel", nil}, {2, "Bonn", new(240.0)}, {4, "Jena", nil}}

	s, err := rowdelta.Run(context.Background(), rowdelta.Job{
		Source:  rowdelta.Slice(stores),
		Target:  rowdelta.Table(db, "stores"),
		Deletes: rowdelta.HardDeletes,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.New, "new,", s.Changed, "changed,", s.Deleted, "deleted,", s.Identical, "identical")
	// Output: 1 new, 1 changed, 1 deleted, 1 identical
}

// An iterator that ends in an error fails the job, so half a source deletes nothing.
func ExampleSeq() {
	db := warehouse(`CREATE TABLE stores (id int PRIMARY KEY, city text, floor_m2 real); INSERT INTO stores VALUES (9, 'Ulm', 60)`)
	pages := func(yield func(Store, error) bool) {
		_ = yield(Store{ID: 1, City: "Kiel"}, nil) && yield(Store{}, os.ErrDeadlineExceeded)
	}

	_, err := rowdelta.Run(context.Background(), rowdelta.Job{
		Source:  rowdelta.Seq(pages),
		Target:  rowdelta.Table(db, "stores"),
		Deletes: rowdelta.HardDeletes,
	})
	fmt.Println(err)
	show(db, "SELECT city FROM stores")
	// Output:
	// i/o timeout
	// Ulm
}

// Keep the history of a query's rows in a new table of the same database.
func ExampleQuery() {
	db := warehouse(`CREATE TABLE staging (id int, city text); INSERT INTO staging VALUES (1, 'Kiel')`)
	for _, month := range []time.Month{time.January, time.February} {
		_, err := rowdelta.Run(context.Background(), rowdelta.Job{
			Command: rowdelta.History,
			Source:  rowdelta.Query(db, "SELECT id, city FROM staging"),
			Target:  rowdelta.Table(db, "dim_store"),
			Key:     []string{"id"},
			History: history.Options{AsOf: time.Date(2026, month, 1, 0, 0, 0, 0, time.UTC)},
		})
		if err != nil {
			log.Fatal(err)
		}
		db.MustExec("UPDATE staging SET city = 'Bonn'")
	}
	show(db, "SELECT concat_ws(' ', sk, city, date(valid_from), date(valid_to)) FROM dim_store ORDER BY sk")
	// Output:
	// 1 Kiel 2026-01-01 2026-02-01
	// 2 Bonn 2026-02-01
}

// List the differences between two files. For a diff, Target is the old side.
func ExampleNamed() {
	_, err := rowdelta.Run(context.Background(), rowdelta.Job{
		Command: rowdelta.Diff,
		Target:  rowdelta.Named("examples/stores-monday.csv"),
		Source:  rowdelta.Named("examples/stores-tuesday.csv"),
		Key:     []string{"id"},
		Report:  rowdelta.Report{Writer: os.Stdout},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,name,city,zip,floor_m2,opened,flag
	// 2,Old Town,Bonn,53111,240,2018-09-17,changed
	// 3,Central Station,Leipzig,04109,95.25,2021-06-01,changed
	// 4,Airport,Hamburg,22335,60,2023-11-20,deleted
	// 5,Riverside,Dresden,01067,310,2026-02-02,new
}
