package op

import (
	"fmt"
	"math"
	"slices"
	"unsafe"
)

// Ranges is a set of integers, as the ascending points at which membership
// changes. The first point is the least member.
type Ranges []int

// Between returns the integers from low to high, inclusive, of which there is at least one.
func Between(low, high int) Ranges {
	if high == math.MaxInt {
		return Ranges{low}
	}
	return Ranges{low, high + 1}
}

func (r Ranges) has(x int) bool {
	before, found := slices.BinarySearch(r, x)
	return (before+count(found))%2 == 1
}

// Combine returns the integers of which keep holds, given whether they are in r and in other.
func (r Ranges) Combine(other Ranges, keep func(inR, inOther bool) bool) (combined Ranges) {
	for _, x := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(Ranges{math.MinInt}, r, other)))) {
		if keep(r.has(x), other.has(x)) != (len(combined)%2 == 1) {
			combined = append(combined, x)
		}
	}
	return combined
}

// Test returns the operation that says whether an Int is in r. Bytes and status codes are looked up in a table.
//
//go:noinline
func (r Ranges) Test() *Op {
	if len(r) == 1 {
		return rangeTest(r, r[0], math.MaxInt)
	}
	if len(r) == 2 {
		return rangeTest(r, r[0], r[1]-1)
	}
	var small [1024]bool
	for x := range small {
		small[x] = r.has(x)
	}
	return test(fmt.Sprint("in ", r), 0, func(s *Site, sel []int32, f Fork) (n int) {
		a := s.a.lanes()
		for k, i := range sel {
			if x := get[int](a, i); uint(x) < uint(len(small)) {
				n = f.deal(k, n, i, small[x])
			} else {
				n = f.deal(k, n, i, r.has(x))
			}
		}
		return n
	})
}

//go:noinline
func rangeTest(r Ranges, low, high int) *Op {
	within := func(s *Site, sel []int32, f Fork) (n int) {
		a, span := s.a.lanes(), uint(high-low)
		for k, i := range sel {
			n = f.deal(k, n, i, uint(get[int](a, i)-low) <= span)
		}
		return n
	}
	return numberTest(fmt.Sprint("in ", r), func(s *Site, sel []int32, f Fork) int {
		if s.a.Stride == 0 || len(sel) < 8 {
			return within(s, sel, f)
		}
		return dealColumn(s, sel, f, s.a, low, high, within)
	})
}

// Within tests whether its first argument, a number of the given class, lies between the other two, which are
// the same in every row. Each bound is itself outside if it is strict.
func Within(c Class, strictLow, strictHigh bool) *Op {
	name := fmt.Sprint("within ", c, strictLow, strictHigh)
	if c == Float {
		return numberTest(name, within(strictLow, strictHigh, math.Inf(-1), math.Inf(1), math.Nextafter))
	}
	return numberTest(name, within(strictLow, strictHigh, math.MinInt, math.MaxInt, nextInt))
}

//go:noinline
func within[T int | float64](strictLow, strictHigh bool, least, greatest T, next func(x, towards T) T) Test {
	bounds := func(s *Site) (low, high T, some bool) {
		low, high = *(*T)(s.b.Data), *(*T)(s.In[2].Data)
		some = (!strictLow || low < greatest) && (!strictHigh || high > least)
		if strictLow {
			low = next(low, greatest)
		}
		if strictHigh {
			high = next(high, least)
		}
		return low, high, some && low <= high
	}
	general := func(s *Site, sel []int32, f Fork) (n int) {
		low, high, _ := bounds(s)
		a := s.a.lanes()
		for k, i := range sel {
			x := *(*T)(a.at(i))
			n = f.deal(k, n, i, count(low <= x)&count(x <= high) != 0)
		}
		return n
	}
	return func(s *Site, sel []int32, f Fork) int {
		low, high, some := bounds(s)
		switch {
		case !some:
			return AllNo
		case s.a.Stride == 0:
			return general(s, sel, f)
		}
		return dealColumn(s, sel, f, s.a, low, high, general)
	}
}

// dealColumn deals the lanes of a register that varies by whether they lie from low to high. Rest is the same test, for what vector instructions leave.
func dealColumn[T int | float64](s *Site, sel []int32, f Fork, column *Reg, low, high T, rest Test) int {
	if s.bits != nil {
		markWithin(s.bits, unsafe.Slice((*T)(column.Data), len(sel)), low, high)
		return AllNo // Mark has no lane left to set
	}
	wanted := f
	if s.OnlyYes {
		wanted.No = nil
	}
	dealt, yes := dealRange(column.Data, sel, s.dense(column, sel), low, high, wanted)
	if dealt == len(sel) {
		return yes
	}
	return yes + rest(s, sel[dealt:], f.after(dealt, yes))
}
