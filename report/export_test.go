package report

// NewWorkbook lets a test fill a sheet with fewer than a million rows.
var NewWorkbook = newWorkbook

// Oversize makes a workbook count as one that is too large to be streamed.
func Oversize(w Writer) { w.(*workbook).largestSheet = mostSheetSize + 1 }

// MostSheetSize returns what a workbook takes for the size of its largest sheet.
func MostSheetSize(w Writer) int64 { return w.(*workbook).largestSheet }
