//go:build !amd64

package op

// dealRange leaves every lane to the portable loops.
func dealRange[T int | float64]([]T, T, T, Fork) (dealt, yes int) { return 0, 0 }

func selectRange([]int32, []uint16, int, int) (read, listed int) { return 0, 0 }
