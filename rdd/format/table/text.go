package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// maxDepth is how many pointers, slices and maps deep a value may go.
const maxDepth = 1000

// Printer writes values as text or JSON. The zero Printer is ready for use by one goroutine.
type Printer struct {
	// KeepBytes leaves bytes that are not UTF-8 as they are in JSON strings, which only our own parser then takes.
	KeepBytes bool
	// Tag names a struct tag that, on a field that has it, is followed in place of the json tag.
	Tag string

	described map[reflect.Type]*column.Type
	plans     map[*column.Type]*jsonPlan
	within    []reference
}

// reference identifies a pointer's target, a slice or a map, to tell when a value holds itself.
type reference struct {
	address unsafe.Pointer
	length  int
	t       reflect.Type
}

// AppendCell appends the text of one column of a record. A nil is empty.
func (p *Printer) AppendCell(dst []byte, c *Column, record unsafe.Pointer) []byte {
	cell := c.Cell(record)
	if cell == nil || IsNil(c.Type, cell) {
		return dst
	}
	return p.AppendText(dst, c.Type, cell)
}

// AppendText appends a value of type t as people read it, with nothing escaped:
// text as it is, times in RFC 3339, and others as in [1, 2] and {Name: x}.
func (p *Printer) AppendText(dst []byte, t *column.Type, value unsafe.Pointer) []byte {
	switch {
	case t.Kind == column.Time:
		return (*time.Time)(value).AppendFormat(dst, time.RFC3339Nano)
	case t.Go == reflect.TypeFor[json.RawMessage](), isBytes(t) && !printsItself(t) && isText(*(*[]byte)(value)):
		return append(dst, *(*[]byte)(value)...)
	case isHandle(t):
		if described, ok := (*(*column.Shared)(value)).(fmt.Stringer); ok {
			return append(dst, described.String()...)
		}
		return append(dst, t.Name...)
	case !printsItself(t) || t.Kind == column.Interface || t.Kind == column.Pointer && IsNil(t, value):
	case t.IsDuration():
		return append(dst, (*time.Duration)(value).String()...)
	case t.Methods.String != nil:
		return append(dst, t.Methods.String(value)...)
	default:
		if text, err := t.Methods.MarshalText(value); err == nil {
			return append(dst, text...)
		}
	}
	switch t.Kind {
	case column.String:
		return append(dst, *(*string)(value)...)
	case column.Struct:
		dst = append(dst, '{')
		start := len(dst)
		for _, field := range t.Fields {
			if field.Name != "_" {
				dst = append(append(appendComma(dst, len(dst)-start), field.Name...), ": "...)
				dst = p.AppendText(dst, field.Type, unsafe.Add(value, field.Offset))
			}
		}
		return append(dst, '}')
	case column.Array:
		return p.appendElements(dst, t, value)
	case column.Slice, column.Map, column.Pointer:
		return p.appendReferenced(dst, t, value)
	case column.Interface:
		if t, value = p.Dynamic(t, value); t == nil {
			return append(dst, "nil"...)
		}
		return p.AppendText(dst, t, value)
	case column.Other:
		v := reflect.NewAt(t.Go, value).Elem()
		if v.CanComplex() {
			return fmt.Append(dst, v.Interface())
		}
		return append(dst, t.Name...) // an address would differ from run to run
	}
	return appendScalar(dst, t.Kind, value)
}

func isBytes(t *column.Type) bool {
	return t.Kind == column.Slice && t.Elem.Kind == column.Uint8 && !printsItself(t.Elem)
}

