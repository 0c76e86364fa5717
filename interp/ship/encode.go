package ship

import (
	"encoding/binary"
	"fmt"
	"go/types"
	"reflect"
	"time"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// encoder writes values of any type for another process of the same binary, with their sharing
// and cycles. It copies unexported fields too, so a compiled regexp travels as the data that it is.
type encoder struct {
	*codec
	out  []byte
	seen map[object]int
	// handle writes a value.Handle. It is nil where there can be none.
	handle func(*encoder, value.Handle)
	// code lists the functions that the values can lead to.
	code []*ssa.Function
}

// object is something that several values may refer to.
type object struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// A reference is written as one of these, or as firstObject plus the number of an object already written.
const (
	nilReference = iota
	newObject
	libraryValue
	firstObject
)

// How a type is written.
const (
	compiledType = iota // by its distance from another in the binary
	stableType
	dynamicType
	pointerType
	sliceType
	arrayType
	mapType
)

// unshippable is the panic that ends an encoding or a decoding.
type unshippable struct{ what string }

func (u unshippable) Error() string { return u.what + " cannot be sent to or from a cluster" }

// catch turns an unshippable into an error.
func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case unshippable:
		*err = p
	default:
		panic(p)
	}
}

func (c *codec) newEncoder() *encoder { return &encoder{codec: c, seen: map[object]int{}} }

func (e *encoder) number(n int) { e.out = binary.AppendVarint(e.out, int64(n)) }

func (e *encoder) text(s string) {
	e.number(len(s))
	e.out = append(e.out, s...)
}

// typed writes a value behind its type.
func (e *encoder) typed(v reflect.Value) {
	e.typ(v.Type())
	e.value(value.Addressable(v))
}

// value writes an addressable value.
func (e *encoder) value(v reflect.Value) {
	t, p := v.Type(), v.Addr().UnsafePointer()
	v = reflect.NewAt(t, p).Elem() // also if it is an unexported field
	switch {
	case e.isFlat(t):
		e.out = append(e.out, unsafe.Slice((*byte)(p), t.Size())...)
		return
	case t == reflect.TypeFor[value.Handle]() && e.handle != nil:
		e.handle(e, *(*value.Handle)(p))
		return
	case t == addressDetailType():
		e.addressDetail(v)
		return
	}
	switch t.Kind() {
	case reflect.String:
		e.text(v.String())
	case reflect.Struct:
		if t.PkgPath() == "unique" || t.PkgPath() == "weak" || t == reflect.TypeFor[value.Handle]() {
			panic(unshippable{"a " + t.String()})
		}
		for i := range t.NumField() {
			e.value(v.Field(i))
		}
	case reflect.Array:
		e.elements(v)
	case reflect.Interface:
		if e.present(v) {
			e.dynamic(v.Elem())
		}
	case reflect.Slice:
		if e.first(v, v.Len()) {
			e.number(v.Len())
			e.elements(v)
		}
	case reflect.Map:
		if e.first(v, 0) {
			e.number(v.Len())
			for key, elem := range v.Seq2() {
				e.value(value.Addressable(key))
				e.value(value.Addressable(elem))
			}
		}
	case reflect.Pointer:
		e.pointer(v)
	case reflect.Func:
		if e.present(v) {
			e.function(v)
		}
	case reflect.Chan:
		if e.present(v) {
			panic(unshippable{"a channel"})
		}
	default:
		if e.present(v) {
			panic(unshippable{"a value that holds an unsafe or atomic pointer"})
		}
	}
}

func (e *encoder) present(v reflect.Value) bool {
	if v.IsNil() {
		e.number(nilReference)
		return false
	}
	e.number(newObject)
	return true
}

// first writes a reference, and reports whether what it refers to must follow.
func (e *encoder) first(v reflect.Value, length int) bool {
	key := object{v.UnsafePointer(), v.Type(), length}
	if n, ok := e.seen[key]; ok {
		e.number(firstObject + n)
		return false
	}
	if !e.present(v) {
		return false
	}
	e.seen[key] = len(e.seen)
	return true
}

