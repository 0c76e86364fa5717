package op

import (
	"cmp"
	"math"
	"reflect"
	"time"
	"unsafe"
)

// Less returns < for values of type t, or <= if orEqual is set.
func Less(t reflect.Type, orEqual bool) *Op {
	name, r := "<", below
	if orEqual {
		name, r = "<=", atMost
	}
	switch class := CellsOf(t)[0].Class; {
	case class == String:
		return test(name+"s", Costly, [...]Test{less[string], lessOrEqual[string]}[r])
	case class == Float:
		return numberTest(name+"f", compareFloats(r))
	case pastInt(t):
		return test(name+"u", 0, [...]Test{less[uint], lessOrEqual[uint]}[r])
	}
	return numberTest(name, compareInts(r))
}

func less[T cmp.Ordered](s *Site, sel []int32, f Fork) (n int) {
	a, b := s.a.lanes(), s.b.lanes()
	for k, i := range sel {
		n = f.deal(k, n, i, *(*T)(a.at(i)) < *(*T)(b.at(i)))
	}
	return n
}

func lessOrEqual[T cmp.Ordered](s *Site, sel []int32, f Fork) (n int) {
	a, b := s.a.lanes(), s.b.lanes()
	for k, i := range sel {
		n = f.deal(k, n, i, *(*T)(a.at(i)) <= *(*T)(b.at(i)))
	}
	return n
}

// Equal returns == for a class. A Slice or an Interface is equal to another if both
// start with the same word, which serves only to compare it with nil.
func Equal(c Class) *Op {
	switch c {
	case Bool:
		return test("==b", 0, equal[bool])
	case Int:
		return numberTest("==", compareInts(same))
	case Float:
		return numberTest("==f", compareFloats(same))
	case String:
		return test("==s", Costly, wholly.test)
	case Time:
		return apply2("==t", 0, func(a, b time.Time) bool { return a == b }) //nolint:staticcheck // the user wrote ==
	}
	return test("==p", 0, equal[unsafe.Pointer])
}

func equal[T bool | int | float64 | unsafe.Pointer](s *Site, sel []int32, f Fork) (n int) {
	a, b := s.a.lanes(), s.b.lanes()
	for k, i := range sel {
		n = f.deal(k, n, i, *(*T)(a.at(i)) == *(*T)(b.at(i)))
	}
	return n
}

// IsTrue is the Test by which a branch reads a Bool.
//
//go:noinline
func IsTrue() *Op {
	return test("isTrue", 0, func(s *Site, sel []int32, f Fork) (n int) {
		a := s.a.lanes()
		for k, i := range sel {
			n = f.deal(k, n, i, get[bool](a, i))
		}
		return n
	})
}

// Not is the operator !.
func Not() *Op { return plain("not", 0, not, Bool) }

func not(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		set(r, i, !get[bool](a, i))
	}
}

// Both is && with both of its operands evaluated.
func Both() *Op { return apply2("both", 0, func(a, b bool) bool { return a && b }) }

// relation is <, <= or ==.
type relation uint8

const (
	below relation = iota
	atMost
	same
)

// compareNumbers is the Test of a relation. When many lanes meet one number, the
// lanes that pass are a range of values, which vector instructions can find.
//
//go:noinline
func compareNumbers[T int | float64](r relation, least, greatest T, next func(x, towards T) T) Test {
	general := [...]Test{less[T], lessOrEqual[T], equal[T]}[r]
	return func(s *Site, sel []int32, f Fork) int {
		column, number, far := s.a, s.b, least
		if s.a.Stride == 0 {
			column, number, far = s.b, s.a, greatest
		}
		if number.Stride != 0 || column.Stride == 0 || len(sel) < 8 {
			return general(s, sel, f)
		}
		near := *(*T)(number.Data)
		switch {
		case r == same:
			far = near
		case r == below && near == far:
			return AllNo
		case r == below:
			near = next(near, far)
		}
		return dealColumn(s, sel, f, column, min(near, far), max(near, far), general)
	}
}

func compareInts(r relation) Test {
	return compareNumbers(r, math.MinInt, math.MaxInt, nextInt)
}

func nextInt(x, towards int) int { return x + cmp.Compare(towards, x) }

func compareFloats(r relation) Test {
	return compareNumbers(r, math.Inf(-1), math.Inf(1), math.Nextafter)
}
