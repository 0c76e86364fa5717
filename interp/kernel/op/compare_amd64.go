//go:build !purego

package op

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

//go:noescape
func dealIntsAVX2(values *int, sel *int32, groups int, dense bool, low, high int, f Fork, positions *[256][8]uint8) int

//go:noescape
func dealFloatsAVX2(values *float64, sel *int32, groups int, dense bool, low, high float64, f Fork, positions *[256][8]uint8) int

// positions lists the bits that are set in each byte.
var positions = sync.OnceValue(func() *[256][8]uint8 {
	var table [256][8]uint8
	for mask := range table {
		for k, rest := 0, uint8(mask); rest != 0; k, rest = k+1, rest&(rest-1) {
			table[mask][k] = uint8(bits.TrailingZeros8(rest))
		}
	}
	return &table
})

// dealRange deals the first of the lanes by whether they lie from low to high, and returns how many it dealt, and how many to Yes.
// No may be nil.
func dealRange[T int | float64](values unsafe.Pointer, sel []int32, dense bool, low, high T, f Fork) (dealt, yes int) {
	groups := len(sel) / 8
	if groups == 0 || !scan.Vectorized() {
		return 0, 0
	}
	if _, isInt := any(low).(int); isInt {
		return 8 * groups, dealIntsAVX2((*int)(values), &sel[0], groups, dense, int(low), int(high), f, positions())
	}
	return 8 * groups, dealFloatsAVX2((*float64)(values), &sel[0], groups, dense, float64(low), float64(high), f, positions())
}

//go:noescape
func selectCodesAVX2(rows *int32, codes *uint16, groups int, low, span int, positions *[256][8]uint8) int

// selectRange lists in rows those of the first codes that lie from low to high, and returns how many it read and listed.
func selectRange(rows []int32, codes []uint16, low, high int) (read, listed int) {
	groups := len(codes) / 32
	if groups == 0 || !scan.Vectorized() {
		return 0, 0
	}
	return 32 * groups, selectCodesAVX2(&rows[0], &codes[0], groups, low, high-low, positions())
}

//go:noescape
func markIntsAVX2(bits *uint64, values *int, groups int, low, high int)

//go:noescape
func markFloatsAVX2(bits *uint64, values *float64, groups int, low, high float64)

// markRange marks those of the first of n values that lie from low to high, and returns how many it read.
func markRange[T int | float64](bits []uint64, values unsafe.Pointer, n int, low, high T) (read int) {
	groups := n / 8
	if groups == 0 || !scan.Vectorized() {
		return 0
	}
	if _, isInt := any(low).(int); isInt {
		markIntsAVX2(&bits[0], (*int)(values), groups, int(low), int(high))
	} else {
		markFloatsAVX2(&bits[0], (*float64)(values), groups, float64(low), float64(high))
	}
	return 8 * groups
}

//go:noescape
func listMarksAVX2(lanes *int32, marks *uint64, halves int, positions *[256][8]uint8) int

// listMarks is List, where the processor has the instructions.
func listMarks(room []int32, marks []uint64) (listed int, ok bool) {
	if !scan.Vectorized() {
		return 0, false
	}
	return listMarksAVX2(&room[0], &marks[0], 2*len(marks), positions()), true
}

// affixTest is what dealAffixAVX2 compares rows with.
type affixTest struct {
	// The wanted bytes start want[32:], and so end want[len:32+len]. Other fails to start with them.
	want  [64]byte
	other [32]byte
	len   int
	// A row may have up to mostSpare more bytes, and those in skip come before the ones to compare.
	mostSpare, skip int
}

//go:noescape
func dealAffixAVX2(values *string, sel *int32, n int, t *affixTest, f Fork) int

// dealAffixByVector is affix.test against one string, where that fits a vector and the processor has the instructions.
func dealAffixByVector(where affix, values unsafe.Pointer, want string, sel []int32, f Fork) (yes int, ok bool) {
	t := affixTest{len: len(want), mostSpare: count(where != wholly) << 62, skip: -count(where == atEnd)}
	if want == "" || len(want) > len(t.other) || !scan.Vectorized() {
		return 0, false
	}
	copy(t.want[32:], want)
	t.other[0] = ^want[0]
	return dealAffixAVX2((*string)(values), &sel[0], len(sel), &t, f), true
}
