package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"

	"github.com/rowdelta/rowdelta/internal/notation"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A step converts one field of a record to one value of a row.
type step struct {
	Input
	number   int // in the feed's steps
	column   row.Column
	constant []byte // packed
	// safeLength is the length up to which text needs no check other than for NUL bytes.
	safeLength int
	// untyped says that the field may be in a local notation.
	untyped bool
	// hasNotation says that the user has named a notation, which is then tried before the plain one.
	hasNotation bool
	lookup      *lookupStep // or nil
	// pointIsAmbiguous says that a value like 1.234 is not surely in plain notation.
	pointIsAmbiguous bool
	// respell, if set, gives the source's values the column's notation.
	respell row.Respeller
	// takesGaps says that the value is Unset if the record has a gap in the field.
	takesGaps bool
	// keepsUnfit is [Binding.Exact], except for a value to be totalled, which must be a number.
	keepsUnfit bool
}

// needsSurvey reports whether text must not be read as plain notation, even if it could be.
func (s *step) needsSurvey(text []byte) bool {
	return s.hasNotation || s.pointIsAmbiguous && notation.MayGroupThousands(text)
}

func (f *Feed) newStep(number int, column row.Column, input Input) step {
	s := step{Input: input, number: number, column: column, constant: row.Row{input.Constant}.Pack(nil), keepsUnfit: f.binding.Exact}
	t := &s.column.Type
	if t.Kind == row.Text && !t.Padded && input.Fold == (Fold{}) {
		if s.safeLength = t.Length; t.Length == 0 {
			s.safeLength = math.MaxInt
		}
	}
	if input.Field != row.None {
		s.untyped = f.IsUntyped(input.Field)
		s.hasNotation = s.untyped && f.binding.Notation.Overrides(t.Kind)
		t.Truthy = t.Truthy || !s.untyped && f.Columns[input.Field].Type.Kind == row.Boolean
		if !s.untyped {
			s.respell = t.RespellerFrom(&f.Columns[input.Field].Type)
		}
	}
	return s
}

// forScan returns the step as a scan takes it. A scan's batches are compared by their bytes.
func (s step) forScan() *step {
	s.constant = row.Row{s.column.Type.Canonical(s.Constant)}.Pack(nil)
	s.column.Type.KeepsZeros = false
	return &s
}

// A converter is one goroutine's buffers and counts.
type converter struct {
	*Feed
	block    source.Block // the block that a fetch is reading
	record   source.Record
	batch    row.Batch
	origin   string
	hasNUL   bool
	fetching bool // false in a scan
	plain    []byte
	losses   []columnLoss // in this record

	key, moment, found []byte // of a lookup
	// unmatched has the record's key for each lookup that is to supply it. It is nil in a scan.
	unmatched [][]byte

	rows, blanks int64
	otherShares  int64 // records that belong to other shares
	counts       Losses
	sums         []sum
}

func (f *Feed) newConverter() *converter {
	return &converter{Feed: f, counts: newLosses(len(f.binding.Schema)), sums: make([]sum, len(f.binding.Sums))}
}

func (c *converter) start(block source.Block) {
	c.origin, c.hasNUL = block.Origin, c.Delimiter == 0 || bytes.IndexByte(block.Data, 0) >= 0
}

// scan adds the record to the batch, and counts it.
func (c *converter) scan(ctx context.Context, position int64) error {
	if c.record.Blank {
		c.blanks++
		return nil
	}
	c.rows++
	start, keys := len(c.batch.Data), len(c.binding.Key)
	batched, sums := keys+len(c.binding.Values), len(c.order)-len(c.sums)
	data, keyEnd, end, sumsStart := c.batch.Data, 0, 0, 0
	err := c.record.Fault
	if len(c.rejected) > 0 && err == nil {
		err = c.rejected[position].reason
	}
	if len(c.record.Gaps) > 0 && err == nil {
		err = c.checkGaps()
	}
	if c.losses = c.losses[:0]; err == nil && c.deletes != nil {
		var isDelete bool
		if isDelete, err = c.isDelete(ctx); isDelete {
			return c.scanDelete(ctx, position)
		}
	}
	if err == nil {
		if data, err = c.appendAll(ctx, data, c.order[:keys]); err == nil {
			keyEnd = len(data)
			data, err = c.appendAll(ctx, data, c.order[keys:batched])
		}
		if end = len(data); err == nil && batched < len(c.order) {
			if data, err = c.appendAll(ctx, data, c.order[batched:sums]); err == nil {
				sumsStart = len(data)
				data, err = c.appendSums(ctx, data, c.order[sums:])
			}
		}
	}
	if err != nil {
		c.batch.Data = c.batch.Data[:start]
		return c.skipInvalid(ctx, position, err)
	}
	for i, rest := 0, data[sumsStart:]; i < len(c.sums); i++ {
		var text []byte
		text, rest = row.CutField(rest)
		c.sums[i].add(text)
	}
	for _, l := range c.losses {
		c.counts.count(l)
	}
	c.batch.Data = data[:end]
	c.batch.Add(keyEnd, position)
	return nil
}

