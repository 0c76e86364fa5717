package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func testWiden[T uint8 | uint16 | uint32](t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 3*widenStep + 2 {
		in, out, low := make([]T, n), make([]int64, n+1), int64(r.Uint64())
		for i := range in {
			in[i] = T(r.Uint32())
		}
		widen(out, in, low)
		for i, x := range in {
			if out[i] != low+int64(x) || out[n] != 0 {
				t.Fatalf("%d of %d %T: got %d from %d + %d, and %d past the end", i, n, x, out[i], low, x, out[n])
			}
		}
		if bytes, ok := any(in).([]uint8); ok {
			codes := make([]uint16, n+1)
			widenCodes(codes, bytes)
			for i, x := range bytes {
				if codes[i] != uint16(x) || codes[n] != 0 {
					t.Fatalf("code %d of %d: got %d from %d", i, n, codes[i], x)
				}
			}
		}
	}
}

func TestWideningAtEveryLength(t *testing.T) {
	testWiden[uint8](t)
	testWiden[uint16](t)
	testWiden[uint32](t)
}

func TestNarrowingAtEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for n := 1; n < 3*widenStep+2; n++ {
		in, out := make([]int32, n), make([]uint16, n+1)
		for i := range in {
			in[i] = r.Int32N(1 << 16)
		}
		if got := narrowCodes(out, in); got != uint32(slices.Max(in)) || out[n] != 0 {
			t.Fatalf("the greatest of %v: got %d, and %d past the end", in, got, out[n])
		}
		for i, x := range in {
			if out[i] != uint16(x) {
				t.Fatalf("code %d of %d: got %d from %d", i, n, out[i], x)
			}
		}
		if in[r.IntN(n)] = -1; narrowCodes(out, in) != math.MaxUint32 {
			t.Fatalf("a negative number among %v went unnoticed", in)
		}
	}
}
