//go:build !amd64 || purego

package op

import "unsafe"

// dealRange leaves every lane to the portable loops.
func dealRange[T int | float64](unsafe.Pointer, []int32, bool, T, T, Fork) (dealt, yes int) {
	return 0, 0
}

func selectRange([]int32, []uint16, int, int) (read, listed int) { return 0, 0 }

func markRange[T int | float64]([]uint64, unsafe.Pointer, int, T, T) (read int) { return 0 }

func listMarks([]int32, []uint64) (listed int, ok bool) { return 0, false }

func dealAffixByVector(affix, unsafe.Pointer, string, []int32, Fork) (yes int, ok bool) {
	return 0, false
}
