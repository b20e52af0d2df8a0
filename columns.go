package rowdelta

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/row"
)

// allColumns is the key that stands for all source columns.
const allColumns = "*"

// An offer is the source's columns after --rename and --drop.
type offer struct {
	spool *feed.Spool
	// columns has all the source's columns, under their new names. Kept lists those not dropped.
	columns row.Schema
	kept    []int
}

func (r *run) offer(spool *feed.Spool) (*offer, error) {
	o := &offer{spool: spool, columns: slices.Clone(spool.Columns)}
	dropped, err := spool.Columns.Find("--drop", r.Drop...)
	if err != nil {
		return nil, err
	}
	for _, rename := range r.Rename {
		from, err := spool.Columns.Find("--rename", rename.From)
		if err != nil {
			return nil, err
		}
		o.columns[from[0]].Name = rename.To
	}
	o.kept = o.columns.Except(dropped)
	for i, c := range o.schema() {
		if slices.Index(o.schema().Names(), c.Name) != i {
			return nil, fmt.Errorf("--rename: two source columns would be called %s; --drop one", c.Name)
		}
	}
	return o, nil
}

// schema returns the columns that are kept.
func (o *offer) schema() row.Schema { return o.columns.Pick(o.kept) }

// field returns the source's position of a kept column, or [row.None].
func (o *offer) field(name string) int {
	if i := o.schema().Index(name); i != row.None {
		return o.kept[i]
	}
	return row.None
}

// fields finds source columns by their new names, dropped or not, or else by their old ones.
func (o *offer) fields(flag string, names ...string) ([]int, error) {
	fields := make([]int, len(names))
	for i, name := range names {
		if fields[i] = o.field(name); fields[i] == row.None {
			fields[i] = o.columns.Index(name)
		}
		if fields[i] == row.None {
			found, err := o.spool.Columns.Find(flag, name)
			if err != nil {
				return nil, err
			}
			fields[i] = found[0]
		}
	}
	return fields, nil
}

// leaveOut drops the named column, if it is there.
func (o *offer) leaveOut(name string) {
	field := o.field(name)
	o.kept = slices.DeleteFunc(o.kept, func(kept int) bool { return kept == field })
}

// inputs returns where each column of a layout gets its values from.
func (o *offer) inputs(layout row.Schema) ([]feed.Input, error) {
	inputs := slices.Repeat([]feed.Input{{Field: row.None, Constant: row.Unset}}, len(layout))
	for _, field := range o.kept {
		c := layout.Index(o.columns[field].Name)
		if c == row.None {
			continue
		}
		if other := inputs[c].Field; other != row.None {
			return nil, fmt.Errorf("the source's columns %s and %s both match the target's %s; --drop one",
				o.columns[other].Name, o.columns[field].Name, layout[c].Name)
		}
		inputs[c].Field = field
	}
	return inputs, nil
}

// keyNames returns the business key: as given, else the target's primary key, else the source's.
// The reserved columns are never part of it.
func (r *run) keyNames(o *offer, targetKey, reserved []string) ([]string, error) {
	unreserved := func(names []string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return containsName(reserved, name) })
	}
	if slices.Equal(r.Key, []string{allColumns}) && o != nil {
		return unreserved(o.schema().Names()), nil
	}
	if len(r.Key) > 0 {
		return r.Key, nil
	}
	if key := unreserved(targetKey); len(key) > 0 {
		return key, nil
	}
	if o != nil {
		if key := unreserved(o.columns.Pick(o.spool.Key).Names()); len(key) > 0 {
			return key, nil
		}
	}
	return nil, errors.New("there is no primary key to match rows by: name the business key with --key, or use --key '*' for all columns")
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return row.SameName(other, name) })
}

// supplied checks that the source has a value for each of the named columns, and returns their positions.
func supplied(flag string, b *feed.Binding, names ...string) ([]int, error) {
	columns, err := b.Schema.Find(flag, names...)
	for _, c := range columns {
		if input := b.Inputs[c]; input.Field == row.None && input.Constant == row.Unset {
			return nil, fmt.Errorf("%s: the source has no column %s; --rename maps one of its columns to it", flag, b.Schema[c].Name)
		}
	}
	return columns, err
}

// comparedColumns applies --compare and --ignore to the columns that could be compared.
func (r *run) comparedColumns(b *feed.Binding, comparable []int) ([]int, error) {
	ignored, err := b.Schema.Find("--ignore", r.Ignore...)
	if err != nil {
		return nil, err
	}
	chosen, err := supplied("--compare", b, r.Compare...)
	return slices.DeleteFunc(comparable, func(c int) bool {
		return slices.Contains(b.Key, c) || slices.Contains(ignored, c) || len(chosen) > 0 && !slices.Contains(chosen, c)
	}), err
}

// inZone returns the schema with the job's time zone.
func (r *run) inZone(schema row.Schema) row.Schema {
	schema = slices.Clone(schema)
	for i := range schema {
		schema[i].Type.Zone = r.Timezone
	}
	return schema
}
