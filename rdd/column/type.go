// Package column holds records as batches of columns, and encodes them for the
// cache, for spills and for the wire.
//
// A record has Go's own memory layout. Its Type is flattened through nested
// structs into leaves, and a Batch has one Vector for each leaf.
//
// Batches are pushed to an Emit and are borrowed: a batch, and every string,
// slice and pointer in it, is read-only and dies when the Emit returns. To keep
// rows, copy them into a Buffer, an Encoder or Go values (Batch.CopyOut).
package column

import (
	"reflect"
	"time"
	"unsafe"
)

// Kind says how a value is laid out. int is Int64; uint and uintptr are Uint64.
type Kind uint8

// The kinds. Other covers complex numbers, functions, channels, and the
// handles of package unique, such as the one in a netip.Addr, which compare by address.
const (
	Other Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	String
	Time
	Struct
	Array
	Slice
	Map
	Pointer
	Interface
)

// Signed reports whether k is a signed integer.
func (k Kind) Signed() bool { return Int8 <= k && k <= Int64 }

// Unsigned reports whether k is an unsigned integer.
func (k Kind) Unsigned() bool { return Uint8 <= k && k <= Uint64 }

// Float reports whether k is a floating-point number.
func (k Kind) Float() bool { return k == Float32 || k == Float64 }

// Numeric reports whether k is an integer or a floating-point number.
func (k Kind) Numeric() bool { return Int8 <= k && k <= Float64 }

// Type describes a Go type in the user's terms. Types may be recursive, and
// two Types may describe the same Go type, so do not compare their pointers.
type Type struct {
	Kind Kind
	// Name is the type as the user writes it: "int", "Hit", "[]time.Duration".
	Name string
	// Go is the type at run time. It may lack methods that later entries declared.
	Go      reflect.Type
	Size    uintptr
	Fields  []Field // of a Struct
	Elem    *Type   // of an Array, Slice, Map or Pointer
	Key     *Type   // of a Map
	Methods Methods
	// Leaves lists the columns of the type: itself, unless it is a Struct.
	Leaves []Leaf
	// Flat is true if a value holds no pointer, so that copying its bytes copies it.
	Flat bool
}

// Field is one field of a struct.
type Field struct {
	Name     string
	Tag      reflect.StructTag
	Offset   uintptr
	Embedded bool
	Type     *Type
}

// Leaf is one column of a type. Its own Type is never a Struct.
type Leaf struct {
	Name   string // the fields that lead to it, joined by dots; empty for the type itself
	Offset uintptr
	Type   *Type
}

// Methods are the methods of a type that printing and parsing honour. Each takes
// the address of a value, and is nil where the type has no such method.
type Methods struct {
	String        func(p unsafe.Pointer) string // Error, or else String
	MarshalJSON   func(p unsafe.Pointer) ([]byte, error)
	MarshalText   func(p unsafe.Pointer) ([]byte, error)
	UnmarshalJSON func(p unsafe.Pointer, data []byte) error
	UnmarshalText func(p unsafe.Pointer, text []byte) error
}

// Shared marks a pointer type whose values are never copied: they are immutable, or their identity matters.
type Shared interface {
	SharedByReference()
}

// NewType starts the description of the Go type t. The caller fills in Fields,
// Elem, Key and Methods, and calls Flatten once every type that it reaches has its fields.
func NewType(name string, t reflect.Type) *Type {
	return &Type{Kind: kindOf(t), Name: name, Go: t, Size: t.Size(), Flat: isFlat(t)}
}

// Flatten computes t.Leaves from its fields, and returns t.
func (t *Type) Flatten() *Type {
	t.Leaves = appendLeaves(nil, t, "", 0)
	return t
}

func appendLeaves(leaves []Leaf, t *Type, name string, offset uintptr) []Leaf {
	if t.Kind != Struct {
		return append(leaves, Leaf{Name: name, Offset: offset, Type: t})
	}
	if name != "" {
		name += "."
	}
	for _, f := range t.Fields {
		leaves = appendLeaves(leaves, f.Type, name+f.Name, offset+f.Offset)
	}
	return leaves
}

// FieldLeaves returns the range of t.Leaves that belongs to field i.
func (t *Type) FieldLeaves(i int) (from, to int) {
	for _, f := range t.Fields[:i] {
		from += len(f.Type.Leaves)
	}
	return from, from + len(t.Fields[i].Type.Leaves)
}

// IsDuration reports whether t is time.Duration.
func (t *Type) IsDuration() bool { return t.Go == reflect.TypeFor[time.Duration]() }

func kindOf(t reflect.Type) Kind {
	if t == reflect.TypeFor[time.Time]() {
		return Time
	}
	if t.Kind() == reflect.Struct && isShared(t) {
		return Other
	}
	return [...]Kind{
		reflect.Bool: Bool, reflect.String: String,
		reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
		reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
		reflect.Uint: Uint64, reflect.Uintptr: Uint64,
		reflect.Float32: Float32, reflect.Float64: Float64,
		reflect.Struct: Struct, reflect.Array: Array, reflect.Slice: Slice, reflect.Map: Map,
		reflect.Pointer: Pointer, reflect.Interface: Interface, reflect.UnsafePointer: Other,
	}[t.Kind()]
}

func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || isFlat(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if !isFlat(t.Field(i).Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128
	}
}
