package rdd_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/function/functiontest"
)

// BenchmarkWide reports the processor time for each record of cached pairs.
func BenchmarkWide(b *testing.B) {
	const rows, partitions = 2_000_000, 12
	address := func(k uint64) string { return fmt.Sprintf("10.%d.%d.%d", k>>16, byte(k>>8), byte(k)) }
	b.Run("few", func(b *testing.B) { benchmarkWide(b, rows, partitions, 20, address) })
	b.Run("short", func(b *testing.B) { benchmarkWide(b, rows, partitions, 1<<22, address) })
	b.Run("long", func(b *testing.B) {
		benchmarkWide(b, rows, partitions, 1<<22, func(k uint64) string { return "GET /" + address(k) + strings.Repeat("/path", 12) })
	})
	b.Run("int", func(b *testing.B) { benchmarkWide(b, rows, partitions, 1<<22, func(k uint64) int { return int(k) }) })
	b.Run("struct", func(b *testing.B) {
		benchmarkWide(b, rows, partitions, 60, func(k uint64) both[string, int] { return both[string, int]{address(k / 6), int(k % 6)} })
	})
}

func benchmarkWide[K any](b *testing.B, rows, partitions int, keys uint64, key func(uint64) K) {
	r := newWideRig(b, 4*memory.GiB)
	random := rand.New(rand.NewPCG(1, 0))
	skewed := rand.NewZipf(random, 1.01, 100, keys-1)
	pairs := make([]keyed[K, int], rows)
	for i := range pairs {
		pairs[i] = keyed[K, int]{key(skewed.Uint64()), random.IntN(100000)}
	}
	d := datasetOf(r, pairs, partitions)
	sum := functiontest.Func(func(a, b int) int { return a + b }, function.Sum)
	sums := r.ok(d.ReduceByKey(sum, 0))
	for _, cached := range []*rdd.Dataset{d, sums} {
		if err := cached.Persist(cache.MemoryOnly); err != nil {
			b.Fatal(err)
		}
		if _, err := cached.Count(r.call()); err != nil {
			b.Fatal(err)
		}
	}
	for _, op := range []struct {
		name   string
		define func() (*rdd.Dataset, error)
	}{
		{"sum", func() (*rdd.Dataset, error) { return d.ReduceByKey(sum, 0) }},
		{"distinct", d.Distinct},
		{"sort", d.SortByKey},
		{"join", func() (*rdd.Dataset, error) { return d.Join(sums) }},
		{"group", func() (*rdd.Dataset, error) { return d.GroupByKey(0) }},
		{"quantiles", func() (*rdd.Dataset, error) { return d.QuantilesByKey([]float64{0.5, 0.95, 0.99}) }},
		{"stats", func() (*rdd.Dataset, error) { return d.StatsByKey(column.TypeFor[rdd.Stats]()) }},
	} {
		b.Run(op.name, func(b *testing.B) {
			user, system := processorTime()
			for b.Loop() {
				result := r.ok(op.define())
				job := r.context.Backend.Begin(b.Context(), op.name)
				err := job.Scan(result, rdd.AllPartitions(partitions), column.All(result.Type), func(_ int, read func(column.Emit) error) error {
					return read(func(*column.Batch) error { return nil })
				})
				if job.End(rdd.Remarks{}, err); err != nil {
					b.Fatal(err)
				}
			}
			userAfter, systemAfter := processorTime()
			b.ReportMetric(float64(userAfter-user)/float64(b.N*rows), "user-ns/row")
			b.ReportMetric(float64(systemAfter-system)/float64(b.N*rows), "sys-ns/row")
			b.ReportMetric(float64(r.last.BytesShuffled)/float64(rows), "shuffled-B/row")
		})
	}
}

func processorTime() (user, system int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano(), usage.Stime.Nano()
}
