package report

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/mattn/go-runewidth"
	"github.com/xuri/excelize/v2"

	"github.com/rowdelta/rowdelta/row"
)

const (
	sheetName = "diff"
	sheetRows = excelize.TotalRows

	// A streamed sheet's widths are set before any value is seen. They count characters.
	narrowColumn = 14
	wideColumn   = 26
)

const (
	headerFill  = "E4E7EC"
	changedFill = "FFEB9C"
)

var verdictFills = map[row.Op]string{row.Insert: "C6EFCE", row.Update: changedFill, row.Delete: "FFC7CE"}

// A look is a cell's style. The zero look is the default one.
type look struct {
	numberFormat, fill string
	bold               bool
}

// A workbook streams rows into sheets, which excelize keeps in temporary files until Close.
type workbook struct {
	w      io.Writer
	layout Layout
	file   *excelize.File
	styles map[look]int

	sheet    *excelize.StreamWriter
	sheets   int
	rows     int // in the current sheet, with its header
	rowLimit int
	cells    []any // the next row, as excelize takes it
}

func newWorkbook(w io.Writer, layout Layout, rowLimit int) (Writer, error) {
	if len(layout.Columns) >= excelize.MaxColumns {
		return nil, fmt.Errorf("%d columns and the flag are more than a sheet holds; use --format csv", len(layout.Columns))
	}
	b := &workbook{w: w, layout: layout, file: excelize.NewFile(), styles: map[look]int{{}: 0}, rowLimit: rowLimit}
	err := b.file.SetSheetName(b.file.GetSheetName(0), sheetName)
	if err == nil {
		err = b.startSheet(sheetName)
	}
	if err != nil {
		b.Abandon()
		return nil, err
	}
	return b, nil
}

func (b *workbook) startSheet(name string) (err error) {
	if b.sheet, err = b.file.NewStreamWriter(name); err != nil {
		return err
	}
	b.sheets, b.rows = b.sheets+1, 0
	err = b.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
	for i, name := range b.layout.header() {
		err = errors.Join(err,
			b.sheet.SetColWidth(i+1, i+1, b.columnWidth(i, name)),
			b.addText(name, look{fill: headerFill, bold: true}))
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
	name := sheetName + " " + strconv.Itoa(b.sheets+1)
	if _, err := b.file.NewSheet(name); err != nil {
		return err
	}
	return b.startSheet(name)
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
	return errors.Join(b.addText(c.Op.Verdict(), look{fill: verdictFills[c.Op]}), b.endRow())
}

func (b *workbook) addValue(v row.Value, t *row.Type, fill string) error {
	if !v.Present() {
		return b.add(excelize.Cell{}, look{fill: fill})
	}
	if t.Kind == row.Boolean {
		return b.add(excelize.Cell{Value: v.Text() == "true"}, look{fill: fill})
	}
	if number, format, ok := excelNumber(v.Text(), t); ok {
		return b.add(excelize.Cell{Value: number}, look{numberFormat: format, fill: fill})
	}
	return b.addText(v.Text(), look{fill: fill})
}

// addText adds a cell that stays text even when it is edited, whatever it starts with.
func (b *workbook) addText(text string, l look) error {
	text, err := excelText(text)
	if err != nil {
		return err
	}
	l.numberFormat = "@"
	return b.add(excelize.Cell{Value: text}, l)
}

func (b *workbook) add(cell excelize.Cell, l look) (err error) {
	var known bool
	if cell.StyleID, known = b.styles[l]; !known {
		if cell.StyleID, err = b.file.NewStyle(l.style()); err != nil {
			return err
		}
		b.styles[l] = cell.StyleID
	}
	b.cells = append(b.cells, cell)
	return nil
}

func (l look) style() *excelize.Style {
	style := &excelize.Style{}
	if l.numberFormat != "" {
		style.CustomNumFmt = &l.numberFormat
	}
	if l.fill != "" {
		style.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{l.fill}}
	}
	if l.bold {
		style.Font = &excelize.Font{Bold: true}
	}
	return style
}

func (b *workbook) endRow() error {
	b.rows++
	err := b.sheet.SetRow("A"+strconv.Itoa(b.rows), b.cells)
	b.cells = b.cells[:0]
	return err
}

func (b *workbook) Close(Totals) error {
	defer b.Abandon()
	if err := b.sheet.Flush(); err != nil {
		return err
	}
	return b.file.Write(b.w)
}

func (b *workbook) Abandon() {
	_ = b.file.Close() // It only removes temporary files, and may be called twice.
}
