//go:build !purego

package csvfile

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

// listSlack is how far past the end of its lists listEnds may write.
const listSlack = 16

func listEnds(cellEnds, rowEnds []uint32, stops, breaks []uint64) {
	if scan.Vectorized() {
		listEndsBMI(unsafe.SliceData(cellEnds), unsafe.SliceData(rowEnds), &stops[0], &breaks[0], len(stops))
	} else {
		listEndsPortable(cellEnds, rowEnds, stops, breaks)
	}
}

//go:noescape
func listEndsBMI(cellEnds, rowEnds *uint32, stops, breaks *uint64, words int)