// appendAll appends the record's values for the steps, as packed fields.
func (c *converter) appendAll(ctx context.Context, dst []byte, steps []*step) (_ []byte, err error) {
	for len(steps) > 0 {
		kept, stopped := c.canonicalFields(steps)
		if dst, steps = row.AppendFields(dst, kept), steps[len(kept):]; !stopped {
			continue
		}
		if dst, err = c.appendMade(ctx, dst, steps[0]); err != nil {
			return nil, err
		}
		steps = steps[1:]
	}
	return dst, nil
}

// canonicalFields returns the fields of the first steps, as far as they are adjacent and need no
// converting. Stopped says that the next step's value has to be made.
func (c *converter) canonicalFields(steps []*step) (kept [][]byte, stopped bool) {
	first := steps[0].Field
	if first == row.None {
		return nil, true
	}
	fields := c.record.Fields[first:]
	for i, s := range steps {
		if s.Field != first+i {
			return fields[:i], false
		}
		switch text := fields[i]; {
		case len(text) == 0:
			return fields[:i], true
		case len(text) <= s.safeLength && (!c.hasNUL || !s.column.Type.NoNUL):
		case s.respell != nil || s.needsSurvey(text) || !s.column.Type.Keeps(text):
			return fields[:i], true
		}
	}
	return fields[:len(steps)], false
}

// appendMade appends a value that is not just the text of a field.
func (c *converter) appendMade(ctx context.Context, dst []byte, s *step) ([]byte, error) {
	if s.Field == row.None {
		if s.lookup != nil {
			return c.appendLookedUp(ctx, dst, s)
		}
		return append(dst, s.constant...), nil
	}
	switch text := c.record.Fields[s.Field]; {
	case text == nil && s.takesGaps && c.isGap(s.Field):
		return row.Row{row.Unset}.Pack(dst), nil
	case len(text) == 0:
		return c.appendEmpty(dst, s, text == nil)
	default:
		return c.appendValue(ctx, dst, s, text)
	}
}

// appendSums is appendAll for the columns to total. The row fits the target, so a value that cannot be
// added is an error of the whole load, and not an invalid row.
func (c *converter) appendSums(ctx context.Context, dst []byte, steps []*step) (_ []byte, err error) {
	if dst, err = c.appendAll(ctx, dst, steps); err != nil && !errors.As(err, new(fatal)) {
		err = fatal{fmt.Errorf("%s: --sum: %w", place(c.origin, c.record.Line), err)}
	}
	return dst, err
}

var errNull = errors.New("is empty, but cannot be NULL")

// appendEmpty decides between NULL and the empty value.
func (c *converter) appendEmpty(dst []byte, s *step, null bool) ([]byte, error) {
	if isText := s.column.Type.Kind == row.Text; c.BlankIsNull {
		null = !isText || null && !s.column.NotNull
	}
	switch {
	case !null && !s.Fold.Space && (!c.binding.EmptyIsNull || c.fetching && !slices.Contains(c.binding.Key, s.number)):
		if c.binding.Exact {
			return s.column.Type.AppendUnfit(dst, nil), nil
		}
		dst, mark := row.OpenField(dst)
		dst, _, err := s.column.Type.Append(dst, nil)
		if err != nil {
			return nil, s.invalidValue(nil, err)
		}
		return row.CloseField(dst, mark), nil
	case s.column.NotNull:
		return nil, row.Cause{Column: s.column.Name}.Wrap(fmt.Errorf("column %s %w", s.column.Name, errNull))
	case s.NullDiffers && !c.fetching:
		return row.Row{row.Unset}.Pack(dst), nil
	default:
		return row.AppendNull(dst), nil
	}
}

