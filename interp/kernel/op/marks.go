package op

import (
	"math/bits"
	"unsafe"
)

// Mark sets a bit for each lane that passes the Site's Test, given all the lanes of a batch.
func (s *Site) Mark(bits []uint64, all []int32) {
	clear(bits)
	s.bits = bits
	yes, _ := s.fork(all)
	s.bits = nil
	for _, i := range yes {
		bits[i/64] |= 1 << (i % 64)
	}
}

// markWithin sets the bits, which are clear, of the values from low to high.
func markWithin[T int | float64](bits []uint64, values []T, low, high T) {
	for i := markRange(bits, unsafe.Pointer(&values[0]), len(values), low, high); i < len(values); i++ {
		bits[i/64] |= uint64(count(low <= values[i])&count(values[i] <= high)) << (i % 64)
	}
}

// List writes the lanes whose bits are set, in order, to room, which has a place for every bit.
func List(room []int32, marks []uint64) []int32 {
	if n, ok := listMarks(room[:64*len(marks)], marks); ok {
		return room[:n]
	}
	lanes := room[:0]
	for k, word := range marks {
		for ; word != 0; word &= word - 1 {
			lanes = append(lanes, int32(64*k+bits.TrailingZeros64(word)))
		}
	}
	return lanes
}
