package rowdelta_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/sqlite"
	"github.com/rowdelta/rowdelta/keygen"
	"github.com/rowdelta/rowdelta/mapop"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// Chain the stages by hand, as a BODS data flow would: Table_Comparison, Map_Operation,
// Key_Generation and a loader. Every raise becomes a new row that remembers the old salary.
func Example_dataFlow() {
	db := warehouse(`CREATE TABLE employee (emp_key int PRIMARY KEY, id int, salary int, old_salary int);
		INSERT INTO employee VALUES (10, 1, 5000, NULL), (20, 2, 6000, NULL)`)
	today := row.Stream(row.New("1", "5000"), row.New("2", "6500"), row.New("3", "4000"))

	if err := loadEmployees(context.Background(), db, today); err != nil {
		log.Fatal(err)
	}
	show(db, "SELECT concat_ws(' ', emp_key, id, salary, old_salary) FROM employee ORDER BY emp_key")
	// Output:
	// 10 1 5000
	// 20 2 6000
	// 30 2 6500 6000
	// 40 3 4000
}

func loadEmployees(ctx context.Context, db *sqlx.DB, rows iter.Seq2[row.Row, error]) error {
	session, err := drivers.Database{DB: db, Dialect: sqlite.Dialect{}}.Begin(ctx, &drivers.Lock{Table: "employee", Wait: time.Minute})
	if err != nil {
		return err
	}
	defer session.Close() // It rolls back what is not committed.
	table, err := session.Describe(ctx, "employee")
	if err != nil {
		return err
	}
	schema := table.Schema()

	// Table_Comparison
	comparer, err := compare.New(schema, compare.Options{Key: []string{"id"}, GeneratedKey: "emp_key"})
	if err != nil {
		return err
	}
	view := &drivers.View{Session: session, Table: table, Key: comparer.Key}
	groups, err := modes.Gather(ctx, schema.Records([]string{"id", "salary"}, rows), view, modes.Options{Schema: schema, Key: view.Key})
	if err != nil {
		return err
	}
	defer groups.Close()

	// Map_Operation
	mapper, err := mapop.New(schema, mapop.Rule{From: row.Update, To: row.Insert, Set: []mapop.Assignment{
		{Column: "old_salary", Value: func(before, _ row.Row) row.Value { return before[schema.Index("salary")] }},
	}})
	if err != nil {
		return err
	}

	// Key_Generation
	last, err := view.Max(ctx, comparer.GeneratedKey)
	if err != nil {
		return err
	}
	generator, err := keygen.New(schema, "emp_key", keygen.After(last, 10))
	if err != nil {
		return err
	}

	loader := drivers.Loader{View: view, Identity: table.PrimaryKey}
	if _, err := loader.Load(ctx, generator.Changes(mapper.Changes(comparer.Changes(groups.All())))); err != nil {
		return fmt.Errorf("loading employees: %w", err)
	}
	return session.Commit(ctx)
}
