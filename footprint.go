package rowdelta

import (
	"cmp"
	"slices"
)

// A Footprint is what a job touches, so that a scheduler can keep jobs out of each other's way.
type Footprint struct {
	// Inputs are the files that the job reads as datasets: paths, patterns, or "-".
	Inputs []string
	// Outputs are its reports, change files and the like.
	Outputs []string
	// SourceFile and TargetFile are SQLite databases. A load locks the whole of TargetFile.
	SourceFile, TargetFile string
	// Table is the target without any password, if it is a table.
	Table string
}

// Footprint reads the datasets' names, and opens nothing. After an error the result lacks only
// the dataset that is at fault.
func (j Job) Footprint() (f Footprint, err error) {
	err = cmp.Or(j.Source.resolve(), j.Target.resolve())
	place := func(d *Dataset, database *string) {
		if d.at.Engine != "" {
			*database = d.path()
		} else if d.path() != "" {
			f.Inputs = append(f.Inputs, d.path())
		}
	}
	place(&j.Source, &f.SourceFile)
	place(&j.Target, &f.TargetFile)
	if j.Target.isTable() {
		f.Table = j.Target.at.Name
	}
	outputs := []string{j.SummaryFile, j.Report.File, j.ChangesFile, j.Divert.Identical, j.Divert.Duplicate, j.Divert.Invalid}
	f.Outputs = slices.DeleteFunc(outputs, func(path string) bool { return path == "" })
	return f, err
}
