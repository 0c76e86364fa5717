package eval

import (
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

func (e *emitter) convert(v *ssa.Convert) {
	from, to := e.shapeOf(v.X), e.shapeOf(v)
	isInteger := func(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }
	switch {
	case from == to:
		e.move(to, e.operand(v), e.operand(v.X))
	case isInteger(from) && (isInteger(to) || to.Kind() == reflect.Float64):
		e.printf("%s = %s(%s)", e.spell(v), to, e.variable(v.X, 0))
	default:
		e.call(v, conversion(e.erase(v.X), e.erase(v)), e.operand(v.X))
	}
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
