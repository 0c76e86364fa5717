package rdd

import (
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// rowWriter emits records of a compiled type that are made one at a time.
type rowWriter[T any] struct {
	// text holds strings until their rows have been emitted.
	text  column.Arena
	typ   *column.Type
	rows  []T
	bytes int // of the strings of rows
	batch *column.Batch
	emit  column.Emit
}

func newRowWriter[T any](t *column.Type, need column.Mask, emit column.Emit) *rowWriter[T] {
	return &rowWriter[T]{typ: t, batch: column.NewBatch(t, need), emit: emit}
}

// keep returns a copy of a string, for the row that is written next.
func (w *rowWriter[T]) keep(s string) string {
	w.bytes += len(s)
	return w.text.Clone(s)
}

func (w *rowWriter[T]) write(row T) error {
	if w.rows = append(w.rows, row); len(w.rows) < column.BatchRows && w.bytes < pacedBytes {
		return nil
	}
	return w.flush()
}

func (w *rowWriter[T]) flush() error {
	if len(w.rows) == 0 {
		return nil
	}
	w.batch.Load(w.typ, unsafe.Pointer(&w.rows[0]), len(w.rows))
	err := w.emit(w.batch)
	w.rows, w.bytes = w.rows[:0], 0
	w.text.Reset()
	return err
}

// emitOne emits a single record of a compiled type that has the layout of t.
func emitOne[T any](t *column.Type, record T, emit column.Emit) error {
	return column.EmitSlice(t, reflect.ValueOf([]T{record}), column.All(t), emit)
}

// newSlice returns a settable, empty []t.
func newSlice(t *column.Type) reflect.Value {
	slice := reflect.New(reflect.SliceOf(t.Go)).Elem()
	slice.Set(reflect.MakeSlice(slice.Type(), 0, 0))
	return slice
}

// sendRows writes a few records of a compiled type to the first partition of a shuffle.
func sendRows[T any](t *column.Type, rows []T, out ChunkWriter) error {
	encoder := column.NewEncoder(t, false)
	_ = column.EmitSlice(t, reflect.ValueOf(rows), column.All(t), func(b *column.Batch) error {
		encoder.Append(b, nil)
		return nil
	})
	return out(0, encoder.Finish())
}

// fetchRows returns what all the map tasks of s gave to sendRows.
func fetchRows[T any](task *Task, s *Shuffle, t *column.Type) (rows []T, err error) {
	decoder := column.NewDecoder(t, column.All(t))
	var copier column.Copier
	err = task.Fetch(s, 0, func(_ int, chunk column.Chunk) error {
		return decoder.Scan(chunk, func(b *column.Batch) error {
			b.CopyOut(t, reflect.ValueOf(&rows).Elem(), &copier)
			return nil
		})
	})
	return rows, err
}

// deliver emits the rows that came before a failure, so that Take never fails on a row that it does not reach.
func deliver(b *column.Batch, failure error, emit column.Emit) error {
	if b.Rows > 0 {
		if err := emit(b); err != nil {
			return err
		}
	}
	return failure
}

// beside makes out the leaves of left followed by those of right.
func beside(out, left, right *column.Batch) *column.Batch {
	out.Rows, out.Origin = left.Rows, left.Origin
	out.Vectors = append(append(out.Vectors[:0], left.Vectors...), right.Vectors...)
	return out
}

// halves returns the keys and the values of a batch of pairs, given the number of the key's leaves.
func halves(b *column.Batch, split int) (keys, values column.Batch) {
	return column.Batch{Rows: b.Rows, Vectors: b.Vectors[:split], Origin: b.Origin},
		column.Batch{Rows: b.Rows, Vectors: b.Vectors[split:], Origin: b.Origin}
}

// startsOf returns the position at which each count begins, and then their total.
func startsOf(counts []int) []int {
	starts := make([]int, len(counts)+1)
	for i, n := range counts {
		starts[i+1] = starts[i] + n
	}
	return starts
}

// countFrom fills values with consecutive numbers.
func countFrom[T int | int32](values []T, first T) {
	for i := range values {
		values[i] = first + T(i)
	}
}

// sequence returns the numbers from 0 up to n.
func sequence(n int) []int {
	numbers := make([]int, n)
	countFrom(numbers, 0)
	return numbers
}
