package eval

import (
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// callee returns what a call calls, as a host function or else as the register of a func value, and its arguments.
func (e *emitter) callee(instr ssa.CallInstruction) (host reflect.Value, register string, signature reflect.Type, args []string) {
	call := instr.Common()
	args = e.operands(call.Args)
	switch target := call.Value.(type) {
	case *ssa.Builtin:
		if target.Name() == "recover" {
			args = []string{"fr"}
		}
		host = e.builtin(target.Name(), call)
		return host, "", host.Type(), args
	case *ssa.Function:
		if signature = e.Universe.Signature(target); value.IsAPI(target) {
			return e.apiFunc(instr, signature), "", signature, args
		}
		if host = e.compiledInstance(target); host.IsValid() {
			return native.FuncAs(native.FuncOf(host), signature), "", signature, args
		}
		return e.Universe.Func(target, nil), "", signature, args
	}
	signature = e.Universe.Erase(call.Signature())
	if !call.IsInvoke() {
		return host, e.variable(call.Value, 0), signature, args
	}
	pointer := reflect.TypeFor[unsafe.Pointer]()
	receiver, method := e.variable(call.Value, 0), e.scratch(pointer, 0)
	e.printf("%s = %s.Tab", method, receiver)
	e.offset(method, method, native.MethodOffset(e.Universe.Interface(call.Value.Type()).MethodIndex(call.Method.Name())))
	in := slices.AppendSeq([]reflect.Type{pointer}, signature.Ins())
	return host, method, reflect.FuncOf(in, slices.Collect(signature.Outs()), false), slices.Insert(args, 0, receiver+".Data")
}

func (e *emitter) plainCall(v *ssa.Call) {
	if fn, ok := v.Call.Value.(*ssa.Function); ok && check.IsKeep(fn) || e.inlineBuiltin(v) {
		return
	}
	e.locate(v.Pos())
	if host, register, signature, args := e.callee(v); host.IsValid() {
		e.call(v, host, args...)
	} else {
		shape := e.signatureShape(signature)
		e.printf("%s = *%s(%s)", e.scratch(shape, 0), e.typeName(reflect.PointerTo(shape)), register)
		e.assign(v, e.scratch(shape, 0), args...)
	}
	if mayLinger(&v.Call) {
		e.pollNow()
	}
}

// mayLinger reports whether a call may stay in the library for so long that
// an interrupted entry is left behind. It must do nothing more once it returns.
func mayLinger(call *ssa.CallCommon) bool {
	if _, ok := call.Value.(*ssa.Builtin); ok {
		return false
	}
	callee := call.StaticCallee()
	if callee == nil || value.PackageOf(callee) == "slices" {
		return true
	}
	brief := []string{"strings", "strconv", "bytes", "math", "math/bits", "unicode", "unicode/utf8", "time", "sync/atomic", check.APIPath}
	return callee.Blocks == nil && !slices.Contains(brief, value.PackageOf(callee))
}

func (e *emitter) inlineBuiltin(v *ssa.Call) bool {
	builtin, ok := v.Call.Value.(*ssa.Builtin)
	if !ok {
		return false
	}
	switch name := builtin.Name(); {
	case name == "ssa:deferstack":
		e.printf("%s = fr", e.operand(v))
	case name == "len" && isString(v.Call.Args[0].Type()):
		e.printf("%s = len(%s)", e.operand(v), e.variable(v.Call.Args[0], 0))
	case (name == "len" || name == "cap") && e.erase(v.Call.Args[0]).Kind() == reflect.Slice:
		e.printf("%s = %s.%s", e.operand(v), e.variable(v.Call.Args[0], 0), map[string]string{"len": "Len", "cap": "Cap"}[name])
	default:
		return false
	}
	return true
}

// laterCall evaluates the function and arguments of a go or defer statement, and hands the call to schedule.
func (e *emitter) laterCall(instr ssa.CallInstruction, owner string, schedule func(*frame, func())) {
	e.locate(instr.Pos())
	host, register, signature, args := e.callee(instr)
	if host.IsValid() {
		register = e.constant(host)
	}
	params := slices.Collect(signature.Ins())
	plain := reflect.FuncOf(params, slices.Collect(signature.Outs()), false)
	in := append([]reflect.Type{reflect.TypeFor[*frame](), reflect.TypeFor[native.Func]()}, params...)
	e.call(nil, makeFunc(in, nil, func(args []reflect.Value) []reflect.Value {
		target, operands := args[1].UnsafePointer(), slices.Clone(args[2:])
		schedule(frameOf(args[0]), func() { native.FuncAs(notNil(target), plain).Call(operands) })
		return nil
	}), append([]string{owner, register}, args...)...)
}
