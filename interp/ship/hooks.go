package ship

import (
	"fmt"
	"net/netip"
	"reflect"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/column/graph"
)

// hooks carries to another process of the same binary what package graph cannot copy as data.
// Everything else, a compiled regexp included, travels as the data that it is.
type hooks struct {
	*codec
	// These are nil where a value can hold no value.Handle.
	encodeHandle func(*graph.Encoder, value.Handle)
	decodeHandle func(*graph.Decoder) value.Handle
	// code lists the functions that the values written so far can lead to.
	code         []*ssa.Function
	globals      []*ssa.Global // that other code can read
	hasMethodsOf map[reflect.Type]bool
}

// unshippable is the panic that ends an encoding.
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

// How a pointer is written.
const (
	plainPointer = iota
	libraryPointer
	zonePointer
	sentinelPointer
	typePointer
)

// Encode implements graph.Hooks.
func (h *hooks) Encode(e *graph.Encoder, v reflect.Value) bool {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		return h.encodePointer(e, v)
	case t.Kind() == reflect.Func:
		if e.Present(v) {
			h.encodeFunction(e, v)
		}
	case t.Kind() == reflect.Chan && !v.IsNil():
		panic(unshippable{"a channel"})
	case t.Kind() == reflect.UnsafePointer && !v.IsNil():
		panic(unshippable{"a value that holds an unsafe or atomic pointer"})
	case t == addressDetailType():
		// The zero address that has this detail stands for it.
		var address netip.Addr
		detailOf(&address).Set(v)
		encoded, _ := address.MarshalBinary() // cannot fail
		e.Text(string(encoded))
	case t == reflect.TypeFor[value.Handle]() && h.encodeHandle != nil:
		h.encodeHandle(e, v.Interface().(value.Handle))
	case t == reflect.TypeFor[value.Handle]() || t.PkgPath() == "unique" || t.PkgPath() == "weak":
		panic(unshippable{"a " + t.String()})
	default:
		return false
	}
	return true
}

// Decode implements graph.Hooks.
func (h *hooks) Decode(d *graph.Decoder, v reflect.Value) bool {
	switch t := v.Type(); {
	case t.Kind() == reflect.Pointer:
		return h.decodePointer(d, v)
	case t.Kind() == reflect.Func:
		if d.Present() {
			v.Set(value.As(h.decodeFunction(d), t))
		}
	case t == addressDetailType():
		var address netip.Addr
		_ = address.UnmarshalBinary([]byte(d.Text())) // MarshalBinary wrote it
		v.Set(detailOf(&address))
	case t == reflect.TypeFor[value.Handle]():
		v.Set(reflect.ValueOf(h.decodeHandle(d)))
	default:
		return false
	}
	return true
}

// addressDetailType is the interned part of a netip.Addr, which holds its family and its zone.
func addressDetailType() reflect.Type { return reflect.TypeFor[netip.Addr]().Field(1).Type }

func detailOf(address *netip.Addr) reflect.Value {
	return reflect.NewAt(addressDetailType(), reflect.ValueOf(address).Elem().Field(1).Addr().UnsafePointer()).Elem()
}

func (h *hooks) encodePointer(e *graph.Encoder, v reflect.Value) bool {
	t := v.Type()
	if v.IsNil() || t.Elem().PkgPath() == check.UserPath {
		e.Number(plainPointer)
		return false
	}
	switch n, isLibrarys := h.numberOfLibraryValue(v); {
	case isLibrarys:
		e.Number(libraryPointer)
		e.Number(n)
	case t == reflect.TypeFor[*time.Location]():
		e.Number(zonePointer)
		e.Text(h.encodeZone(v.Interface().(*time.Location)))
	case t == sentinelType():
		e.Number(sentinelPointer)
		e.Number(h.numberOfSentinel(v.Interface().(error)))
		e.Text(v.Interface().(error).Error())
	case t == reflect.TypeOf(t):
		e.Number(typePointer)
		h.EncodeType(e, v.Interface().(reflect.Type))
	case t.Elem().PkgPath() == "os" && !t.Implements(reflect.TypeFor[error]()) || t.Elem().PkgPath() == "internal/abi":
		panic(unshippable{"a " + t.String()})
	default:
		e.Number(plainPointer)
		return false
	}
	return true
}

func (h *hooks) decodePointer(d *graph.Decoder, v reflect.Value) bool {
	switch d.Number() {
	case libraryPointer:
		v.Set(h.libraryValue(d.Number()))
	case zonePointer:
		v.Set(reflect.ValueOf(h.decodeZone(d.Text())))
	case sentinelPointer:
		v.Set(reflect.ValueOf(h.sentinel(d.Number(), d.Text())))
	case typePointer:
		v.Set(reflect.ValueOf(h.DecodeType(d)))
	default:
		return false
	}
	return true
}

func (h *hooks) encodeFunction(e *graph.Encoder, v reflect.Value) {
	closure := value.ClosureOf(v)
	if closure == nil {
		panic(unshippable{"a function that the library has made"})
	}
	h.encodeMember(e, closure.Fn)
	h.code = append(h.code, closure.Fn)
	for _, binding := range closure.Bindings {
		e.Value(binding)
	}
}

func (h *hooks) decodeFunction(d *graph.Decoder) reflect.Value {
	fn := h.catalog.member(d.Number()).(*ssa.Function)
	var bindings []reflect.Value
	for _, free := range fn.FreeVars {
		bindings = append(bindings, d.Value(h.universe.Erase(free.Type())))
	}
	return h.universe.Func(fn, bindings)
}

func (h *hooks) encodeMember(e *graph.Encoder, member ssa.Value) {
	n, ok := h.catalog.numberOfMember(member)
	if !ok {
		panic(unshippable{member.Name()})
	}
	e.Number(n)
}

// encodeGlobals writes the variables that the code met so far can read, which may lead to more code.
// It returns all that code.
func (h *hooks) encodeGlobals(e *graph.Encoder) (code []*ssa.Function) {
	seen := map[ssa.Value]bool{}
	visit := func(named ssa.Value) {
		if seen[named] {
			return
		}
		seen[named] = true
		if global, ok := named.(*ssa.Global); !ok {
			h.code = append(h.code, named.(*ssa.Function))
		} else if check.IsUsers(global.Pkg.Pkg) {
			h.encodeGlobal(e, global)
		}
	}
	for _, global := range h.globals {
		visit(global)
	}
	for len(h.code) > 0 {
		fn := h.code[len(h.code)-1]
		h.code, code = h.code[:len(h.code)-1], append(code, fn)
		for _, named := range h.catalog.namedBy(fn) {
			visit(named)
		}
	}
	e.Number(-1)
	return code
}

func (h *hooks) encodeGlobal(e *graph.Encoder, global *ssa.Global) {
	defer func() {
		if p := recover(); p != nil {
			if u, ok := p.(unshippable); ok {
				p = unshippable{fmt.Sprintf("%s, in %s,", u.what, global.Name())}
			}
			panic(p)
		}
	}()
	h.encodeMember(e, global)
	e.Value(h.machine.Variable(global))
}

// decodeGlobals sets the variables only at the end, since reading a handle may set them for another call.
func (h *hooks) decodeGlobals(d *graph.Decoder) {
	values := map[*ssa.Global]reflect.Value{}
	for n := d.Number(); n >= 0; n = d.Number() {
		global := h.catalog.member(n).(*ssa.Global)
		values[global] = d.Value(h.machine.Variable(global).Type())
	}
	for global, v := range values {
		h.machine.Variable(global).Set(v)
	}
}
