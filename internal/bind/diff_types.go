package bind

import (
	"slices"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// layout returns OLD's columns and then those that only NEW has, with the types to compare by.
//
// A type decides only how values are read and spelled. The feeds keep what it would round or refuse,
// so either side's type will do wherever both are of one family.
func (in *DiffInputs) layout(src Source) row.Schema {
	layout := slices.Clone(in.Old.Columns)
	for i := range layout {
		layout[i].NotNull = false
	}
	old := in.Old.Columns.NameIndex()
	for _, field := range src.kept {
		if i := old.Index(src.Columns[field].Name); i != row.None {
			layout[i].Type, layout[i].NotNull = in.sharedType(i, field)
		} else {
			layout = append(layout, row.Column{Name: src.Columns[field].Name, Type: src.Columns[field].Type})
		}
	}
	for i := range layout {
		t := &layout[i].Type
		if given, ok := GivenType(&in.Mapping, layout[i].Name); ok {
			*t, layout[i].NotNull = row.Type{Kind: given.Kind, Scale: row.MaxTimeScale, Truthy: true}, false
		}
		if t.Kind == row.Text || t.Kind == row.Binary && t.Length != row.UUIDBytes { // That length also reads a UUID's text.
			*t = row.Type{Kind: t.Kind, Padded: t.Padded && t.Kind == row.Text}
		}
	}
	return layout
}

// sharedType returns the type by which a column of OLD compares with a field of NEW. NotNull has a
// file's empty field read as the empty string, as in a load of such a column.
func (in *DiffInputs) sharedType(column, field int) (t row.Type, notNull bool) {
	oldColumn, newColumn := in.Old.Columns[column], in.New.Columns[field]
	oldUntyped, newUntyped := in.Old.IsUntyped(column), in.New.IsUntyped(field)
	switch {
	case oldUntyped && newUntyped && in.Old.Inferred != nil:
		return inferredType(in.Old.Inferred[column].Type, in.New.Inferred[field].Type, in.Old.content(column)|in.New.content(field)), false
	case oldUntyped && newUntyped:
		return row.Type{}, false
	case newUntyped, !in.New.InDatabase && newColumn.Type.Kind == row.Text && !oldUntyped:
		return oldColumn.Type, oldColumn.NotNull && oldColumn.Type.Kind == row.Text && in.Old.IsTable && in.New.BlankIsNull
	case oldUntyped, !in.Old.InDatabase && oldColumn.Type.Kind == row.Text:
		return newColumn.Type, newColumn.NotNull && newColumn.Type.Kind == row.Text && in.New.IsTable && in.Old.BlankIsNull
	default:
		return commonType(oldColumn.Type, newColumn.Type), false
	}
}

// content returns what the side's format says of a column's values. A delimited file says nothing,
// since its text is read as the other side's kind of value.
func (s Side) content(column int) source.Content {
	switch {
	case s.Contents != nil && s.Contents[column]&source.PlainNumbers != 0:
		return s.Contents[column]&^source.PlainNumbers | source.Numbers
	case s.Contents != nil:
		return s.Contents[column]
	case s.Delimiter != 0:
		return 0
	default:
		return source.Numbers | source.NonNumbers
	}
}

// inferredType returns the type for a column of two files, from the types that its values suggest in
// each. What the formats say comes first: JSON's "1.10" is not "1.1", and its 1e3 is 1000.
func inferredType(a, b row.Type, content source.Content) row.Type {
	numeric := a.Kind.Numeric() && b.Kind.Numeric()
	switch {
	case a.Kind.Dated() && b.Kind.Dated(): // Under --date-format, numbers can be dates too.
		return commonType(a, b)
	case content == source.Numbers && !numeric:
		return row.Type{Kind: row.Decimal}
	case content == source.NonNumbers && numeric, !sameFamily(a.Kind, b.Kind):
		return row.Type{}
	default:
		return commonType(a, b)
	}
}

// commonType returns a type that reads the values of two. Swapping them changes no verdict.
func commonType(a, b row.Type) row.Type {
	switch {
	case a.Kind == b.Kind:
		a.Padded = a.Padded || b.Padded
		return a
	case a.Kind.Numeric() && b.Kind.Numeric():
		return a
	case a.Kind.Dated() && b.Kind.Dated():
		return row.Type{Kind: max(a.Kind, b.Kind), Scale: row.MaxTimeScale, Infinite: true, ZeroDates: a.ZeroDates || b.ZeroDates}
	case reads(a.Kind, b.Kind):
		return a
	case reads(b.Kind, a.Kind):
		return b
	default:
		return row.Type{}
	}
}

// reads reports whether values of another kind stand for values of this one.
func reads(kind, other row.Kind) bool {
	switch other {
	case row.Text:
		return true
	case row.Opaque:
		return kind != row.Text
	case row.Boolean:
		return kind == row.Integer
	case row.Binary:
		return kind == row.UUID
	default:
		return false
	}
}
