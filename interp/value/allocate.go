package value

import (
	"fmt"
	"runtime/debug"
)

// Sizes in bytes.
const (
	SurelyFits    = 64 << 20
	neverFits     = 1 << 38
	maxAllocation = 1 << 48 // past which Go's own make panics
)

// CheckAllocation refuses to ask for more than the process may have, which Go could not recover from.
func CheckAllocation(n int, size uintptr) {
	if bytes := float64(n) * float64(size); bytes > SurelyFits && bytes > float64(min(debug.SetMemoryLimit(-1), neverFits)) {
		panic(RuntimeError(fmt.Sprintf("runtime error: out of memory: %.0f bytes are more than the shell may use", bytes)))
	}
}

// TooMany reports whether Go refuses to make n values of the given size.
func TooMany(n int, size uintptr) bool { return n < 0 || size > 0 && uintptr(n) > maxAllocation/size }

// CheckMake panics as make does for a slice of elements of the given size.
func CheckMake(length, capacity int, size uintptr) {
	if TooMany(length, size) {
		panic(RuntimeError("runtime error: makeslice: len out of range"))
	}
	if TooMany(capacity, size) || capacity < length {
		panic(RuntimeError("runtime error: makeslice: cap out of range"))
	}
}
