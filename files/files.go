// Package files reads rows from files: delimited text, JSON Lines, Parquet and Excel workbooks.
//
// It takes files as people save them, and gives the rows of the clean file. Where a file can be
// read in two ways it does not guess: the error names the place and the flag that settles it.
package files

import (
	"context"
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

// Open opens a file, or standard input for "-". The source's blocks end with an error once ctx is done.
func Open(ctx context.Context, name string, opts Options) (*source.Source, error) {
	return openDelimited(ctx, name, opts)
}

// Recognizes reports whether name is "-" or has the extension of a format that [Open] reads.
func Recognizes(name string) bool {
	switch extension(name) {
	case ".csv", ".tsv", ".txt":
		return true
	}
	return name == stdinName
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
