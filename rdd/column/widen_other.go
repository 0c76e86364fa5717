//go:build !amd64 || purego

package column

import "unsafe"

const vectorized = false

func prefetch([]byte) {}

// These are never called: they let the callers compile on every processor.

func widenAVX2(*int64, unsafe.Pointer, int, int, int64) { panic("column: no AVX2") }
func widenCodesAVX2(*uint16, *uint8, int)               { panic("column: no AVX2") }
func narrowCodesAVX2(*uint16, *int32, int) uint32       { panic("column: no AVX2") }
