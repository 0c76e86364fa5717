package eval

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
)

// The operators are what yaegi itself computes. Each test runs one generic
// function both compiled and in the shell, for every type and on awkward values.

type integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | uintptr
}

func integerOperators[T integer](a, b T) (out []any) {
	far := 70
	out = append(out, a+b, a-b, a*b, a&b, a|b, a^b, a&^b, -a, ^a, a+100, 100-a, a*3, a&^5, a/3, a%3, a<<3, a>>3, a<<far, a>>far, min(a, b), max(a, 5))
	if b != 0 {
		out = append(out, a/b, a%b, 100/b)
	}
	if b >= 0 {
		out = append(out, a<<b, a>>b, T(1)<<b)
	}
	return append(out, string(rune(a)))
}

func realOperators[T integer | float32 | float64](a, b T) (out []any) {
	out = append(out, a+b, a-b, a*b, -a, a/7, a == b, a != b, a < b, a <= b, a > b, a >= b, a < 5, 5 < a, a == 1, float32(a), float64(a))
	if a == a && a >= 0 && a < 127 || T(1)/2 == 0 {
		out = append(out, int8(a), uint8(a), int16(a), uint16(a), int32(a), uint32(a), int64(a), uint64(a), int(a), uintptr(a))
	}
	if a < b {
		out = append(out, "less")
	} else if a >= b {
		out = append(out, "no less")
	}
	return out
}

func complexOperators[T complex64 | complex128](a, b T) []any {
	return []any{a + b, a - b, a * b, a / b, -a, a * 2, a == b, a != b, complex64(a), complex128(a)}
}

func same[T comparable](a, b T) bool { return a == b }

func stringOperators[T ~string](a, b T) []any {
	return []any{a + b, "x" + a, a + "x", a == b, a != b, a < b, a <= b, a > b, a >= b, a == "a", "a" < b, len(a), []rune(a), min(a, b), !same(a, b)}
}

func compare[T any](t *testing.T, m *Machine, name string, compiled func(a, b T) []any, samples ...T) {
	t.Helper()
	interpreted := mustRun(t, m, fmt.Sprintf("%s[%T]", name, samples[0])).Values[0].Value.Interface().(func(a, b T) []any)
	for _, a := range samples {
		for _, b := range samples {
			if got, want := fmt.Sprintf("%#v", interpreted(a, b)), fmt.Sprintf("%#v", compiled(a, b)); got != want {
				t.Fatalf("%s[%T](%v, %v):\ngot  %s\nwant %s", name, a, a, b, got, want)
			}
		}
	}
}

func compareIntegers[T integer](t *testing.T, m *Machine) {
	halfUlp := 25 // of a float32, so that rounding twice would show
	top := T(1) << (reflect.TypeFor[T]().Bits() - 1)
	samples := []T{0, 1, 7, 64, ^T(0), ^T(6), top, top - 1, top>>1 + top>>halfUlp + 1}
	compare(t, m, "integerOperators", integerOperators[T], samples...)
	compare(t, m, "realOperators", realOperators[T], samples...)
}

func TestOperatorsMatchCompiledGo(t *testing.T) {
	m := newMachine(t, Options{})
	_, functions, _ := strings.Cut(fileText(t, "operators_test.go"), "\ntype integer")
	functions, _, _ = strings.Cut(functions, "\nfunc compare[")
	mustRun(t, m, "type integer"+functions)
	for _, test := range []func(*testing.T, *Machine){
		compareIntegers[int], compareIntegers[int8], compareIntegers[int16], compareIntegers[int32], compareIntegers[int64],
		compareIntegers[uint], compareIntegers[uint8], compareIntegers[uint16], compareIntegers[uint32], compareIntegers[uint64], compareIntegers[uintptr],
	} {
		test(t, m)
	}
	negativeZero := math.Copysign(0, -1)
	compare(t, m, "realOperators", realOperators[float64], 0, negativeZero, 0.1, -2.5, 126.9, 1e308, 5e-324, math.Inf(1), math.NaN())
	compare(t, m, "realOperators", realOperators[float32], 0, float32(negativeZero), 0.1, -2.5, 16777217, 3e38, 1e-45, float32(math.NaN()))
	compare(t, m, "complexOperators", complexOperators[complex128], 0, 1+2i, -0.5i, 3)
	compare(t, m, "complexOperators", complexOperators[complex64], 0, 1+2i, -0.5i, 3)
	compare(t, m, "stringOperators", stringOperators[string], "", "a", "ab", "é\xff")
}
