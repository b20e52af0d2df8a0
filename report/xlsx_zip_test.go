package report_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strconv"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// pieces counts the writes that it gets.
type pieces struct {
	bytes.Buffer
	count int
}

func (p *pieces) Write(data []byte) (int, error) {
	p.count++
	return p.Buffer.Write(data)
}

func TestOnlyAnOversizedWorkbookIsHeldInMemory(t *testing.T) {
	const rows = 5000
	for _, oversized := range []bool{false, true} {
		var out pieces
		w := must(report.New(report.XLSX, &out, edit("", "").layout))
		for i := range rows {
			assertEqual(t, w.Write(edit("", strconv.Itoa(i)).changes[0]), nil)
		}
		if oversized {
			report.Oversize(w)
		}
		assertEqual(t, w.Close(report.Totals{}), nil)
		assertEqual(t, out.count == 1, oversized)
		assertEqual(t, len(must(openWorkbook(t, out.String()).GetRows("diff"))), 1+rows)
	}
}

func TestASheetIsNoLargerThanItsEstimate(t *testing.T) {
	for value, kind := range map[string]row.Kind{
		"": row.Text, strings.Repeat(" ", 3): row.Text, strings.Repeat(`"`, 500): row.Text, strings.Repeat("\n\x01_x0041_", 100): row.Text,
		"1e+308": row.Float, "-1.2345678901234567e-307": row.Float, "true": row.Boolean,
	} {
		var out bytes.Buffer
		c := edit("", value)
		c.layout.Columns[1].Type.Kind = kind
		w := must(report.New(report.XLSX, &out, c.layout))
		for range 1000 {
			assertEqual(t, w.Write(c.changes[0]), nil)
		}
		assertEqual(t, w.Close(c.totals), nil)
		archive := must(zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len())))
		if size, most := must(fs.Stat(archive, "xl/worksheets/sheet1.xml")).Size(), report.EstimatedSheetSize(w); size > most {
			t.Errorf("%q: the sheet has %d bytes, and was to have at most %d", value, size, most)
		}
	}
}
