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
			b := someRows(in, from, rows, piece)
			if err := emit(b); err != nil {
				return err
			}
			from, rows = from+b.Rows, pace(weigh(&c.out), b.Rows)
		}
		return nil
	})
}

// inLightPieces returns an Emit that cuts up heavy batches, for one that copies them.
// Rows that share a long string, as a join's do, take little room until then.
func inLightPieces(t *column.Type, emit column.Emit) column.Emit {
	piece := column.NewBatch(t, column.All(t))
	return func(in *column.Batch) (err error) {
		for from, rows := 0, pace(weigh(in), in.Rows); from < in.Rows && err == nil; from += rows {
			err = emit(someRows(in, from, rows, piece))
		}
		return err
	}
}

// pace returns how many rows come to pacedBytes, going by the bytes of some.
func pace(bytes, rows int) int { return max(1, pacedBytes/(bytes/max(rows, 1)+1)) }

// someRows returns at most n rows of b, using view if that is not all of them.
func someRows(b *column.Batch, from, n int, view *column.Batch) *column.Batch {
	if from == 0 && n >= b.Rows {
		return b
	}
	view.View(b, from, min(from+n, b.Rows))
	return view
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

// inPieces returns an Emit that cuts long batches down to size.
func inPieces(t *column.Type, need column.Mask, emit column.Emit) column.Emit {
	piece := column.NewBatch(t, need)
	return func(b *column.Batch) error {
		if b.Rows <= 2*column.BatchRows {
			return emit(b)
		}
		for from := 0; from < b.Rows; from += column.BatchRows {
			piece.View(b, from, min(from+column.BatchRows, b.Rows))
			if err := emit(piece); err != nil {
				return err
			}
		}
		return nil
	}
}
