package value

import (
	"fmt"
	"reflect"
)

// RuntimeError is a panic that Go's run time would raise.
type RuntimeError string

func (e RuntimeError) Error() string { return string(e) }

// RuntimeError marks the type as a runtime.Error.
func (RuntimeError) RuntimeError() {}

// NilDereference is the panic for following a nil pointer, function or interface.
const NilDereference = RuntimeError("runtime error: invalid memory address or nil pointer dereference")

// AssertionError is the panic for asserting that v, of the interface type from, is of type to.
func AssertionError(v any, from, to reflect.Type) RuntimeError {
	held := reflect.TypeOf(v)
	switch {
	case v == nil && to.Kind() == reflect.Interface:
		return RuntimeError(fmt.Sprintf("interface conversion: interface is nil, not %v", to))
	case v == nil:
		return RuntimeError(fmt.Sprintf("interface conversion: %v is nil, not %v", from, to))
	case to.Kind() == reflect.Interface:
		return RuntimeError(fmt.Sprintf("interface conversion: %v is not %v: missing method %s", held, to, missingMethod(held, to)))
	case held.String() == to.String():
		return RuntimeError(fmt.Sprintf("interface conversion: %v is %v, not %v (types from different scopes)", from, held, to))
	}
	return RuntimeError(fmt.Sprintf("interface conversion: %v is %v, not %v", from, held, to))
}

// missingMethod names the first method that t lacks, or the first of all if only signatures differ.
func missingMethod(t, iface reflect.Type) string {
	for want := range iface.Methods() {
		if _, ok := t.MethodByName(want.Name); !ok {
			return want.Name
		}
	}
	return iface.Method(0).Name
}
