package rowdelta_test

import (
	"testing"
	"time"

	"github.com/rowdelta/rowdelta"
)

func TestALocalMidnightKeepsItsDayAndItsInstant(t *testing.T) {
	type sale struct{ Day, At time.Time }
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.FixedZone("CET", 3600))
	db := warehouse("CREATE TABLE sales (day date PRIMARY KEY, at timestamp)")
	defer func() { _ = db.Close() }()
	job := rowdelta.Job{Source: rowdelta.Slice([]sale{{midnight, midnight}}), Target: rowdelta.Table(db, "sales")}
	if _, err := rowdelta.Run(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	var got string
	if err := db.GetContext(t.Context(), &got, "SELECT day || ', ' || at FROM sales"); err != nil || got != "2026-03-01, 2026-02-28 23:00:00" {
		t.Errorf("the table has %s; the error is %v", got, err)
	}
}
