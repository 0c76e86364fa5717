//go:build !amd64 || purego

package shape

func vectorized() bool { return false }

func (g *Graph) matchVector(_ []string, _ string, row int, _ *Table) (stop int, unreadable bool) {
	return row, true
}
