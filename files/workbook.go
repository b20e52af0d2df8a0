package files

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/rowdelta/rowdelta/row"
)

// A book is an open Excel workbook.
type book struct {
	*excelize.File
	from1904 bool
}

func openBook(ctx context.Context, name string) (*book, error) {
	if err := checkArchive(ctx, name); err != nil {
		return nil, err
	}
	file, err := excelize.OpenFile(name, excelize.Options{UnzipSizeLimit: maxWorkbookSize})
	if err != nil {
		return nil, err
	}
	props, err := file.GetWorkbookProps()
	if err == nil {
		err = markDateStyles(file)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &book{File: file, from1904: props.Date1904 != nil && *props.Date1904}, nil
}

// checkArchive refuses a workbook that is too large, or whose cells are not well-formed XML.
// Excelize takes a syntax error for the end of a sheet, and the rows after it would be lost.
func checkArchive(ctx context.Context, name string) (err error) {
	archive, err := zip.OpenReader(name)
	if _, unopened := errors.AsType[*os.PathError](err); unopened {
		return errors.Unwrap(err)
	}
	if err != nil {
		return fmt.Errorf("not a workbook, or cut off, or protected by a password: %w", err)
	}
	defer func() { err = errors.Join(err, archive.Close()) }()

	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxWorkbookSize+1); size > maxWorkbookSize {
			return fmt.Errorf("it unpacks to more than the limit of %d GiB; save the sheet as CSV", maxWorkbookSize>>30)
		}
	}
	for _, part := range archive.File {
		if !holdsCells(part.Name) {
			continue
		}
		if err := checkXML(ctx, part); err != nil {
			return fmt.Errorf("cannot read %s: %w", part.Name, err)
		}
	}
	return nil
}

func holdsCells(part string) bool {
	part = strings.ToLower(part)
	return path.Ext(part) == ".xml" && (strings.Contains(part, "sheet") || strings.Contains(part, "sharedstrings"))
}

func checkXML(ctx context.Context, part *zip.File) (err error) {
	text, err := part.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, text.Close()) }()
	for decoder := xml.NewDecoder(text); ctx.Err() == nil; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// chooseSheet returns the sheet of the given name, or for none, the only one that has data, or
// else the only one that has expected columns.
func (b *book) chooseSheet(name string, expected []string) (string, error) {
	sheets := b.GetSheetList()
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
