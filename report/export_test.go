package report

// NewWorkbook lets a test fill a sheet with fewer than a million rows.
var NewWorkbook = newWorkbook
