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

// body runs n turns, and returns s.
type body[T number] func(n int, d, x, y, z series[T]) T

// operand is one of a loop's registers.
type operand[T number] struct {
	lanes
	isSlice bool
}

// from returns a lane's values from an index on, and lowers n to their number.
func (o *operand[T]) from(i int32, start, n int) (series[T], int) {
	p := o.at(i)
	if !o.isSlice {
		return series[T]{p, 0}, n
	}
	if h := (*Header)(p); start < h.Len {
		return series[T]{unsafe.Add(h.Data, start*wordSize), wordSize}, min(n, h.Len-start)
	}
	return series[T]{}, 0
}

func turns[T number](l Loop, run body[T]) Kernel {
	return func(s *Site, sel []int32) {
		counters, bounds, r := s.binary()
		var operands [4]operand[T]
		for k, isSlice := range l.IsSlice {
			operands[k] = operand[T]{s.In[2+k].lanes(), isSlice}
		}
		totals := s.Out[len(s.Out)-1].lanes() // the counter's, if there is no s
		for _, i := range sel {
			counter, bound := get[int](counters, i), get[int](bounds, i)
			start, n := counter+l.IndexAhead, max(bound-l.TestAhead-counter, 0)
			if uint(start) > math.MaxInt32 || bound <= 0 {
				start, n = 0, 0
			}
			d, n := operands[0].from(i, start, n)
			x, n := operands[1].from(i, start, n)
			y, n := operands[2].from(i, start, n)
			z, n := operands[3].from(i, start, n)
			*(*T)(totals.at(i)) = run(n, d, x, y, z)
			set(r, i, counter+n)
		}
	}
}

func formula[T number](f Formula) body[T] {
	return map[Formula]body[T]{
		Total: total[T], Dot: dot[T], Squares: squares[T], Assign: assign[T],
		Sum: sum[T], Difference: difference[T], Product: product[T], Quotient: quotient[T], AddProduct: addProduct[T],
	}[f]
}

func total[T number](n int, d, x, _, _ series[T]) T {
	s := *d.at(0)
	for k := range n {
		s += *x.at(k)
	}
	return s
}

func dot[T number](n int, d, x, y, _ series[T]) T {
	s := *d.at(0)
	for k := range n {
		s += T(*x.at(k) * *y.at(k))
	}
	return s
}

func squares[T number](n int, d, x, y, _ series[T]) T {
	s := *d.at(0)
	for k := range n {
		gap := *x.at(k) - *y.at(k)
		s += T(gap * gap)
	}
	return s
}

func assign[T number](n int, d, x, _, _ series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k)
	}
	return 0
}

func sum[T number](n int, d, x, y, _ series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k) + *y.at(k)
	}
	return 0
}

func difference[T number](n int, d, x, y, _ series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k) - *y.at(k)
	}
	return 0
}

func product[T number](n int, d, x, y, _ series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k) * *y.at(k)
	}
	return 0
}

func quotient[T number](n int, d, x, y, _ series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k) / *y.at(k)
	}
	return 0
}

func addProduct[T number](n int, d, x, y, z series[T]) T {
	for k := range n {
		*d.at(k) = *x.at(k) + T(*y.at(k)**z.at(k))
	}
	return 0
}
