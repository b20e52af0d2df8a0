package report

import (
	"archive/zip"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
	"github.com/xuri/excelize/v2"
)

// maxSheetSize is the most XML that a sheet may have for its workbook to be streamed. A larger one needs
// headers that archive/zip does not write. excelize mends them for Excel, but only in its own buffer.
const maxSheetSize = math.MaxUint32

// maxCellSize returns an upper bound for the bytes of a cell's XML.
func maxCellSize(cell excelize.Cell) int64 {
	const markup, longestEscape = 120, int64(len("&#34;"))
	switch value := cell.Value.(type) {
	case string:
		return markup + longestEscape*int64(len(value))
	case float64: // It is written without an exponent.
		_, bits := math.Frexp(value)
		return markup + int64(max(bits, -bits)/3)
	default:
		return markup
	}
}

// save writes the finished workbook. Left to itself, excelize would first compress all of it into memory.
func (b *workbook) save() error {
	return b.file.SetZipWriter(func(w io.Writer) excelize.ZipWriter {
		if b.largestSheet <= maxSheetSize {
			w = b.w
		}
		archive := zip.NewWriter(w)
		archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
			return flate.NewWriter(w, flate.DefaultCompression) // faster than the standard one
		})
		return archive
	}).Write(b.w)
}
