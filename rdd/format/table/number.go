package table

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/internal/swar"
)

// appendScalar appends a boolean or a number.
func appendScalar(dst []byte, kind column.Kind, value unsafe.Pointer) []byte {
	switch kind {
	case column.Int64:
		return appendInt(dst, *(*int64)(value))
	case column.Float64:
		return appendFloat(dst, *(*float64)(value), 64)
	case column.Float32:
		return appendFloat(dst, float64(*(*float32)(value)), 32)
	case column.Bool:
		return strconv.AppendBool(dst, *(*bool)(value))
	case column.Uint64:
		return strconv.AppendUint(dst, *(*uint64)(value), 10)
	}
	return appendInt(dst, Integer(kind, value))
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// appendInt is strconv.AppendInt, with no branch on the length of a number of up to eight digits.
func appendInt(dst []byte, n int64) []byte {
	if uint64(n) >= 1e8 {
		return strconv.AppendInt(dst, n, 10)
	}
	// Counting the digits apart from spelling them lets the next cell start before this one is done.
	length := bits.Len64(uint64(n)) * 1233 >> 12
	if n|1 >= powersOfTen[length] {
		length++
	}
	return appendWord(dst, (eightDigits(uint64(n))|'0'*swar.Ones)>>((64-8*length)&63), length)
}

// eightDigits spreads n over eight bytes, its first digit lowest.
func eightDigits(n uint64) uint64 {
	w := n/10000 | n%10000<<32
	hundreds := w * 10486 >> 20 & 0x0000007f0000007f
	w = hundreds | (w-100*hundreds)<<16
	tens := w * 103 >> 10 & 0x000f000f000f000f
	return tens | (w-10*tens)<<8
}

// appendWord appends the n lowest bytes of w.
func appendWord(dst []byte, w uint64, n int) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[at:at+8], w)
	return dst[:at+n]
}

// appendFloat appends the shortest decimal that reads back as f, with an exponent only if it is very large or small.
func appendFloat(dst []byte, f float64, size int) []byte {
	// No two decimals of up to 15 digits are the same float64, so one that reads back is the shortest.
	if n := int64(f*1e4 + 0.5); size == 64 && f > 0 && f < 1e8 && float64(n)/1e4 == f {
		if dst = appendInt(dst, n/1e4); n%1e4 == 0 {
			return dst
		}
		fraction := eightDigits(uint64(n%1e4)) >> 32
		return appendWord(dst, (fraction|'0'*swar.Ones)<<8|'.', 1+(bits.Len64(fraction)+7)/8)
	}
	if magnitude := math.Abs(f); magnitude != 0 && magnitude < 1e-6 || magnitude >= 1e21 {
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size)
}

// Integer reads an integer of any kind. A Uint64 keeps its bits.
func Integer(kind column.Kind, value unsafe.Pointer) int64 {
	switch kind {
	case column.Int8:
		return int64(*(*int8)(value))
	case column.Int16:
		return int64(*(*int16)(value))
	case column.Int32:
		return int64(*(*int32)(value))
	case column.Uint8:
		return int64(*(*uint8)(value))
	case column.Uint16:
		return int64(*(*uint16)(value))
	case column.Uint32:
		return int64(*(*uint32)(value))
	}
	return *(*int64)(value)
}

// Float reads a number of any kind.
func Float(kind column.Kind, value unsafe.Pointer) float64 {
	switch kind {
	case column.Float32:
		return float64(*(*float32)(value))
	case column.Float64:
		return *(*float64)(value)
	case column.Uint64:
		return float64(*(*uint64)(value))
	}
	return float64(Integer(kind, value))
}
