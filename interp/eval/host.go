package eval

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

type values = []reflect.Value

// hosted prints an instruction that the host carries out.
func (e *emitter) hosted(instr ssa.Instruction) {
	m := e.Machine
	switch v := instr.(type) {
	case *ssa.ChangeInterface:
		e.call(v, m.changeInterface(v.X.Type(), v.Type()), e.operand(v.X))
	case *ssa.TypeAssert:
		e.call(v, e.assertion(v), e.operand(v.X))
	case *ssa.MakeClosure:
		e.makeClosure(v)
	case *ssa.MakeSlice:
		e.call(v, makeSlice(e.erase(v)), e.index(v.Len, 1), e.index(v.Cap, 2))
	case *ssa.MakeMap:
		t := e.erase(v)
		e.call(v, func() unsafe.Pointer { return reflect.MakeMap(t).UnsafePointer() })
	case *ssa.MakeChan:
		e.call(v, makeChan(e.erase(v)), e.index(v.Size, 1))
	case *ssa.IndexAddr:
		e.indexAddress(v)
	case *ssa.Index:
		e.call(v, indexValue(e.erase(v.X)), e.operand(v.X), e.index(v.Index, 1))
	case *ssa.Slice:
		e.slice(v)
	case *ssa.SliceToArrayPointer:
		e.call(v, arrayPointer(e.erase(v).Elem().Len()), e.operand(v.X))
	case *ssa.Lookup:
		e.lookup(v)
	case *ssa.MapUpdate:
		e.update(v)
	case *ssa.Range:
		e.call(v, startRange(e.erase(v.X)), e.operand(v.X))
	case *ssa.Next:
		e.next(v)
	case *ssa.Send:
		e.send(v)
	case *ssa.Select:
		e.selection(v)
	default:
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: no way to run %T", instr)})
	}
}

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

func (e *emitter) makeClosure(v *ssa.MakeClosure) {
	fn := v.Fn.(*ssa.Function)
	body, signature := e.code(fn), e.signatureShape(e.Universe.Signature(fn))
	to, bindings := e.operand(v), e.operands(v.Bindings)
	var like values
	for _, free := range fn.FreeVars {
		like = append(like, reflect.New(e.erase(free)).Elem())
	}
	e.do(func(f *frame) {
		closure := &value.Closure{Fn: fn, Bindings: make(values, len(bindings))}
		for i, binding := range bindings {
			typ := native.Word(like[i].Type())
			copied := native.New(typ)
			native.Move(typ, copied, f.at(binding))
			closure.Bindings[i] = native.ValueAt(like[i], copied)
		}
		*in[native.Func](f, to) = native.Label(body.funcValue(closure.Bindings, signature), closure)
	})
}

// conversion returns the function that converts between numbers, strings, and slices of bytes or runes.
func conversion(from, to reflect.Type) reflect.Value {
	plain := func(t reflect.Type) reflect.Type { // reflect does not convert slices of named bytes
		switch {
		case t.Kind() != reflect.Slice:
			return t
		case t.Elem().Kind() == reflect.Uint8:
			return reflect.TypeFor[[]byte]()
		}
		return reflect.TypeFor[[]rune]()
	}
	from, to = plain(from), plain(to)
	switch bytes := reflect.TypeFor[[]byte](); {
	case from.Kind() == reflect.String && to == bytes:
		return reflect.ValueOf(func(s string) []byte { return slices.Clip([]byte(s)) })
	case from == bytes && to.Kind() == reflect.String:
		return reflect.ValueOf(func(b []byte) string { return string(b) })
	case from.Kind() == reflect.Float64 && (to.Kind() == reflect.Int || to.Kind() == reflect.Int64):
		return reflect.ValueOf(func(x float64) int64 { return int64(x) })
	}
	return makeFunc([]reflect.Type{from}, []reflect.Type{to}, func(args values) values {
		x := args[0]
		switch {
		case from.Kind() == reflect.UnsafePointer || to.Kind() == reflect.UnsafePointer:
			return values{value.As(x, to)}
		case to.Kind() == reflect.Float32 && x.CanInt(): // reflect would round twice
			x = reflect.ValueOf(float32(x.Int()))
		case to.Kind() == reflect.Float32 && x.CanUint():
			x = reflect.ValueOf(float32(x.Uint()))
		case x.CanFloat() && reflect.Int8 <= to.Kind() && to.Kind() <= reflect.Int32: // out of range, as the processor has it
			x = reflect.ValueOf(int32(x.Float()))
		}
		return values{x.Convert(to)}
	})
}