// isText reports whether bytes read better as text than as numbers.
func isText(b []byte) bool {
	return len(b) > 0 && utf8.Valid(b) && !bytes.ContainsFunc(b, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

func (p *Printer) appendReferenced(dst []byte, t *column.Type, value unsafe.Pointer) []byte {
	if t.Kind == column.Pointer && IsNil(t, value) {
		return append(dst, "nil"...)
	}
	if !p.enter(t, value) {
		return append(dst, "..."...)
	}
	defer p.leave()
	switch t.Kind {
	case column.Pointer:
		return p.AppendText(dst, t.Elem, *(*unsafe.Pointer)(value))
	case column.Slice:
		return p.appendElements(dst, t, value)
	}
	dst = append(dst, '{')
	for i, entry := range p.Entries(t, value) {
		dst = append(append(appendComma(dst, i), entry.Name...), ": "...)
		dst = p.AppendText(dst, t.Elem, entry.Value)
	}
	return append(dst, '}')
}

func (p *Printer) appendElements(dst []byte, t *column.Type, value unsafe.Pointer) []byte {
	first, n := Elements(t, value)
	dst = append(dst, '[')
	for i := range n {
		dst = p.AppendText(appendComma(dst, i), t.Elem, unsafe.Add(first, uintptr(i)*t.Elem.Size))
	}
	return append(dst, ']')
}

func appendComma(dst []byte, written int) []byte {
	if written > 0 {
		return append(dst, ", "...)
	}
	return dst
}

// enter reports whether a pointer, slice or map can be followed without going round in a circle or too deep.
func (p *Printer) enter(t *column.Type, value unsafe.Pointer) bool {
	r := reference{address: *(*unsafe.Pointer)(value), t: t.Go}
	if t.Kind == column.Slice {
		r.length = len(*(*[]byte)(value))
	}
	if len(p.within) >= maxDepth || slices.Contains(p.within, r) {
		return false
	}
	p.within = append(p.within, r)
	return true
}

func (p *Printer) leave() { p.within = p.within[:len(p.within)-1] }

// IsNil reports whether a value is a nil pointer, slice, map or interface, whose first word is then zero.
func IsNil(t *column.Type, value unsafe.Pointer) bool {
	return t.Kind >= column.Slice && *(*unsafe.Pointer)(value) == nil
}

// Elements returns where the elements of an array or slice start, and how many there are.
func Elements(t *column.Type, value unsafe.Pointer) (first unsafe.Pointer, n int) {
	if t.Kind == column.Array {
		return value, t.Go.Len()
	}
	return *(*unsafe.Pointer)(value), len(*(*[]byte)(value))
}

// Dynamic returns the type and address of what an interface of type t holds, or nils.
func (p *Printer) Dynamic(t *column.Type, value unsafe.Pointer) (*column.Type, unsafe.Pointer) {
	v := reflect.NewAt(t.Go, value).Elem().Elem()
	if !v.IsValid() {
		return nil, nil
	}
	if t = p.described[v.Type()]; t == nil {
		if p.described == nil {
			p.described = map[reflect.Type]*column.Type{}
		}
		t = column.TypeOf(v.Type())
		p.described[v.Type()] = t
	}
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return t, copied.UnsafePointer()
}

// Entry is one entry of a map: its key's text, and the addresses of copies of its key and value.
type Entry struct {
	Name       string
	Key, Value unsafe.Pointer
}

// Entries returns the entries of a map of type t, ordered by key.
func (p *Printer) Entries(t *column.Type, value unsafe.Pointer) []Entry {
	m := reflect.NewAt(t.Go, value).Elem()
	keys := reflect.MakeSlice(reflect.SliceOf(t.Go.Key()), m.Len(), m.Len())
	values := reflect.MakeSlice(reflect.SliceOf(t.Go.Elem()), m.Len(), m.Len())
	entries := make([]Entry, 0, m.Len())
	for iter := m.MapRange(); iter.Next(); {
		k, v := keys.Index(len(entries)), values.Index(len(entries))
		k.SetIterKey(iter)
		v.SetIterValue(iter)
		entry := Entry{Key: k.Addr().UnsafePointer(), Value: v.Addr().UnsafePointer()}
		if t.Key.Kind == column.String && !printsItself(t.Key) {
			entry.Name = k.String()
		} else {
			entry.Name = string(p.AppendText(nil, t.Key, entry.Key))
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		if kind := t.Key.Kind; kind.Numeric() {
			return cmp.Or(cmp.Compare(Float(kind, a.Key), Float(kind, b.Key)), cmp.Compare(a.Name, b.Name))
		}
		return cmp.Compare(a.Name, b.Name)
	})
	return entries
}
