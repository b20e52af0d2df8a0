package report

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// gap parts the cells of a line.
const gap = "  "

// A color is the parameter of an ANSI "select graphic rendition" sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
)

// A span is escaped text in one colour.
type span struct {
	text  string
	color color
}

// A screen collects lines, and lets none be wider than the terminal.
type screen struct {
	strings.Builder
	width   int
	colored bool
}

func (s *screen) line(spans ...span) {
	room := s.width
	for _, part := range spans {
		if room <= 0 {
			break
		}
		text := fit(part.text, room)
		room -= runewidth.StringWidth(text)
		if s.colored && part.color != plain {
			text = "\x1b[" + string(part.color) + "m" + text + "\x1b[0m"
		}
		s.WriteString(text)
	}
	s.WriteByte('\n')
}

// flow writes the spans with a separator between them, on as many lines as they need.
func (s *screen) flow(separator string, spans ...span) {
	var line []span
	used := 0
	for _, part := range spans {
		width := runewidth.StringWidth(part.text)
		switch {
		case line == nil:
		case used+len(separator)+width > s.width:
			s.line(line...)
			line, used = nil, 0
		default:
			line, used = append(line, span{text: separator}), used+len(separator)
		}
		line, used = append(line, part), used+width
	}
	s.line(line...)
}

func (s *screen) paragraph(text string, c color) {
	var words []span
	for word := range strings.FieldsSeq(text) {
		words = append(words, span{word, c})
	}
	s.flow(" ", words...)
}

// cell returns text at exactly this width, and the gap before the next cell.
func cell(text string, width int) string { return runewidth.FillRight(fit(text, width), width) + gap }
