// Package structs reads Go structs as a source.
package structs

import (
	"database/sql/driver"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx/reflectx"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

var (
	valuerType = reflect.TypeFor[driver.Valuer]()
	timeType   = reflect.TypeFor[time.Time]()
)

// Source returns the structs, or pointers to them, as rows. Columns are named as sqlx names them.
func Source[T any](items iter.Seq2[T, error]) (*source.Source, error) {
	structure := reflectx.Deref(reflect.TypeFor[T]())
	if structure.Kind() != reflect.Struct {
		return nil, fmt.Errorf("rows must be structs, not %s", structure)
	}
	src := &source.Source{Name: "the " + structure.Name() + " rows", Close: func() error { return nil }}
	fields := leaves(reflectx.NewMapperFunc("db", strings.ToLower).TypeMap(structure).Tree)
	for _, field := range fields {
		t, ok := typeOf(field.Field.Type)
		if !ok || src.Columns.Index(field.Name) >= 0 {
			return nil, fmt.Errorf(`field %s cannot be a column; leave it out with the tag db:"-"`, field.Field.Name)
		}
		src.Columns = append(src.Columns, row.Column{Name: field.Name, Type: t})
	}
	src.Blocks = source.Pack("row", 1, len(fields), func(p *source.Packer) error {
		return row.Each(items, func(item T) error {
			value := reflect.Indirect(reflect.ValueOf(&item).Elem())
			if !value.IsValid() {
				return fmt.Errorf("%s: one is nil", src.Name)
			}
			for _, field := range fields {
				found, _ := value.FieldByIndexErr(field.Index) // Behind a nil pointer it is invalid, and so NULL.
				var err error
				if p.Data, err = appendField(p.Data, found); err != nil {
					return fmt.Errorf("field %s: %w", field.Field.Name, err)
				}
			}
			return p.EndRow()
		})
	})
	return src, nil
}

// leaves returns the fields in order, with those of embedded structs in their place.
func leaves(parent *reflectx.FieldInfo) (fields []*reflectx.FieldInfo) {
	for _, field := range parent.Children {
		if field == nil {
			continue
		}
		if _, isValue := typeOf(field.Field.Type); field.Embedded && !isValue {
			fields = slices.Concat(fields, leaves(field))
		} else {
			fields = append(fields, field)
		}
	}
	return fields
}

func typeOf(t reflect.Type) (_ row.Type, ok bool) {
	switch t = reflectx.Deref(t); {
	case t == timeType:
		return row.Type{Kind: row.Instant, Scale: row.MaxTimeScale}, true
	case t.PkgPath() == "database/sql" && t.Kind() == reflect.Struct: // sql.NullString and its kin
		return typeOf(t.Field(0).Type)
	case reflect.PointerTo(t).Implements(valuerType), t.Kind() == reflect.String:
		return row.Type{}, true
	case t.Kind() == reflect.Bool:
		return row.Type{Kind: row.Boolean}, true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return row.Type{Kind: row.Binary}, true
	case t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64:
		return row.Type{Kind: row.Float, Bits: t.Bits()}, true
	case t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64:
		return row.Type{Kind: row.Integer, Bits: t.Bits(), Unsigned: t.Kind() >= reflect.Uint}, true
	default:
		return row.Type{}, false
	}
}

func appendField(dst []byte, v reflect.Value) ([]byte, error) {
	v = reflect.Indirect(v)
	if v.IsValid() && v.Addr().Type().Implements(valuerType) {
		t, _ := typeOf(v.Type())
		plain, err := v.Addr().Interface().(driver.Valuer).Value()
		if err != nil {
			return nil, err
		}
		if text, ok := plain.([]byte); ok && text != nil && t.Kind == row.Text {
			plain = string(text) // as JSON and decimal types give themselves
		}
		v = reflect.ValueOf(plain)
	}
	if !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil() {
		return row.AppendNull(dst), nil
	}
	dst, mark := row.OpenField(dst)
	switch {
	case v.CanInt():
		dst = strconv.AppendInt(dst, v.Int(), 10)
	case v.CanUint():
		dst = strconv.AppendUint(dst, v.Uint(), 10)
	case v.CanFloat():
		dst = row.AppendFloat(dst, v.Float(), v.Type().Bits())
	case v.Kind() == reflect.Bool:
		dst = strconv.AppendBool(dst, v.Bool())
	case v.Kind() == reflect.Slice:
		dst = row.AppendBinary(dst, v.Bytes())
	case v.Type() == timeType: // With its offset, so that a local midnight stays on its day in a date column.
		moment, _ := reflect.TypeAssert[time.Time](v)
		dst = moment.AppendFormat(row.AppendTime(dst, moment, row.Timestamp), "-07:00:00")
	default:
		dst = append(dst, v.String()...)
	}
	return row.CloseField(dst, mark), nil
}
