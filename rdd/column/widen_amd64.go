//go:build !purego

package column

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var vectorized = cpu.X86.HasAVX2

// In each, n is a positive multiple of widenStep.

//go:noescape
func widenAVX2(out *int64, in unsafe.Pointer, n, width int, low int64)

//go:noescape
func widenCodesAVX2(out *uint16, in *uint8, n int)

//go:noescape
func narrowCodesAVX2(out *uint16, in *int32, n int) (greatest uint32)

// prefetch starts to bring bytes into the processor's cache.
//
//go:noescape
func prefetch(bytes []byte)
