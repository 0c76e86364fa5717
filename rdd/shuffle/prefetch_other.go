//go:build !amd64 || purego

package shuffle

import "unsafe"

// Prefetching is only a hint, so its portable twin does nothing.

func prefetchMasked(unsafe.Pointer, uintptr, []uint64, uint64) {}

func prefetchIndexed(unsafe.Pointer, uintptr, []int32) {}