func (e *encoder) elements(v reflect.Value) {
	if elem := v.Type().Elem(); v.Len() > 0 && e.isFlat(elem) {
		e.out = append(e.out, unsafe.Slice((*byte)(v.Index(0).Addr().UnsafePointer()), uintptr(v.Len())*elem.Size())...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}

// dynamic writes what an interface holds, whose methods may then be called.
func (e *encoder) dynamic(v reflect.Value) {
	if t := e.universe.Source(v.Type()); t != nil {
		e.code = append(e.code, e.catalog.methods(t)...)
	}
	e.typed(v)
}

func (e *encoder) pointer(v reflect.Value) {
	if n, ok := e.numberOfLibraryValue(v); ok {
		e.number(libraryValue)
		e.number(n)
		return
	}
	if !e.first(v, 0) {
		return
	}
	switch t := v.Type(); {
	case t == reflect.TypeFor[*time.Location]():
		e.text(e.encodeZone(v.Interface().(*time.Location)))
	case t == sentinelType():
		e.number(e.numberOfSentinel(v.Interface().(error)))
		e.text(v.Interface().(error).Error())
	case t == reflect.TypeOf(t):
		e.typ(v.Interface().(reflect.Type))
	case t.Elem().PkgPath() == "os" || t.Elem().PkgPath() == "internal/abi":
		panic(unshippable{"a " + t.String()})
	default:
		e.value(v.Elem())
	}
}

func (e *encoder) function(v reflect.Value) {
	closure := value.ClosureOf(v)
	if closure == nil {
		panic(unshippable{"a function that the library has made"})
	}
	e.member(closure.Fn)
	e.code = append(e.code, closure.Fn)
	for _, binding := range closure.Bindings {
		e.value(binding)
	}
}

func (e *encoder) member(member ssa.Value) {
	n, ok := e.catalog.numberOfMember(member)
	if !ok {
		panic(unshippable{member.Name()})
	}
	e.number(n)
}

// globals writes the variables that the code met so far can read, which may lead to more code.
func (e *encoder) globals(variable func(*ssa.Global) reflect.Value) {
	seen := map[ssa.Value]bool{}
	for len(e.code) > 0 {
		fn := e.code[len(e.code)-1]
		e.code = e.code[:len(e.code)-1]
		for _, named := range e.catalog.namedBy(fn) {
			if seen[named] {
				continue
			}
			seen[named] = true
			if global, ok := named.(*ssa.Global); !ok {
				e.code = append(e.code, named.(*ssa.Function))
			} else if isUsers(global.Pkg.Pkg) {
				e.member(global)
				e.variable(global.Name(), variable(global))
			}
		}
	}
	e.number(-1)
}

func (e *encoder) variable(name string, v reflect.Value) {
	defer func() {
		if p := recover(); p != nil {
			if u, ok := p.(unshippable); ok {
				p = unshippable{fmt.Sprintf("%s, in %s,", u.what, name)}
			}
			panic(p)
		}
	}()
	e.value(v)
}

func (e *encoder) sourceType(t types.Type) {
	n, ok := e.catalog.numberOfType(t)
	if !ok {
		panic(unshippable{"a value of type " + t.String()})
	}
	e.number(n)
}

func (e *encoder) typ(t reflect.Type) {
	if t.Name() == "" {
		switch t.Kind() {
		case reflect.Pointer:
			e.number(pointerType)
			e.typ(t.Elem())
			return
		case reflect.Slice:
			e.number(sliceType)
			e.typ(t.Elem())
			return
		case reflect.Array:
			e.number(arrayType)
			e.number(t.Len())
			e.typ(t.Elem())
			return
		case reflect.Map:
			e.number(mapType)
			e.typ(t.Key())
			e.typ(t.Elem())
			return
		}
	}
	source := e.universe.Source(t)
	switch {
	case isCompiled(t, source):
		e.number(compiledType)
		e.number(int(uintptr(native.Word(t)) - uintptr(anchorType())))
		return
	case source == nil:
		panic(unshippable{"a value of type " + t.String()})
	case e.universe.Erase(source) == t:
		e.number(stableType)
	default:
		e.number(dynamicType)
	}
	e.sourceType(source)
}
