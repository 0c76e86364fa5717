package shuffle

import (
	"math"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

const signBit = 1 << 63

// floatWord maps floats to integers in the same order, with NaN first and -0 as 0.
func floatWord(x float64) uint64 {
	if x != x {
		return 0
	}
	w := math.Float64bits(x + 0)
	return w ^ (uint64(int64(w)>>63) | signBit)
}

// isWord reports whether a value of kind k fits one word: see wordAt.
func isWord(k column.Kind) bool { return k == column.Bool || k.Numeric() }

// wordAt maps a bool or number to an integer, so that equal keys give equal words, in the keys' order.
func wordAt(k column.Kind, p unsafe.Pointer) uint64 {
	switch k {
	case column.Int64:
		return *(*uint64)(p) ^ signBit
	case column.Float64:
		return floatWord(*(*float64)(p))
	case column.Int8:
		return uint64(*(*int8)(p)) ^ signBit
	case column.Int16:
		return uint64(*(*int16)(p)) ^ signBit
	case column.Int32:
		return uint64(*(*int32)(p)) ^ signBit
	case column.Bool, column.Uint8:
		return uint64(*(*uint8)(p))
	case column.Uint16:
		return uint64(*(*uint16)(p))
	case column.Uint32:
		return uint64(*(*uint32)(p))
	case column.Float32:
		return floatWord(float64(*(*float32)(p)))
	default:
		return *(*uint64)(p)
	}
}

// loadWords sets out to the word of each row of v.
func loadWords(out []uint64, v *column.Vector) {
	switch kind := v.Type.Kind; kind {
	case column.Int64:
		for i, x := range column.Values[uint64](v)[:len(out)] {
			out[i] = x ^ signBit
		}
	case column.Float64:
		for i, x := range column.Values[float64](v)[:len(out)] {
			out[i] = floatWord(x)
		}
	default:
		data, size := v.Data(), int(v.Type.Size)
		for i := range out {
			out[i] = wordAt(kind, unsafe.Add(data, i*size))
		}
	}
}

// SetFloat stores x at p as a number of type t, converting it as Go does.
func SetFloat(t *column.Type, p unsafe.Pointer, x float64) {
	switch {
	case t.Kind.Float():
		setWord(t, p, floatWord(x))
	case t.Kind.Signed():
		setWord(t, p, uint64(int64(x))^signBit)
	default:
		setWord(t, p, uint64(x))
	}
}

// setWord is the inverse of wordAt.
func setWord(t *column.Type, p unsafe.Pointer, w uint64) {
	if t.Kind.Float() {
		x := math.Float64frombits(w ^ (uint64(int64(^w)>>63) | signBit))
		if w = math.Float64bits(x); t.Kind == column.Float32 {
			w = uint64(math.Float32bits(float32(x)))
		}
	} else if t.Kind.Signed() {
		w ^= signBit
	}
	copy(unsafe.Slice((*byte)(p), t.Size), unsafe.Slice((*byte)(unsafe.Pointer(&w)), 8))
}
