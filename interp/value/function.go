package value

import (
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value/native"
)

// Closure is what a func value stands for.
type Closure struct {
	// Fn has no blocks if it belongs to the library or the API.
	Fn *ssa.Function
	// Bindings has an addressable value for each of Fn.FreeVars: a pointer to a
	// captured variable, or the receiver of a method value.
	Bindings []reflect.Value
}

// ClosureOf returns what the func value v stands for, or nil if v is nil or the library made it.
func ClosureOf(v reflect.Value) *Closure { return ClosureAt(native.FuncOf(v)) }

// ClosureAt is ClosureOf for a func value as it lies in memory.
func ClosureAt(f native.Func) *Closure {
	closure, _ := native.LabelOf(f).(*Closure)
	return closure
}

// Func returns a func value that runs fn in the interpreter, or calls it if it is the library's.
func (u *Universe) Func(fn *ssa.Function, bindings []reflect.Value) reflect.Value {
	closure, signature := &Closure{fn, bindings}, u.Signature(fn)
	return native.FuncAs(native.Label(u.codeOf(closure, signature), closure), signature)
}

func (u *Universe) codeOf(closure *Closure, signature reflect.Type) native.Func {
	if IsLibrary(closure.Fn) {
		return native.FuncOf(u.Library(closure.Fn))
	}
	return u.interpreter.Func(closure, signature)
}

// Signature returns the run-time type of fn, with its receiver as the first parameter.
func (u *Universe) Signature(fn *ssa.Function) reflect.Type {
	signature := fn.Signature
	if signature.Recv() != nil || signature.TypeParams() != nil {
		signature = types.NewSignatureType(nil, nil, nil, types.NewTuple(ParamsOf(fn)...), signature.Results(), signature.Variadic())
	}
	return u.Erase(signature)
}

// ParamsOf returns the parameters of fn, with its receiver first.
func ParamsOf(fn *ssa.Function) []*types.Var {
	var params []*types.Var
	if receiver := fn.Signature.Recv(); receiver != nil {
		params = append(params, receiver)
	}
	return slices.AppendSeq(params, fn.Signature.Params().Variables())
}

// PackageOf returns the import path of the package that declares fn. Closures and wrappers have that of their source.
func PackageOf(fn *ssa.Function) string {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if obj := fn.Object(); obj != nil && obj.Pkg() != nil {
		return obj.Pkg().Path()
	}
	return check.UserPath
}

// ReceiverName returns the name of the type on which fn is declared, such as "RDD", or "" for a function.
func ReceiverName(fn *ssa.Function) string {
	if fn.Signature.Recv() == nil {
		return ""
	}
	t := fn.Signature.Recv().Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
}

// BaseName returns the name of fn without type arguments.
func BaseName(fn *ssa.Function) string {
	name, _, _ := strings.Cut(fn.Name(), "[")
	return name
}

// Const returns an addressable value of the constant.
func (u *Universe) Const(c *ssa.Const) reflect.Value {
	v := reflect.New(u.Erase(c.Type())).Elem()
	switch {
	case c.Value == nil:
	case v.CanInt():
		v.SetInt(c.Int64())
	case v.CanUint():
		v.SetUint(c.Uint64())
	case v.CanFloat():
		v.SetFloat(roundFloat(c.Value, v.Type().Bits()))
	case v.CanComplex():
		bits := v.Type().Bits() / 2
		v.SetComplex(complex(roundFloat(constant.Real(c.Value), bits), roundFloat(constant.Imag(c.Value), bits)))
	case v.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c.Value))
	case c.Value.Kind() == constant.Int:
		v.SetString(string(rune(c.Int64())))
	default:
		v.SetString(constant.StringVal(c.Value))
	}
	return v
}

// roundFloat rounds once, and never gives a negative zero: constants have none.
func roundFloat(c constant.Value, bits int) float64 {
	x, _ := constant.Float64Val(constant.ToFloat(c))
	if bits == 32 {
		narrow, _ := constant.Float32Val(constant.ToFloat(c))
		x = float64(narrow)
	}
	if x == 0 {
		return 0
	}
	return x
}

// Addressable returns v if it has an address, and else a copy that has.
func Addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

// As returns v as a value of type t, which must have the same layout. It may share v's memory.
func As(v reflect.Value, t reflect.Type) reflect.Value {
	if v.Type() == t {
		return v
	}
	return reflect.NewAt(t, Addressable(v).Addr().UnsafePointer()).Elem()
}
