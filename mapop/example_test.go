package mapop_test

import (
	"fmt"
	"log"

	"github.com/rowdelta/rowdelta/mapop"
	"github.com/rowdelta/rowdelta/row"
)

// Updates note the city that they replace, deletes become updates of a status, and the rest is dropped.
func Example() {
	schema := row.Schema{{Name: "id"}, {Name: "city"}, {Name: "status"}}
	moved := func(before, _ row.Row) row.Value { return row.Of("left " + before[1].Text()) }
	mapper, err := mapop.New(schema,
		mapop.Rule{From: row.Update, To: row.Update, Set: []mapop.Assignment{{Column: "status", Value: moved}}},
		mapop.Rule{From: row.Delete, To: row.Update, Set: []mapop.Assignment{mapop.Constant("status", row.Of("closed"))}},
		mapop.Rule{From: row.Insert, To: row.Discard},
	)
	if err != nil {
		log.Fatal(err)
	}
	changes := row.Stream(
		row.Change{Op: row.Update, Before: row.New("1", "Bonn", "open"), After: row.New("1", "Kiel", "open")},
		row.Change{Op: row.Delete, Before: row.New("2", "Ulm", "open")},
		row.Change{Op: row.Insert, After: row.New("3", "Jena", "open")},
	)
	for change, err := range mapper.Changes(changes) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(change.Op, change.After)
	}
	// Output:
	// update [1 Kiel left Bonn]
	// update [2 Ulm closed]
}
