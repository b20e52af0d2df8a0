package report_test

import (
	"log"
	"os"

	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

func Example() {
	w, err := report.New(report.Table, os.Stdout, report.Layout{
		Old:     "wh.db#products",
		New:     "products.csv",
		Columns: row.Schema{{Name: "sku"}, {Name: "name"}, {Name: "price"}},
		Key:     []int{0},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abandon()

	for _, change := range []row.Change{
		{Op: row.Update, Before: row.New("A-1", "Pen", "1.50"), After: row.New("A-1", "Blue pen", "1.75"), Changed: []int{1, 2}},
		{Op: row.Delete, Before: row.New("A-2", "Quill", "9.00")},
		{Op: row.Insert, After: row.New("B-7", "Ink", "3.20")},
	} {
		if err := w.Write(change); err != nil {
			log.Print(err)
			return
		}
	}
	if err := w.Close(report.Totals{New: 1, Changed: 1, Deleted: 1, Identical: 1204, ChangedByColumn: []int64{0, 1, 1}}); err != nil {
		log.Print(err)
	}
	// Output:
	// old  wh.db#products
	// new  products.csv
	//
	// 1 new   1 changed   1 deleted   1,204 identical
	//
	// Changes by column
	// name   1  ■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■
	// price  1  ■■■■■■■■■■■■■■■■■■■■■■■■■■■■■■
	//
	//          sku  values
	// changed  A-1  name   Pen → Blue pen
	//               price  1.50 → 1.75
	// deleted  A-2  name=Quill  price=9.00
	// new      B-7  name=Ink  price=3.20
}
