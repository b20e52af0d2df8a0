// Package feed turns a source's records into rows of the target's types. It is the input that
// package modes pairs, and it counts what was read.
package feed

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/internal/notation"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Binding says how source records become rows.
type Binding struct {
	Schema row.Schema
	// Inputs has one entry per column of the schema.
	Inputs  []Input
	Lookups []Lookup
	// Deletes is nil unless the source has delete events.
	Deletes *DeleteEvents
	// Gaps is nil unless the source has events that lack values.
	Gaps *compare.Gaps
	// Key and Values are the columns of a scan's batches.
	Key, Values []int
	// Sums are the source columns to total.
	Sums     []int
	Notation notation.Options
	// EmptyIsNull makes the empty string NULL in text columns too: in keys, and in a scan's values.
	EmptyIsNull bool
	// Exact keeps a value that its column would round or refuse, so that it differs from all that fit.
	Exact bool
	// Divert lets a scan go on after invalid rows, up to MaxInvalid of them.
	Divert     bool
	MaxInvalid int64
	// Undivertible says that the command cannot divert invalid rows, so that no error suggests it.
	Undivertible bool
	// CheckOnServer has the server make the values of a ServerChecked input canonical, in place, and
	// reject those that do not fit.
	CheckOnServer func(ctx context.Context, column int, values []row.Value, reject func(i int, reason error) error) error
	// Admit, if set, has the server reject those of the fetched rows that the target must not get.
	Admit   func(ctx context.Context, rows []row.Row, reject func(i int, reason error) error) error
	Workers int
	// MaxRowSize, if not zero, is the most bytes that a record's fields may have together.
	MaxRowSize int
	// Progress, if set, is called with the number of rows of each block that a scan has read.
	Progress func(rows int64)
}

// ChecksOnServer reports whether fetching asks the server.
func (b *Binding) ChecksOnServer() bool {
	return b.Admit != nil || slices.ContainsFunc(b.Inputs, func(input Input) bool { return input.ServerChecked })
}

// An Input says where one column's values come from.
type Input struct {
	// Field is a column of the source, or [row.None].
	Field int
	// Constant is the value if there is no Field, and is usually Unset.
	Constant row.Value
	// Checksum, if not nil, lists the source columns whose CRC-32 is the value.
	Checksum []int
	// Reused marks a second use of a field, whose rounding is not counted.
	Reused bool
	// CompactDates has 20260131 read as a date, even if the source calls it a number.
	CompactDates bool
	// LeadingZeroIsText keeps a value such as 007 as text, so that it differs from the number 7.
	LeadingZeroIsText bool
	// Unrounded has a scan treat a value that its column would round as one that differs from all others.
	Unrounded bool
	// NullDiffers has a scan treat NULL in that way too.
	NullDiffers bool
	// ServerChecked marks a column whose values only the server can check.
	ServerChecked bool
	// Fold gives texts that count as the same one spelling.
	Fold Fold
	// Hashed has a [Columnar] compare the value as it is stored. It is for a field that nothing else in
	// the scan reads, and which the other side stores alike.
	Hashed bool
}

// Totals count what a scan has read.
type Totals struct {
	// Rows counts valid and invalid rows. Skipped counts title lines and blank lines.
	Rows, Invalid, Skipped int64
	// Keyless counts the invalid rows whose key cannot be read.
	Keyless int64
	Losses
	// Sums are decimal texts, in the order of [Binding.Sums].
	Sums []string
}

// A Feed reads a source as rows of the target, any number of times.
type Feed struct {
	*Spool
	binding Binding
	steps   []step // one per column of the schema, then one per sum
	// A scan takes the steps in this order: the key, the compared values, and the columns that it only checks.
	order []*step
	// columnSteps are those of the schema's columns. hasChecksum says that one of them is a checksum.
	columnSteps []*step
	hasChecksum bool
	// arguments convert the fields that lookups read.
	arguments []*step
	deletes   *deleteTest // or nil
	// indispensable are the fields from which a key or another value is made, so that they can have no gaps.
	indispensable []int

	spareBlocks sync.Pool // of *fetchedBlock

	surveyOnce sync.Once
	survey     *notation.Survey
	surveyErr  error

	mu       sync.Mutex
	invalid  map[int64]fault
	rejected map[int64]fault // the part of invalid that only the server or the rules could find
	scanned  []*converter
}

// New binds a spool, which remains the caller's to close.
func New(spool *Spool, b Binding) *Feed {
	f := &Feed{Spool: spool, binding: b, invalid: map[int64]fault{}, rejected: map[int64]fault{}}
	for i, input := range b.Inputs {
		f.steps = append(f.steps, f.newStep(i, b.Schema[i], input))
	}
	for _, field := range b.Sums {
		column := row.Column{Name: spool.Columns[field].Name, Type: row.Type{Kind: row.Decimal}}
		s := f.newStep(len(f.steps), column, Input{Field: field, Reused: true})
		s.keepsUnfit = false
		f.steps = append(f.steps, s)
	}
	for i, input := range b.Inputs {
		f.columnSteps, f.hasChecksum = append(f.columnSteps, &f.steps[i]), f.hasChecksum || input.Checksum != nil
	}
	f.spareBlocks.New = func() any { return new(fetchedBlock) }
	f.bindLookups()
	f.bindGaps()
	f.deletes = f.newDeleteTest(b.Deletes)
	batched, fields := make([]bool, len(f.steps)), f.fieldTypes()
	for _, s := range f.fieldSteps() {
		s.pointIsAmbiguous = s.untyped && s.column.Type.Kind.Numeric() && b.Notation.DoubtsPoint(f.Delimiter, fields[s.Field].Type)
	}
	for _, i := range slices.Concat(b.Key, b.Values) {
		f.order, batched[i] = append(f.order, f.steps[i].forScan()), true
	}
	for i := range f.steps {
		if s := &f.steps[i]; (s.Field != row.None || s.lookup != nil) && !batched[i] {
			f.order = append(f.order, s)
		}
	}
	return f
}

