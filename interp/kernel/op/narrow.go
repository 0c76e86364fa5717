package op

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// narrowing drops from a split the fields that contain none of some texts, for as long as that pays.
type narrowing struct {
	finders []*scan.Finder
	found   []int32
	marks   []uint64
}

func newNarrowing(sought []string) *narrowing {
	n := &narrowing{}
	for _, text := range sought {
		n.finders = append(n.finders, scan.NewFinder(text))
	}
	return n
}

// keep moves the fields to keep to the front, corrects each row's count of them, and returns their number.
// The fields ascend in text, unless that is empty.
func (n *narrowing) keep(fields []string, counts []int, text string) int {
	if n.finders == nil || len(fields) == 0 {
		return len(fields)
	}
	n.marks = column.Scratch(n.marks, (len(fields)+63)/64)
	clear(n.marks)
	for _, finder := range n.finders {
		n.found = finder.Select(n.found[:0], fields, text)
		for _, k := range n.found {
			n.marks[k/64] |= 1 << (k % 64)
		}
	}
	kept := List(slices.Grow(n.found[:0], 64*len(n.marks))[:64*len(n.marks)], n.marks)
	next, end := 0, 0
	for row, count := range counts {
		first := next
		for end += count; next < len(kept) && int(kept[next]) < end; next++ {
			fields[next] = fields[kept[next]]
		}
		counts[row] = next - first
	}
	if n.found = kept; 2*len(kept) > len(fields) {
		n.finders = nil
	}
	return len(kept)
}
