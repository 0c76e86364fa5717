package eval

import (
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

type slice = native.Slice

// shape returns the type under which a register holds a t. It has t's layout, and so is passed to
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

// signatureShape returns the type under which a function of type t is called.
func (m *Machine) signatureShape(t reflect.Type) reflect.Type {
	in, out := slices.Collect(t.Ins()), slices.Collect(t.Outs())
	for _, list := range [][]reflect.Type{in, out} {
		for i, operand := range list {
			list[i] = m.shape(operand)
		}
	}
	return reflect.FuncOf(in, out, false)
}
