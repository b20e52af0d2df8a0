package files

// The limits are far beyond real data. They are there so that a damaged or mistaken file is
// refused quickly, instead of filling the memory or the disk.
const (
	// maxRecordSize bounds a record, and so a field. An unclosed quote makes one record of the
	// rest of a file, and is found after this many bytes at most.
	maxRecordSize = 64 << 20

	// maxColumns is the width of an Excel sheet, and more than any supported database allows.
	maxColumns = 16384

	// headSize and headLines bound the search for the header. A megabyte holds maxColumns names
	// of PostgreSQL's greatest length.
	headSize  = 1 << 20
	headLines = 200
)
