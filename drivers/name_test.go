package drivers_test

import (
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/drivers"
)

// FuzzName shows that any two identifiers come back from their quoted forms, and plain ones as they are.
func FuzzName(f *testing.F) {
	f.Add("sales", "orders")
	f.Add(`a.b"`, "]`.[")
	f.Fuzz(func(t *testing.T, schema, table string) {
		expect := func(name, wantSchema, wantTable string) {
			if gotSchema, gotTable := drivers.Name(name).Split(); gotSchema != wantSchema || gotTable != wantTable {
				t.Fatalf("%q splits into %q and %q", name, gotSchema, gotTable)
			}
		}
		for _, quotes := range []string{`""`, "[]", "``"} {
			opener, closer := quotes[:1], quotes[1:]
			quote := func(identifier string) string {
				return opener + strings.ReplaceAll(identifier, closer, closer+closer) + closer
			}
			expect(quote(table), "", table)
			expect(quote(schema)+"."+quote(table), schema, table)
		}
		if gotSchema, gotTable := drivers.Name(table).Split(); len(gotSchema)+len(gotTable) > len(table) {
			t.Fatalf("%q splits into %q and %q", table, gotSchema, gotTable)
		}
		if !strings.ContainsAny(schema+table, "\"[`.") {
			expect(schema+"."+table, schema, table)
		}
	})
}
