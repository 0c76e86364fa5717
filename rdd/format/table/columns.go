// Package table writes records as rows: flattened into named columns, and
// encoded as text, JSON Lines, CSV or TSV. Its subpackages read CSV, and read
// and write Parquet.
package table

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Column is one column of a table of records.
type Column struct {
	// Name is the fields that lead to the cell, joined by dots, or "Value" if the record is one cell.
	Name string
	// Type is the cell's type, with its pointers followed.
	Type *column.Type

	pointers []uintptr // the offset of each pointer on the way to the cell
	offset   uintptr   // of the cell, after the last pointer
}

// Columns flattens records of type t through nested structs and pointers to
// them. A nested struct that can print itself, or that holds itself, is one cell.
func Columns(t *column.Type) []Column { return TaggedColumns(t, "") }

// TaggedColumns is Columns, but a field's tag under the given key renames it, or with "-" leaves it out.
func TaggedColumns(t *column.Type, tagKey string) []Column {
	f := flattener{tagKey: tagKey}
	f.add(Column{Type: t})
	return f.columns
}

// Cell returns the address of the column's value in a record, or nil if a pointer on the way is nil.
func (c *Column) Cell(record unsafe.Pointer) unsafe.Pointer {
	for _, offset := range c.pointers {
		if record = *(*unsafe.Pointer)(unsafe.Add(record, offset)); record == nil {
			return nil
		}
	}
	return unsafe.Add(record, c.offset)
}

// Optional reports whether Cell can return nil.
func (c *Column) Optional() bool { return len(c.pointers) > 0 }

// Numeric reports whether the column's cells are numbers or durations, which line up on the right.
func (c *Column) Numeric() bool {
	return c.Type.Kind.Numeric() && (!printsItself(c.Type) || c.Type.IsDuration())
}

type flattener struct {
	tagKey  string
	columns []Column
	within  []*column.Type
}

func (f *flattener) add(c Column) {
	t := c.Type
	if !f.opens(t) {
		if c.Name == "" {
			c.Name = "Value"
		}
		f.columns = append(f.columns, c)
		return
	}
	f.within = append(f.within, t)
	defer func() { f.within = f.within[:len(f.within)-1] }()
	if t.Kind == column.Pointer {
		f.add(Column{Name: c.Name, Type: t.Elem, pointers: append(slices.Clip(c.pointers), c.offset)})
		return
	}
	for _, field := range t.Fields {
		name, _, tagged := FieldName(field, f.tagKey)
		if name == "" {
			continue
		}
		if !tagged && f.promotes(t, field) {
			name = c.Name
		} else if c.Name != "" {
			name = c.Name + "." + name
		}
		f.add(Column{Name: name, Type: field.Type, pointers: c.pointers, offset: c.offset + field.Offset})
	}
}

// opens reports whether a value of type t is looked into, rather than being a cell.
func (f *flattener) opens(t *column.Type) bool {
	same := func(u *column.Type) bool { return u.Go == t.Go && u.Name == t.Name }
	switch {
	case slices.ContainsFunc(f.within, same):
		return false
	case t.Kind == column.Pointer:
		return t.Elem != nil && !printsItself(t)
	case t.Kind != column.Struct, isHandle(t):
		return false
	case !printsItself(t):
		return true
	}
	// The record itself keeps its columns whatever its methods.
	isRecord := !slices.ContainsFunc(f.within, func(u *column.Type) bool { return u.Kind == column.Struct })
	return isRecord && !Opaque(t)
}

// isHandle reports whether t only refers to something of the session's, such as a dataset.
func isHandle(t *column.Type) bool {
	return len(t.Fields) == 1 && t.Fields[0].Type.Go == reflect.TypeFor[column.Shared]()
}

// Opaque reports whether t is a struct of the library, such as netip.Addr, that means something only as its text.
func Opaque(t *column.Type) bool {
	isUsers := t.Go.PkgPath() == "" || t.Go.PkgPath() == "main"
	return printsItself(t) && !isUsers && !slices.ContainsFunc(reflect.VisibleFields(t.Go), reflect.StructField.IsExported)
}

// promotes reports whether an embedded struct's fields go by their own names, as they can if none is taken.
func (f *flattener) promotes(outer *column.Type, field column.Field) bool {
	inner := embeddedStruct(field)
	if inner == nil || !f.opens(inner) {
		return false
	}
	for _, other := range outer.Fields {
		taken := []column.Field{other}
		if sibling := embeddedStruct(other); sibling != nil && other.Name != field.Name {
			taken = sibling.Fields
		}
		for _, t := range taken {
			if slices.ContainsFunc(inner.Fields, func(i column.Field) bool { return i.Name == t.Name }) {
				return false
			}
		}
	}
	return true
}

// embeddedStruct returns the struct that a field embeds, directly or by pointer, or nil.
func embeddedStruct(field column.Field) *column.Type {
	t := field.Type
	if t.Kind == column.Pointer && t.Elem != nil {
		t = t.Elem
	}
	if !field.Embedded || t.Kind != column.Struct {
		return nil
	}
	return t
}

// FieldName returns the name under which a field is written, which is empty if it is left out,
// its tag's options, and whether the tag gave the name.
func FieldName(field column.Field, tagKey string) (name string, options []string, tagged bool) {
	tag := field.Tag.Get(tagKey)
	if tag == "-" || field.Name == "_" {
		return "", nil, false
	}
	parts := strings.Split(tag, ",")
	if parts[0] == "" {
		return field.Name, parts[1:], false
	}
	return parts[0], parts[1:], true
}

func printsItself(t *column.Type) bool {
	return t.Methods.String != nil || t.Methods.MarshalText != nil
}
