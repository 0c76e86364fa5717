//nolint:unconvert // converting a product keeps arm64 from fusing it with a sum, which would round otherwise
package op

import (
	"fmt"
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

// body runs the turns at the indexes from start to end, and returns s.
type body[T number] func(start, end int, d, x, y, z series[T]) T

// operand is one of a loop's registers.
type operand[T number] struct {
	lanes
	isSlice bool
}

// all returns a lane's values, and lowers end to their number.
func (o *operand[T]) all(i int32, end int) (series[T], int) {
	if p := o.at(i); !o.isSlice {
		return series[T]{p, 0}, end
	}
	h := (*Header)(o.at(i))
	return series[T]{h.Data, wordSize}, min(end, h.Len)
}

//go:noinline
func turns[T number](l Loop, run body[T]) Kernel {
	interleaves := (l.Formula == Dot || l.Formula == Squares) && l.IsSlice[1] && l.IsSlice[2]
	return func(s *Site, sel []int32) {
		counters, bounds, r := s.binary()
		var operands [4]operand[T]
		for k, isSlice := range l.IsSlice {
			operands[k] = operand[T]{s.In[2+k].lanes(), isSlice}
		}
		totals := s.Out[len(s.Out)-1].lanes() // the counter's, if there is no s
		if interleaves && len(sel) > 1 {
			sel = interleave[T](l, s, sel)
		}
		for _, i := range sel {
			counter, bound := get[int](counters, i), get[int](bounds, i)
			start, end := counter+l.IndexAhead, bound-l.TestAhead+l.IndexAhead
			d, end := operands[0].all(i, end)
			x, end := operands[1].all(i, end)
			y, end := operands[2].all(i, end)
			z, end := operands[3].all(i, end)
			if start < 0 || start > end || bound <= 0 {
				start, end = 0, 0
			}
			*(*T)(totals.at(i)) = run(start, end, d, x, y, z)
			set(r, i, counter+end-start)
		}
	}
}

// interleave takes the turns of Dot or Squares for four rows at once, which hides how long each addition
// takes, for as long as the rows are alike and share one of their slices. It returns the rows that are left.
func interleave[T number](l Loop, s *Site, sel []int32) []int32 {
	counters, bounds, r := s.binary()
	initial, own, shared, totals := s.In[2].lanes(), s.In[3].lanes(), s.In[4].lanes(), s.Out[1].lanes()
	if own.stride == 0 {
		own, shared = shared, own
	}
	if counters.stride != 0 || shared.stride != 0 || get[int](counters, 0)+l.IndexAhead != 0 {
		return sel
	}
	counter, isDot := get[int](counters, 0), l.Formula == Dot
	for y := get[[]T](shared, 0); len(sel) >= 4; sel = sel[4:] {
		i, j, k, m := sel[0], sel[1], sel[2], sel[3]
		a, b, c, d := get[[]T](own, i), get[[]T](own, j), get[[]T](own, k), get[[]T](own, m)
		bound := get[int](bounds, i)
		n := bound - l.TestAhead - counter
		if n <= 0 || n > min(len(y), len(a), len(b), len(c), len(d)) || get[int](bounds, j) != bound || get[int](bounds, k) != bound || get[int](bounds, m) != bound {
			break
		}
		p, q, u, v := get[T](initial, i), get[T](initial, j), get[T](initial, k), get[T](initial, m)
		a, b, c, d = a[:n], b[:n], c[:n], d[:n]
		if isDot {
			for at, w := range y[:n] {
				p, q, u, v = p+T(a[at]*w), q+T(b[at]*w), u+T(c[at]*w), v+T(d[at]*w)
			}
		} else {
			for at, w := range y[:n] {
				e, f, g, h := a[at]-w, b[at]-w, c[at]-w, d[at]-w
				p, q, u, v = p+T(e*e), q+T(f*f), u+T(g*g), v+T(h*h)
			}
		}
		for lane, total := range [...]T{p, q, u, v} {
			*(*T)(totals.at(sel[lane])), *(*int)(r.at(sel[lane])) = total, counter+n
		}
	}
	return sel
}

func formula[T number](f Formula) body[T] {
	return map[Formula]body[T]{
		Total: total[T], Dot: dot[T], Squares: squares[T], Assign: assign[T],
		Sum: sum[T], Difference: difference[T], Product: product[T], Quotient: quotient[T], AddProduct: addProduct[T],
	}[f]
}

func total[T number](start, end int, d, x, _, _ series[T]) T {
	s := *d.at(0)
	for k := start; k < end; k++ {
		s += *x.at(k)
	}
	return s
}

func dot[T number](start, end int, d, x, y, _ series[T]) T {
	s := *d.at(0)
	for k := start; k < end; k++ {
		s += T(*x.at(k) * *y.at(k))
	}
	return s
}

func squares[T number](start, end int, d, x, y, _ series[T]) T {
	s := *d.at(0)
	for k := start; k < end; k++ {
		gap := *x.at(k) - *y.at(k)
		s += T(gap * gap)
	}
	return s
}

func assign[T number](start, end int, d, x, _, _ series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k)
	}
	return 0
}

func sum[T number](start, end int, d, x, y, _ series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k) + *y.at(k)
	}
	return 0
}

func difference[T number](start, end int, d, x, y, _ series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k) - *y.at(k)
	}
	return 0
}

func product[T number](start, end int, d, x, y, _ series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k) * *y.at(k)
	}
	return 0
}

func quotient[T number](start, end int, d, x, y, _ series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k) / *y.at(k)
	}
	return 0
}

func addProduct[T number](start, end int, d, x, y, z series[T]) T {
	for k := start; k < end; k++ {
		*d.at(k) = *x.at(k) + T(*y.at(k)**z.at(k))
	}
	return 0
}
