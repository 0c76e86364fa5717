//go:build !amd64 || purego

package csvfile

const listSlack = 0

func listEnds(cellEnds, rowEnds []uint32, stops, breaks []uint64) {
	listEndsPortable(cellEnds, rowEnds, stops, breaks)
}
