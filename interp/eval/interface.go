package eval

import (
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// This file has the instructions on interfaces.

func (e *emitter) makeInterface(v *ssa.MakeInterface) {
	concrete, iface := e.Universe.Concrete(v.X.Type()), e.Universe.Interface(v.Type())
	to, from, move := e.operand(v), e.operand(v.X), moverOf(e.shapeOf(v.X))
	e.do(func(f *frame) {
		boxed := value.Iface{Tab: concrete.Word()}
		if concrete.Direct {
			boxed.Data = *in[unsafe.Pointer](f, from)
		} else {
			boxed.Data = allocate(concrete.Go)
			move(boxed.Data, f.at(from))
		}
		*in[value.Iface](f, to) = mustImplement(iface, *(*any)(unsafe.Pointer(&boxed)))
	})
}

func mustImplement(iface value.InterfaceType, v any) value.Iface {
	x := iface.From(v)
	if x.Tab == nil && v != nil {
		panic(value.AssertionError(v, iface.Go, iface.Go))
	}
	return x
}

func (m *Machine) changeInterface(from, to types.Type) func(value.Iface) value.Iface {
	source, target := m.Universe.Interface(from), m.Universe.Interface(to)
	return func(x value.Iface) value.Iface { return mustImplement(target, m.Universe.Current(source.Any(x))) }
}

func (e *emitter) assertion(v *ssa.TypeAssert) reflect.Value {
	u, out := e.Universe, e.resultTypes(v)
	from, to := u.Interface(v.X.Type()), out[0]
	var assert func(held any) unsafe.Pointer // gives the address of the result, or nil
	if types.IsInterface(v.AssertedType) {
		iface := u.Interface(v.AssertedType)
		assert = func(held any) unsafe.Pointer {
			if x := iface.From(u.Current(held)); x.Tab != nil {
				return unsafe.Pointer(&x)
			}
			return nil
		}
	} else {
		concrete := u.Concrete(v.AssertedType)
		assert = func(held any) unsafe.Pointer {
			if concrete.Holds(held) {
				return concrete.Unbox(held)
			}
			return nil
		}
	}
	// go/ssa checks the receiver of a method value with an assertion to its own type.
	isNilCheck := types.Identical(v.X.Type(), v.AssertedType) && !v.CommaOk && isBound(v)
	return makeFunc([]reflect.Type{from.Go}, out, func(args values) values {
		held := args[0].Interface()
		switch p := assert(held); {
		case p != nil:
			return values{reflect.NewAt(to, p).Elem(), reflect.ValueOf(true)}[:len(out)]
		case v.CommaOk:
			return values{reflect.Zero(to), reflect.ValueOf(false)}
		case isNilCheck:
			panic(value.NilDereference)
		}
		panic(value.AssertionError(held, from.Go, to))
	})
}

// isBound reports whether the value that v tests goes on to be the receiver of a method value.
func isBound(v *ssa.TypeAssert) bool {
	instrs := v.Block().Instrs
	for i, instr := range instrs[:len(instrs)-1] {
		if closure, ok := instrs[i+1].(*ssa.MakeClosure); ok && instr == v {
			return len(closure.Bindings) == 1 && closure.Bindings[0] == v.X
		}
	}
	return false
}

func (e *emitter) equality(x, y ssa.Value, want bool) any {
	if types.IsInterface(x.Type()) {
		u := e.Universe
		left, right := u.Interface(x.Type()), u.Interface(y.Type())
		return func(a, b value.Iface) bool { return (u.Current(left.Any(a)) == u.Current(right.Any(b))) == want }
	}
	t := e.erase(x)
	return makeFunc([]reflect.Type{t, t}, []reflect.Type{reflect.TypeFor[bool]()}, func(args values) values {
		return values{reflect.ValueOf((args[0].Interface() == args[1].Interface()) == want)}
	})
}

// changeType needs no work, except that each interface type has itabs of its own.
func (e *emitter) changeType(v *ssa.ChangeType) {
	if types.IsInterface(v.Type()) {
		e.call(v, e.changeInterface(v.X.Type(), v.Type()), e.operand(v.X))
	} else {
		e.move(e.shapeOf(v), e.operand(v), e.operand(v.X))
	}
}
