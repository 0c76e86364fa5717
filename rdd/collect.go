package rdd

import (
	"reflect"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Count returns the number of records.
func (d *Dataset) Count(call Action) (int, error) {
	return run(d, call, func(a *action) (total int, err error) {
		counts, err := a.counts(d)
		for _, n := range counts {
			total += n
		}
		return total, err
	})
}

// counts returns the number of records in each partition.
func (a *action) counts(d *Dataset) ([]int, error) {
	return perPartition(a, d, column.None(d.Type), countRows)
}

func countRows(in shuffle.Input) (n int, err error) {
	err = in(func(b *column.Batch) error {
		n += b.Rows
		return nil
	})
	return n, err
}

// Collect returns all the records, as a slice that is the caller's own.
func (d *Dataset) Collect(call Action) (reflect.Value, error) {
	return run(d, call, func(a *action) (reflect.Value, error) { return a.collect(d) })
}

// Planning a scan takes time for each of a dataset's partitions, so All takes many small ones together:
// twice as many as last time if those had under smallScanBytes, up to one in fewestScans.
const (
	smallScanBytes = 1 << 20
	fewestScans    = 64
)

// All passes each record to yield until it returns false. It holds one partition at a time, or a few
// small ones, and no task runs while yield does, so yield may run other actions.
func (d *Dataset) All(call Action, yield func(reflect.Value) bool) error {
	var escaped any
	_, err := run(d, call, func(a *action) (_ struct{}, err error) {
		// The job must end even when the loop's body panics.
		defer func() { escaped = recover() }()
		for left, together := AllPartitions(d.Partitions), 1; len(left) > 0; {
			a.results.Store(0)
			together = min(together, len(left))
			records, err := a.collect(d, left[:together]...)
			if err != nil && together > 1 {
				together = 1 // the records before the partition that fails come first
				continue
			}
			if err != nil {
				return struct{}{}, err
			}
			for i := range records.Len() {
				if !yield(records.Index(i)) {
					return struct{}{}, nil
				}
			}
			if left = left[together:]; a.results.Load() < smallScanBytes {
				together = min(2*together, d.Partitions/fewestScans)
			} else {
				together /= 2
			}
			together = max(together, 1)
		}
		return struct{}{}, nil
	})
	if escaped != nil {
		panic(escaped)
	}
	return err
}

// Foreach calls f on each record.
func (d *Dataset) Foreach(call Action, f function.Func) error {
	_, err := run(d, call, func(a *action) (reflect.Value, error) {
		return a.collect(a.step(d, column.TypeFor[struct{}](), func(t *Task, _ column.Mask, _ column.Emit) error {
			apply := t.start(f, function.Map, column.Mask{})
			return t.Read(d, t.Partition, apply.reads, func(b *column.Batch) error {
				_, err := apply.Map(b)
				return err
			})
		}, f))
	})
	return err
}
