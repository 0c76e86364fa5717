//go:build !purego

package shuffle

import "unsafe"

//go:noescape
func prefetchMasked(first unsafe.Pointer, size uintptr, hashes []uint64, mask uint64)

//go:noescape
func prefetchIndexed(first unsafe.Pointer, size uintptr, ids []int32)
