// Package files reads rows from files: delimited text, JSON, Parquet and Excel workbooks.
//
// It finds a file's delimiter and header, and skips titles and blank lines. If a file can be read
// in two ways it does not guess: the error names the place and the flag that decides.
package files

import (
	"cmp"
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
	// SkipFooter is the number of lines to leave out at the end of each text file or sheet. Blank
	// lines do not count.
	SkipFooter int
	// Columns names the columns of a delimited file or a sheet that has no header.
	Columns []string
	// DecimalComma says that numbers in text have a decimal comma. The real numbers of sheets and
	// JSON Lines are then written with one too, so that 1.234 is not read as 1234.
	DecimalComma bool
	// Stdin is what the name "-" reads. Nil means [os.Stdin].
	Stdin io.Reader
	// Expected names columns that the file probably has. They help to find the header and the
	// delimiter. A file need not have them. The name column_N makes a column of field N, if the
	// header gives that field no name or a repeated one.
	Expected []string
	// Unused names columns that the caller will leave out. Such a name may be repeated in the header,
	// and the column's cells need not be readable.
	Unused []string
	// Memory is the whole job's budget in bytes, of which the pages of a Parquet file may take half.
	// Zero means no limit.
	Memory int
}

const (
	stdinName     = "-"
	gzipExtension = ".gz"
	zstdExtension = ".zst"
	zipExtension  = ".zip"
	jsonExtension = ".json"
)

// A kind is a file format.
type kind uint8

const (
	delimited kind = iota
	jsonText       // JSON Lines, or an array of objects
	parquetFile
	workbook
	unreadable // a format that is easily mistaken for one of ours, or an archive within an archive
)

var kinds = map[string]kind{
	".csv": delimited, ".tsv": delimited, ".txt": delimited,
	".jsonl": jsonText, ".ndjson": jsonText, jsonExtension: jsonText,
	".parquet": parquetFile,
	".xlsx":    workbook, ".xlsm": workbook,
	".xls": unreadable, ".xlsb": unreadable, ".ods": unreadable, zipExtension: unreadable,
}

// Open opens a file, the files that match a pattern, or standard input for "-". The extension
// gives the format, and is delimited text if unknown. A workbook's name may end in #Sheet.
//
// The source's blocks end with an error once ctx is done, and with [source.ErrChanged] if a file changes.
func Open(ctx context.Context, name string, opts Options) (*source.Source, error) {
	pattern, sheet := cutSheet(name)
	return openAll(pattern, opts, func(inputs []*input) (*source.Source, error) { return openInputs(ctx, name, inputs, sheet, opts) })
}

// openAll opens the files that match a pattern as one source, which notices if they change.
func openAll(pattern string, opts Options, open func([]*input) (*source.Source, error)) (*source.Source, error) {
	paths, err := expand(pattern)
	if err != nil {
		return nil, err
	}
	inputs := make([]*input, len(paths))
	for i, path := range paths {
		if inputs[i], err = newInput(path, opts.Stdin); err != nil {
			return nil, err
		}
	}
	check := func() error { return checkAllUnchanged(pattern, inputs) }
	src, err := open(inputs)
	if err != nil {
		return nil, cmp.Or(check(), err)
	}
	src.Blocks, src.CheckUnchanged = checkingAtEnd(src.Blocks, check), check
	return src, nil
}

// An opener opens one file of its format.
type opener func(ctx context.Context, in *input, opts Options) (*source.Source, error)

// openInputs opens the inputs as one source. They must all have one format.
func openInputs(ctx context.Context, name string, inputs []*input, sheet string, opts Options) (*source.Source, error) {
	first := inputs[0]
	for _, in := range inputs {
		if in.kind() != first.kind() {
			return nil, fmt.Errorf("%s and %s are of different formats", first.name, in.name)
		}
	}
	if sheet != "" && first.kind() != workbook {
		return nil, fmt.Errorf("%s is not a workbook, so it has no sheet %q", first.name, sheet)
	}
	var open opener
	switch first.kind() {
	case delimited:
		open = openDelimited
	case jsonText:
		return openJSON(ctx, name, inputs, opts)
	case parquetFile:
		return openParquetFiles(ctx, name, inputs, opts)
	case workbook:
		open = sheetOpener(sheet)
	default:
		return nil, fmt.Errorf("%s: %s files cannot be read; save it as .csv, .jsonl, .parquet or .xlsx", first.name, extension(first.name))
	}
	return openSeries(ctx, name, inputs, checkingEachBlock(open), opts)
}

// Recognizes reports whether name is "-" or has the extension of a format that [Open] reads.
func Recognizes(name string) bool {
	path, _ := cutSheet(name)
	format, known := kinds[extension(path)]
	return known && format != unreadable || extension(path) == zipExtension || name == stdinName
}

// cutSheet splits book.xlsx#Sheet. Any other # is part of the file's name, or of the sheet's.
func cutSheet(name string) (path, sheet string) {
	for i, c := range name {
		if c == '#' && (kinds[extension(name[:i])] == workbook || extension(name[:i]) == zipExtension) {
			return name[:i], name[i+1:]
		}
	}
	return name, ""
}

// compression returns the extension that says how a file is compressed, if it has one.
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
