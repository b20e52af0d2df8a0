package row

import (
	"fmt"
	"iter"
)

// Records puts rows into the schema's layout, for stages that are chained by hand. The rows have
// the named columns, in any spelling that [Type.Parse] reads. A value that does not fit is an error.
func (s Schema) Records(names []string, rows iter.Seq2[Row, error]) iter.Seq2[Record, error] {
	return Produce(func(emit func(Record) error) error {
		columns, err := s.Find("the source", names...)
		if err != nil {
			return err
		}
		var line int64
		return Each(rows, func(r Row) error {
			line++
			laidOut, err := s.layOut(r, columns)
			if err != nil {
				return fmt.Errorf("row %d: %w", line, err)
			}
			return emit(Record{Row: laidOut, Position: line, Line: line})
		})
	})
}

func (s Schema) layOut(r Row, columns []int) (_ Row, err error) {
	if len(r) != len(columns) {
		return nil, fmt.Errorf("it has %d values for %d columns", len(r), len(columns))
	}
	laidOut := Blank(len(s))
	for i, c := range columns {
		if laidOut[c] = r[i]; !r[i].Present() {
			continue
		}
		if laidOut[c], err = s[c].Type.Parse(r[i].Text()); err != nil {
			return nil, fmt.Errorf("column %s: %w", s[c].Name, err)
		}
	}
	return laidOut, nil
}
