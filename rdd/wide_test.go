package rdd_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/function/functiontest"
	"github.com/gospark/gospark/rdd/shuffle"
)

type keyed[K, V any] struct {
	Key   K
	Value V
}

type both[V, W any] struct {
	Left  V
	Right W
}

// wideRig runs wide operators on an engine of its own.
type wideRig struct {
	testing.TB
	context *rdd.Context
	last    *engine.Report
}

// newWideRig gives the pools about the given number of bytes.
func newWideRig(t testing.TB, pools int64) *wideRig {
	config := memory.NewConfig(pools*10/6, 2)
	config.Reserved, config.LocalDir = 0, t.TempDir()
	e, err := engine.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	r := &wideRig{TB: t, context: &rdd.Context{Backend: roomy{e}}}
	e.Finished = func(report *engine.Report) { r.last = report }
	return r
}

// roomy lets a test collect more than its small budget.
type roomy struct{ *engine.Engine }

func (roomy) HasRoom(int64) bool { return true }

func (r *wideRig) ok(d *rdd.Dataset, err error) *rdd.Dataset {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
	return d
}

func (r *wideRig) call() rdd.Action { return rdd.Action{Context: r.Context(), Name: "Collect"} }

func datasetOf[T any](r *wideRig, records []T, partitions int) *rdd.Dataset {
	return r.ok(r.context.Parallelize(column.TypeFor[T](), reflect.ValueOf(records), partitions))
}

// recordsOf collects d as a type of the same layout, and fails if the job leaked.
func recordsOf[T any](r *wideRig, d *rdd.Dataset) []T {
	r.Helper()
	v, err := d.Collect(r.call())
	if err != nil {
		r.Fatal(err)
	}
	if remarks := fmt.Sprint(r.last.Notes); strings.Contains(remarks, "leaked") {
		r.Fatal(remarks)
	}
	if d.Type.Size != reflect.TypeFor[T]().Size() {
		r.Fatalf("%s is not laid out as %T", d.Type.Name, *new(T))
	}
	return reflect.SliceAt(reflect.TypeFor[T](), v.UnsafePointer(), v.Len()).Interface().([]T)
}

