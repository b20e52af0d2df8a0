package history_test

import (
	"fmt"
	"log"
	"time"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/row"
)

// An update closes the current version and inserts the next. A delete only closes it.
func Example() {
	date := row.Type{Kind: row.Date}
	schema := row.Schema{{Name: "id"}, {Name: "city"}, {Name: "since", Type: date}, {Name: "until", Type: date}}
	comparer, err := compare.New(schema, compare.Options{Key: []string{"id"}, Deletes: true})
	if err != nil {
		log.Fatal(err)
	}
	keeper, err := history.New(comparer, history.Options{
		Conventions: history.Conventions{ValidFrom: "since", ValidTo: "until", OpenEnd: "9000-12-31"},
		AsOf:        time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC),
	})
	if err != nil {
		log.Fatal(err)
	}
	changes := row.Stream(
		row.Change{Op: row.Update, Before: row.New("1", "Bonn", "2020-01-01", "9000-12-31"), After: row.New("1", "Kiel", "2020-01-01", "9000-12-31")},
		row.Change{Op: row.Delete, Before: row.New("2", "Ulm", "2020-01-01", "9000-12-31")},
	)
	for change, err := range keeper.Changes(changes) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(change.Op, change.After)
	}
	// Output:
	// update [1 Bonn 2020-01-01 2026-03-01]
	// insert [1 Kiel 2026-03-01 9000-12-31]
	// update [2 Ulm 2020-01-01 2026-03-01]
}
