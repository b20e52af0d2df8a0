package report

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/mattn/go-runewidth"
	"github.com/xuri/excelize/v2"

	"github.com/rowdelta/rowdelta/internal/screen"
	"github.com/rowdelta/rowdelta/row"
)

const (
	sheetName         = "diff"
	warningsSheetName = "warnings"
	sheetRows         = excelize.TotalRows

	// A streamed sheet's widths are set before any value is seen. They count characters.
	narrowColumn = 14
	wideColumn   = 26
)

const (
	headerFill  = "E4E7EC"
	changedFill = "FFEB9C"
)

var verdictFills = map[row.Op]string{row.Insert: "C6EFCE", row.Update: changedFill, row.Delete: "FFC7CE"}

// A cellStyle is how a cell looks. The zero value is the default style.
type cellStyle struct {
	numberFormat, fill string
	bold               bool
}

var headerStyle = cellStyle{fill: headerFill, bold: true}

// A workbook streams rows into sheets, which excelize keeps in temporary files until Close.
type workbook struct {
	w      io.Writer
	layout Layout
	file   *excelize.File
	styles map[cellStyle]int

	sheet    *excelize.StreamWriter
	sheets   int
	rows     int // in the current sheet, with its header
	rowLimit int
	cells    []any // the next row, as excelize takes it

	sheetSize, largestSheet int64 // upper bounds for the bytes of XML in the current sheet and in the largest
}

func newWorkbook(w io.Writer, layout Layout, rowLimit int) (Writer, error) {
	if len(layout.Columns) >= excelize.MaxColumns {
		return nil, fmt.Errorf("%d columns and the flag are more than a sheet holds; use --format csv", len(layout.Columns))
	}
	b := &workbook{w: w, layout: layout, file: excelize.NewFile(), styles: map[cellStyle]int{{}: 0}, rowLimit: rowLimit}
	err := b.file.SetSheetName(b.file.GetSheetName(0), sheetName)
	if err == nil {
		err = b.startRows(sheetName)
	}
	if err != nil {
		b.Abandon()
		return nil, err
	}
	return b, nil
}

// addSheet makes the named sheet the current one, and creates it if need be.
func (b *workbook) addSheet(name string) (err error) {
	if _, err := b.file.NewSheet(name); err != nil {
		return err
	}
	b.sheets, b.rows, b.sheetSize = b.sheets+1, 0, 0
	b.sheet, err = b.file.NewStreamWriter(name)
	return err
}

// startRows starts a sheet of rows with its header.
func (b *workbook) startRows(name string) error {
	if err := b.addSheet(name); err != nil {
		return err
	}
	err := b.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
	for i, name := range b.layout.header() {
		err = errors.Join(err,
			b.sheet.SetColWidth(i+1, i+1, b.columnWidth(i, name)),
			b.addText(name, headerStyle))
	}
	return errors.Join(err, b.endRow())
}

func (b *workbook) columnWidth(i int, name string) float64 {
	width := narrowColumn
	if i < len(b.layout.Columns) {
		if kind := b.layout.Columns[i].Type.Kind; !kind.Numeric() && kind != row.Boolean && kind != row.Date {
			width = wideColumn
		}
	}
	return float64(min(max(width, runewidth.StringWidth(name)+2), 2*wideColumn))
}

func (b *workbook) nextSheet() error {
	if err := b.sheet.Flush(); err != nil {
		return err
	}
	return b.startRows(sheetName + " " + strconv.Itoa(b.sheets+1))
}

func (b *workbook) Write(c row.Change) error {
	if b.rows == b.rowLimit {
		if err := b.nextSheet(); err != nil {
			return err
		}
	}
	b.cells = b.cells[:0]
	image := b.layout.image(c)
	for i, v := range image {
		column, fill := &b.layout.Columns[i], ""
		if slices.Contains(c.Changed, i) {
			fill = changedFill
		}
		if err := b.addValue(v, &column.Type, fill); err != nil {
			return fmt.Errorf("row %s, column %s: %w", b.layout.Columns.Describe(image, b.layout.Key), column.Name, err)
		}
	}
	return errors.Join(b.addText(c.Op.Verdict(), cellStyle{fill: verdictFills[c.Op]}), b.endRow())
}

func (b *workbook) addValue(v row.Value, t *row.Type, fill string) error {
	if !v.Present() {
		return b.add(excelize.Cell{}, cellStyle{fill: fill})
	}
	if t.Kind == row.Boolean {
		return b.add(excelize.Cell{Value: v.Text() == "true"}, cellStyle{fill: fill})
	}
	if number, format, ok := excelNumber(v.Text(), t); ok {
		return b.add(excelize.Cell{Value: number}, cellStyle{numberFormat: format, fill: fill})
	}
	return b.addText(v.Text(), cellStyle{fill: fill})
}

// addText adds a cell that stays text even when it is edited, whatever it starts with.
func (b *workbook) addText(text string, s cellStyle) error {
	text, err := excelText(text)
	if err != nil {
		return err
	}
	s.numberFormat = "@"
	return b.add(excelize.Cell{Value: text}, s)
}

func (b *workbook) add(cell excelize.Cell, s cellStyle) (err error) {
	var known bool
	if cell.StyleID, known = b.styles[s]; !known {
		if cell.StyleID, err = b.file.NewStyle(s.forExcelize()); err != nil {
			return err
		}
		b.styles[s] = cell.StyleID
	}
	b.cells, b.sheetSize = append(b.cells, cell), b.sheetSize+maxCellSize(cell)
	return nil
}

func (s cellStyle) forExcelize() *excelize.Style {
	style := &excelize.Style{}
	if s.numberFormat != "" {
		style.CustomNumFmt = &s.numberFormat
	}
	if s.fill != "" {
		style.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{s.fill}}
	}
	if s.bold {
		style.Font = &excelize.Font{Bold: true}
	}
	return style
}

func (b *workbook) endRow() error {
	b.rows, b.largestSheet = b.rows+1, max(b.largestSheet, b.sheetSize)
	err := b.sheet.SetRow("A"+strconv.Itoa(b.rows), b.cells)
	b.cells = b.cells[:0]
	return err
}

func (b *workbook) Close(t Totals) error {
	defer b.Abandon()
	if err := b.sheet.Flush(); err != nil {
		return err
	}
	if err := b.addWarnings(t.Warnings); err != nil {
		return err
	}
	return b.save()
}

// addWarnings gives the warnings a sheet of their own, so that apply can still read the rows.
func (b *workbook) addWarnings(warnings []string) error {
	if len(warnings) == 0 {
		return nil
	}
	if err := b.addSheet(warningsSheetName); err != nil {
		return err
	}
	err := errors.Join(b.sheet.SetColWidth(1, 1, excelize.MaxColumnWidth/2), b.addText("rowdelta's warnings", headerStyle), b.endRow())
	for _, warning := range warnings {
		err = errors.Join(err, b.addText(screen.Cut(Escape(warning), excelize.TotalCellChars/2), cellStyle{}), b.endRow())
	}
	return errors.Join(err, b.sheet.Flush())
}

func (b *workbook) Abandon() {
	_ = b.file.Close() // It only removes temporary files, and may be called twice.
}
