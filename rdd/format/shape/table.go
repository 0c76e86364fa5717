package shape

import (
	"slices"

	"github.com/gospark/gospark/rdd/format/field"
)

// Discard is the slot for values that nobody wants.
const Discard = 0

// Table holds a column of spans for each slot. Its zero value has only Discard.
type Table struct {
	spans        []field.Span
	rows, stride int
	extra        int // slots besides Discard
}

// Reset makes the table the given number of rows, all absent.
func (t *Table) Reset(rows int) {
	// The padding keeps a row's spans from competing for one set of the CPU's cache.
	t.rows, t.stride = rows, rows+8
	size := (t.extra + 1) * t.stride
	t.spans = slices.Grow(t.spans[:0], size)[:size]
	clear(t.spans[t.stride:])
}

// NewSlot adds a column, all absent.
func (t *Table) NewSlot() int {
	t.extra++
	t.spans = append(t.spans, make([]field.Span, t.stride)...)
	return t.extra
}

// Column returns a slot's spans, which stay valid until NewSlot or Reset.
func (t *Table) Column(slot int) []field.Span { return t.spans[slot*t.stride:][:t.rows] }

// At returns one span.
func (t *Table) At(slot, row int) *field.Span { return &t.spans[slot*t.stride+row] }

// Clear makes a row absent.
func (t *Table) Clear(row int) {
	for i := row; i < len(t.spans); i += t.stride {
		t.spans[i] = 0
	}
}