func (c *converter) appendValue(ctx context.Context, dst []byte, s *step, text []byte) ([]byte, error) {
	if text = s.Fold.Apply(text); text == nil {
		return c.appendEmpty(dst, s, true)
	}
	if s.LeadingZeroIsText && hasLeadingZero(text) {
		return row.AppendField(dst, text), nil
	}
	t := &s.column.Type
	opened, mark := row.OpenField(dst)
	out, loss, err := opened, row.Exact, row.ErrSyntax
	if s.respell != nil {
		text = s.respell(text)
	}
	plain := text
	if !s.needsSurvey(text) {
		if s.CompactDates {
			text = row.ExpandDate(text)
		}
		out, loss, err = t.Append(opened, text)
	}
	if err != nil && s.untyped && errors.Is(err, row.ErrSyntax) {
		if c.BlankIsNull && len(bytes.TrimSpace(text)) == 0 {
			return c.appendEmpty(dst, s, true)
		}
		if err = c.readLocal(ctx, s, text); err == nil {
			plain = c.plain
			out, loss, err = t.Append(opened, plain)
		} else if errors.As(err, new(fatal)) {
			return nil, err
		}
	}
	if s.keepsUnfit && (err != nil || loss&row.Rounded != 0) {
		return t.AppendUnfit(dst, plain), nil //nolint:nilerr // In an exact comparison, a value that does not fit is a difference.
	}
	if err != nil {
		return nil, s.invalidValue(text, err)
	}
	if s.Reused {
		loss &^= row.Rounded
	}
	if loss != row.Exact {
		if c.losses = append(c.losses, columnLoss{column: s.number, loss: loss}); s.Unrounded && !c.fetching {
			return t.AppendUnfit(dst, plain), nil
		}
	}
	return row.CloseField(out, mark), nil
}

// readLocal puts a value that is in a local notation into c.plain.
func (c *converter) readLocal(ctx context.Context, s *step, text []byte) error {
	survey, err := c.notations(ctx)
	if err != nil {
		return fatal{err}
	}
	if c.plain, err = survey.Plain(c.plain[:0], text, s.Field, s.column.Type.Kind); errors.Is(err, notation.ErrAmbiguous) {
		return fatal{fmt.Errorf("%s: %w", place(c.origin, c.record.Line), s.invalidValue(text, err))}
	}
	return err
}

func (s *step) invalidValue(text []byte, reason error) error {
	return row.Cause{Column: s.column.Name}.Wrap(fmt.Errorf("column %s: %s is %w", s.column.Name, row.Quote(string(text)), reason))
}

// wholeRow returns the record as a row.
func (c *converter) wholeRow(ctx context.Context, steps []*step) (r row.Row, err error) {
	if c.batch.Data, err = c.appendAll(ctx, c.batch.Data[:0], steps); err != nil {
		return nil, err
	}
	c.losses = c.losses[:0]
	r = row.Unpack(make(row.Row, 0, len(steps)), c.batch.Data)
	for i, s := range steps {
		if s.Checksum == nil {
			continue
		}
		if r[i], err = s.column.Type.Parse(c.checksum(s.Checksum)); err != nil {
			return nil, fatal{fmt.Errorf("%s: --checksum: column %s: %w", place(c.origin, c.record.Line), s.column.Name, err)}
		}
	}
	return r, nil
}

// checksum returns the same CRC-32 as Talend's tAddCRCRow.
func (c *converter) checksum(fields []int) string {
	var crc uint32
	for _, field := range fields {
		text := c.record.Fields[field]
		if text == nil {
			text = []byte("null")
		}
		crc = crc32.Update(crc, crc32.IEEETable, text)
	}
	return strconv.FormatUint(uint64(crc), 10)
}

func hasLeadingZero(text []byte) bool { return len(text) > 1 && text[0] == '0' && text[1] != '.' }
