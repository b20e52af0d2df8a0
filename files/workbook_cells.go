package files

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"

	"github.com/rowdelta/rowdelta/row"
)

// A date in a sheet is a number whose style shows it as a date. Excelize streams a cell either as
// it is stored or as it is shown, and never its style. So every style of the open workbook is
// changed, in memory: to show a mark if it is one of dates or times, and else to show the plain
// value. A cell's stored and shown text together then say what it holds.
//
// The marks start with a character that XML cannot hold.
const (
	dateMark      = "\uffffdate"
	timestampMark = "\ufffftimestamp"
	clockMark     = "\uffffclock"
	durationMark  = "\uffffduration"

	noNumberFormat = -1
)

func markDateStyles(file *excelize.File) error {
	if file.Styles == nil || file.Styles.CellXfs == nil {
		return nil
	}
	formatOfMark := map[string]*int{"": new(noNumberFormat)}
	formats := make([]*int, len(file.Styles.CellXfs.Xf))
	for id := range formats {
		style, err := file.GetStyle(id)
		if err != nil {
			return err
		}
		mark := markOf(style)
		if formatOfMark[mark] == nil {
			marked, err := file.NewStyle(&excelize.Style{CustomNumFmt: new(`"` + mark + `"`)})
			if err != nil {
				return err
			}
			formatOfMark[mark] = file.Styles.CellXfs.Xf[marked].NumFmtID
		}
		formats[id] = formatOfMark[mark]
	}
	for id, format := range formats {
		file.Styles.CellXfs.Xf[id].NumFmtID = format
	}
	return nil
}

// markOf returns the mark for a style of dates or times, and else nothing. The built-in formats are
// those of ECMA-376, with the East Asian and Thai ones.
func markOf(style *excelize.Style) string {
	switch id := style.NumFmt; {
	case style.CustomNumFmt != nil:
		return markOfCode(*style.CustomNumFmt)
	case id == 22, id == 77:
		return timestampMark
	case id == 46, id == 79:
		return durationMark
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47, id == 55, id == 56, id == 75, id == 76, id == 78, id == 80:
		return clockMark
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return dateMark
	default:
		return ""
	}
}

func markOfCode(code string) string {
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code) {
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder:
				if letters == "" { // The letters that follow are a unit, as in 0.00 USD.
					return ""
				}
			case nfp.TokenTypeElapsedDateTimes:
				return durationMark
			case nfp.TokenTypeDateTimes:
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	day, clock := strings.ContainsAny(letters, "yd"), strings.ContainsAny(letters, "hs")
	switch {
	case day && clock:
		return timestampMark
	case clock:
		return clockMark
	case day || strings.Contains(letters, "m"):
		return dateMark
	default:
		return ""
	}
}

// rows yields the plain text of the cells of every row from the first, empty rows included.
func (b *book) rows(sheet string) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		more := true
		err := b.readRows(sheet, func(cells []string) bool {
			more = yield(cells, nil)
			return more
		})
		if more && err != nil {
			yield(nil, err)
		}
	}
}

func (b *book) readRows(sheet string, yield func([]string) bool) (err error) {
	stored, err := b.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	shown, err := b.Rows(sheet)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shown.Close()) }()

	for stored.Next() && shown.Next() {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		looks, lookErr := shown.Columns()
		if err := cmp.Or(err, lookErr); err != nil {
			return err
		}
		for i := range min(len(cells), len(looks)) {
			cells[i] = b.plain(cells[i], looks[i])
		}
		if !yield(cells) {
			return nil
		}
	}
	return stored.Error()
}

// plain returns a cell's text, given how it is stored and shown.
func (b *book) plain(stored, shown string) string {
	if shown == stored {
		return stored
	}
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case shown == "TRUE" || shown == "FALSE":
		return strings.ToLower(shown)
	case shown == dateMark || shown == timestampMark || shown == clockMark || shown == durationMark:
		return cmp.Or(b.plainTime(number, shown), stored)
	case !strings.ContainsAny(stored, ".eE"):
		return stored // A long identifier keeps every digit that its writer stored.
	}
	// Excel shows 15 digits. Those beyond are the noise of binary arithmetic: 0.30000000000000004.
	if rounded, err := strconv.ParseFloat(shown, 64); err == nil {
		number = rounded
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// useComma gives a decimal comma to the cells of a row that are numbers, and not text. Only a
// cell's type tells the two apart, for which excelize loads the whole sheet.
func (b *book) useComma(sheet string, number int, cells []string) error {
	for i, cell := range cells {
		if !strings.Contains(cell, ".") {
			continue
		}
		if _, err := strconv.ParseFloat(cell, 64); err != nil {
			continue
		}
		name, err := excelize.CoordinatesToCellName(i+1, number)
		if err != nil {
			return err
		}
		kind, err := b.GetCellType(sheet, name)
		if err != nil {
			return err
		}
		if kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber {
			cells[i] = strings.Replace(cell, ".", ",", 1)
		}
	}
	return nil
}

// plainTime spells a number of days in ISO 8601, to the millisecond that Excel keeps, or returns
// nothing if Excel could not show it either. A style that hides a part of the value does not cut it.
func (b *book) plainTime(days float64, mark string) string {
	const (
		lastDay     = 2958465 // 9999-12-31
		msPerDay    = secondsPerDay * 1000
		msPerHour   = msPerDay / 24
		fakeLeapDay = 60 // 1900-02-29, which Excel counts
	)
	if !(days >= 0 && days < lastDay+1) {
		return ""
	}
	ms := int64(math.Round(days * msPerDay))
	if mark == durationMark || ms < msPerDay && (mark == clockMark || !b.from1904) {
		clock := row.AppendTime(nil, time.UnixMilli(ms).UTC(), row.Time)
		return fmt.Sprintf("%02d%s", ms/msPerHour, clock[len("15"):])
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if b.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < fakeLeapDay {
		epoch = epoch.AddDate(0, 0, 1)
	}
	kind := row.Timestamp
	if mark == dateMark && ms%msPerDay == 0 {
		kind = row.Date
	}
	return string(row.AppendTime(nil, time.UnixMilli(epoch.UnixMilli()+ms).UTC(), kind))
}
