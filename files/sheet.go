package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A sheet is a table on a worksheet.
type sheet struct {
	book   *book
	title  string
	name   string // for messages: book.xlsx#Sheet
	nulls  []string
	comma  bool // see [Options.DecimalComma]
	layout *layout
	above  int64 // the number of rows before the first of data
}

// sheetOpener opens the sheet with this title, or for none, the one that holds the table.
func sheetOpener(title string) opener {
	return func(ctx context.Context, path string, opts Options) (*source.Source, error) {
		b, err := openBook(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		chosen, err := b.chooseSheet(title, opts.Expected)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), b.Close())
		}
		s := &sheet{book: b, title: chosen, name: path + "#" + chosen, nulls: opts.Null, comma: opts.DecimalComma}
		skipped, err := s.findTable(opts)
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		return &source.Source{
			Name: s.name, Columns: s.layout.columns, Untyped: true, BlankIsNull: true, Skipped: skipped,
			Blocks: func(yield func(source.Block, error) bool) { s.blocks(ctx, yield) },
			Close:  sync.OnceValue(b.Close),
		}, nil
	}
}

// chooseSheet returns the sheet of the given name, or for none, the only one that has data, or
// else the only one that has expected columns.
func (b *book) chooseSheet(name string, expected []string) (string, error) {
	sheets := b.titles
	if name != "" {
		if slices.Contains(sheets, name) {
			return name, nil
		}
		if i := slices.IndexFunc(sheets, func(sheet string) bool { return row.SameName(sheet, name) }); i >= 0 {
			return sheets[i], nil
		}
		return "", fmt.Errorf("there is no sheet %q, only %s", name, listSheets(sheets))
	}
	var (
		filled []string
		named  []int // the most expected columns that one line of each names
	)
	for _, title := range sheets {
		lines, err := b.sampleLines(title, 0)
		if err != nil {
			return "", err
		}
		most := 0
		for _, l := range lines {
			most = max(most, l.names(expected))
		}
		if len(lines) > 0 {
			filled, named = append(filled, title), append(named, most)
		}
	}
	if len(filled) == 0 {
		return "", errors.New("no sheet has data")
	}
	// A sheet of notes may name a column in passing.
	most := slices.Max(named)
	best := filled[slices.Index(named, most)]
	if count(named, func(n int) bool { return n > 1 || n == most }) > 1 {
		return "", fmt.Errorf("the sheets %s have data; add #%s or another to the file's name", listSheets(filled), best)
	}
	return best, nil
}

func listSheets(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

func (s *sheet) origin() string { return s.name + " line" }

// findTable finds the layout and the first row of data, and returns the number of title rows.
func (s *sheet) findTable(opts Options) (skipped int64, err error) {
	s.above = int64(max(opts.Skip, 0))
	lines, err := s.book.sampleLines(s.title, s.above)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.name, err)
	}
	if len(opts.Columns) > 0 && !hasHeader(opts.Columns, lines) {
		s.layout, err = givenLayout(opts.Columns, nil)
		return s.above, err
	}
	if len(lines) == 0 {
		return 0, errNoHeader(s.origin(), s.above+1)
	}
	header, err := findHeader(lines, s.origin(), opts)
	if err != nil {
		return 0, err
	}
	s.above = lines[header].number
	if s.layout, err = newLayout(lines[header], lines[header+1:]); err != nil {
		return 0, fmt.Errorf("%s %d: %w", s.origin(), s.above, err)
	}
	return s.above - 1, nil
}

// sampleLines returns a sheet's first rows past skip, as a spreadsheet would save them: all of one width.
func (b *book) sampleLines(title string, skip int64) ([]line, error) {
	var (
		head   sample
		number int64
		width  int
	)
	for cells, err := range b.rows(title, false) {
		if err != nil {
			return nil, err
		}
		if number++; number > skip {
			head.add(line{number: number, cells: slices.Clone(cells)})
			width = max(width, len(cells))
		}
		if head.full() {
			break
		}
	}
	for i := range head.lines {
		l := &head.lines[i]
		l.cells = append(l.cells, make([]string, width-len(l.cells))...)
	}
	return head.lines, nil
}

// blocks packs the rows with one more field than columns, which holds the row's fault.
func (s *sheet) blocks(ctx context.Context, yield func(source.Block, error) bool) {
	produce := func(p *source.Packer) error {
		if err := s.pack(ctx, p); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		return nil
	}
	for block, err := range source.Pack(s.origin(), s.above+1, len(s.layout.columns)+1, produce) {
		block.Format = faultFormat{block.Format, s.layout}
		if !yield(block, err) {
			return
		}
	}
}

func (s *sheet) pack(ctx context.Context, p *source.Packer) error {
	var number int64
	for cells, err := range s.book.rows(s.title, s.comma) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if number++; number <= s.above {
			continue
		}
		p.Data = s.appendRow(p.Data, cells)
		end := p.EndRow
		if isBlank(cells) {
			end = p.EndBlankRow
		}
		if err := end(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheet) appendRow(dst []byte, cells []string) []byte {
	for _, i := range s.layout.fields {
		if i >= len(cells) || cells[i] == "" || slices.Contains(s.nulls, cells[i]) {
			dst = row.AppendNull(dst)
		} else {
			dst = row.AppendField(dst, cells[i])
		}
	}
	for i, cell := range cells {
		if _, named := slices.BinarySearch(s.layout.fields, i); !named && strings.TrimSpace(cell) != "" {
			return row.AppendField(dst, errUnnamedField(cell, i).Error())
		}
	}
	return row.AppendNull(dst)
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// faultFormat takes the last field of another format's records for the text of their fault.
type faultFormat struct {
	source.Format
	layout *layout
}

func (f faultFormat) Open(block source.Block) (source.Cursor, error) {
	cursor, err := f.Format.Open(block)
	return faultCursor{cursor, f.layout}, err
}

type faultCursor struct {
	source.Cursor
	layout *layout
}

func (c faultCursor) Next(rec *source.Record) (bool, error) {
	if ok, err := c.Cursor.Next(rec); !ok || err != nil {
		return false, err
	}
	last := len(rec.Fields) - 1
	if fault := rec.Fields[last]; fault != nil {
		rec.Fault = errors.New(string(fault))
	} else if c.layout.repeatsHeader(rec.Fields) {
		rec.Fault = errRepeatedHeader
	}
	rec.Fields = rec.Fields[:last]
	return true, nil
}
