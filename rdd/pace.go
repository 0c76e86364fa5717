package rdd

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// A function may make megabytes of each row, and its results for a whole batch are held together.
// So it first gets probeRows rows, and then as many at once as should give pacedBytes.
const (
	probeRows  = 4
	pacedBytes = 4 << 20
	// weighedRows of a batch stand for all of them.
	weighedRows = 4
)

// readPaced is Read of the task's own partition, for an emit that passes its rows to c.
func (c *call) readPaced(d *Dataset, need column.Mask, emit column.Emit) error {
	t := c.task
	if !c.unbounded {
		return t.Read(d, t.Partition, need, emit)
	}
	piece, rows := column.NewBatch(d.Type, need), probeRows
	return t.Read(d, t.Partition, need, func(in *column.Batch) error {
		for from := 0; from < in.Rows; {
			b := in
			if rows < in.Rows || from > 0 {
				b = piece
				b.View(in, from, min(from+rows, in.Rows))
			}
			from += b.Rows
			if err := emit(b); err != nil {
				return err
			}
			rows = max(1, pacedBytes/(weigh(&c.out)/b.Rows+1))
		}
		return nil
	})
}

// weigh estimates the bytes of a batch, with those of its strings and slices.
func weigh(b *column.Batch) int {
	const parentBytes = 4 // an expanded row has that even if none of its leaves is needed
	total := b.Rows * parentBytes
	for _, v := range b.Vectors {
		if v == nil {
			continue
		}
		total += b.Rows * int(v.Type.Size)
		if !hasLength(v.Type) {
			continue
		}
		stride := b.Rows/weighedRows + 1
		for row := 0; row < b.Rows; row += stride {
			total += stride * contentBytes(v.Type, v.At(row))
		}
	}
	return total
}

func hasLength(t *column.Type) bool { return t.Kind == column.String || t.Kind == column.Slice }

func contentBytes(t *column.Type, value unsafe.Pointer) int {
	if t.Kind == column.String {
		return len(*(*string)(value))
	}
	return len(*(*[]struct{})(value)) * int(t.Elem.Size)
}
