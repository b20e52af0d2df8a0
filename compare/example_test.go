package compare_test

import (
	"fmt"
	"log"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/row"
)

// Key 1 has two rows in the target, and the one with the larger generated key is its match.
func Example() {
	schema := row.Schema{{Name: "sk", Type: row.Type{Kind: row.Integer}}, {Name: "id"}, {Name: "city"}}
	comparer, err := compare.New(schema, compare.Options{Key: []string{"id"}, GeneratedKey: "sk", Deletes: true})
	if err != nil {
		log.Fatal(err)
	}
	source := func(id, city string) []row.Record {
		return []row.Record{{Row: row.Row{row.Unset, row.Of(id), row.Of(city)}}}
	}
	groups := row.Stream(
		row.Group{Source: source("1", "Ulm"), Target: []row.Row{row.New("10", "1", "Kiel"), row.New("9", "1", "Bonn")}},
		row.Group{Source: source("2", "Jena")},
		row.Group{Target: []row.Row{row.New("3", "3", "Trier")}},
	)
	for change, err := range comparer.Changes(groups) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(change.Op, change.Before, change.After)
	}
	// Output:
	// update [10 1 Kiel] [10 1 Ulm]
	// insert [] [DEFAULT 2 Jena]
	// delete [3 3 Trier] []
}
