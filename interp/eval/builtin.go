package eval

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// builtin returns a built-in function, for the types of one call.
func (e *emitter) builtin(name string, call *ssa.CallCommon) reflect.Value {
	if name == "recover" {
		return reflect.ValueOf((*frame).recover)
	}
	var in, out []reflect.Type
	for _, arg := range call.Args {
		in = append(in, e.erase(arg))
	}
	for result := range call.Signature().Results().Variables() {
		out = append(out, e.Universe.Erase(result.Type()))
	}
	if effect := e.statementBuiltin(name); effect != nil {
		return makeFunc(in, nil, func(args values) values { effect(args); return nil })
	}
	compute := valueBuiltin(name)
	return makeFunc(in, out, func(args values) values {
		result := compute(args)
		if result.Type() != out[0] {
			result = result.Convert(out[0])
		}
		return values{result}
	})
}

func (m *Machine) statementBuiltin(name string) func(values) {
	switch name {
	case "close":
		return func(args values) { args[0].Close() }
	case "delete":
		return func(args values) {
			defer m.lockMap(args[0].UnsafePointer()).Unlock()
			args[0].SetMapIndex(args[1], reflect.Value{})
		}
	case "clear":
		return func(args values) {
			defer m.lockMap(args[0].UnsafePointer()).Unlock()
			args[0].Clear()
		}
	case "panic":
		return func(args values) { panic(args[0].Interface()) }
	case "print", "println":
		return func(args values) {
			var line []byte
			for i, arg := range args {
				if i > 0 && name == "println" {
					line = append(line, ' ')
				}
				line = appendPrinted(line, arg)
			}
			if name == "println" {
				line = append(line, '\n')
			}
			fmt.Fprintf(m.stderr, "%s", line)
		}
	}
	return nil
}

func valueBuiltin(name string) func(values) reflect.Value {
	switch name {
	case "len":
		return func(args values) reflect.Value { return reflect.ValueOf(args[0].Len()) }
	case "cap":
		return func(args values) reflect.Value { return reflect.ValueOf(args[0].Cap()) }
	case "copy":
		return func(args values) reflect.Value {
			return reflect.ValueOf(reflect.Copy(args[0], asSliceFor(args[0], args[1])))
		}
	case "min", "max":
		return func(args values) reflect.Value {
			best := args[0]
			for _, next := range args[1:] {
				best = extreme(name == "min", best, next)
			}
			return best
		}
	case "real":
		return func(args values) reflect.Value { return reflect.ValueOf(real(args[0].Complex())) }
	case "imag":
		return func(args values) reflect.Value { return reflect.ValueOf(imag(args[0].Complex())) }
	case "complex":
		return func(args values) reflect.Value { return reflect.ValueOf(complex(args[0].Float(), args[1].Float())) }
	case "ssa:wrapnilchk":
		return func(args values) reflect.Value {
			if args[0].IsNil() {
				elem := args[0].Type().Elem()
				panic(value.RuntimeError(fmt.Sprintf("value method %v.%v called using nil *%s pointer", elem, args[2], elem.Name())))
			}
			return args[0]
		}
	}
	panic(&value.LimitError{Reason: "the built-in function " + name + " is not available in the shell"})
}

// asSliceFor views a string as a slice of the type of like.
func asSliceFor(like, v reflect.Value) reflect.Value {
	if v.Kind() != reflect.String {
		return v
	}
	return value.As(reflect.ValueOf(unsafe.Slice(unsafe.StringData(v.String()), v.Len())), like.Type())
}

func extreme(least bool, a, b reflect.Value) reflect.Value {
	var less bool
	switch {
	case a.CanFloat() && least:
		return reflect.ValueOf(min(a.Float(), b.Float()))
	case a.CanFloat():
		return reflect.ValueOf(max(a.Float(), b.Float()))
	case a.CanInt():
		less = a.Int() < b.Int()
	case a.CanUint():
		less = a.Uint() < b.Uint()
	default:
		less = a.String() < b.String()
	}
	if less == least {
		return a
	}
	return b
}

// appendPrinted formats v as the built-in print does.
func appendPrinted(line []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(line, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(line, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(line, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return append(line, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())...)
	}
	switch v.Kind() {
	case reflect.Bool:
		return strconv.AppendBool(line, v.Bool())
	case reflect.String:
		return append(line, v.String()...)
	case reflect.Slice:
		return fmt.Appendf(line, "[%d/%d]%#x", v.Len(), v.Cap(), v.Pointer())
	case reflect.Interface:
		x := (*value.Iface)(value.Addressable(v).Addr().UnsafePointer())
		return fmt.Appendf(line, "(%#x,%#x)", uintptr(x.Tab), uintptr(x.Data))
	case reflect.Struct, reflect.Array:
		panic(&value.LimitError{Reason: "print cannot print a " + v.Type().String() + "; use fmt.Println"})
	}
	return fmt.Appendf(line, "%#x", v.Pointer())
}
