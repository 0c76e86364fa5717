package shuffle

import (
	"math"
	"math/bits"
	"slices"
)

// selectAll moves to each of the sorted indexes the word that a sort would put there. words starts at index offset.
func selectAll(words []uint64, offset int, ranks []int) {
	selectRanks(words, offset, ranks, 2*bits.Len(uint(len(words))))
}

// selectRanks is a quickselect, which sorts once it has used up its pivots.
func selectRanks(words []uint64, offset int, ranks []int, pivots int) {
	for ; len(ranks) > 0; pivots-- {
		n := len(words)
		if n <= 12 || pivots == 0 {
			slices.Sort(words)
			return
		}
		a, b, c := words[n/4], words[n/2], words[n-n/4]
		pivot := max(min(a, b), min(max(a, b), c))
		less := partitionBelow(words, pivot)
		left, _ := slices.BinarySearch(ranks, offset+less)
		selectRanks(words[:less], offset, ranks[:left], pivots-1)
		// Few words below the pivot may mean many equal to it, which are then in place.
		if less < n/8 && left < len(ranks) {
			if pivot == math.MaxUint64 {
				return
			}
			less += partitionBelow(words[less:], pivot+1)
			left, _ = slices.BinarySearch(ranks, offset+less)
		}
		words, offset, ranks = words[less:], offset+less, ranks[left:]
	}
}

// partitionBelow moves the words below a bound to the front, with no branch, and counts them.
func partitionBelow(words []uint64, bound uint64) int {
	var n uint64
	for i, w := range words {
		words[i], words[n] = words[n], w
		_, below := bits.Sub64(w, bound, 0)
		n += below
	}
	return int(n)
}