func makeSlice(t reflect.Type) func(length, capacity int) slice {
	size := t.Elem().Size()
	return func(length, capacity int) slice {
		value.CheckMake(length, capacity, size)
		value.CheckAllocation(capacity, size)
		return slice{Data: reflect.MakeSlice(t, length, capacity).UnsafePointer(), Len: length, Cap: capacity}
	}
}

// nothing returns a slice that takes no memory. Indexing it raises Go's own panics.
func nothing(length, capacity int) []struct{} { return make([]struct{}, length, capacity) }

func (e *emitter) indexAddress(v *ssa.IndexAddr) {
	t, list, index, to, size := e.erase(v.X), e.operand(v.X), e.index(v.Index, 1), e.operand(v), e.erase(v).Elem().Size()
	element := func(f *frame, data unsafe.Pointer, length int) {
		i := *in[int](f, index)
		if uint(i) >= uint(length) {
			_ = nothing(length, length)[i]
		}
		*in[unsafe.Pointer](f, to) = unsafe.Add(data, uintptr(i)*size)
	}
	if t.Kind() == reflect.Slice {
		e.do(func(f *frame) { element(f, in[slice](f, list).Data, in[slice](f, list).Len) })
		return
	}
	length := t.Elem().Len()
	e.do(func(f *frame) { element(f, notNil(*in[unsafe.Pointer](f, list)), length) })
}

func indexValue(t reflect.Type) any {
	if t.Kind() == reflect.String {
		return func(s string, i int) byte { return s[i] }
	}
	return makeFunc([]reflect.Type{t, reflect.TypeFor[int]()}, []reflect.Type{t.Elem()}, func(args values) values {
		i := int(args[1].Int())
		_ = nothing(t.Len(), t.Len())[i]
		return values{args[0].Index(i)}
	})
}

func (e *emitter) slice(v *ssa.Slice) {
	zero := constant(reflect.ValueOf(0))
	args := []operand{e.operand(v.X), zero, zero, zero}
	for i, bound := range []ssa.Value{v.Low, v.High, v.Max} {
		if bound != nil {
			args[i+1] = e.index(bound, i+1)
		}
	}
	t, hasHigh, hasMax := e.erase(v.X), v.High != nil, v.Max != nil
	if t.Kind() == reflect.String {
		e.call(v, func(s string, low, high, _ int) string {
			if hasHigh {
				return s[low:high]
			}
			return s[low:]
		}, args...)
		return
	}
	size := e.erase(v).Elem().Size()
	cut := func(s slice, low, high, limit int) slice {
		part := nothing(s.Len, s.Cap)
		switch {
		case hasMax:
			part = part[low:high:limit]
		case hasHigh:
			part = part[low:high]
		default:
			part = part[low:]
		}
		if cap(part) > 0 { // never point past the end
			s.Data = unsafe.Add(s.Data, uintptr(low)*size)
		}
		return slice{Data: s.Data, Len: len(part), Cap: cap(part)}
	}
	if t.Kind() == reflect.Slice {
		e.call(v, cut, args...)
		return
	}
	n := t.Elem().Len()
	alloc, _ := v.X.(*ssa.Alloc)
	isMake := alloc != nil && alloc.Comment == "makeslice" // with a constant capacity
	e.call(v, func(array unsafe.Pointer, low, high, limit int) slice {
		if isMake {
			value.CheckMake(high, n, size)
		}
		return cut(slice{Data: notNil(array), Len: n, Cap: n}, low, high, limit)
	}, args...)
}

func arrayPointer(n int) func(slice) unsafe.Pointer {
	return func(s slice) unsafe.Pointer {
		if s.Len < n {
			panic(value.RuntimeError(fmt.Sprintf(
				"runtime error: cannot convert slice with length %d to array or pointer to array with length %d", s.Len, n)))
		}
		return s.Data
	}
}

type stringRange struct {
	text string
	at   int
}

func startRange(t reflect.Type) any {
	if t.Kind() == reflect.String {
		return func(s string) *stringRange { return &stringRange{text: s} }
	}
	return startMapRange(t)
}

func (e *emitter) next(v *ssa.Next) {
	if v.IsString {
		e.call(v, func(r *stringRange) (bool, int, rune) {
			char, size := utf8.DecodeRuneInString(r.text[r.at:])
			r.at += size
			return size > 0, r.at - size, char
		}, e.operand(v.Iter))
		return
	}
	e.nextInMap(v)
}
