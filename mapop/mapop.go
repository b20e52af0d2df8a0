// Package mapop turns one operation into another and sets columns per operation, as the
// Map_Operation transform of SAP BODS does.
package mapop

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/row"
)

// A Rule says what becomes of the changes that have one operation.
type Rule struct {
	From, To row.Op
	// Set gives columns of the resulting After their values.
	Set []Assignment
}

// An Assignment gives a column a value. [row.Unset] makes an insert take the column's default.
type Assignment struct {
	Column string
	// Value gets the images of the incoming change, either of which may be nil.
	Value func(before, after row.Row) row.Value
}

// Constant returns an assignment of the same value to every row.
func Constant(column string, v row.Value) Assignment {
	return Assignment{column, func(_, _ row.Row) row.Value { return v }}
}

// A Mapper applies rules. Operations that have no rule pass unchanged.
type Mapper struct {
	rules [row.Discard + 1]*boundRule
}

type boundRule struct {
	Rule
	columns []int
}

// New checks the rules against the schema of the rows.
func New(schema row.Schema, rules ...Rule) (*Mapper, error) {
	m := &Mapper{}
	for _, rule := range rules {
		switch {
		case rule.From >= row.Discard || rule.To > row.Discard:
			return nil, errors.New("--map-op: only insert, update, delete and identical can be mapped")
		case m.rules[rule.From] != nil:
			return nil, fmt.Errorf("--map-op: %s is mapped twice", rule.From)
		case rule.From == row.Insert && rule.To != row.Insert && rule.To != row.Discard:
			return nil, fmt.Errorf("--map-op insert=%s cannot work: a new key has no row in the target", rule.To)
		}
		bound := &boundRule{Rule: rule}
		for _, assignment := range rule.Set {
			found, err := schema.Find("--set", assignment.Column)
			if err != nil {
				return nil, err
			}
			bound.columns = append(bound.columns, found...)
		}
		m.rules[rule.From] = bound
	}
	return m, nil
}

// Map returns what a change becomes. A Delete that becomes an Insert or Update writes its Before.
func (m *Mapper) Map(in row.Change) row.Change {
	rule := m.rules[in.Op]
	if rule == nil {
		return in
	}
	out := in
	switch out.Op, out.After = rule.To, in.Image(); rule.To {
	case row.Insert:
		out.Before = nil
	case row.Delete:
		out.After = nil
	default:
	}
	if len(rule.Set) > 0 && out.After != nil {
		out.After = slices.Clone(out.After)
		for i, assignment := range rule.Set {
			out.After[rule.columns[i]] = assignment.Value(in.Before, in.After)
		}
	}
	return out
}

// Changes maps a stream, and leaves out what is discarded.
func (m *Mapper) Changes(in row.Changes) row.Changes {
	return func(yield func(row.Change, error) bool) {
		for change, err := range in {
			if err == nil {
				change = m.Map(change)
			}
			if change.Op != row.Discard && !yield(change, err) {
				return
			}
		}
	}
}
