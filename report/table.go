package report

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/rowdelta/rowdelta/row"
)

const (
	tableRows    = 10 // of each verdict
	tableColumns = 12 // listed in the bars, and for one changed row
	defaultWidth = 100
	barWidth     = 30
)

var verdictColors = map[string]color{"new": green, "changed": yellow, "deleted": red, "invalid": red}

type tableReport struct {
	sample
	w   io.Writer
	out screen
}

func (r *tableReport) Close(t Totals) error {
	r.out = screen{width: cmp.Or(max(r.layout.Width, 0), defaultWidth), colored: r.layout.Color}
	r.side("old", r.layout.Old)
	r.side("new", r.layout.New)
	r.counts(t)
	r.oneSided("old", r.layout.OnlyOld)
	r.oneSided("new", r.layout.OnlyNew)
	r.bars(t.byColumn(r.layout.Columns))
	r.rows()
	if omissions := r.omissions(t); omissions != "" {
		r.out.line()
		r.out.paragraph(omissions, faint)
	}
	_, err := io.WriteString(r.w, r.out.String())
	return err
}

func (r *tableReport) side(label, name string) {
	label += gap
	name = Escape(name)
	// The end of a path or a URL says more than its start.
	if excess := len(label) + runewidth.StringWidth(name) - r.out.width; excess > 0 {
		name = runewidth.TruncateLeft(name, excess+runewidth.StringWidth(ellipsis), ellipsis)
	}
	r.out.line(span{label, faint}, span{name, bold})
}

func (r *tableReport) oneSided(side string, columns []string) {
	if len(columns) > 0 {
		r.out.paragraph("Only in "+side+", not compared: "+Escape(strings.Join(columns, ", ")), faint)
	}
}

func (r *tableReport) counts(t Totals) {
	var spans []span
	for _, total := range t.byVerdict() {
		c := verdictColors[total.Name]
		if total.Count == 0 {
			c = faint
		}
		spans = append(spans, span{grouped(total.Count) + " " + total.Name, c})
	}
	r.out.line()
	r.out.flow("   ", spans...)
}

func (r *tableReport) bars(columns []tally) {
	if len(columns) == 0 {
		return
	}
	shown := columns[:min(len(columns), tableColumns)]
	nameWidth, countWidth := 0, len(grouped(shown[0].Count))
	for _, column := range shown {
		nameWidth = min(max(nameWidth, runewidth.StringWidth(column.Name)), r.out.width/3)
	}
	room := min(r.out.width-nameWidth-countWidth-2*len(gap), barWidth)
	r.out.line()
	r.out.line(span{"Changes by column", faint})
	for _, column := range shown {
		length := max(int(int64(room)*column.Count/shown[0].Count), 1)
		r.out.line(
			span{text: cell(column.Name, nameWidth) + runewidth.FillLeft(grouped(column.Count), countWidth) + gap},
			span{strings.Repeat("■", length), yellow})
	}
	if more := len(columns) - len(shown); more > 0 {
		r.out.line(span{andMore(more), faint})
	}
}

func andMore(n int) string { return "and " + strconv.Itoa(n) + " more" }

// A grid is the widths of the sample's first three cells. The values get the rest.
type grid struct{ verdict, key, column int }

func (r *tableReport) rows() {
	if len(r.entries) == 0 {
		return
	}
	keyTitle := Escape(strings.Join(r.layout.Columns.Pick(r.layout.Key).Names(), ", "))
	g := r.measure(keyTitle)
	r.out.line()
	r.out.line(span{cell("", g.verdict) + cell(keyTitle, g.key) + "values", faint})
	for _, e := range r.entries {
		verdict := e.op.Verdict()
		lead := []span{{cell(verdict, g.verdict), verdictColors[verdict]}, {cell(r.key(e), g.key), bold}}
		for _, detail := range r.details(e, g) {
			r.out.line(append(lead, detail...)...)
			lead = []span{{text: cell("", g.verdict) + cell("", g.key)}}
		}
	}
}

func (r *tableReport) measure(keyTitle string) grid {
	g := grid{key: runewidth.StringWidth(keyTitle)}
	for _, e := range r.entries {
		g.verdict = max(g.verdict, len(e.op.Verdict()))
		g.key = max(g.key, runewidth.StringWidth(r.key(e)))
		for i, column := range r.layout.Columns {
			if e.changed(i) {
				g.column = max(g.column, runewidth.StringWidth(Escape(column.Name)))
			}
		}
	}
	if len(r.layout.Key) == len(r.layout.Columns) { // There is nothing but the key to show.
		return g
	}
	return grid{g.verdict, min(g.key, r.out.width*2/5), min(g.column, r.out.width/6)}
}

func (r *tableReport) key(e entry) string {
	parts := make([]string, len(r.layout.Key))
	for i, column := range r.layout.Key {
		parts[i] = spell(e.values[column])
	}
	return strings.Join(parts, ", ")
}

// details returns the ends of an entry's lines: one for each changed column, else a single one.
func (r *tableReport) details(e entry, g grid) (lines [][]span) {
	room := r.out.width - g.verdict - g.key - g.column - 3*len(gap) - runewidth.StringWidth(" "+arrow+" ")
	for i, column := range r.layout.Columns {
		if e.changed(i) {
			before, after := contrast(e.before[i], e.values[i], room/2)
			lines = append(lines, []span{
				{text: cell(Escape(column.Name), g.column)}, {before, red}, {" " + arrow + " ", faint}, {after, green},
			})
		}
	}
	switch more := len(lines) - tableColumns; {
	case len(lines) == 0:
		return [][]span{{{text: r.values(e)}}}
	case more > 1:
		return append(lines[:tableColumns], []span{{andMore(more), faint}})
	default:
		return lines
	}
}

// values spells the columns outside the key. No one of them may take the whole line.
func (r *tableReport) values(e entry) string {
	var parts []string
	for i, v := range e.values {
		if v != row.Unset && !slices.Contains(r.layout.Key, i) {
			parts = append(parts, Escape(r.layout.Columns[i].Name)+"="+fit(spell(v), r.out.width/3))
		}
	}
	return strings.Join(parts, gap)
}
