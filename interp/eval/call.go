package eval

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// callee returns where the func value that a call calls lies, its type, and its arguments.
func (e *emitter) callee(instr ssa.CallInstruction) (target operand, signature reflect.Type, args []operand) {
	call := instr.Common()
	args = e.operands(call.Args)
	switch fn := call.Value.(type) {
	case *ssa.Builtin:
		if fn.Name() == "recover" {
			args = []operand{theFrame()}
		}
		host := e.builtin(fn.Name(), call)
		return constant(host), host.Type(), args
	case *ssa.Function:
		if signature = e.Universe.Signature(fn); value.IsAPI(fn) {
			return constant(e.apiFunc(instr, signature)), signature, args
		}
		if host := e.compiledInstance(fn); host.IsValid() {
			return constant(host), signature, args
		}
		return e.operand(fn), signature, args
	}
	signature = e.Universe.Erase(call.Signature())
	if !call.IsInvoke() {
		return e.operand(call.Value), signature, args
	}
	pointer := reflect.TypeFor[unsafe.Pointer]()
	receiver, method := e.operand(call.Value), e.scratch(pointer, 0)
	index := e.Universe.Interface(call.Value.Type()).MethodIndex(call.Method.Name())
	shims := e.lockerShims(call.Method.Name())
	e.do(func(f *frame) {
		tab := notNil(in[value.Iface](f, receiver).Tab)
		code, shimmed := shims[native.ConcreteWord(tab)]
		if !shimmed {
			code = native.MethodAt(tab, index)
		}
		*in[native.Func](f, method) = code
	})
	params := slices.AppendSeq([]reflect.Type{pointer}, signature.Ins())
	args = slices.Insert(args, 0, receiver.plus(unsafe.Offsetof(value.Iface{}.Data)))
	return method, reflect.FuncOf(params, slices.Collect(signature.Outs()), false), args
}

func (e *emitter) plainCall(v *ssa.Call) {
	if fn, ok := v.Call.Value.(*ssa.Function); ok && check.IsKeep(fn) {
		return
	}
	if e.locate(v.Pos()); e.inlineBuiltin(v) {
		return
	}
	target, signature, args := e.callee(v)
	m, results := e.Machine, e.results(v)
	callCompiled := compiledCall(e.signatureShape(signature), args, results)
	var last atomic.Pointer[code]
	e.do(func(f *frame) {
		fn := notNil(*in[native.Func](f, target))
		closure := value.ClosureAt(fn)
		if closure == nil || closure.Fn.Blocks == nil {
			callCompiled(f, fn)
			f.thread.poll() // an entry that was left behind in the library must do nothing more
			return
		}
		c := last.Load()
		if c == nil || c.fn != closure.Fn {
			c = m.code(closure.Fn)
			last.Store(c)
		}
		callee := c.open(f.thread, closure.Bindings)
		for i, arg := range args {
			c.set(callee, len(closure.Bindings)+i, f.at(arg))
		}
		c.run(callee)
		for i, result := range results {
			c.outputs[i].move(f.at(result), c.result(callee, i))
		}
		c.close(callee)
	})
}

func (e *emitter) inlineBuiltin(v *ssa.Call) bool {
	builtin, ok := v.Call.Value.(*ssa.Builtin)
	if !ok {
		return false
	}
	switch name, args := builtin.Name(), v.Call.Args; {
	case name == "ssa:deferstack":
		e.move(e.shapeOf(v), e.operand(v), theFrame())
	case name == "len" && (isString(args[0].Type()) || e.erase(args[0]).Kind() == reflect.Slice):
		e.move(e.shapeOf(v), e.operand(v), e.operand(args[0]).plus(unsafe.Offsetof(slice{}.Len)))
	case name == "cap" && e.erase(args[0]).Kind() == reflect.Slice:
		e.move(e.shapeOf(v), e.operand(v), e.operand(args[0]).plus(unsafe.Offsetof(slice{}.Cap)))
	case name == "append":
		e.append(v)
	default:
		return false
	}
	return true
}

func (e *emitter) append(v *ssa.Call) {
	to, list, more, elem := e.operand(v), e.operand(v.Call.Args[0]), e.operand(v.Call.Args[1]), e.erase(v).Elem()
	typ, size, count := native.Word(elem), elem.Size(), more.plus(unsafe.Offsetof(slice{}.Len))
	e.do(func(f *frame) {
		s, added := *in[slice](f, list), *in[int](f, count) // more may be a string
		old := s.Len
		if s.Len += added; uint(s.Len) > uint(s.Cap) {
			value.CheckAllocation(s.Len, size)
			s = native.Grow(s.Data, s.Len, s.Cap, added, typ)
		}
		if added > 0 {
			end := slice{Data: unsafe.Add(s.Data, uintptr(old)*size), Len: added}
			native.Copy(typ, end, slice{Data: *in[unsafe.Pointer](f, more), Len: added})
		}
		*in[slice](f, to) = s
	})
}

// laterCall evaluates the function and arguments of a go or defer statement, and hands the call to schedule.
func (e *emitter) laterCall(instr ssa.CallInstruction, owner operand, schedule func(*frame, func())) {
	e.locate(instr.Pos())
	target, signature, args := e.callee(instr)
	params := slices.Collect(signature.Ins())
	plain := reflect.FuncOf(params, slices.Collect(signature.Outs()), false)
	in := append([]reflect.Type{reflect.TypeFor[*frame](), reflect.TypeFor[native.Func]()}, params...)
	e.call(nil, makeFunc(in, nil, func(args []reflect.Value) []reflect.Value {
		target, operands := args[1].UnsafePointer(), slices.Clone(args[2:])
		schedule(frameOf(args[0]), func() { native.FuncAs(notNil(target), plain).Call(operands) })
		return nil
	}), append([]operand{owner, target}, args...)...)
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
