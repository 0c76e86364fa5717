//go:build !purego

package csvfile

import (
	"golang.org/x/sys/cpu"

	"github.com/gospark/gospark/rdd/scan"
)

func (x *index) addUsualBlocks() {
	if scan.Vectorized() && cpu.X86.HasPCLMULQDQ {
		addBlocksAVX2(x)
	}
}

// addBlocksAVX2 is addBlock for whole blocks. It stops before one that has a
// stray quote or an oddity, or that might not fit in the lists.
//
//go:noescape
func addBlocksAVX2(x *index)
