package report

// NewWorkbook lets a test fill a sheet with fewer than a million rows.
var NewWorkbook = newWorkbook

// Oversize makes a workbook count as one that is too large to be streamed.
func Oversize(w Writer) { w.(*workbook).largestSheet = maxSheetSize + 1 }

// EstimatedSheetSize returns a workbook's upper bound for the size of its largest sheet.
func EstimatedSheetSize(w Writer) int64 { return w.(*workbook).largestSheet }
