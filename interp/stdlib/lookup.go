package stdlib

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// symbol holds a function, a pointer to a variable, or a nil pointer to a type.
type symbol struct {
	name  string
	value any
}

// Symbol returns a package's function, or a pointer to its variable.
func Symbol(path, name string) (reflect.Value, bool) {
	if path == "sync" && name == "once" { // declared in generic/sync.go.txt
		return reflect.ValueOf(once), true
	}
	symbols := symbolsOf(path)
	i, ok := slices.BinarySearchFunc(symbols, name, func(s symbol, name string) int { return strings.Compare(s.name, name) })
	if !ok {
		return reflect.Value{}, false
	}
	return reflect.ValueOf(symbols[i].value), true
}

// once does the work of sync.OnceValue on variables of the caller's. *compute is left nil, or else repeats its panic.
func once(guard *sync.Once, compute *func() any, result *any) any {
	guard.Do(func() {
		*compute = sync.OnceValue(*compute)
		*result, *compute = (*compute)(), nil
	})
	if *compute != nil {
		return (*compute)()
	}
	return *result
}

// Type returns the library's type of that name, or nil. It also finds a type that
// is unexported or whose package is not offered, if exported declarations lead to it.
func Type(path, name string) reflect.Type {
	if pointer, ok := Symbol(path, name); ok {
		return pointer.Type().Elem()
	}
	search := typeSearch{path: path, name: name, seen: map[reflect.Type]bool{}}
	for _, from := range append([]string{path, "os"}, Paths()...) {
		for _, s := range symbolsOf(from) {
			if search.visit(reflect.TypeOf(s.value)); search.found != nil {
				return search.found
			}
		}
	}
	return nil
}

type typeSearch struct {
	path, name string
	seen       map[reflect.Type]bool
	found      reflect.Type
}

func (s *typeSearch) visit(t reflect.Type) {
	if s.seen[t] || s.found != nil {
		return
	}
	s.seen[t] = true
	if t.PkgPath() == s.path && t.Name() == s.name {
		s.found = t
		return
	}
	switch t.Kind() {
	case reflect.Map:
		s.visit(t.Key())
		s.visit(t.Elem())
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		s.visit(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			s.visit(field.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			s.visit(in)
		}
		for out := range t.Outs() {
			s.visit(out)
		}
	}
	for method := range t.Methods() {
		s.visit(method.Type)
	}
}
