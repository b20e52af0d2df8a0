package rowdelta

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/internal/outfile"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// outputs are the files that a run writes. Those that it does not are nil.
type outputs struct {
	summary, report, changes, identical, duplicate, invalid *outfile.File
}

// createOutputs starts all the files, so that a bad path fails the run before it has done anything.
func (r *run) createOutputs() error {
	o := &r.outputs
	taken := []string{r.Source.path(), r.Target.path()}
	for _, wanted := range []struct {
		flag, path string
		file       **outfile.File
	}{
		{"--summary", r.SummaryFile, &o.summary}, {"--output", r.Report.File, &o.report},
		{"--changes", r.ChangesFile, &o.changes}, {"--divert", r.Divert.Identical, &o.identical},
		{"--divert", r.Divert.Duplicate, &o.duplicate}, {"--divert", r.Divert.Invalid, &o.invalid},
	} {
		if wanted.path == "" {
			continue
		}
		if err := r.checkExtension(wanted.flag, wanted.path); err != nil {
			return err
		}
		for _, other := range taken {
			if overwrites(wanted.path, other) {
				return fmt.Errorf("%s: the job already reads or writes %s", wanted.flag, wanted.path)
			}
		}
		file, err := outfile.Create(wanted.path)
		if err != nil {
			return fmt.Errorf("%s: %w", wanted.flag, err)
		}
		r.later(file.Abandon)
		*wanted.file, taken = file, append(taken, wanted.path)
	}
	if r.Audit != "" && row.SameName(r.Audit, r.Target.at.Table) {
		return fmt.Errorf("--audit: table %s is the target", r.Audit)
	}
	return nil
}

// checkExtension refuses a name that promises a format which the file would not have.
func (r *run) checkExtension(flag, path string) error {
	extension := strings.ToLower(filepath.Ext(path))
	implied, known := report.FormatOf(path)
	foreign := slices.Contains([]string{".json", ".parquet", ".tsv", ".xls"}, extension)
	switch {
	case extension == ".gz" || extension == ".zst":
		return fmt.Errorf("%s: %s would not be compressed; give another name", flag, path)
	case flag == "--divert" && (foreign || known && implied != report.CSV):
		return fmt.Errorf("--divert: %s would be CSV; give it such a name", path)
	case flag == "--output" && foreign && r.Report.Format == "":
		return fmt.Errorf("--output: no report is written as %s; give another name, or choose a --format", extension)
	}
	return nil
}

// overwrites reports whether path is the other file, or among those that it matches as a pattern.
func overwrites(path, other string) bool {
	mine, err := os.Stat(path)
	if err == nil && !mine.Mode().IsRegular() || path == outfile.Stdout || other == "" {
		return false
	}
	theirs, _ := os.Stat(other)
	path, _ = filepath.Abs(path)
	other, _ = filepath.Abs(other)
	matches, _ := filepath.Match(other, path)
	return matches || path == other || os.SameFile(mine, theirs)
}

// rowFiles returns the files that hold rows.
func (o *outputs) rowFiles() (files []*outfile.File) {
	for _, file := range []*outfile.File{o.report, o.changes, o.identical, o.duplicate, o.invalid} {
		if file != nil {
			files = append(files, file)
		}
	}
	return files
}

func (o *outputs) publish() error {
	for _, file := range o.rowFiles() {
		if err := file.Publish(); err != nil {
			return err
		}
	}
	return nil
}

// reportTo returns where the report goes, which may be nowhere, and its format.
func (r *run) reportTo(usual report.Format) (io.Writer, report.Format) {
	implied, _ := report.FormatOf(r.Report.File)
	format := cmp.Or(r.Report.Format, implied, usual)
	if r.outputs.report != nil {
		return r.outputs.report, format
	}
	return r.Report.Writer, format
}

// divert writes the source rows of the verdicts that have a file.
func (c *comparison) divert(ctx context.Context) error {
	if c.feed == nil {
		return nil
	}
	names := c.feed.Columns.Names()
	identical := func(position int64) bool {
		return c.identical.Has(position) || c.pairing != nil && c.pairing.IsQuiet(position)
	}
	if err := writeCSV(c.outputs.identical, names, c.feed.Valid(ctx, identical)); err != nil {
		return err
	}
	if err := writeCSV(c.outputs.duplicate, names, c.feed.Valid(ctx, c.duplicates.Has)); err != nil {
		return err
	}
	return writeCSV(c.outputs.invalid, append(names, "line", "reason"), c.feed.Invalid(ctx))
}

func writeCSV(file *outfile.File, header []string, rows iter.Seq2[row.Row, error]) error {
	if file == nil {
		return nil
	}
	out := report.NewCSV(file)
	if err := out.Write(row.New(header...)); err != nil {
		return err
	}
	if err := row.Each(rows, out.Write); err != nil {
		return err
	}
	return out.Flush()
}
