package op

import (
	"fmt"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/function"
)

// Pack makes an interface of its two words.
//
//go:noinline
func Pack() *Op {
	return plain("pack", 0, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		for _, i := range sel {
			set(r, i, Words{get[unsafe.Pointer](a, i), get[unsafe.Pointer](b, i)})
		}
	}, Interface)
}

// Unpack gives the second word of an interface.
func Unpack() *Op { return apply1("unpack", 0, func(w Words) unsafe.Pointer { return w.Data }) }

// Method gives, for an interface that is not nil, its k-th method as a func value, and the receiver to pass it.
//
//go:noinline
func Method(k int) *Op {
	o := plain("method", 0, func(s *Site, sel []int32) {
		for _, i := range sel {
			w := get[Words](s.a.lanes(), i)
			set(s.r.lanes(), i, native.MethodAt(w.Type, k))
			set(s.Out[1].lanes(), i, w.Data)
		}
	}, Pointer, Pointer)
	o.Imm = k
	return o
}

// ToAny converts an interface with methods to an empty one.
//
//go:noinline
func ToAny() *Op {
	return plain("toAny", 0, func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			w := get[Words](a, i)
			if w.Type != nil {
				w.Type = native.ConcreteWord(w.Type)
			}
			set(r, i, w)
		}
	}, Interface)
}

// EqualAny is == for empty interfaces.
//
//go:noinline
func EqualAny() *Op {
	return test("==any", Panics, func(s *Site, sel []int32, f Fork) (n int) {
		a, b := s.a.lanes(), s.b.lanes()
		for k, i := range sel {
			n = f.deal(k, n, i, get[any](a, i) == get[any](b, i))
		}
		return n
	})
}

// FromAny converts an empty interface to one of type t, which is nil if a method is missing.
//
//go:noinline
func FromAny(u *value.Universe, t value.InterfaceType) *Op {
	o := plain("fromAny", 0, func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			set(r, i, t.From(u.Current(get[any](a, i))))
		}
	}, Interface)
	o.Type = t.Go
	return o
}

// Assert gives the second word of an empty interface and true if it holds a value of the
// given type, and otherwise the second word of that type's zero value and false. A type
// that involves the user's may have had other type words.
//
//go:noinline
func Assert(t *value.Concrete, users bool) *Op {
	boxed := t.Box(reflect.New(t.Go).UnsafePointer())
	zero := *(*Words)(unsafe.Pointer(&boxed))
	return &Op{Name: "assert", Type: t.Go, Out: []Class{Pointer, Bool}, Run: func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			w := get[Words](a, i)
			ok := w.Type == zero.Type || users && w.Type != nil && t.Holds(get[any](a, i))
			if !ok {
				w = zero
			}
			set(r, i, w.Data)
			set(s.Out[1].lanes(), i, ok)
		}
	}}
}

// CheckAssertion panics unless its first argument is true. Its second is the empty interface that was asserted.
//
//go:noinline
func CheckAssertion(from, to reflect.Type) *Op {
	return &Op{Name: "checkAssertion", Flags: Panics, Type: to, Run: func(s *Site, sel []int32) {
		for _, i := range sel {
			if !get[bool](s.a.lanes(), i) {
				panic(value.AssertionError(get[any](s.b.lanes(), i), from, to))
			}
		}
	}}
}

// IsClosure reports whether a func value is the interpreter's, and runs fn.
func IsClosure(fn *ssa.Function) *Op {
	return apply1(fmt.Sprintf("is %p", fn), 0, func(f unsafe.Pointer) bool {
		closure := value.ClosureAt(f)
		return closure != nil && closure.Fn == fn
	})
}

// Binding gives the address of the k-th binding of a func value that IsClosure.
func Binding(k int) *Op {
	return apply1(fmt.Sprint("binding ", k), Reads, func(f unsafe.Pointer) unsafe.Pointer {
		return value.ClosureAt(f).Bindings[k].Addr().UnsafePointer()
	})
}

// BroadcastValue gives the address of the value of a *function.Broadcast.
func BroadcastValue() *Op {
	return apply1("broadcast", Panics, func(b *function.Broadcast) unsafe.Pointer { return b.Value.Addr().UnsafePointer() })
}

// Accumulate adds an Int or a Float to a *function.Accumulator.
//
//go:noinline
func Accumulate(c Class) *Op {
	return plain(fmt.Sprint("accumulate", c), Writes|Impure, func(s *Site, sel []int32) {
		a, b := s.a.lanes(), s.b.lanes()
		for _, i := range sel {
			if to := get[*function.Accumulator](a, i); c == Int {
				s.Task.Added.Add(to, get[int](b, i), 0)
			} else {
				s.Task.Added.Add(to, 0, get[float64](b, i))
			}
		}
	})
}