func expectRecords[T any](r *wideRig, got, want []T) {
	r.Helper()
	if len(got) != len(want) {
		r.Fatalf("got %d records, want %d", len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			r.Fatalf("record %d is %.300s, want %.300s", i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
}

func inKeyOrder[K cmp.Ordered, V any](pairs []keyed[K, V]) []keyed[K, V] {
	slices.SortStableFunc(pairs, func(a, b keyed[K, V]) int { return cmp.Compare(a.Key, b.Key) })
	return pairs
}

// perKey is the model of an operation by key: f of each key's values, in the order of the keys.
func perKey[K cmp.Ordered, V, U any](pairs []keyed[K, V], f func([]V) U) (out []keyed[K, U]) {
	groups := groupsOf(pairs)
	for _, k := range slices.Sorted(maps.Keys(groups)) {
		out = append(out, keyed[K, U]{k, f(groups[k])})
	}
	return out
}

func groupsOf[K comparable, V any](pairs []keyed[K, V]) map[K][]V {
	groups := map[K][]V{}
	for _, p := range pairs {
		groups[p.Key] = append(groups[p.Key], p.Value)
	}
	return groups
}

func randomPairs(seed uint64, n, keys int) (pairs []keyed[string, int]) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range n {
		k := random.IntN(keys)
		pairs = append(pairs, keyed[string, int]{strings.Repeat("k", k%23) + strconv.Itoa(k), random.IntN(50) - 10})
	}
	return pairs
}

func total(values []int) (sum int) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func TestFoldsByKeyAgreeWithAModel(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	for _, size := range []struct{ n, keys, partitions int }{{0, 1, 2}, {5, 2, 8}, {3000, 400, 1}, {3000, 2000, 5}, {2000, 300, 210}} {
		pairs := randomPairs(1, size.n, size.keys)
		d := datasetOf(r, pairs, size.partitions)
		for _, d := range []*rdd.Dataset{d, r.ok(d.PartitionBy(3, nil))} {
			ints := func(d *rdd.Dataset, err error) []keyed[string, int] {
				return inKeyOrder(recordsOf[keyed[string, int]](r, r.ok(d, err)))
			}
			lists := func(d *rdd.Dataset, err error) []keyed[string, []int] {
				return inKeyOrder(recordsOf[keyed[string, []int]](r, r.ok(d, err)))
			}
			add := func(a, b int) int { return a + b }
			expectRecords(r, ints(d.ReduceByKey(functiontest.Func(add, function.Sum), 0)), perKey(pairs, total))
			expectRecords(r, ints(d.ReduceByKey(functiontest.Func(add), 4)), perKey(pairs, total))
			expectRecords(r, ints(d.FoldByKey(reflect.ValueOf(0), functiontest.Func(add))), perKey(pairs, total))
			expectRecords(r, ints(d.SumBy(functiontest.Func(func(k string, v int) (string, int) { return k, v }))), perKey(pairs, total))
			expectRecords(r, ints(d.CountBy(functiontest.Func(func(k string, _ int) string { return k }))), perKey(pairs, func(v []int) int { return len(v) }))
			expectRecords(r, ints(d.CountDistinctByKey()), perKey(pairs, func(v []int) int { return len(slices.Compact(slices.Sorted(slices.Values(v)))) }))

			same := func(v []int) []int { return v }
			push, concat := functiontest.Func(func(a []int, v int) []int { return append(a, v) }), functiontest.Func(func(a, b []int) []int { return append(a, b...) })
			expectRecords(r, lists(d.GroupByKey(0)), perKey(pairs, same))
			expectRecords(r, lists(d.AggregateByKey(reflect.ValueOf(make([]int, 0, 8)), push, concat)), perKey(pairs, same))
			expectRecords(r, lists(d.CombineByKey(functiontest.Func(func(v int) []int { return []int{v} }), push, concat)), perKey(pairs, same))
			expectRecords(r, lists(d.QuantilesByKey([]float64{1, 0, 0.5})), perKey(pairs, func(v []int) []int {
				slices.Sort(v)
				return []int{v[len(v)-1], v[0], v[(len(v)-1)/2]}
			}))

			var top []keyed[string, int]
			for _, group := range perKey(pairs, same) {
				slices.SortStableFunc(group.Value, func(a, b int) int { return b/4 - a/4 })
				for _, v := range group.Value[:min(2, len(group.Value))] {
					top = append(top, keyed[string, int]{group.Key, v})
				}
			}
			expectRecords(r, ints(d.TopByKey(2, functiontest.Func(func(v int) int { return v / 4 }))), top)

			words := d.MapValues(functiontest.Func(strconv.Itoa))
			joined := r.ok(words.ReduceByKey(functiontest.Func(func(a, b string) string { return a + " " + b }), 0))
			expectRecords(r, inKeyOrder(recordsOf[keyed[string, string]](r, joined)), perKey(pairs, func(v []int) string { return strings.Trim(fmt.Sprint(v), "[]") }))
		}
	}
}

func TestUnusualKeysAndValues(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	waves := datasetOf(r, []keyed[int, complex128]{{1, 1i}, {1, 2}, {1, 3i}}, 2)
	summed := r.ok(waves.ReduceByKey(functiontest.Func(func(a, b complex128) complex128 { return a + b }, function.Sum), 0))
	expectRecords(r, recordsOf[keyed[int, complex128]](r, summed), []keyed[int, complex128]{{1, 2 + 4i}})

	type none = struct{}
	nothing := datasetOf(r, make([]keyed[none, none], 2), 2)
	expectRecords(r, recordsOf[keyed[none, both[*none, *none]]](r, r.ok(nothing.FullOuterJoin(nothing))),
		slices.Repeat([]keyed[none, both[*none, *none]]{{Value: both[*none, *none]{&none{}, &none{}}}}, 4))
}

func TestAZeroThatIsNotNeutralCountsOnceInEachPartition(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	d := datasetOf(r, []keyed[int, int]{{1, 1}, {1, 2}, {1, 3}, {2, 4}}, 2)
	folded := r.ok(d.FoldByKey(reflect.ValueOf(100), functiontest.Func(func(a, b int) int { return a + b }, function.Sum)))
	expectRecords(r, inKeyOrder(recordsOf[keyed[int, int]](r, folded)), []keyed[int, int]{{1, 206}, {2, 104}})
}

func outerJoin(left, right []keyed[string, int], keepLeft, keepRight bool) (out []keyed[string, both[*int, *int]]) {
	type row = keyed[string, both[*int, *int]]
	lefts, rights := groupsOf(left), groupsOf(right)
	for _, l := range left {
		for _, w := range rights[l.Key] {
			out = append(out, row{l.Key, both[*int, *int]{&l.Value, &w}})
		}
		if keepLeft && rights[l.Key] == nil {
			out = append(out, row{l.Key, both[*int, *int]{Left: &l.Value}})
		}
	}
	for _, w := range right {
		if keepRight && lefts[w.Key] == nil {
			out = append(out, row{w.Key, both[*int, *int]{Right: &w.Value}})
		}
	}
	return out
}

// joinedText prints the records of any join, in sorted order.
func joinedText[V, W any](rows []keyed[string, both[V, W]]) (text []string) {
	for _, row := range rows {
		text = append(text, fmt.Sprint(row.Key, " ", reflect.Indirect(reflect.ValueOf(row.Value.Left)), " ", reflect.Indirect(reflect.ValueOf(row.Value.Right))))
	}
	slices.Sort(text)
	return text
}

func TestJoinsAgreeWithAModel(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	// The last two have a side that is built once.
	for _, size := range []struct{ left, right, keys int }{{0, 5, 3}, {5, 0, 3}, {200, 300, 7}, {2000, 1500, 2500}, {30000, 300, 900}, {300, 30000, 900}} {
		left, right := randomPairs(2, size.left, size.keys), randomPairs(3, size.right, size.keys)
		a, b := datasetOf(r, left, 3), datasetOf(r, right, 3)
		inner := r.ok(a.Join(b))
		expectRecords(r, joinedText(recordsOf[keyed[string, both[int, int]]](r, inner)), joinedText(outerJoin(left, right, false, false)))
		if size.left+size.right > 30000 && r.last.BytesShuffled > 20<<10 {
			t.Errorf("a join with a small side shuffled %d bytes", r.last.BytesShuffled)
		}
		expectRecords(r, joinedText(recordsOf[keyed[string, both[int, *int]]](r, r.ok(a.LeftOuterJoin(b)))), joinedText(outerJoin(left, right, true, false)))
		expectRecords(r, joinedText(recordsOf[keyed[string, both[*int, int]]](r, r.ok(a.RightOuterJoin(b)))), joinedText(outerJoin(left, right, false, true)))
		full := r.ok(a.FullOuterJoin(b))
		expectRecords(r, joinedText(recordsOf[keyed[string, both[*int, *int]]](r, full)), joinedText(outerJoin(left, right, true, true)))
		if n, err := full.Count(r.call()); err != nil || n != len(outerJoin(left, right, true, true)) {
			t.Errorf("the full join counts %d, %v", n, err)
		}

		lefts, rights := groupsOf(left), groupsOf(right)
		var groups []keyed[string, both[[]int, []int]]
		for _, k := range perKey(slices.Concat(left, right), total) {
			groups = append(groups, keyed[string, both[[]int, []int]]{k.Key, both[[]int, []int]{lefts[k.Key], rights[k.Key]}})
		}
		expectRecords(r, joinedText(recordsOf[keyed[string, both[[]int, []int]]](r, r.ok(a.Cogroup(b)))), joinedText(groups))
		only := slices.DeleteFunc(slices.Clone(left), func(p keyed[string, int]) bool { return rights[p.Key] != nil })
		expectRecords(r, inKeyOrder(recordsOf[keyed[string, int]](r, r.ok(a.SubtractByKey(b)))), inKeyOrder(only))

		keys := func(d *rdd.Dataset, err error) []string {
			return slices.Sorted(slices.Values(recordsOf[string](r, r.ok(d, err))))
		}
		var onlyKeys []string
		for _, p := range only {
			onlyKeys = append(onlyKeys, p.Key)
		}
		distinct := slices.Sorted(maps.Keys(lefts))
		expectRecords(r, keys(a.Keys().Subtract(b.Keys())), onlyKeys)
		expectRecords(r, keys(a.Keys().Distinct()), distinct)
		expectRecords(r, keys(a.Keys().Intersection(b.Keys())), slices.DeleteFunc(distinct, func(k string) bool { return rights[k] == nil }))
	}
}

func TestPartitionersSpareShufflesAndReads(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	pairs := randomPairs(4, 2000, 500)
	d := datasetOf(r, pairs, 4)
	byLength := functiontest.Func(func(k string) int { return -len(k) })
	for _, placed := range []*rdd.Dataset{r.ok(d.PartitionBy(4, nil)), r.ok(d.PartitionBy(4, byLength)), r.ok(d.SortByKeyDesc())} {
		recordsOf[keyed[string, int]](r, placed)
		sums := r.ok(placed.ReduceByKey(functiontest.Func(func(a, b int) int { return a + b }), 0))
		joined := recordsOf[keyed[string, both[int, int]]](r, r.ok(placed.Join(sums)))
		if len(joined) != len(pairs) || r.last.BytesShuffled != 0 {
			t.Errorf("%v: joined %d records and shuffled %d bytes", placed.Partitioner, len(joined), r.last.BytesShuffled)
		}
		expectRecords(r, joinedText(recordsOf[keyed[string, both[int, int]]](r, r.ok(d.Join(placed)))), joinedText(outerJoin(pairs, pairs, false, false)))
		for _, p := range pairs[:20] {
			values, err := placed.Lookup(r.call(), reflect.ValueOf(p.Key))
			if err != nil || r.last.Tasks() != 1 {
				t.Fatalf("%v: Lookup ran %d tasks: %v", placed.Partitioner, r.last.Tasks(), err)
			}
			expectRecords(r, values.Interface().([]int), groupsOf(pairs)[p.Key])
		}
	}
}

func TestSortsAreStableAndBalanced(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	for _, size := range []struct{ n, keys, partitions int }{{0, 1, 3}, {3, 2, 6}, {500, 1, 4}, {4000, 900, 1}, {30000, 9000, 4}} {
		pairs := randomPairs(5, size.n, size.keys)
		d := datasetOf(r, pairs, size.partitions)
		expectRecords(r, recordsOf[keyed[string, int]](r, r.ok(d.SortByKey())), inKeyOrder(slices.Clone(pairs)))
		type rank struct {
			Odd  bool
			When time.Time
		}
		byRank := r.ok(d.SortByDesc(functiontest.Func(func(_ string, v int) rank { return rank{v%2 != 0, time.Unix(0, int64(v)*3e8)} })))
		slices.SortStableFunc(pairs, func(a, b keyed[string, int]) int { return cmp.Or(b.Value&1-a.Value&1, b.Value-a.Value) })
		expectRecords(r, recordsOf[keyed[string, int]](r, byRank), pairs)
	}
	// Every partition rises over the same range, so its head says little about it.
	var saw []keyed[int, int]
	for i := range 80000 {
		saw = append(saw, keyed[int, int]{i % 20000, i})
	}
	for _, d := range []*rdd.Dataset{r.ok(datasetOf(r, saw, 4).SortByKey()), r.ok(datasetOf(r, saw, 1).Repartition(4))} {
		for _, part := range recordsOf[[]keyed[int, int]](r, d.Glom()) {
			if len(part) < 15000 || len(part) > 25000 {
				t.Errorf("%s: a partition has %d of 80000 records", d.Operation, len(part))
			}
		}
	}
}

func TestASmallParentOfASortIsComputedOnce(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	var calls atomic.Int64
	rare := r.ok(r.context.Range(0, 3000, 3)).Filter(functiontest.Func(func(i int) bool { return calls.Add(1) > 0 && i%1500 == 7 }))
	expectRecords(r, recordsOf[int](r, r.ok(rare.SortByDesc(functiontest.Func(func(i int) int { return i })))), []int{1507, 7})
	if calls.Load() != 3000 {
		t.Errorf("the filter ran %d times", calls.Load())
	}
}

func TestLargePartitionsGoInBuckets(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	pairs, others := randomPairs(8, 3000, 900), randomPairs(9, 500, 1200)
	d, other := datasetOf(r, pairs, 3), datasetOf(r, others, 2)
	d.Bytes, other.Bytes = 3*64*memory.MiB, 100*memory.MiB
	sums := r.ok(d.ReduceByKey(functiontest.Func(func(a, b int) int { return a + b }), 0))
	expectRecords(r, inKeyOrder(recordsOf[keyed[string, int]](r, sums)), perKey(pairs, total))
	if buckets := sums.Dependencies[0].Shuffle.Partitions; sums.Partitions != 3 || buckets != 18 {
		t.Errorf("%d partitions in %d buckets", sums.Partitions, buckets)
	}
	expectRecords(r, joinedText(recordsOf[keyed[string, both[int, int]]](r, r.ok(other.Join(d)))), joinedText(outerJoin(others, pairs, false, false)))
	expectRecords(r, joinedText(recordsOf[keyed[string, both[int, int]]](r, r.ok(other.Join(sums)))), joinedText(outerJoin(others, perKey(pairs, total), false, false)))
	if rest := recordsOf[keyed[string, int]](r, r.ok(d.SubtractByKey(d))); len(rest) > 0 {
		t.Errorf("%d pairs are left", len(rest))
	}
	sorted := r.ok(d.SortByKey())
	expectRecords(r, recordsOf[keyed[string, int]](r, sorted), inKeyOrder(slices.Clone(pairs)))
	for _, p := range pairs[:20] {
		values, err := sorted.Lookup(r.call(), reflect.ValueOf(p.Key))
		if err != nil {
			t.Fatal(err)
		}
		expectRecords(r, values.Interface().([]int), groupsOf(pairs)[p.Key])
	}
}

func TestSummarize(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	type summary struct {
		N       int
		Mean    float32   `agg:"mean"`
		Slowest int16     `agg:"max"`
		P90     int       `agg:"p90"`
		First   string    `agg:"first"`
		Last    string    `agg:"last"`
		Since   time.Time `agg:"min"`
		Odd     struct {
			Sum    *int
			Mean   *float64 `agg:"mean"`
			Median *int     `agg:"p50"`
			First  *int     `agg:"first"`
			Max    *int     `agg:"max"`
		}
	}
	at := func(i int) time.Time { return time.Unix(int64(100-i), 0).UTC() }
	summarized := r.ok(r.ok(r.context.Range(0, 11, 3)).Summarize(functiontest.Func(func(i int) (int, summary) {
		s := summary{N: 1, Mean: float32(i), Slowest: int16(-i), P90: i, First: strconv.Itoa(i), Last: strconv.Itoa(i), Since: at(i)}
		if i%2 == 1 {
			s.Odd.Sum, s.Odd.Mean, s.Odd.Median, s.Odd.First, s.Odd.Max = &i, new(float64(i)), &i, &i, &i
		}
		return i / 10, s
	})))
	want := []keyed[int, summary]{
		{0, summary{N: 10, Mean: 4.5, P90: 8, First: "0", Last: "9", Since: at(9)}},
		{1, summary{N: 1, Mean: 10, Slowest: -10, P90: 10, First: "10", Last: "10", Since: at(10)}},
	}
	odd := &want[0].Value.Odd
	odd.Sum, odd.Mean, odd.Median, odd.First, odd.Max = new(25), new(5.0), new(5), new(1), new(9)
	expectRecords(r, inKeyOrder(recordsOf[keyed[int, summary]](r, summarized)), want)
}

func TestLeavesThatAFunctionRepeatsAreKeptOnce(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	pairs := randomPairs(6, 3000, 1000)
	d := datasetOf(r, pairs, 3)
	type spread struct {
		Low  int `agg:"p0"`
		Sum  int
		High int `agg:"p100"`
	}
	summary := functiontest.Func(func(k string, v int) (string, spread) { return k, spread{v, v, v} })
	summary.Info().Twins = []int{0, 1, 1, 1}
	expectRecords(r, inKeyOrder(recordsOf[keyed[string, spread]](r, r.ok(d.Summarize(summary)))),
		perKey(pairs, func(v []int) spread { return spread{slices.Min(v), total(v), slices.Max(v)} }))

	swapped := functiontest.Func(func(k string, v int) both[int, string] { return both[int, string]{v, k} })
	swapped.Info().Copies = []int{1, 0}
	slices.SortStableFunc(pairs, func(a, b keyed[string, int]) int { return cmp.Or(a.Value-b.Value, cmp.Compare(a.Key, b.Key)) })
	expectRecords(r, recordsOf[keyed[string, int]](r, r.ok(d.SortBy(swapped))), pairs)
}

func TestSortOfStringsThatMostlyStartAlike(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	pairs := []keyed[string, int]{{"", 0}, {"2", 0}, {"2024-03-04 ", 0}, {"2024-03-05", 0}, {"\xff", 0}}
	for _, p := range randomPairs(7, 3000, 1000) {
		pairs = append(pairs, keyed[string, int]{"2024-03-04 " + p.Key, p.Value})
	}
	d := datasetOf(r, pairs, 9)
	expectRecords(r, recordsOf[keyed[string, int]](r, r.ok(d.SortByKey())), inKeyOrder(pairs))
	slices.SortStableFunc(pairs, func(a, b keyed[string, int]) int { return cmp.Compare(b.Key, a.Key) })
	expectRecords(r, recordsOf[keyed[string, int]](r, r.ok(d.SortByKeyDesc())), pairs)
}

func TestStatsByKeyAndQuantiles(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	d := datasetOf(r, []keyed[int, int]{{0, 2}, {0, 4}, {0, 4}, {0, 4}, {0, 5}, {0, 5}, {0, 7}, {0, 9}}, 3)
	got := recordsOf[keyed[int, rdd.Stats]](r, r.ok(d.StatsByKey(column.TypeFor[rdd.Stats]())))[0].Value
	if got.Count != 8 || got.Sum != 40 || got.Mean != 5 || got.Min != 2 || got.Max != 9 ||
		math.Abs(got.Stdev-2) > 1e-12 || math.Abs(got.SampleStdev-math.Sqrt(32.0/7)) > 1e-12 {
		t.Errorf("got %+v", got)
	}
	qs := []float64{0.5, 0.07, 1, 0, 0.5}
	numbers := r.ok(r.context.Range(1, 101, 3))
	values, err := numbers.Quantiles(r.call(), qs)
	if err != nil || fmt.Sprint(values) != "[50 7 100 1 50]" {
		t.Errorf("got %v, %v", values, err)
	}
	texts := numbers.Map(functiontest.Func(func(i int) string { return fmt.Sprintf("%03d", i) }))
	if values, err = texts.Quantiles(r.call(), qs); err != nil || fmt.Sprint(values) != "[050 007 100 001 050]" {
		t.Errorf("got %v, %v", values, err)
	}
	byKey := r.ok(texts.KeyBy(functiontest.Func(func(string) bool { return true })).QuantilesByKey(qs[:2]))
	expectRecords(r, recordsOf[keyed[bool, []string]](r, byKey), []keyed[bool, []string]{{true, []string{"050", "007"}}})
	if _, err = r.ok(r.context.Range(0, 0, 2)).Quantiles(r.call(), qs); err == nil || !strings.Contains(err.Error(), "empty") {
		t.Errorf("quantiles of nothing: %v", err)
	}
}

func TestUnfitWideStepsAreRefused(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	d := datasetOf(r, []keyed[string, string]{{"a", "b"}}, 1)
	type untagged struct{ Name string }
	type misspelt struct {
		N int `agg:"avg"`
	}
	refused := func(want string) func(*rdd.Dataset, error) {
		return func(_ *rdd.Dataset, err error) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	refused("cannot sum string")(d.SumBy(functiontest.Func(func(k, v string) (string, string) { return k, v })))
	refused("field Name: cannot take the sum of string")(d.Summarize(functiontest.Func(func(k, _ string) (string, untagged) { return k, untagged{} })))
	refused(`field N: unknown agg "avg"`)(d.Summarize(functiontest.Func(func(k, _ string) (string, misspelt) { return k, misspelt{} })))
	refused("no natural order")(d.SortBy(functiontest.Func(func(_, _ string) map[int]int { return nil })))
	refused("from 0 to 1, not 99")(d.QuantilesByKey([]float64{99}))
	refused("needs numbers")(d.StatsByKey(column.TypeFor[rdd.Stats]()))
	refused("partitions must be")(d.PartitionBy(0, nil))
}

func TestAGroupTooLargeToHoldNamesItsKey(t *testing.T) {
	r := newWideRig(t, 2*memory.MiB)
	pairs := slices.Repeat([]keyed[string, string]{{"hot", strings.Repeat("x", 500)}}, 40000)
	_, err := r.ok(datasetOf(r, append(pairs, keyed[string, string]{"cold", ""}), 2).GroupByKey(0)).Collect(r.call())
	if _, ok := errors.AsType[*shuffle.TooLargeError](err); !ok || !strings.Contains(err.Error(), `GroupByKey: the group of key "hot" is too large`) {
		t.Errorf("got %v", err)
	}
}
