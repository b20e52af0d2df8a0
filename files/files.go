// Package files reads rows from files: delimited text, JSON Lines, Parquet and Excel workbooks.
//
// It takes files as people save them, and gives the rows of the clean file. Where a file can be
// read in two ways it does not guess: the error names the place and the flag that settles it.
package files

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rowdelta/rowdelta/source"
)

// NoTitles is the [Options.Skip] that says that the first line is the header, whatever it looks like.
const NoTitles = -1

// Options override what is otherwise found from the file. The zero value suits most files.
type Options struct {
	// Delimiter separates the fields of a delimited file.
	Delimiter rune
	// Encoding names the encoding of a text file that has no byte-order mark. The default is UTF-8.
	Encoding string
	// Null lists the texts that mean NULL, as an unquoted field or as a cell of a sheet.
	Null []string
	// Skip is the number of lines above the header, or [NoTitles]. Zero leaves them to be found.
	Skip int
	// Columns names the columns of a delimited file or a sheet that has no header.
	Columns []string
	// DecimalComma says that numbers in text have a decimal comma. The real numbers of sheets and
	// JSON Lines are then spelled with one too, lest 1.234 be taken for a thousand and more.
	DecimalComma bool
	// Stdin is what the name "-" reads. Nil means [os.Stdin].
	Stdin io.Reader
	// Expected names columns that the file probably has. They help to find the header and the
	// delimiter. A file need not have them.
	Expected []string
}

const (
	stdinName     = "-"
	gzipExtension = ".gz"
	zstdExtension = ".zst"
)

// A kind is a file format.
type kind uint8

const (
	delimited kind = iota
	jsonLines
	parquetFile
	workbook
	unreadable // a format that is easily mistaken for one of ours
)

var kinds = map[string]kind{
	".csv": delimited, ".tsv": delimited, ".txt": delimited,
	".jsonl": jsonLines, ".ndjson": jsonLines,
	".parquet": parquetFile,
	".xlsx":    workbook, ".xlsm": workbook,
	".json": unreadable, ".xls": unreadable, ".xlsb": unreadable, ".ods": unreadable, ".zip": unreadable,
}

// Open opens a file, the files that match a pattern, or standard input for "-". The extension
// gives the format, and is delimited text if unknown. A workbook's name may end in #Sheet.
//
// Once ctx is done, the source's blocks end with its error.
func Open(ctx context.Context, name string, opts Options) (*source.Source, error) {
	pattern, sheet := cutSheet(name)
	paths, err := expand(pattern)
	if err != nil {
		return nil, err
	}
	format, err := commonKind(paths)
	if err != nil {
		return nil, err
	}
	var open opener
	switch format {
	case delimited:
		open = openDelimited
	case jsonLines:
		open, err = surveyJSONLines(ctx, paths, opts)
	case parquetFile:
		open = openParquet
	case workbook:
		open = sheetOpener(sheet)
	case unreadable:
		err = fmt.Errorf("%s: %s files cannot be read; save it as .csv, .jsonl, .parquet or .xlsx", paths[0], extension(paths[0]))
	}
	if err != nil {
		return nil, err
	}
	if len(paths) > 1 {
		return openAll(ctx, name, paths, open, opts)
	}
	return open(ctx, paths[0], opts)
}

// An opener opens one file of its format.
type opener func(ctx context.Context, path string, opts Options) (*source.Source, error)

// Recognizes reports whether name is "-" or has the extension of a format that [Open] reads.
func Recognizes(name string) bool {
	path, _ := cutSheet(name)
	format, known := kinds[extension(path)]
	return known && format != unreadable || name == stdinName
}

// cutSheet splits book.xlsx#Sheet. Any other # is part of the file's name, or of the sheet's.
func cutSheet(name string) (path, sheet string) {
	for i, c := range name {
		if c == '#' && kinds[extension(name[:i])] == workbook {
			return name[:i], name[i+1:]
		}
	}
	return name, ""
}

func commonKind(paths []string) (kind, error) {
	format := kinds[extension(paths[0])]
	for _, path := range paths {
		if kinds[extension(path)] != format {
			return 0, fmt.Errorf("%s and %s are of different formats", paths[0], path)
		}
		if compression(path) != "" && (format == parquetFile || format == workbook) {
			return 0, fmt.Errorf("%s: only text files can be read packed; unpack it first", path)
		}
	}
	return format, nil
}

// compression returns the extension that says how a file is packed, if it has one.
func compression(path string) string {
	if ext := strings.ToLower(filepath.Ext(path)); ext == gzipExtension || ext == zstdExtension {
		return ext
	}
	return ""
}

// extension returns the extension that says what a file holds, in lower case.
func extension(path string) string {
	return strings.ToLower(filepath.Ext(path[:len(path)-len(compression(path))]))
}

func displayName(path string) string {
	if path == stdinName {
		return "standard input"
	}
	return path
}
