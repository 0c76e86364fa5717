package column

import "unsafe"

// widenStep is how many numbers the assembly takes at a time.
const widenStep = 16

// widen sets out[i] to low + in[i].
func widen[T uint8 | uint16 | uint32](out []int64, in []T, low int64) {
	out, done := out[:len(in)], 0
	if vectorized && len(in) >= widenStep {
		done = len(in) / widenStep * widenStep
		widenAVX2(&out[0], unsafe.Pointer(&in[0]), done, int(unsafe.Sizeof(in[0])), low)
	}
	for i := done; i < len(in); i++ {
		out[i] = low + int64(in[i])
	}
}

// widenCodes sets out[i] to in[i].
func widenCodes(out []uint16, in []uint8) {
	out, done := out[:len(in)], 0
	if vectorized && len(in) >= widenStep {
		done = len(in) / widenStep * widenStep
		widenCodesAVX2(&out[0], &in[0], done)
	}
	for i := done; i < len(in); i++ {
		out[i] = uint16(in[i])
	}
}

// narrowCodes sets out[i] to in[i], and returns the greatest of in, taken as unsigned. If that needs over 16 bits, out is of no use.
func narrowCodes(out []uint16, in []int32) (greatest uint32) {
	out, done := out[:len(in)], 0
	if vectorized && len(in) >= widenStep {
		done = len(in) / widenStep * widenStep
		greatest = narrowCodesAVX2(&out[0], &in[0], done)
	}
	for i := done; i < len(in); i++ {
		out[i], greatest = uint16(in[i]), max(greatest, uint32(in[i]))
	}
	return greatest
}
