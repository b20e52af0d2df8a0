// Package structs reads Go structs as a source.
package structs

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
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
	jsonType   = reflect.TypeFor[json.RawMessage]()
	timeType   = reflect.TypeFor[time.Time]()
)

// Source returns the structs, or pointers to them, as rows. Columns are named as sqlx names them.
func Source[T any](items iter.Seq2[T, error]) (*source.Source, error) {
	structure := reflectx.Deref(reflect.TypeFor[T]())
	if structure.Kind() != reflect.Struct {
		return nil, fmt.Errorf("rows must be structs, not %s", structure)
	}
	fields := leaves(reflectx.NewMapperFunc("db", strings.ToLower).TypeMap(structure).Tree)
	columns, err := columnsOf(fields)
	if err != nil {
		return nil, err
	}
	name := "the " + structure.Name() + " rows"
	blocks := source.Pack("row", 1, len(fields), func(p *source.Packer) error {
		return row.Each(items, func(item T) (err error) {
			if p.Data, err = appendStruct(p.Data, reflect.ValueOf(&item).Elem(), fields); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return p.EndRow()
		})
	})
	return &source.Source{Name: name, Columns: columns, Blocks: blocks, Close: func() error { return nil }}, nil
}

func columnsOf(fields []*reflectx.FieldInfo) (columns row.Schema, err error) {
	for _, field := range fields {
		t, ok := typeOf(field.Field.Type)
		switch {
		case !ok:
			return nil, fmt.Errorf(`field %s cannot be a column; leave it out with the tag db:"-"`, field.Field.Name)
		case columns.Index(field.Name) != row.None:
			return nil, fmt.Errorf("field %s repeats the column %s; rename it with a db tag", field.Field.Name, field.Name)
		}
		columns = append(columns, row.Column{Name: field.Name, Type: t})
	}
	return columns, nil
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
	case reflect.PointerTo(t).Implements(valuerType), t.Kind() == reflect.String, t == jsonType:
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

func appendStruct(dst []byte, item reflect.Value, fields []*reflectx.FieldInfo) ([]byte, error) {
	if item = reflect.Indirect(item); !item.IsValid() {
		return nil, errors.New("one is nil")
	}
	for _, field := range fields {
		v, _ := item.FieldByIndexErr(field.Index) // Behind a nil pointer it is invalid, and so NULL.
		v, err := plain(reflect.Indirect(v))
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", field.Field.Name, err)
		}
		dst = appendField(dst, v)
	}
	return dst, nil
}

// plain returns what a driver.Valuer gives, and any other value as it is.
func plain(v reflect.Value) (reflect.Value, error) {
	if !v.IsValid() || !v.Addr().Type().Implements(valuerType) {
		return v, nil
	}
	value, err := v.Addr().Interface().(driver.Valuer).Value()
	if text, ok := value.([]byte); ok && text != nil {
		if t, _ := typeOf(v.Type()); t.Kind == row.Text {
			value = string(text) // as JSON and decimal types give themselves
		}
	}
	return reflect.ValueOf(value), err
}

func appendField(dst []byte, v reflect.Value) []byte {
	if !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil() {
		return row.AppendNull(dst)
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
	case v.Type() == jsonType:
		dst = append(dst, v.Bytes()...)
	case v.Kind() == reflect.Slice:
		dst = row.AppendBinary(dst, v.Bytes())
	case v.Type() == timeType: // With its offset, so that a local midnight stays on its day in a date column.
		moment, _ := reflect.TypeAssert[time.Time](v)
		dst = moment.AppendFormat(row.AppendTime(dst, moment, row.Timestamp), "-07:00:00")
	default:
		dst = append(dst, v.String()...)
	}
	return row.CloseField(dst, mark)
}
