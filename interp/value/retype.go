package value

import (
	"reflect"
	"unsafe"
)

// Retype shows retype what each interface that the addressable variables lead to
// holds, and stores the result if it has another type. Layouts must agree.
func Retype(variables []reflect.Value, retype func(any) any) {
	walker := retyper{retype, map[visit]bool{}, map[reflect.Type]bool{}}
	for _, v := range variables {
		walker.walk(v)
	}
}

// MayHoldCode reports whether a value of type t can lead to an interface or a function.
func MayHoldCode(t reflect.Type) bool {
	return retyper{relevant: map[reflect.Type]bool{}}.mayHoldCode(t)
}

type retyper struct {
	retype   func(any) any
	seen     map[visit]bool
	relevant map[reflect.Type]bool
}

type visit struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

func (w retyper) first(v reflect.Value, length int) bool {
	key := visit{v.UnsafePointer(), v.Type(), length}
	seen := w.seen[key]
	w.seen[key] = true
	return !seen && key.address != nil
}

// mayHoldCode keeps the walk out of plain data, which may be large.
func (w retyper) mayHoldCode(t reflect.Type) (found bool) {
	if known, ok := w.relevant[t]; ok {
		return known
	}
	w.relevant[t] = true // if it leads back to itself
	switch t.Kind() {
	case reflect.Interface, reflect.Func:
		found = t != reflect.TypeFor[Handle]().Field(0).Type
	case reflect.Struct:
		for field := range t.Fields() {
			found = found || w.mayHoldCode(field.Type)
		}
	case reflect.Map:
		found = w.mayHoldCode(t.Key()) || w.mayHoldCode(t.Elem())
	case reflect.Array, reflect.Slice, reflect.Pointer:
		found = w.mayHoldCode(t.Elem())
	}
	w.relevant[t] = found
	return found
}

// walk works on an addressable value, and reports whether it changed the value itself.
func (w retyper) walk(v reflect.Value) (changed bool) {
	if !w.mayHoldCode(v.Type()) {
		return false
	}
	v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem() // also if it is an unexported field
	switch v.Kind() {
	case reflect.Interface:
		if v.IsNil() {
			return false
		}
		held := Addressable(reflect.ValueOf(w.retype(v.Interface())))
		if changed = w.walk(held) || held.Type() != v.Elem().Type(); changed {
			*(*Iface)(v.Addr().UnsafePointer()) = interfaceType(v.Type()).From(held.Interface())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			changed = w.walk(v.Field(i)) || changed
		}
	case reflect.Array:
		for i := range v.Len() {
			changed = w.walk(v.Index(i)) || changed
		}
	case reflect.Slice:
		if w.first(v, v.Len()) {
			for i := range v.Len() {
				w.walk(v.Index(i))
			}
		}
	case reflect.Pointer:
		if w.first(v, 0) {
			w.walk(v.Elem())
		}
	case reflect.Map:
		if w.first(v, 0) {
			w.walkMap(v)
		}
	case reflect.Func:
		if closure := ClosureOf(v); closure != nil {
			for _, binding := range closure.Bindings {
				w.walk(binding)
			}
		}
	}
	return changed
}

func (w retyper) walkMap(m reflect.Value) {
	for _, oldKey := range m.MapKeys() {
		found := m.MapIndex(oldKey)
		if !found.IsValid() { // a NaN
			continue
		}
		key, elem := Addressable(oldKey), Addressable(found)
		keyChanged := w.walk(key)
		if keyChanged {
			m.SetMapIndex(oldKey, reflect.Value{})
		}
		if w.walk(elem) || keyChanged {
			m.SetMapIndex(key, elem)
		}
	}
}
