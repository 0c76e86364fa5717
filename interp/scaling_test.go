package interp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gospark/gospark/memory"
)

// scalingSetup caches n records of each shape, a quarter of whose keys are distinct.
const scalingSetup = `
type Event struct { At time.Time; Key string; N int }
ints := sc.Range(0, n).Map(func(i int) int { return i * 7919 % n }).Cache()
pairs := ints.MapToPair(func(i int) (int, int) { return i % (n / 4), i }).Cache()
texts := ints.Map(func(i int) string { return fmt.Sprintf("{\"Key\":\"k%d\",\"N\":%d}", i%100, i) }).Cache()
events := ints.Map(func(i int) Event { return Event{time.Unix(int64(i%86400), 0), "k", i} }).Cache()
fewer := pairs.Filter(func(_, v int) bool { return v%4 == 0 }).Cache()
ints.Count() + pairs.Count() + texts.Count() + events.Count() + fewer.Count()
func add(a, b int) int { return a + b }
func self(i int) int { return i }
func drain[T any](d RDD[T]) { d.Aggregate(0, func(n int, _ T) int { return n + 1 }, add) }
func use[K comparable, V any](d PairRDD[K, V]) { d.CountApproxDistinct() }
func emptied() string { os.RemoveAll(scratch + "/out"); return scratch + "/out" }`

// scalingCases has a line for each operation: its name, and an entry that runs it on every record.
const scalingCases = `Range sc.Range(0, n).Sum()
Parallelize sc.Parallelize(make([]int, n)).Sum()
Map ints.Map(func(i int) int { return i * 3 }).Sum()
Filter ints.Filter(func(i int) bool { return i%3 == 0 }).Sum()
FlatMap ints.FlatMap(func(i int) []int { return []int{i, 1} }).Sum()
MapToPair use(ints.MapToPair(func(i int) (int, int) { return i, 1 }))
FlatMapToPair use(ints.FlatMapToPair(func(i int) []Pair[int, int] { return []Pair[int, int]{{i, 1}} }))
KeyBy use(ints.KeyBy(self))
MapValues use(pairs.MapValues(self))
FlatMapValues use(pairs.FlatMapValues(func(i int) []int { return []int{i} }))
Keys pairs.Keys().Sum()
Values pairs.Values().Sum()
MapPartitions ints.MapPartitions(func(p []int) []int { return p }).Sum()
MapPartitionsWithIndex ints.MapPartitionsWithIndex(func(_ int, p []int) []int { return p }).Sum()
Glom ints.Glom().Count()
Grep texts.Grep("k7").Count()
GrepV texts.GrepV("k7").Count()
StripANSI texts.StripANSI().CountApproxDistinct()
ParseJSON texts.ParseJSON[struct{ N int }]().CountApproxDistinct()
TryMap ints.TryMap(func(i int) (int, error) { return i, nil }).Sum()
Between events.Between("1970-01-01 12:00", "").Count()
Timeline use(events.Timeline(func(e Event) time.Time { return e.At }, time.Minute))
Union ints.Union(ints).Sum()
Zip ints.Zip(ints).CountApproxDistinct()
ZipWithIndex use(ints.ZipWithIndex())
Sample ints.Sample(true, 0.5, 1).Sum()
RandomSplit ints.RandomSplit([]float64{1, 1}, 1)[0].Sum()
SampleByKey use(pairs.MapToPair(func(k, v int) (int, int) { return k % 2, v }).SampleByKey(false, map[int]float64{0: 0.1, 1: 0.5}, 1))
Coalesce ints.Coalesce(2).Sum()
Repartition ints.Repartition(7).Sum()
Pipe ints.Pipe("cat").Count()
Checkpoint ints.Map(self).Checkpoint().Sum()
Persist { d := ints.Map(self).Persist(MemoryOnlySer); d.Sum(); d.Unpersist() }
Distinct ints.Distinct().Sum()
Intersection ints.Intersection(fewer.Values()).Sum()
Subtract ints.Subtract(fewer.Values()).Sum()
SortBy ints.SortBy(self).Sum()
SortByKey use(pairs.SortByKey())
CountBy use(pairs.Keys().CountBy(self))
SumBy use(ints.SumBy(func(i int) (int, int) { return i / 4, i }))
Summarize use(ints.Summarize(func(i int) (int, struct{ N int }) { return i / 4, struct{ N int }{i} }))
GroupBy use(pairs.Keys().GroupBy(self))
GroupByKey use(pairs.GroupByKey())
ReduceByKey use(pairs.ReduceByKey(add))
FoldByKey use(pairs.FoldByKey(0, add))
AggregateByKey use(pairs.AggregateByKey(0, func(n, v int) int { return n ^ v }, func(a, b int) int { return a ^ b }))
CombineByKey use(pairs.CombineByKey(self, add, add))
StatsByKey use(pairs.StatsByKey())
QuantilesByKey use(pairs.QuantilesByKey(0.5))
CountDistinctByKey use(pairs.CountDistinctByKey())
TopByKey use(pairs.TopByKey(2, self))
Join use(pairs.Join(fewer))
LeftOuterJoin use(pairs.LeftOuterJoin(fewer))
RightOuterJoin use(pairs.RightOuterJoin(fewer))
FullOuterJoin use(pairs.FullOuterJoin(fewer))
Cogroup use(pairs.Cogroup(fewer))
SubtractByKey use(pairs.SubtractByKey(fewer))
PartitionBy use(pairs.PartitionBy(8))
Count ints.Count()
Collect _ = ints.Collect()
All for range ints.All() {}
Take _ = ints.Take(n / 2)
TakeSample _ = ints.TakeSample(false, n/100, 1)
Top _ = ints.Top(100)
TopBy _ = ints.TopBy(100, self)
TopByValue _ = pairs.TopByValue(100)
Reduce ints.Reduce(func(a, b int) int { return a ^ b })
Fold ints.Fold(0, add)
Aggregate drain(events)
Foreach ints.Foreach(sc.Accumulator[int]().Add)
Sum ints.Sum()
Max ints.Max()
Stats ints.Stats()
Quantiles ints.Quantiles(0.5, 0.99)
Histogram ints.Histogram(20)
CountApproxDistinct ints.CountApproxDistinct()
CollectAsMap _ = pairs.CollectAsMap()
CountByKey _ = pairs.CountByKey()
CountByValue _ = ints.CountByValue()
Lookup pairs.Lookup(1)
SaveAsTextFile texts.SaveAsTextFile(emptied())
SaveAsJSON pairs.SaveAsJSON(emptied())
SaveAsCSV pairs.SaveAsCSV(emptied())
SaveAsParquet pairs.SaveAsParquet(emptied())`

// BenchmarkOperations times each operation, as an entry, on a thousand, a million and ten million records.
func BenchmarkOperations(b *testing.B) {
	for _, n := range []int{1000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newTestSession(b, Options{Memory: memory.NewConfig(0, 0), Vars: map[string]string{"scratch": b.TempDir()}})
			s.must(fmt.Sprint("const n = ", n, scalingSetup))
			for line := range strings.Lines(scalingCases) {
				name, entry, _ := strings.Cut(line, " ")
				b.Run(name, func(b *testing.B) {
					s.must(entry)
					for b.Loop() {
						s.must(entry)
					}
				})
			}
		})
	}
}
