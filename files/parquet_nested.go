package files

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowdelta/rowdelta/row"
)

// A node is a field of a Parquet schema. Lists, maps and structs become JSON text.
//
// Parquet stores only the leaves, and with each value two levels. The definition level says how
// many of the optional and repeated fields above it are present. The repetition level says which
// of the repeated ones the value continues.
type node struct {
	*parquet.Column
	shape    shape
	children []*node
	leaves   []*leaf // all below it
	flat     *leaf   // its own, if it is a single value
	// Text holds the result of popText, and scratch one scalar within that.
	text, scratch []byte
}

// A shape is how one instance of a node is spelled in JSON.
type shape uint8

const (
	scalar  shape = iota
	object        // of its children, by name
	wrapper       // as its only child: Parquet wraps lists and maps, and their elements, in groups
	entry         // of a map: key:value
)

func newNode(column *parquet.Column) (*node, error) {
	n := &node{Column: column}
	if column.Leaf() {
		conversion, err := conversionOf(column.Type())
		n.leaves = []*leaf{{conversion: conversion, present: byte(column.MaxDefinitionLevel()), repeats: column.MaxRepetitionLevel() > 0}}
		if !column.Repeated() {
			n.flat = n.leaves[0]
		}
		return n, err
	}
	for _, below := range column.Columns() {
		child, err := newNode(below)
		if err != nil {
			return nil, err
		}
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
	}
	if len(n.leaves) == 0 {
		return nil, errors.New("a group without fields")
	}
	n.shape = object
	if len(n.children) == 1 && n.children[0].Repeated() {
		n.unwrap(n.children[0])
	}
	return n, nil
}

// unwrap recognises a list or a map, by the rules that the format gives for old and new writers.
func (n *node) unwrap(repeated *node) {
	switch logicalType(n.Type()).(type) {
	case *format.ListType:
		n.shape = wrapper
		if len(repeated.children) == 1 && repeated.Name() != "array" && repeated.Name() != n.Name()+"_tuple" {
			repeated.shape = wrapper
		}
	case *format.MapType:
		if n.shape = wrapper; len(repeated.children) == 2 && repeated.children[0].flat != nil {
			repeated.shape = entry
		}
	}
}

// appendField appends the value of a top-level node in the next row, as a packed field.
func (n *node) appendField(dst []byte) ([]byte, error) {
	if n.flat == nil {
		return n.appendNestedField(dst)
	}
	return n.flat.appendField(dst)
}

// popText returns the canonical text of a top-level node in the next row, or nil for NULL. It is valid until the next call.
func (n *node) popText() (text []byte, err error) {
	if n.flat == nil {
		if n.text, err = n.appendNestedField(n.text[:0]); err == nil {
			text, _ = row.CutField(n.text)
		}
		return text, err
	}
	if text, err = n.flat.pop(); text != nil && n.flat.spell != nil {
		n.text = n.flat.spell(n.text[:0], text)
		return n.text, nil
	}
	return text, err
}

// skip passes over the values that a top-level node has in the next rows.
func (n *node) skip(rows int64) error {
	for _, l := range n.leaves {
		if err := l.skip(rows); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) appendNestedField(dst []byte) ([]byte, error) {
	opened, mark := row.OpenField(dst)
	filled, err := n.appendJSON(opened)
	if err != nil || string(filled[len(opened):]) == "null" {
		return row.AppendNull(dst), err
	}
	return row.CloseField(filled, mark), nil
}

func (n *node) appendJSON(dst []byte) ([]byte, error) {
	absent, err := n.popAbsent()
	switch {
	case err != nil:
		return nil, err
	case n.Repeated():
		return n.appendRepeated(dst, absent)
	case absent:
		return append(dst, "null"...), nil
	default:
		return n.appendInstance(dst)
	}
}

// popAbsent reports whether the node is null or empty. If so, it takes from each leaf the one
// value that says so.
func (n *node) popAbsent() (bool, error) {
	_, definition, err := n.leaves[0].levels()
	if err != nil || int(definition) >= n.MaxDefinitionLevel() {
		return false, err
	}
	for _, l := range n.leaves {
		if _, err := l.pop(); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (n *node) appendRepeated(dst []byte, empty bool) (_ []byte, err error) {
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for more := !empty; more; {
		if dst, err = n.appendInstance(dst); err != nil {
			return nil, err
		}
		if len(dst) > maxRecordSize {
			return nil, errRecordTooLarge
		}
		repetition, _, err := n.leaves[0].levels()
		if err != nil && !errors.Is(err, errShortColumn) {
			return nil, err
		}
		if more = err == nil && int(repetition) == n.MaxRepetitionLevel(); more {
			dst = append(dst, ',')
		}
	}
	return append(dst, brackets[1]), nil
}

func (n *node) appendInstance(dst []byte) (_ []byte, err error) {
	switch n.shape {
	case scalar:
		return n.appendScalar(dst, false)
	case wrapper:
		return n.children[0].appendJSON(dst)
	case entry:
		if dst, err = n.children[0].appendScalar(dst, true); err != nil {
			return nil, err
		}
		return n.children[1].appendJSON(append(dst, ':'))
	default:
		return n.appendObject(dst)
	}
}

func (n *node) appendObject(dst []byte) (_ []byte, err error) {
	separator := byte('{')
	for _, child := range n.children {
		if dst, err = jsontext.AppendQuote(append(dst, separator), child.Name()); err != nil {
			return nil, err
		}
		if dst, err = child.appendJSON(append(dst, ':')); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(dst, '}'), nil
}

// appendScalar appends a leaf's canonical text, as a JSON string unless JSON has a literal for it.
func (n *node) appendScalar(dst []byte, quoted bool) ([]byte, error) {
	l := n.leaves[0]
	value, err := l.pop()
	if err != nil {
		return nil, err
	}
	if value == nil || l.spell == nil {
		return jsontext.AppendQuote(dst, value)
	}
	n.scratch = l.spell(n.scratch[:0], value)
	finite := l.Kind != row.Float || !slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, string(n.scratch))
	if !quoted && (l.Kind == row.Boolean || l.Kind.Numeric() && finite) {
		return append(dst, n.scratch...), nil
	}
	return jsontext.AppendQuote(dst, n.scratch)
}
