package op

import (
	"fmt"
	"math"
	"unsafe"
)

// Formula is the body of a counted loop over slices of numbers. Each of its
// operands is an element at the loop's index, or a number that does not change.
type Formula string

// The formulas. s is a running total, and d an element that is stored.
const (
	Total      Formula = "s += x"
	Dot        Formula = "s += x*y"
	Squares    Formula = "s += (x-y)*(x-y)"
	Assign     Formula = "d = x"
	Sum        Formula = "d = x+y"
	Difference Formula = "d = x-y"
	Product    Formula = "d = x*y"
	Quotient   Formula = "d = x/y"
	AddProduct Formula = "d = x+y*z"
)

// Loop is a counted loop, which takes a turn while counter+TestAhead < bound, at index counter+IndexAhead.
type Loop struct {
	Formula               Formula
	Class                 Class // Int or Float
	TestAhead, IndexAhead int
	// IsSlice says which of the arguments after the counter and the bound are slices.
	IsSlice []bool
}

// Turns takes as many turns of the loop as stay inside its slices. Its arguments are the counter,
// the bound, s or d's slice, and then x, y and z. It gives the counter, and s if there is one.
func (l Loop) Turns() *Op {
	o := &Op{Name: fmt.Sprint("turns ", l), Flags: Reads, Out: []Class{Int, l.Class}}
	if l.IsSlice[0] {
		o.Flags, o.Out = Reads|Writes, o.Out[:1]
	}
	if l.Class == Int {
		o.Run = turns(l, formula[int](l.Formula))
	} else {
		o.Run = turns(l, formula[float64](l.Formula))
	}
	return o
}

// series is the values of an operand, turn after turn.
type series[T number] struct {
	data   unsafe.Pointer
	stride int
}

func (s series[T]) at(k int) *T { return (*T)(unsafe.Add(s.data, k*s.stride)) }

// body runs n turns over the operands, of which the first is s or d, and returns s.
type body[T number] func(v *[4]series[T], n int) T

func turns[T number](l Loop, run body[T]) Kernel {
	return func(s *Site, sel []int32) {
		counters, bounds, r := s.binary()
		var operands [4]series[T]
		for _, i := range sel {
			counter, bound := get[int](counters, i), get[int](bounds, i)
			start, n := counter+l.IndexAhead, bound-l.TestAhead-counter
			if start < 0 || start > math.MaxInt32 || bound <= 0 {
				n = 0
			}
			for k, isSlice := range l.IsSlice {
				p := s.In[2+k].At(i)
				if h := (*Header)(p); !isSlice {
					operands[k] = series[T]{p, 0}
				} else if n = min(n, h.Len-start); n > 0 {
					operands[k] = series[T]{unsafe.Add(h.Data, start*wordSize), wordSize}
				}
			}
			n = max(n, 0)
			if total := run(&operands, n); !l.IsSlice[0] {
				*(*T)(s.Out[1].At(i)) = total
			}
			set(r, i, counter+n)
		}
	}
}

func formula[T number](f Formula) body[T] {
	return map[Formula]body[T]{
		Total: func(v *[4]series[T], n int) T {
			s, x := *v[0].at(0), v[1]
			for k := range n {
				s += *x.at(k)
			}
			return s
		},
		Dot: func(v *[4]series[T], n int) T {
			s, x, y := *v[0].at(0), v[1], v[2]
			for k := range n {
				s += T(*x.at(k) * *y.at(k))
			}
			return s
		},
		Squares: func(v *[4]series[T], n int) T {
			s, x, y := *v[0].at(0), v[1], v[2]
			for k := range n {
				d := *x.at(k) - *y.at(k)
				s += T(d * d)
			}
			return s
		},
		Assign: func(v *[4]series[T], n int) T {
			d, x := v[0], v[1]
			for k := range n {
				*d.at(k) = *x.at(k)
			}
			return 0
		},
		Sum: func(v *[4]series[T], n int) T {
			d, x, y := v[0], v[1], v[2]
			for k := range n {
				*d.at(k) = *x.at(k) + *y.at(k)
			}
			return 0
		},
		Difference: func(v *[4]series[T], n int) T {
			d, x, y := v[0], v[1], v[2]
			for k := range n {
				*d.at(k) = *x.at(k) - *y.at(k)
			}
			return 0
		},
		Product: func(v *[4]series[T], n int) T {
			d, x, y := v[0], v[1], v[2]
			for k := range n {
				*d.at(k) = *x.at(k) * *y.at(k)
			}
			return 0
		},
		Quotient: func(v *[4]series[T], n int) T {
			d, x, y := v[0], v[1], v[2]
			for k := range n {
				*d.at(k) = *x.at(k) / *y.at(k)
			}
			return 0
		},
		AddProduct: func(v *[4]series[T], n int) T {
			d, x, y, z := v[0], v[1], v[2], v[3]
			for k := range n {
				*d.at(k) = *x.at(k) + T(*y.at(k)**z.at(k))
			}
			return 0
		},
	}[f]
}
