package shuffle

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// SortKey lists the leaves to sort by, the most significant first.
type SortKey []SortLeaf

// SortLeaf is one leaf of a sort key.
type SortLeaf struct {
	Leaf       int
	Descending bool
}

// sortRange returns the key made of the leaves from from up to to.
func sortRange(from, to int, descending bool) SortKey {
	var key SortKey
	for leaf := from; leaf < to; leaf++ {
		key = append(key, SortLeaf{leaf, descending})
	}
	return key
}

// flip is what to xor a prefix with.
func (l SortLeaf) flip() uint64 {
	if l.Descending {
		return ^uint64(0)
	}
	return 0
}

// prefixBytes is how much of a string one prefix holds. The last byte counts the bytes
// from the prefix's start, up to 8, which tells zeros from padding and whether more follow.
const prefixBytes = 7

// stringPrefix reads past the end of a short string and masks, rather than branch on its length.
//
//go:nocheckptr
//go:norace
func stringPrefix(s string) uint64 {
	if !scan.Readable(s) {
		var b [8]byte
		n := copy(b[:], s)
		return binary.BigEndian.Uint64(b[:])&^0xff | uint64(n)
	}
	n := uint64(min(len(s), prefixBytes+1))
	return bits.ReverseBytes64(*(*uint64)(unsafe.Pointer(unsafe.StringData(s))))&^(math.MaxUint64>>(8*n)|0xff) | n
}

// prefixes sets out to a word for each row, which never contradicts the key's order.
func (k SortKey) prefixes(out []uint64, vectors []*column.Vector) {
	if len(k) == 0 {
		clear(out)
		return
	}
	switch v := vectors[k[0].Leaf]; {
	case isWord(v.Type.Kind):
		loadWords(out, v)
	case v.Type.Kind == column.String:
		for i, s := range column.Values[string](v)[:len(out)] {
			out[i] = stringPrefix(s)
		}
	case v.Type.Kind == column.Time:
		times := column.Values[time.Time](v)
		for i := range out {
			out[i] = uint64(times[i].Unix()) ^ signBit
		}
	default:
		clear(out)
	}
	if k[0].Descending {
		for i := range out {
			out[i] = ^out[i]
		}
	}
}

// prefixIsWhole reports whether equal prefixes mean equal keys.
func (k SortKey) prefixIsWhole(schema Schema) bool {
	return len(k) == 0 || len(k) == 1 && isWord(schema[k[0].Leaf].Kind)
}

// compare orders row i of a and row j of b.
func (k SortKey) compare(c *Comparer, a []*column.Vector, i int, b []*column.Vector, j int) int {
	for _, l := range k {
		if order := c.Values(a[l.Leaf].Type, a[l.Leaf].At(i), b[l.Leaf].At(j)); order != 0 {
			if l.Descending {
				return -order
			}
			return order
		}
	}
	return 0
}
