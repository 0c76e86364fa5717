package rdd

import (
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
)

// By default a local collection gets a partition for every localPartitionRows records, up to maxLocalPartitions.
const (
	localPartitionRows = 1 << 16
	maxLocalPartitions = 32
)

// localPartitions returns the number of partitions for n records, given the user's choice or 0.
func localPartitions(n uint64, asked int) (int, error) {
	if asked != 0 {
		return asked, checkPartitions(asked)
	}
	return int(min(max(n/localPartitionRows, 1), maxLocalPartitions)), nil
}

// share returns the part of n items that falls to one of some partitions, as Spark divides them.
func share(n uint64, partition, partitions int) (from, to uint64) {
	bound := func(i uint64) uint64 { return n/uint64(partitions)*i + n%uint64(partitions)*i/uint64(partitions) }
	return bound(uint64(partition)), bound(uint64(partition + 1))
}

// Parallelize returns a dataset of a copy of a slice, whose elements have type t.
// With 0 partitions it chooses a number by the slice's length.
func (c *Context) Parallelize(t *column.Type, values reflect.Value, partitions int) (*Dataset, error) {
	partitions, err := localPartitions(uint64(values.Len()), partitions)
	if err != nil {
		return nil, err
	}
	values, bytes := copySlice(values)
	return c.add(&Dataset{
		Operation: "Parallelize", Type: t, Partitions: partitions, Bytes: max(bytes, 1),
		compute: func(task *Task, need column.Mask, emit column.Emit) error {
			from, to := share(uint64(values.Len()), task.Partition, partitions)
			return column.EmitSlice(t, values.Slice(int(from), int(to)), need, emit)
		},
	}), nil
}

// copySlice returns a deep copy and its size. A long slice is copied in shares, at the same time.
func copySlice(values reflect.Value) (reflect.Value, int64) {
	n, element := values.Len(), values.Type().Elem()
	copied := reflect.MakeSlice(values.Type(), n, n)
	shares, _ := localPartitions(uint64(n), 0)
	var (
		reached atomic.Int64
		refusal atomic.Pointer[any] // a Copier's panic, which the caller can recover
		copies  sync.WaitGroup
	)
	for i := range shares {
		copies.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					refusal.Store(&p)
				}
			}()
			from, to := share(uint64(n), i, shares)
			part := copied.Slice(int(from), int(to))
			reflect.Copy(part, values.Slice(int(from), int(to)))
			var copier column.Copier
			copier.Own(element, part.UnsafePointer(), part.Len())
			reached.Add(copier.Allocated)
		})
	}
	if copies.Wait(); refusal.Load() != nil {
		panic(*refusal.Load())
	}
	return copied, int64(n)*int64(element.Size()) + reached.Load()
}

// Range returns the integers from start up to end. With 0 partitions it chooses a number by their count.
func (c *Context) Range(start, end, partitions int) (*Dataset, error) {
	n := uint64(max(start, end) - start)
	partitions, err := localPartitions(n, partitions)
	if err != nil {
		return nil, err
	}
	t := column.TypeFor[int]()
	return c.add(&Dataset{
		Operation: "Range", Type: t, Partitions: partitions, Bytes: int64(min(n, 1<<50)*8 + 1),
		compute: func(task *Task, need column.Mask, emit column.Emit) error {
			b := column.NewBatch(t, need)
			for from, to := share(n, task.Partition, partitions); from < to; from += uint64(b.Rows) {
				b.Rows = int(min(to-from, column.BatchRows))
				if need[0] {
					countFrom(column.Resize[int](b.Vectors[0], b.Rows), start+int(from))
				}
				if err := emit(b); err != nil {
					return err
				}
			}
			return nil
		},
	}), nil
}

func (c *Context) empty(t *column.Type) *Dataset {
	return c.add(&Dataset{Operation: "Empty", Type: t, Partitions: 1, compute: func(*Task, column.Mask, column.Emit) error { return nil }})
}
