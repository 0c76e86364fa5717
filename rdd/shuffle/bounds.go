package shuffle

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/column"
)

// Bounds holds the last key of each range but the last. Many tasks may use it at once.
type Bounds struct {
	order SortKey
	keys  []*column.Vector
	// common starts the first leaf of every bound, if that is a string. Prefixes are of what follows it.
	common string
	// prefixes is padded to a power of two. tieEnds has, for each bound, the first later one with another prefix.
	prefixes []uint64
	tieEnds  []int
}

func newBounds(order SortKey, keys *column.Batch) *Bounds {
	n := keys.Rows
	b := &Bounds{order: order, keys: keys.Vectors, prefixes: slices.Repeat([]uint64{math.MaxUint64}, ceilPowerOfTwo(n+1))}
	if n > 0 && b.startsWithString() {
		texts := column.Values[string](b.keys[0])
		b.common = texts[0][:commonPrefix(texts[0], texts[n-1])]
	}
	b.prefixesOf(b.prefixes[:n], b.keys)
	b.tieEnds = make([]int, len(b.prefixes))
	for i := n - 1; i >= 0; i-- {
		if b.tieEnds[i] = i + 1; b.prefixes[i] == b.prefixes[i+1] {
			b.tieEnds[i] = max(i+1, b.tieEnds[i+1])
		}
	}
	return b
}

func (b *Bounds) startsWithString() bool {
	return len(b.keys) > 0 && b.keys[0].Type.Kind == column.String
}

// prefixesOf leaves out what all the bounds start with, such as the date of log lines.
func (b *Bounds) prefixesOf(out []uint64, key []*column.Vector) {
	if b.common == "" {
		b.order.prefixes(out, key)
		return
	}
	flip := b.order[0].flip()
	for i, s := range column.Values[string](key[0])[:len(out)] {
		if rest, ok := strings.CutPrefix(s, b.common); ok {
			out[i] = stringPrefix(rest) ^ flip
		} else if out[i] = flip; s > b.common {
			out[i] = ^flip
		}
	}
}

// Route returns, for one task, the route of rows whose key is the given leaves.
func (b *Bounds) Route(leaves []int) Route {
	var (
		key      = make([]*column.Vector, len(leaves))
		whole    = len(leaves) == 1 && isWord(b.keys[0].Type.Kind)
		prefixes []uint64
		comparer Comparer
	)
	return func(batch *column.Batch, partitions []int32) error {
		for i, leaf := range leaves {
			key[i] = batch.Vectors[leaf]
		}
		prefixes = column.Scratch(prefixes, batch.Rows)
		b.prefixesOf(prefixes, key)
		countBelow(partitions, prefixes, b.prefixes)
		if !whole {
			b.breakTies(partitions, prefixes, b.precedes(&comparer, key))
		}
		return nil
	}
}

// precedes returns the test of whether a bound comes before a row's key.
func (b *Bounds) precedes(c *Comparer, key []*column.Vector) func(bound, row int) bool {
	if len(key) != 1 || !b.startsWithString() {
		return func(bound, row int) bool { return b.order.compare(c, b.keys, bound, key, row) < 0 }
	}
	bounds, texts := column.Values[string](b.keys[0]), column.Values[string](key[0])
	if b.order[0].Descending {
		return func(bound, row int) bool { return bounds[bound] > texts[row] }
	}
	return func(bound, row int) bool { return bounds[bound] < texts[row] }
}

// breakTies moves each row past the bounds that have its prefix and come before it.
func (b *Bounds) breakTies(partitions []int32, prefixes []uint64, precedes func(bound, row int) bool) {
	for row, prefix := range prefixes {
		low := int(partitions[row])
		if b.prefixes[low] != prefix {
			continue
		}
		for high := b.tieEnds[low]; low < high; {
			if middle := (low + high) / 2; precedes(middle, row) {
				low = middle + 1
			} else {
				high = middle
			}
		}
		partitions[row] = int32(low)
	}
}

// countBelow counts the bounds that are below each prefix. It takes each step of
// the binary search for all the rows at once, with no branch.
func countBelow(counts []int32, prefixes, bounds []uint64) {
	counts = counts[:len(prefixes)]
	clear(counts)
	for step := int32(len(bounds) / 2); step > 0; step /= 2 {
		for i, prefix := range prefixes {
			_, below := bits.Sub64(bounds[counts[i]+step-1], prefix, 0)
			counts[i] += step & -int32(below)
		}
	}
}
