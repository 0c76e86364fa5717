package column

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"unsafe"
)

// TypeFor describes the compiled Go type T.
func TypeFor[T any]() *Type { return TypeOf(reflect.TypeFor[T]()) }

// TypeOf describes a compiled Go type.
func TypeOf(rt reflect.Type) *Type {
	seen := map[reflect.Type]*Type{}
	root := describe(rt, seen)
	for _, t := range seen {
		t.Flatten()
	}
	return root
}

func describe(rt reflect.Type, seen map[reflect.Type]*Type) *Type {
	if t, ok := seen[rt]; ok {
		return t
	}
	t := NewType(rt.String(), rt)
	seen[rt] = t
	switch t.Kind {
	case Struct:
		for i := range rt.NumField() {
			f := rt.Field(i)
			t.Fields = append(t.Fields, Field{Name: f.Name, Tag: f.Tag, Offset: f.Offset, Embedded: f.Anonymous, Type: describe(f.Type, seen)})
		}
	case Map:
		t.Key, t.Elem = describe(rt.Key(), seen), describe(rt.Elem(), seen)
	case Array, Slice, Pointer:
		t.Elem = describe(rt.Elem(), seen)
	}
	t.Methods = MethodsOf(rt)
	return t
}

// MethodsOf returns the Methods of a compiled Go type.
func MethodsOf(t reflect.Type) Methods {
	var m Methods
	if call := method[error](t); call != nil {
		m.String = func(p unsafe.Pointer) string { return call(p).Error() }
	} else if call := method[fmt.Stringer](t); call != nil {
		m.String = func(p unsafe.Pointer) string { return call(p).String() }
	}
	if call := method[json.Marshaler](t); call != nil {
		m.MarshalJSON = func(p unsafe.Pointer) ([]byte, error) { return call(p).MarshalJSON() }
	}
	if call := method[encoding.TextMarshaler](t); call != nil {
		m.MarshalText = func(p unsafe.Pointer) ([]byte, error) { return call(p).MarshalText() }
	}
	if call := method[json.Unmarshaler](t); call != nil {
		m.UnmarshalJSON = func(p unsafe.Pointer, data []byte) error { return call(p).UnmarshalJSON(data) }
	}
	if call := method[encoding.TextUnmarshaler](t); call != nil {
		m.UnmarshalText = func(p unsafe.Pointer, text []byte) error { return call(p).UnmarshalText(text) }
	}
	return m
}

// method returns a way to view the t at an address as an I, or nil if *t does not implement I.
func method[I any](t reflect.Type) func(unsafe.Pointer) I {
	if t.PkgPath() == "" || !reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) {
		return nil
	}
	return func(p unsafe.Pointer) I { return reflect.NewAt(t, p).Interface().(I) }
}

// StructOf describes a struct with the given exported fields, whose offsets it works out.
func StructOf(name string, fields ...Field) *Type {
	layout := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		layout[i] = reflect.StructField{Name: f.Name, Type: f.Type.Go, Tag: f.Tag}
	}
	t := NewType(name, reflect.StructOf(layout))
	for i, f := range fields {
		f.Offset = t.Go.Field(i).Offset
		t.Fields = append(t.Fields, f)
	}
	return t.Flatten()
}

// PairOf describes Pair[K, V].
func PairOf(key, value *Type) *Type {
	return StructOf("Pair["+key.Name+", "+value.Name+"]", Field{Name: "Key", Type: key}, Field{Name: "Value", Type: value})
}

// JoinedOf describes Joined[V, W].
func JoinedOf(left, right *Type) *Type {
	return StructOf("Joined["+left.Name+", "+right.Name+"]", Field{Name: "Left", Type: left}, Field{Name: "Right", Type: right})
}

// SliceOf describes []elem.
func SliceOf(elem *Type) *Type {
	t := NewType("[]"+elem.Name, reflect.SliceOf(elem.Go))
	t.Elem = elem
	return t.Flatten()
}

// PointerTo describes *elem.
func PointerTo(elem *Type) *Type {
	t := NewType("*"+elem.Name, reflect.PointerTo(elem.Go))
	t.Elem = elem
	return t.Flatten()
}
