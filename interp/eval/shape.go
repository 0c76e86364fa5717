package eval

import (
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
)

// slice is a slice of any type, as it lies in memory.
type slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// shape returns the type under which yaegi holds a t. It has t's layout, and so is passed to
// functions exactly as t is, but it has no name, no method and nothing that yaegi would treat specially.
func (m *Machine) shape(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return reflect.TypeFor[unsafe.Pointer]()
	case reflect.Slice:
		return reflect.TypeFor[slice]()
	case reflect.Interface:
		return reflect.TypeFor[value.Iface]()
	case reflect.Array:
		return reflect.ArrayOf(t.Len(), m.shape(t.Elem()))
	case reflect.Struct:
		return m.structShape(t)
	}
	return reflect.TypeOf([...]any{
		reflect.Bool: false, reflect.String: "",
		reflect.Int: 0, reflect.Int8: int8(0), reflect.Int16: int16(0), reflect.Int32: int32(0), reflect.Int64: int64(0),
		reflect.Uint: uint(0), reflect.Uint8: uint8(0), reflect.Uint16: uint16(0), reflect.Uint32: uint32(0),
		reflect.Uint64: uint64(0), reflect.Uintptr: uint64(0),
		reflect.Float32: float32(0), reflect.Float64: 0.0, reflect.Complex64: complex64(0), reflect.Complex128: 0i,
	}[t.Kind()])
}

func (m *Machine) structShape(t reflect.Type) reflect.Type {
	if t == reflect.TypeFor[slice]() || t == reflect.TypeFor[value.Iface]() {
		return t
	}
	if known, ok := m.shapes.Load(t); ok {
		return known.(reflect.Type)
	}
	fields := make([]reflect.StructField, t.NumField())
	for i := range fields {
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: m.shape(t.Field(i).Type)}
	}
	shape := reflect.StructOf(fields)
	m.shapes.Store(t, shape)
	return shape
}

// signatureShape returns the type under which yaegi calls a function of type t.
func (m *Machine) signatureShape(t reflect.Type) reflect.Type {
	in, out := slices.Collect(t.Ins()), slices.Collect(t.Outs())
	for _, list := range [][]reflect.Type{in, out} {
		for i, operand := range list {
			list[i] = m.shape(operand)
		}
	}
	return reflect.FuncOf(in, out, false)
}

// padding is the element of the array types that stand for offsets.
type padding byte

// offsetType returns the pointer type whose conversion adds n to an address.
func offsetType(n uintptr) reflect.Type {
	return reflect.PointerTo(reflect.ArrayOf(int(n), reflect.TypeFor[padding]()))
}

// convertAddress gives yaegi its conversions between unsafe.Pointer and typed pointers.
// They cost a tenth of a host call, so they also do the address arithmetic that is most common:
//
//	to *T                  checks for nil
//	to an offsetType       checks for nil, and adds the offset
//	to a *func type        checks for nil, and takes the address of the func value
func convertAddress(from, to reflect.Type) func(src, dest reflect.Value) {
	slot := func(v reflect.Value) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(v.UnsafeAddr())) }
	switch {
	case from.Kind() == reflect.Pointer && to.Kind() == reflect.UnsafePointer:
		return func(src, dest reflect.Value) { *slot(dest) = src.UnsafePointer() }
	case from.Kind() != reflect.UnsafePointer || to.Kind() != reflect.Pointer:
		return nil
	case to.Elem().Kind() == reflect.Func:
		return func(src, dest reflect.Value) {
			notNil(src.UnsafePointer())
			*slot(dest) = unsafe.Pointer(slot(src))
		}
	}
	offset := 0
	if to.Elem().Kind() == reflect.Array && to.Elem().Elem() == reflect.TypeFor[padding]() {
		offset = to.Elem().Len()
	}
	return func(src, dest reflect.Value) { *slot(dest) = unsafe.Add(notNil(src.UnsafePointer()), offset) }
}

func notNil(p unsafe.Pointer) unsafe.Pointer {
	if p == nil {
		panic(value.NilDereference)
	}
	return p
}