// Unordered reports whether the source's order is arbitrary.
func (f *Feed) Unordered() bool { return f.Source.Unordered }

// Place names a record's place for a message.
func (f *Feed) Place(r row.Record) string { return place(f.origin(r.Position), r.Line) }

// ScanInOrder is Scan on one worker.
func (f *Feed) ScanInOrder(ctx context.Context, visit row.Visitor) error {
	return f.Scan(ctx, 1, visit)
}

// Scan checks every record, and gives the keys and compared values to visit, with their positions.
// An invalid row that is diverted has values that equal no row's.
func (f *Feed) Scan(ctx context.Context, workers int, visit row.Visitor) error {
	return f.scanIf(ctx, workers, nil, visit)
}

// scanIf is Scan for the records that a converter wants, or all if wants is nil.
func (f *Feed) scanIf(ctx context.Context, workers int, wants func(*converter) bool, visit row.Visitor) error {
	f.scanned = make([]*converter, workers)
	for i := range f.scanned {
		f.scanned[i] = f.newConverter()
	}
	return f.each(ctx, workers, func(worker, number int, block source.Block) error {
		c := f.scanned[worker]
		c.start(block)
		c.batch.Reset()
		before := c.rows
		err := records(block, &c.record, func(index int) error {
			if f.mayBeTooLarge(&block) {
				if err := c.checkSize(f.binding.MaxRowSize); err != nil {
					return err
				}
			}
			if wants != nil && !wants(c) {
				return nil
			}
			return c.scan(ctx, source.Position(number, index))
		})
		if err != nil {
			return err
		}
		if f.binding.Progress != nil {
			f.binding.Progress(c.rows - before)
		}
		return visit(worker, &c.batch)
	})
}

// Totals must be called after a complete scan. Rows that the server has rejected in fetches so far count as invalid.
func (f *Feed) Totals(ctx context.Context) (Totals, error) {
	if f.CheckUnchanged != nil {
		if err := f.CheckUnchanged(); err != nil {
			return Totals{}, err
		}
	}
	if len(f.rejected) > 0 { // The scan counted rows that the server has rejected since.
		if err := f.Scan(ctx, f.binding.Workers, func(int, *row.Batch) error { return nil }); err != nil {
			return Totals{}, err
		}
	}
	t := Totals{Invalid: int64(len(f.invalid)), Skipped: f.Skipped, Losses: newLosses(len(f.binding.Schema))}
	for found := range maps.Values(f.invalid) {
		if found.keyless {
			t.Keyless++
		}
	}
	sums := make([]sum, len(f.binding.Sums))
	for _, c := range f.scanned {
		t.Rows, t.Skipped = t.Rows+c.rows, t.Skipped+c.blanks
		t.add(c.counts)
		for i := range sums {
			sums[i].merge(&c.sums[i])
		}
	}
	for i := range sums {
		t.Sums = append(t.Sums, sums[i].String())
	}
	return t, nil
}

// Survey reads the whole source for the notation of its numbers and dates. The columns' kinds say
// what each is meant for.
func (s *Spool) Survey(ctx context.Context, columns row.Schema, o notation.Options, workers int) (*notation.Survey, error) {
	surveys := make([]*notation.Survey, workers)
	for i := range surveys {
		surveys[i] = notation.NewSurvey(columns, s.Delimiter, o)
	}
	err := s.each(ctx, workers, func(worker, _ int, block source.Block) error {
		var rec source.Record
		return records(block, &rec, func(int) error {
			if !rec.Blank && rec.Fault == nil {
				surveys[worker].Observe(block.Origin, &rec)
			}
			return nil
		})
	})
	for _, other := range surveys[1:] {
		surveys[0].Merge(other)
	}
	return surveys[0], err
}

// fieldTypes returns the source's columns, each with the first type other than text that it is read as.
func (f *Feed) fieldTypes() row.Schema {
	columns := make(row.Schema, len(f.Columns))
	for i, c := range f.Columns {
		columns[i].Name = c.Name
	}
	for _, s := range f.fieldSteps() {
		if s.untyped && columns[s.Field].Type.Kind == row.Text {
			columns[s.Field].Type = s.column.Type
		}
	}
	return columns
}

// fieldSteps returns all steps that read a field.
func (f *Feed) fieldSteps() (steps []*step) {
	for i := range f.steps {
		steps = append(steps, &f.steps[i])
	}
	if f.deletes != nil && len(f.deletes.values) == 0 {
		steps = append(steps, &f.deletes.asTime)
	}
	return slices.DeleteFunc(append(steps, f.arguments...), func(s *step) bool { return s.Field == row.None })
}

// notations surveys the source once, and only when a value is not in plain notation.
func (f *Feed) notations(ctx context.Context) (*notation.Survey, error) {
	f.surveyOnce.Do(func() {
		if f.survey, f.surveyErr = f.Survey(ctx, f.fieldTypes(), f.binding.Notation, f.binding.Workers); f.surveyErr == nil {
			f.surveyErr = f.survey.Conflict()
		}
	})
	return f.survey, f.surveyErr
}
