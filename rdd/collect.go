package rdd

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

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

// manyPairsBytes is the size from which a Go map is too slow a way to find the last pair of each key.
const manyPairsBytes = 4 << 20

// CollectAsMap returns the pairs as a map of the given type. Of equal keys, the last wins.
func (d *Dataset) CollectAsMap(call Action, mapType reflect.Type) (reflect.Value, error) {
	if d.Partitioner == nil && d.Bytes >= manyPairsBytes {
		value := d.valueType()
		last := reductions(value, slices.Repeat([]function.Reduce{function.Last}, len(value.Leaves)))
		var err error
		if d, err = d.foldPairs(folding{operation: call.Name}.builtIn(last...), value, 0); err != nil {
			return reflect.Value{}, err
		}
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		pairs, err := a.collect(d)
		if err == nil {
			err = a.grow(int64(pairs.Len()) * int64(d.Type.Size) * mapOverhead)
		}
		if err != nil {
			return reflect.Value{}, err
		}
		into := reflect.MakeMapWithSize(mapType, pairs.Len())
		for from := 0; err == nil && from < pairs.Len(); from += column.BatchRows {
			err = a.fill(into, pairs.Slice(from, min(from+column.BatchRows, pairs.Len())))
		}
		return into, err
	})
}

// mapOverhead is about how many times its pairs' bytes a growing map takes.
const mapOverhead = 3

// fill adds some of the target's pairs to a map.
func (a *action) fill(into, pairs reflect.Value) error {
	key, value := a.target.Type.Fields[0], a.target.Type.Fields[1]
	for i := range pairs.Len() {
		pair := pairs.Index(i)
		k := reflect.NewAt(into.Type().Key(), pair.Field(0).Addr().UnsafePointer()).Elem()
		if !key.Type.Flat && !k.Comparable() {
			return fmt.Errorf("%s: the key %v cannot be a map's key", a.Name, k)
		}
		into.SetMapIndex(k, reflect.NewAt(value.Type.Go, pair.Field(1).Addr().UnsafePointer()).Elem())
	}
	return context.Cause(a.Context)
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

// Take returns the first n records, and reads no more than it needs.
func (d *Dataset) Take(call Action, n int) (reflect.Value, error) {
	return run(d, call, func(a *action) (reflect.Value, error) { return a.take(d, n) })
}

// First returns the first record.
func (d *Dataset) First(call Action) (reflect.Value, error) {
	return run(d, call, func(a *action) (reflect.Value, error) { return a.only(a.take(d, 1)) })
}

// IsEmpty reports whether there are no records.
func (d *Dataset) IsEmpty(call Action) (bool, error) {
	records, err := d.Take(call, 1)
	return err == nil && records.Len() == 0, err
}

// only returns the first of an action's records, which must exist.
func (a *action) only(records reflect.Value, err error) (reflect.Value, error) {
	if err != nil {
		return reflect.Value{}, err
	}
	if records.Len() == 0 {
		return reflect.Value{}, a.emptyError()
	}
	return records.Index(0), nil
}

func (a *action) emptyError() error {
	advice := "check with IsEmpty first"
	if a.Name == "Reduce" {
		advice = "use Fold, which starts from a zero, or " + advice
	}
	return fmt.Errorf("%s: %w: %s", a.Name, errEmpty, advice)
}

func checkCount(n int) error {
	if n < 0 {
		return fmt.Errorf("the number of records must not be negative, and is %d", n)
	}
	return nil
}

// maxRankedTake is the most records of a sorted dataset that Take selects without sorting it.
const maxRankedTake = 10_000

func (a *action) take(d *Dataset, n int) (reflect.Value, error) {
	if err := checkCount(n); err != nil || n == 0 {
		return newSlice(d.Type), err
	}
	if d.sorts != nil && n <= maxRankedTake && !d.IsKept() {
		return a.top(d.sorts, n)
	}
	limited := a.step(d, d.Type, func(t *Task, need column.Mask, emit column.Emit) error {
		left, view := n, column.NewBatch(d.Type, need)
		err := t.Read(d, t.Partition, need, func(b *column.Batch) error {
			b = firstRows(b, min(b.Rows, left), view)
			if left -= b.Rows; left == 0 {
				return deliver(b, ErrEnough, emit)
			}
			return emit(b)
		})
		if left == 0 && errors.Is(err, ErrEnough) {
			return nil
		}
		return err
	})

	// taken holds the records of the partitions before next, which are all complete.
	var mu sync.Mutex
	taken, next, waiting := a.newGatherer(d.Type), 0, map[int]*gatherer{}
	sink := func(partition int, read func(column.Emit) error) error {
		g := a.newGatherer(d.Type)
		err := read(g.add)
		mu.Lock()
		defer mu.Unlock()
		// What came before a failure may yet be enough.
		if err == nil || partition == next && taken.rows+g.rows >= n {
			waiting[partition] = g
		}
		for ; waiting[next] != nil && taken.rows < n; next++ {
			taken.absorb(waiting[next])
		}
		if taken.rows >= n {
			return ErrEnough
		}
		return err
	}
	// The first partition is usually enough, so it goes alone, as does one that failed out of its turn.
	for alone := true; ; {
		partitions := AllPartitions(d.Partitions)[next:]
		if alone {
			partitions = partitions[:1]
		}
		err := a.job.Scan(limited, partitions, column.All(d.Type), sink)
		switch {
		case a.Context.Err() != nil:
			return reflect.Value{}, context.Cause(a.Context)
		case taken.rows >= n || next == d.Partitions:
			return taken.records(n)
		case err != nil && alone:
			return reflect.Value{}, err
		}
		alone = err != nil
	}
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
