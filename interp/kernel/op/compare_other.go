//go:build !amd64

package op

// dealRange leaves every lane to the portable loops.
func dealRange[T int | float64]([]T, T, T, Fork) (dealt, yes int) { return 0, 0 }
