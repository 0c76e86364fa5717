//go:build !purego

package shape

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/scan"
)

// Package field's constants, as the assembly needs them.
const (
	textSpan     = uint64(field.Text) << field.KindShift
	escapedSpan  = uint64(field.Escaped) << field.KindShift
	integerSpan  = uint64(field.Integer) << field.KindShift
	numberSpan   = uint64(field.Number) << field.KindShift
	integerBytes = field.IntegerBytes
	maxLine      = field.MaxLine
)

func vectorized() bool { return scan.Vectorized() }

// matchVector stops at a line that does not match, or that it may not read
// because a vector load past its end could touch another page.
func (g *Graph) matchVector(lines []string, text string, row int, table *Table) (stop int, unreadable bool) {
	textEnd := uintptr(0)
	if text != "" {
		textEnd = uintptr(unsafe.Pointer(unsafe.StringData(text))) + uintptr(len(text))
	}
	done, unreadable := matchAVX2(&g.nodes[0], int(g.first[Start]), lines[row:], textEnd, table.At(Discard, row), table.stride)
	return row + done, unreadable
}

//go:noescape
func matchAVX2(nodes *node, first int, lines []string, textEnd uintptr, spans *field.Span, stride int) (done int, unreadable bool)
