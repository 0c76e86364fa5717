package op

import (
	"cmp"
	"go/token"
	"math"
	"math/bits"
	"reflect"
)

type number interface{ int | uint | float64 }

func unsigned(t reflect.Type) bool { return reflect.Uint <= t.Kind() && t.Kind() <= reflect.Uintptr }

// pastInt reports whether t has values that an Int holds as negative. Smaller unsigned types can use the signed operations.
func pastInt(t reflect.Type) bool { return unsigned(t) && t.Size() == 8 }

// Arithmetic returns a binary operator on numbers of type t. Its result has yet to be narrowed.
func Arithmetic(operator token.Token, t reflect.Type) *Op {
	if CellsOf(t)[0].Class == Float {
		run := map[token.Token]Kernel{token.ADD: add[float64], token.SUB: subtract[float64], token.MUL: multiply[float64], token.QUO: divide[float64]}
		return plain(operator.String()+"f", 0, run[operator], Float)
	}
	name := operator.String()
	switch u := pastInt(t); {
	case operator == token.QUO && u:
		return plain("/u", Panics, divide[uint], Int)
	case operator == token.QUO:
		return plain(name, Panics, divideInts(false), Int)
	case operator == token.REM && u:
		return plain("%u", Panics, remainder[uint], Int)
	case operator == token.REM:
		return plain(name, Panics, divideInts(true), Int)
	case operator == token.SHR && u:
		return plain(">>u", 0, shiftRight[uint], Int)
	case operator == token.AND_NOT:
		return apply2(name, 0, func(a, b int) int { return a &^ b })
	}
	run := map[token.Token]Kernel{
		token.ADD: add[int], token.SUB: subtract[int], token.MUL: multiply[int],
		token.AND: and, token.OR: or, token.XOR: xor, token.SHL: shiftLeft, token.SHR: shiftRight[int],
	}
	return plain(name, 0, run[operator], Int)
}

func add[T number](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) + *(*T)(b.at(i))
	}
}

func subtract[T number](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) - *(*T)(b.at(i))
	}
}

func multiply[T number](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) * *(*T)(b.at(i))
	}
}

func divide[T number](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) / *(*T)(b.at(i))
	}
}

func remainder[T int | uint](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) % *(*T)(b.at(i))
	}
}

// divideInts is / or %. Many rows with one small divisor multiply by its reciprocal, which is exact for 32-bit numbers.
//
//go:noinline
func divideInts(giveRemainder bool) Kernel {
	general := divide[int]
	if giveRemainder {
		general = remainder[int]
	}
	return func(s *Site, sel []int32) {
		a, b, r := s.binary()
		d := get[int](b, sel[0])
		if b.stride != 0 || len(sel) < 4 || d < 2 || d > math.MaxUint32 {
			general(s, sel)
			return
		}
		reciprocal := math.MaxUint64/uint64(d) + 1
		for _, i := range sel {
			x := get[int](a, i)
			high, _ := bits.Mul64(uint64(x), reciprocal)
			q := int(high)
			if uint(x) > math.MaxUint32 {
				q = x / d
			}
			if giveRemainder {
				q = x - q*d
			}
			set(r, i, q)
		}
	}
}

func and(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, get[int](a, i)&get[int](b, i))
	}
}

func or(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, get[int](a, i)|get[int](b, i))
	}
}

func xor(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, get[int](a, i)^get[int](b, i))
	}
}

func shiftLeft(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, get[int](a, i)<<get[uint](b, i))
	}
}

func shiftRight[T int | uint](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) >> *(*uint)(b.at(i))
	}
}

// CheckShift returns its argument, and panics as a shift does if it is negative.
func CheckShift() *Op {
	return apply1("checkShift", Panics, func(n int) int {
		_ = 1 << n
		return n
	})
}

// Negate is the minus sign on a Float.
func Negate() *Op { return apply1("negate", 0, func(x float64) float64 { return -x }) }

// Narrow rounds or wraps a number to the type of a Narrow cell.
func Narrow(c Cell) *Op {
	if c.Class == Float {
		return apply1("float32", 0, func(x float64) float64 { return float64(float32(x)) })
	}
	o := plain("wrap", 0, wrap[int], Int)
	if unsigned(c.Type) {
		o = plain("wrapu", 0, wrap[uint], Int)
	}
	o.Imm = 64 - c.Type.Bits()
	return o
}

func wrap[T int | uint](s *Site, sel []int32) {
	a, r := s.unary()
	spare := s.imm & 63
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i)) << spare >> spare
	}
}

// Convert converts between an integer type and a floating-point one. Its result needs no narrowing.
func Convert(from, to reflect.Type) *Op {
	o := plain("convert "+from.Kind().String()+" "+to.Kind().String(), 0, nil, CellsOf(to)[0].Class)
	switch {
	case o.Out[0] == Float && unsigned(from):
		o.Run = convertTo[uint, float64](to)
	case o.Out[0] == Float:
		o.Run = convertTo[int, float64](to)
	default:
		o.Run = convertTo[float64, int](to)
	}
	return o
}

func convertTo[A, R number](t reflect.Type) Kernel {
	return map[reflect.Kind]Kernel{
		reflect.Int8: convert[A, int8, R], reflect.Int16: convert[A, int16, R], reflect.Int32: convert[A, int32, R],
		reflect.Uint8: convert[A, uint8, R], reflect.Uint16: convert[A, uint16, R], reflect.Uint32: convert[A, uint32, R],
		reflect.Int: convert[A, int, R], reflect.Int64: convert[A, int, R],
		reflect.Uint: convert[A, uint, R], reflect.Uint64: convert[A, uint, R], reflect.Uintptr: convert[A, uint, R],
		reflect.Float32: convert[A, float32, R], reflect.Float64: convert[A, float64, R],
	}[t.Kind()]
}

type anyNumber interface {
	number | int8 | int16 | int32 | uint8 | uint16 | uint32 | float32
}

func convert[A number, T anyNumber, R number](s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		*(*R)(r.at(i)) = R(T(*(*A)(a.at(i))))
	}
}

// Extreme returns the built-in min or max, by name, for two values of type t.
func Extreme(name string, t reflect.Type) *Op {
	switch class := CellsOf(t)[0].Class; {
	case class == String:
		return extreme[string](name, "s")
	case class == Float:
		return extreme[float64](name, "f")
	case unsigned(t):
		return extreme[uint](name, "u")
	}
	return extreme[int](name, "")
}

func extreme[T cmp.Ordered](name, suffix string) *Op {
	if name == "min" {
		return plain(name+suffix, 0, lesserOf[T], classFor[T]())
	}
	return plain(name+suffix, 0, greaterOf[T], classFor[T]())
}

func lesserOf[T cmp.Ordered](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = min(*(*T)(a.at(i)), *(*T)(b.at(i)))
	}
}

func greaterOf[T cmp.Ordered](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*T)(r.at(i)) = max(*(*T)(a.at(i)), *(*T)(b.at(i)))
	}
}

func squareRoot(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		set(r, i, math.Sqrt(get[float64](a, i)))
	}
}
