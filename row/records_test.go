package row_test

import (
	"fmt"

	"github.com/rowdelta/rowdelta/row"
)

func ExampleSchema_Records() {
	schema := row.Schema{{Name: "sk"}, {Name: "id", Type: row.Type{Kind: row.Integer}}, {Name: "city"}}
	rows := row.Stream(row.New("Bonn", "007"), row.Row{row.Null, row.Of("8")}, row.New("Kiel", "x"))
	for record, err := range schema.Records([]string{"city", "id"}, rows) {
		fmt.Println(record.Row, err)
	}
	// Output:
	// [DEFAULT 7 Bonn] <nil>
	// [DEFAULT 8 NULL] <nil>
	// [] row 3: column id: "x" is not a valid integer
}
