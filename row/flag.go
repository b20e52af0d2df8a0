package row

import (
	"errors"
	"fmt"
)

// A Flag names a column that says yes or no, and the texts by which it does. Without them it
// says true and false, 1 and 0, or Y and N, by its type.
type Flag struct {
	Column  string
	Yes, No string
}

// A BoundFlag is a [Flag] in a schema. Its Column is [None] if the flag named none.
type BoundFlag struct {
	Column  int
	Yes, No Value
}

// Bind finds the flag's column and values. An error starts with option, the flag's origin.
func (f Flag) Bind(option string, schema Schema) (BoundFlag, error) {
	column, err := schema.FindOptional(option, f.Column)
	if column == None {
		return BoundFlag{Column: None}, err
	}
	t := &schema[column].Type
	switch {
	case f.Yes != "" || f.No != "":
	case t.Kind == Boolean || t.Kind.Numeric():
		f.Yes, f.No = "1", "0"
	default:
		f.Yes, f.No = "Y", "N"
	}
	truthy := *t
	truthy.Truthy = true
	yes, errYes := truthy.Parse(f.Yes)
	no, errNo := truthy.Parse(f.No)
	if err = errors.Join(errYes, errNo); err == nil && yes == no {
		err = errors.New("the two values are the same")
	}
	if err != nil {
		return BoundFlag{}, fmt.Errorf("%s %s=%s/%s: %w", option, f.Column, f.Yes, f.No, err)
	}
	return BoundFlag{column, yes, no}, nil
}

// Says reports whether the flag is in use and r has its Yes.
func (f BoundFlag) Says(r Row) bool { return f.Column != None && r[f.Column] == f.Yes }
