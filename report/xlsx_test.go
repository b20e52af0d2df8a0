package report_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// must stops a test whose own set-up failed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openWorkbook(t *testing.T, content string) *excelize.File {
	t.Helper()
	file := must(excelize.OpenReader(strings.NewReader(content)))
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func TestWorkbookCells(t *testing.T) {
	const number, text = excelize.CellTypeUnset, excelize.CellTypeInlineString
	for _, test := range []struct {
		kind       row.Kind
		value, raw string
		cellType   excelize.CellType
	}{
		{row.Text, "=1+1", "=1+1", text},
		{row.Text, "007", "007", text},
		{row.Text, " a\r\n_x0041_\x01", " a\r\n_x0041_" + `\x01`, text},
		{row.Integer, "-123456789012345", "-123456789012345", number},
		{row.Integer, "9007199254740993", "9007199254740993", text},
		{row.Decimal, "1.50", "1.5", number},
		{row.Decimal, "0.1234567890123456", "0.1234567890123456", text},
		{row.Float, "0.25", "0.25", number},
		{row.Float, "-Infinity", "-Infinity", text},
		{row.Boolean, "true", "1", excelize.CellTypeBool},
		{row.Date, "2026-01-31", "46053", number},
		{row.Date, "9999-12-31", "2958465", number},
		{row.Date, "1899-12-31", "1899-12-31", text},
		{row.Date, "infinity", "infinity", text},
		{row.Instant, "2026-01-31 18:00:00+00", "46053.75", number},
		{row.Timestamp, "2026-01-31 18:00:00.000001", "2026-01-31 18:00:00.000001", text},
		{row.Time, "06:00:00", "0.25", number},
		{row.Time, "24:00:00", "24:00:00", text},
	} {
		t.Run(test.value, func(t *testing.T) {
			c := edit("", test.value)
			c.layout.Columns[1].Type.Kind = test.kind
			file := openWorkbook(t, c.render(t, report.XLSX))
			assertEqual(t, must(file.GetCellValue("diff", "B2", excelize.Options{RawCellValue: true})), test.raw)
			assertEqual(t, must(file.GetCellType("diff", "B2")), test.cellType)
			assertEqual(t, must(file.GetCellFormula("diff", "B2")), "")
		})
	}
}

func TestWorkbookGoesOnToFurtherSheets(t *testing.T) {
	var out bytes.Buffer
	c := products()
	w := must(report.NewWorkbook(&out, c.layout, 3))
	for _, change := range c.changes {
		assertEqual(t, w.Write(change), nil)
	}
	assertEqual(t, w.Close(c.totals), nil)

	file := openWorkbook(t, out.String())
	assertEqual(t, fmt.Sprintf("%q", file.GetSheetList()), `["diff" "diff 2"]`)
	assertEqual(t, len(must(file.GetRows("diff"))), 3)
	assertEqual(t, fmt.Sprint(must(file.GetRows("diff 2"))),
		"[[id name price shelf active flag] [3  NaN A1  deleted] [4 NULL 2.00  TRUE identical]]")
	assertEqual(t, must(file.GetPanes("diff 2")).Freeze, true)
	for cell, highlighted := range map[string]bool{"A3": false, "B3": true, "C3": true, "C2": false} {
		fill := must(file.GetStyle(must(file.GetCellStyle("diff", cell)))).Fill
		assertEqual(t, len(fill.Color) > 0, highlighted)
	}
}

func TestWorkbookRefusesToCutAndCleansUp(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	longest := strings.Repeat("x", excelize.TotalCellChars)
	c := edit("", longest)
	w := must(report.New(report.XLSX, io.Discard, c.layout))
	for _, change := range slices.Repeat(c.changes, excelize.StreamChunkSize/len(longest)+1) {
		assertEqual(t, w.Write(change), nil)
	}
	assertContains(t, fmt.Sprint(w.Write(edit("", longest[1:]+"🙂").changes[0])), `id="1", column note`, "32768 characters")
	if len(must(os.ReadDir(temporary))) == 0 {
		t.Skip("the sheet did not go to TMPDIR")
	}
	w.Abandon()
	assertEqual(t, len(must(os.ReadDir(temporary))), 0)
}
