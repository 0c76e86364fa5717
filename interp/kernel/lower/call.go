package lower

import (
	"go/types"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/rewrite"
	"github.com/gospark/gospark/interp/kernel/vm"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// inlineBudget is the number of instructions after which a function inlines no more.
const inlineBudget = 3000

func (fr *frame) callInstr(v *ssa.Call) cells {
	call := v.Common()
	var results cells
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		return fr.builtin(callee.Name(), call.Args)
	case *ssa.Function:
		if results = fr.sprintf(callee, call.Args); results == nil {
			results = fr.call(closure{fn: callee}, fr.all(call.Args))
		}
	default:
		if call.IsInvoke() {
			results = fr.invoke(call)
		} else {
			results = fr.callValue(fr.one(callee), fr.erase(callee.Type()), fr.all(call.Args))
		}
	}
	rest := results
	for result := range call.Signature().Results().Variables() {
		n := len(op.CellsOf(fr.erase(result.Type())))
		fr.tuples[v], rest = append(fr.tuples[v], rest[:n:n]), rest[n:]
	}
	return results
}

func resultsOf(t reflect.Type) []reflect.Type { return slices.Collect(t.Outs()) }

func (b *builder) call(callee closure, args []cells) cells {
	switch fn := callee.fn; {
	case value.IsLibrary(fn):
		return b.callLibrary(fn, slices.Concat(b.compileCallbacks(fn, args)...))
	case fn.Blocks == nil:
		return b.callAPI(fn, args)
	case b.size > inlineBudget || slices.Contains(b.stack, fn):
		results := op.Classes(resultsOf(b.universe.Signature(fn))...)
		return b.emit(b.routine(fn).Call(results), slices.Concat(slices.Concat(callee.bindings, args)...)...)
	default:
		return b.inline(fn, callee.bindings, args)
	}
}

// callCode calls a func value of type t as Go would.
func (b *builder) callCode(name string, flags op.Flags, code *ir.Value, t reflect.Type, args cells) cells {
	return b.narrowAll(b.emit(op.Call(name, flags, t), slices.Concat(cells{code}, args)...), resultsOf(t)...)
}

// callValue calls a func value of type t. If its code is not known, it tests for each of
// the user's functions that it could be, so that those are compiled too.
func (b *builder) callValue(v *ir.Value, t reflect.Type, args []cells) cells {
	if known, ok := b.closures[v]; ok {
		return b.call(known, args)
	}
	if list, ok := b.sequences[v]; ok {
		b.yieldEach(list, args[0][0], t.In(0))
		return nil
	}
	if known, ok := b.frozenClosure(v); ok {
		return b.call(known, args)
	}
	b.checkNil(v)
	var arrivals []arrival
	for _, fn := range b.callees() {
		if v.Origin == ir.Param || fn.Blocks == nil || !b.universe.Signature(fn).ConvertibleTo(t) {
			continue
		}
		yes, no := b.branch(b.emit1(op.IsClosure(fn), v))
		b.block = yes
		callee := closure{fn: fn}
		for k, free := range fn.FreeVars {
			callee.bindings = append(callee.bindings, b.load(b.emit1(op.Binding(k), v), b.erase(free.Type())))
		}
		results := b.call(callee, args)
		arrivals, b.block = append(arrivals, arrival{b.block, results}), no
	}
	b.Effects = true
	results := b.callCode("call", op.Opaque, v, t, slices.Concat(args...))
	return b.join(append(arrivals, arrival{b.block, results}), op.Classes(resultsOf(t)...))
}

// invoke calls a method of an interface, testing first for each of the user's types that it could hold.
func (fr *frame) invoke(call *ssa.CallCommon) cells {
	x, args := fr.one(call.Value), fr.all(call.Args)
	if known, ok := fr.boxes[x]; ok {
		if fn := fr.universe.Method(fr.universe.Dynamic(known.t), call.Method); fn != nil {
			return fr.call(closure{fn: fn}, append([]cells{known.value}, args...))
		}
	}
	fr.checkNil(x)
	var arrivals []arrival
	for _, fn := range fr.implementations(call) {
		found, ok := fr.assertConcrete(fr.toAny(call.Value), fn.Signature.Recv().Type())
		yes, no := fr.branch(ok)
		fr.block = yes
		results := fr.call(closure{fn: fn}, append([]cells{found}, args...))
		arrivals, fr.block = append(arrivals, arrival{fr.block, results}), no
	}
	in := []reflect.Type{op.Pointer.Type()}
	for param := range call.Signature().Params().Variables() {
		in = append(in, fr.erase(param.Type()))
	}
	var out []reflect.Type
	for result := range call.Signature().Results().Variables() {
		out = append(out, fr.erase(result.Type()))
	}
	method := fr.emit(op.Method(fr.universe.Interface(call.Value.Type()).MethodIndex(call.Method.Name())), x)
	fr.Effects = true
	results := fr.callCode("invoke", op.Opaque, method[0], reflect.FuncOf(in, out, false), slices.Concat(method[1:], slices.Concat(args...)))
	return fr.join(append(arrivals, arrival{fr.block, results}), op.Classes(out...))
}

// implementations returns the user's methods that a call through an interface may reach.
func (b *builder) implementations(call *ssa.CallCommon) (methods []*ssa.Function) {
	for _, fn := range b.callees() {
		if fn.Signature.Recv() == nil || value.BaseName(fn) != call.Method.Name() {
			continue
		}
		pointer, ok := fn.Signature.Recv().Type().(*types.Pointer)
		if !ok {
			continue
		}
		for _, t := range []types.Type{pointer.Elem(), pointer} {
			if types.AssignableTo(t, call.Value.Type()) {
				if method := b.universe.Method(b.universe.Dynamic(t), call.Method); method != nil && !slices.Contains(methods, method) {
					methods = append(methods, method)
				}
			}
		}
	}
	return methods
}

// makeClosure returns a func value. Its operation is dead code if every call of it is inlined.
func (b *builder) makeClosure(fn *ssa.Function, bindings []cells) *ir.Value {
	var v *ir.Value
	if value.IsLibrary(fn) {
		v = b.f.Const(native.FuncOf(b.universe.Library(fn)))
	} else {
		var classes []op.Class
		for _, binding := range slices.Concat(bindings...) {
			classes = append(classes, binding.Class)
		}
		v = b.emit1(b.routine(fn).Closure(b.universe.Signature(fn), classes, fixed(bindings)), slices.Concat(bindings...)...)
	}
	b.closures[v] = closure{fn, bindings}
	return v
}

func fixed(bindings []cells) bool {
	return !slices.ContainsFunc(slices.Concat(bindings...), func(v *ir.Value) bool { return v.Origin != ir.Param })
}

// routine lowers fn on its own. It is optimised when it is first called.
func (u *Unit) routine(fn *ssa.Function) *vm.Routine {
	if r := u.routines[fn]; r != nil {
		return r
	}
	b := u.newBuilder()
	r := &vm.Routine{Program: sync.OnceValue(func() *vm.Program {
		rewrite.Simplify(b.f)
		rewrite.Specialise(b.f)
		rewrite.Finish(b.f)
		return vm.ForRows(b.f)
	})}
	u.routines[fn] = r
	callee := closure{fn: fn}
	for _, free := range fn.FreeVars {
		callee.bindings = append(callee.bindings, b.inputs(b.erase(free.Type())))
	}
	var args []cells
	for t := range u.universe.Signature(fn).Ins() {
		args = append(args, b.narrowAll(b.inputs(t), t))
	}
	b.finish(b.call(callee, args))
	r.Pure = !b.f.Has(op.Impure)
	return r
}
