package keygen_test

import (
	"fmt"
	"log"

	"github.com/rowdelta/rowdelta/keygen"
	"github.com/rowdelta/rowdelta/row"
)

// The table's largest key is 40, and the increment 10.
func Example() {
	schema := row.Schema{{Name: "sk", Type: row.Type{Kind: row.Integer}}, {Name: "city"}}
	generator, err := keygen.New(schema, "sk", keygen.After(40, 10))
	if err != nil {
		log.Fatal(err)
	}
	changes := row.Stream(
		row.Change{Op: row.Insert, After: row.Row{row.Unset, row.Of("Jena")}},
		row.Change{Op: row.Update, Before: row.New("20", "Bonn"), After: row.New("20", "Kiel")},
		row.Change{Op: row.Insert, After: row.Row{row.Unset, row.Of("Ulm")}},
	)
	for change, err := range generator.Changes(changes) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(change.Op, change.After)
	}
	// Output:
	// insert [50 Jena]
	// update [20 Kiel]
	// insert [60 Ulm]
}
