package graph

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// Encoder writes values. Those that it has written must stay alive and unchanged while it is in use.
type Encoder struct {
	Bytes []byte

	hooks Hooks
	seen  map[object]int
	flatness
	targets
}

// object is something that several values may refer to.
type object struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// NewEncoder returns an encoder that has written nothing.
func NewEncoder(hooks Hooks) *Encoder {
	return &Encoder{hooks: hooks, seen: map[object]int{}, flatness: flatness{}}
}

// Number writes an integer.
func (e *Encoder) Number(n int) { e.Bytes = binary.AppendVarint(e.Bytes, int64(n)) }

// Text writes a string.
func (e *Encoder) Text(s string) {
	e.Number(len(s))
	e.Bytes = append(e.Bytes, s...)
}

// Value writes a value, and all that it leads to.
func (e *Encoder) Value(v reflect.Value) {
	if !v.CanAddr() {
		v = copyOf(v)
	}
	e.value(v)
	e.drain(e.value)
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (e *Encoder) value(v reflect.Value) {
	if e.isFlat(v.Type()) {
		e.Bytes = append(e.Bytes, bytesOf(v, 1)...)
		return
	}
	if v = unlocked(v); e.hooks.Encode(e, v) {
		return
	}
	switch v.Kind() {
	case reflect.String:
		e.Text(v.String())
	case reflect.Struct:
		for i := range v.NumField() {
			e.value(v.Field(i))
		}
	case reflect.Array:
		e.elements(v)
	case reflect.Interface:
		if e.Present(v) {
			e.hooks.EncodeType(e, v.Elem().Type())
			e.value(copyOf(v.Elem()))
		}
	case reflect.Slice:
		if e.first(v, v.Len()) {
			e.Number(v.Len())
			e.elements(v)
		}
	case reflect.Map:
		if e.first(v, 0) {
			e.Number(v.Len())
			for key, elem := range v.Seq2() {
				e.value(copyOf(key))
				e.value(copyOf(elem))
			}
		}
	default:
		if e.first(v, 0) {
			e.queue = append(e.queue, v.Elem())
		}
	}
}

// Present writes whether v is nil, and returns true if it is not.
func (e *Encoder) Present(v reflect.Value) bool {
	if v.IsNil() {
		e.Number(nilReference)
		return false
	}
	e.Number(newObject)
	return true
}

// first writes a reference, and reports whether what it refers to must follow.
func (e *Encoder) first(v reflect.Value, length int) bool {
	if v.IsNil() {
		return e.Present(v)
	}
	key := object{v.UnsafePointer(), v.Type(), length}
	if n, ok := e.seen[key]; ok {
		e.Number(firstObject + n)
		return false
	}
	e.seen[key] = len(e.seen)
	return e.Present(v)
}

func (e *Encoder) elements(v reflect.Value) {
	if v.Len() > 0 && e.isFlat(v.Type().Elem()) {
		e.Bytes = append(e.Bytes, bytesOf(v.Index(0), v.Len())...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}
