package value

import (
	"reflect"
	"unsafe"
)

// Retype shows retype what each interface that the addressable variables lead to
// holds, and stores the result if it has another type. Layouts must agree.
func Retype(variables []reflect.Value, retype func(any) any) {
	w := &retyper{retype: retype, seen: map[visit]bool{}, relevant: map[reflect.Type]bool{}}
	for _, v := range variables {
		w.walk(v)
	}
	for len(w.pending) > 0 {
		last := len(w.pending) - 1
		v := w.pending[last]
		w.pending = w.pending[:last]
		w.follow(v)
	}
}

// MayHoldCode reports whether a value of type t can lead to an interface or a function.
func MayHoldCode(t reflect.Type) bool { return leadsToCode(t, map[reflect.Type]bool{}) }

func leadsToCode(t reflect.Type, seen map[reflect.Type]bool) (found bool) {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface, reflect.Func:
		found = t != reflect.TypeFor[Handle]().Field(0).Type
	case reflect.Struct:
		for field := range t.Fields() {
			found = found || leadsToCode(field.Type, seen)
		}
	case reflect.Map:
		found = leadsToCode(t.Key(), seen) || leadsToCode(t.Elem(), seen)
	case reflect.Array, reflect.Slice, reflect.Pointer:
		found = leadsToCode(t.Elem(), seen)
	}
	return found
}

type retyper struct {
	retype   func(any) any
	seen     map[visit]bool
	relevant map[reflect.Type]bool
	// pending holds the references that are yet to be followed. Taking them in turn keeps a long list off the stack.
	pending []reflect.Value
	nesting int // of the interfaces that are being walked
}

// stackNesting is how many interfaces, each held by value in the last, are walked on one goroutine's stack.
const stackNesting = 10_000

type visit struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// meet queues a reference, the first time that it is met.
func (w *retyper) meet(v reflect.Value, length int) {
	if key := (visit{v.UnsafePointer(), v.Type(), length}); key.address != nil && !w.seen[key] {
		w.seen[key], w.pending = true, append(w.pending, v)
	}
}

// mayHoldCode keeps the walk out of plain data, which may be large.
func (w *retyper) mayHoldCode(t reflect.Type) bool {
	found, known := w.relevant[t]
	if !known {
		found = MayHoldCode(t)
		w.relevant[t] = found
	}
	return found
}

// walk works on an addressable value, and reports whether it changed the value itself.
func (w *retyper) walk(v reflect.Value) (changed bool) {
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
		if changed = w.walkHeld(held) || held.Type() != v.Elem().Type(); changed {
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
		w.meet(v, v.Len())
	case reflect.Pointer, reflect.Map:
		w.meet(v, 0)
	case reflect.Func:
		if ClosureOf(v) != nil {
			w.pending = append(w.pending, v)
		}
	}
	return changed
}

// walkHeld is walk for what an interface holds, which cannot wait its turn since it is stored afterwards.
func (w *retyper) walkHeld(held reflect.Value) (changed bool) {
	w.nesting++
	defer func() { w.nesting-- }()
	if w.nesting%stackNesting != 0 {
		return w.walk(held)
	}
	result := make(chan bool)
	go func() { result <- w.walk(held) }()
	return <-result
}

// follow walks what a reference leads to.
func (w *retyper) follow(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			w.walk(v.Index(i))
		}
	case reflect.Pointer:
		w.walk(v.Elem())
	case reflect.Map:
		w.walkMap(v)
	case reflect.Func:
		for _, binding := range ClosureOf(v).Bindings {
			w.walk(binding)
		}
	}
}

func (w *retyper) walkMap(m reflect.Value) {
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
