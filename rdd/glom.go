package rdd

import (
	"errors"
	"fmt"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Glom returns each partition as one slice.
func (d *Dataset) Glom() *Dataset {
	sliceType := column.SliceOf(d.Type)
	return d.derive("Glom", sliceType, func(t *Task, need column.Mask, emit column.Emit) error {
		held := t.Memory.NewConsumer(t.operation, memory.OnHeap, nil)
		defer held.Close()
		records := newSlice(d.Type)
		var copier column.Copier
		err := t.Read(d, t.Partition, column.All(d.Type), func(b *column.Batch) error {
			b.CopyOut(d.Type, records, &copier)
			err := requireTotal(held, copier.Allocated+int64(records.Len())*int64(d.Type.Size))
			if _, ok := errors.AsType[*memory.OutOfMemoryError](err); ok {
				return t.fail(fmt.Errorf("partition %d is too large to hold as one slice: Repartition into more, or lower --split-size: %w", t.Partition, err))
			}
			return err
		})
		if err != nil {
			return err
		}
		records.SetCap(records.Len())
		out := column.NewBatch(sliceType, need)
		out.Load(sliceType, records.Addr().UnsafePointer(), 1)
		return emit(out)
	})
}

// MapPartitions returns the elements of f of each partition. If f takes two arguments, the first is the partition's number.
func (d *Dataset) MapPartitions(f function.Func) *Dataset {
	whole := d.Glom()
	if len(f.Info().Params) == 1 {
		return whole.FlatMap(f)
	}
	intType := column.TypeFor[int]()
	return whole.derive("MapPartitionsWithIndex", column.PairOf(intType, whole.Type), func(t *Task, need column.Mask, emit column.Emit) error {
		return t.Read(whole, t.Partition, need[1:], func(in *column.Batch) error {
			return emitOne(intType, t.Partition, func(index *column.Batch) error { return emit(beside(&column.Batch{}, index, in)) })
		})
	}).FlatMap(f)
}
