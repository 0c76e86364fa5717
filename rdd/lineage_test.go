package rdd_test

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function/functiontest"
)

func TestWorkGrowsNoFasterThanAChainOfUnions(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	allocations := func(length int) uint64 {
		chain := datasetOf(r, []int{0}, 1)
		for i := 1; i < length; i++ {
			chain = r.ok(chain.Union(datasetOf(r, []int{i}, 1)))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expectRecords(r, recordsOf[int](r, chain), rdd.AllPartitions(length))
		runtime.ReadMemStats(&after)
		return after.Mallocs - before.Mallocs
	}
	if short, long := allocations(200), allocations(2000); long > 12*short {
		t.Errorf("%d allocations for 200 unions, and %d for 2,000", short, long)
	}
}

func TestAUnionPersistedInsideAChainIsUsed(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	var calls atomic.Int64
	pairs := datasetOf(r, []keyed[int, int]{{1, 1}, {2, 2}, {3, 3}}, 2)
	for _, plain := range []*rdd.Dataset{pairs, r.ok(pairs.PartitionBy(2, nil))} {
		calls.Store(0)
		counted := plain.MapValues(functiontest.Func(func(v int) int { calls.Add(1); return v }))
		inner := r.ok(counted.Union(plain))
		outer := r.ok(r.ok(plain.Union(inner)).Union(pairs))
		want := recordsOf[keyed[int, int]](r, outer)
		if err := inner.Persist(cache.MemoryOnly); err != nil {
			t.Fatal(err)
		}
		expectRecords(r, slices.Concat(recordsOf[keyed[int, int]](r, outer), recordsOf[keyed[int, int]](r, outer)), slices.Concat(want, want))
		if len(want) != 12 || calls.Load() != 6 {
			t.Errorf("%d records, and %d calls in three jobs", len(want), calls.Load())
		}
	}
}

func TestLargeSummariesOfManyPartitionsAreFew(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	d := r.ok(r.context.Range(0, 50_000, 5000))
	distinct, err := d.CountApproxDistinct(r.call())
	if err != nil || distinct < 49_000 || distinct > 51_000 || r.last.Tasks() != 1024 {
		t.Errorf("%d distinct from %d tasks: %v", distinct, r.last.Tasks(), err)
	}
	top, err := d.TopBy(r.call(), 3, functiontest.Func(func(i int) int { return i % 20_000 }))
	if err != nil || r.last.Tasks() != 1024 {
		t.Fatalf("%d tasks: %v", r.last.Tasks(), err)
	}
	expectRecords(r, top.Interface().([]int), []int{19_999, 39_999, 19_998})
}

func TestASampleThatRepeatsItsRowsStreamsThem(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	sample := r.ok(r.ok(r.context.Range(0, 100, 1)).Sample(true, 1000, 1))
	job := r.context.Backend.Begin(t.Context(), "Scan")
	rows, longest := 0, 0
	err := job.Scan(sample, []int{0}, column.All(sample.Type), func(_ int, read func(column.Emit) error) error {
		return read(func(b *column.Batch) error {
			rows, longest = rows+b.Rows, max(longest, b.Rows)
			return nil
		})
	})
	job.End(rdd.Remarks{}, err)
	if err != nil || rows < 98_000 || rows > 102_000 || longest > column.BatchRows {
		t.Errorf("%d rows, in batches of up to %d: %v", rows, longest, err)
	}
}
