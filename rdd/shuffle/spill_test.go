package shuffle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/function/functiontest"
	"github.com/gospark/gospark/rdd/scan"
)

const (
	ample = 256 * memory.MiB
	tight = 512 * memory.KiB
)

// newEnv returns a task with pools of about the given size, and its count of bytes spilled. It must not leak.
func newEnv(t testing.TB, ctx context.Context, pools int64, offHeap bool) (Env, *int64) {
	config := memory.NewConfig(pools*10/6, 1)
	config.Reserved, config.LocalDir, config.PageSize = 0, t.TempDir(), min(pools/8, 2*memory.MiB)
	config.OffHeapEnabled, config.OffHeapSize = offHeap, pools
	manager, err := memory.NewManager(config)
	if err != nil {
		t.Fatal(err)
	}
	store, task, spilled := cache.NewStore(manager), manager.NewTask(ctx), new(int64)
	t.Cleanup(func() {
		if leaked := task.End(); leaked != 0 {
			t.Errorf("leaked %d bytes", leaked)
		}
		_ = store.Close()
	})
	return Env{Memory: task, Scratch: store.Scratch(), Spilled: func(n int64) { *spilled += n }}, spilled
}

func schemaFor[T any]() Schema { return SchemaOf(column.TypeFor[T]()) }

func inputOf[T any](rows []T) Input {
	t := column.TypeFor[T]()
	return func(emit column.Emit) error { return column.EmitSlice(t, reflect.ValueOf(rows), column.All(t), emit) }
}

func outputOf[T any](t testing.TB, run Input) (rows []T) {
	t.Helper()
	var copier column.Copier
	record := column.TypeFor[T]()
	err := run(func(b *column.Batch) error {
		b.CopyOut(record, reflect.ValueOf(&rows).Elem(), &copier)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func expect[T any](t *testing.T, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("row %d is %.200s, want %.200s", i, fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
}

// whateverSpills checks that an operator gives the same rows with ample memory and with so little, off the heap, that it spills.
func whateverSpills[T any](t *testing.T, run func(Env, column.Emit) error) []T {
	t.Helper()
	var results [2][]T
	for i, pools := range []int64{ample, tight} {
		env, spilled := newEnv(t, t.Context(), pools, pools == tight)
		results[i] = outputOf[T](t, func(emit column.Emit) error { return run(env, emit) })
		if (*spilled > 0) != (pools == tight) {
			t.Fatalf("spilled %d bytes with pools of %d", *spilled, pools)
		}
	}
	expect(t, results[1], results[0])
	return results[0]
}

type row[K, V any] struct {
	Key   K
	Value V
}

func randomRows(seed uint64, n, keys int) (rows []row[string, int]) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		k := random.IntN(keys)
		rows = append(rows, row[string, int]{strings.Repeat("ab\x00", k%17) + strconv.Itoa(k), i})
	}
	return rows
}

// grouped is the model of grouping: keys in the order of their first rows.
func grouped[K comparable, V any](rows []row[K, V]) (groups []row[K, []V]) {
	ids := map[K]int{}
	for _, r := range rows {
		if _, ok := ids[r.Key]; !ok {
			ids[r.Key], groups = len(groups), append(groups, row[K, []V]{Key: r.Key})
		}
		groups[ids[r.Key]].Value = append(groups[ids[r.Key]].Value, r.Value)
	}
	return groups
}

func TestAggregationFoldsFromLeftToRight(t *testing.T) {
	rows := randomRows(1, 50000, 30000)
	add := functiontest.Func(func(a string, v int) string { return a + " " + strconv.Itoa(v) })
	got := whateverSpills[row[string, string]](t, func(env Env, emit column.Emit) error {
		f := Folder{In: column.TypeFor[int](), State: column.TypeFor[string](), Zero: reflect.ValueOf(new("0")).Elem(), Add: add.Start(nil, function.Fold, nil)}
		return Aggregation{Key: schemaFor[string](), Accumulators: []Accumulator{f.Accumulator()}}.Run(env, inputOf(rows), emit)
	})
	var want []row[string, string]
	for _, g := range grouped(rows) {
		want = append(want, row[string, string]{g.Key, "0 " + strings.Trim(fmt.Sprint(g.Value), "[]")})
	}
	expect(t, got, want)
}

func TestCombineKeepsOrderAcrossFlushesAndBypass(t *testing.T) {
	rows := slices.Concat(randomRows(2, 70000, 50), randomRows(3, 3*combineRows, 1<<30), randomRows(2, 5000, 50))
	g := Aggregation{Key: schemaFor[string](), Accumulators: []Accumulator{Reduction(function.Last, column.TypeFor[int](), false)}}
	var want []row[string, int]
	for _, g := range grouped(rows) {
		want = append(want, row[string, int]{g.Key, g.Value[len(g.Value)-1]})
	}
	for _, pools := range []int64{ample, tight} {
		small, _ := newEnv(t, t.Context(), pools, false)
		large, _ := newEnv(t, t.Context(), ample, false)
		combined := outputOf[row[string, int]](t, func(emit column.Emit) error { return g.Combine(small, inputOf(rows), emit) })
		if len(combined) > len(rows)-60000 {
			t.Errorf("%d rows combined into %d", len(rows), len(combined))
		}
		expect(t, outputOf[row[string, int]](t, func(emit column.Emit) error { return g.Run(large, inputOf(combined), emit) }), want)
	}
}

func TestGroupsSplitMoreThanOnce(t *testing.T) {
	var rows []row[int, string]
	for _, r := range randomRows(4, 100000, 1<<30) {
		rows = append(rows, row[int, string]{r.Value * 7 % 60001, r.Key + strings.Repeat("x", 250)})
	}
	got := whateverSpills[row[int, []string]](t, func(env Env, emit column.Emit) error {
		return Group(env, schemaFor[int](), []*column.Type{column.TypeFor[string]()}, []Input{inputOf(rows)}, emit)
	})
	expect(t, got, grouped(rows))
}

func TestCogroupSpillsInItsSecondInput(t *testing.T) {
	left, right, value := randomRows(5, 900, 40000), randomRows(6, 50000, 40000), column.TypeFor[int]()
	got := whateverSpills[row[string, row[[]int, []int]]](t, func(env Env, emit column.Emit) error {
		return Group(env, schemaFor[string](), []*column.Type{value, value}, []Input{inputOf(left), inputOf(right)}, emit)
	})
	if want := grouped(slices.Concat(left, right)); len(got) != len(want) {
		t.Errorf("got %d groups, want %d", len(got), len(want))
	}
}

func TestJoinWithOneHeavyKey(t *testing.T) {
	type joined struct {
		Key         string
		Left, Right *string
	}
	text := func(rows []row[string, int]) (out []row[string, string]) {
		for _, r := range rows {
			out = append(out, row[string, string]{r.Key, strconv.Itoa(r.Value)})
		}
		return out
	}
	right, filler := text(randomRows(7, 30000, 9000)), strings.Repeat("v", 400)
	for i := range right {
		if i%10 != 0 {
			right[i] = row[string, string]{"heavy", right[i].Value + filler}
		}
	}
	side := JoinSide{Values: schemaFor[string](), Optional: true, Pointee: column.TypeFor[string]()}
	for _, matches := range []int{0, 2} {
		left := append(text(randomRows(8, 5000, 9000)), slices.Repeat([]row[string, string]{{"heavy", "l"}}, matches)...)
		got := whateverSpills[joined](t, func(env Env, emit column.Emit) error {
			return Join{Key: schemaFor[string](), Left: side, Right: side}.Run(env, inputOf(left), inputOf(right), emit)
		})
		heavy := slices.DeleteFunc(got, func(j joined) bool { return j.Key != "heavy" })
		if len(heavy) != 27000*max(matches, 1) || (heavy[0].Left == nil) != (matches == 0) {
			t.Errorf("%d left rows gave %d of the heavy key", matches, len(heavy))
		}
	}
}

func TestFilterKeepsOrder(t *testing.T) {
	left, unwanted := randomRows(9, 20000, 90000), map[string]bool{}
	var keys []string
	for _, r := range randomRows(10, 50000, 90000) {
		keys, unwanted[r.Key] = append(keys, r.Key), true
	}
	got := whateverSpills[row[string, int]](t, func(env Env, emit column.Emit) error {
		return Filter(env, schemaFor[string](), schemaFor[int](), true, inputOf(left), inputOf(keys), emit)
	})
	expect(t, got, slices.DeleteFunc(left, func(r row[string, int]) bool { return unwanted[r.Key] }))
}

func TestQuantilesOfAKeyThatDoesNotFit(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 0))
	var rows []row[int, float64]
	for i := range 600000 {
		rows = append(rows, row[int, float64]{max(0, i%100-90), random.NormFloat64() * float64(i%3)})
	}
	qs := []float64{0.99, 0, 0.5, 0.25, 1}
	got := whateverSpills[row[int, []float64]](t, func(env Env, emit column.Emit) error {
		return Aggregation{Key: schemaFor[int](), Accumulators: []Accumulator{Quantiles(column.TypeFor[float64](), qs)}}.Run(env, inputOf(rows), emit)
	})
	want := grouped(rows)
	for i, g := range want {
		slices.Sort(g.Value)
		want[i].Value = nil
		for _, q := range qs {
			want[i].Value = append(want[i].Value, g.Value[Rank(q, len(g.Value))])
		}
	}
	expect(t, got, want)
}

func TestSortMergesManyRunsStably(t *testing.T) {
	rows, filler := randomRows(12, 70000, 3000), strings.Repeat("-", 1500)
	for i := range rows {
		rows[i].Key += filler[:len(rows[i].Key)%2*500+1000]
	}
	got := whateverSpills[row[string, int]](t, func(env Env, emit column.Emit) error {
		return Sort(env, schemaFor[row[string, int]](), SortKey{{Leaf: 0, Descending: true}}, inputOf(rows), emit)
	})
	slices.SortStableFunc(rows, func(a, b row[string, int]) int { return cmp.Compare(b.Key, a.Key) })
	expect(t, got, rows)
}

func TestWritersKeepEachPartitionInOrder(t *testing.T) {
	rows, record := randomRows(13, 60000, 50000), column.TypeFor[row[string, int]]()
	for _, partitions := range []int{1, 7, directPartitions + 1, 5000} {
		env, _ := newEnv(t, t.Context(), tight, false)
		got, want := make([][]row[string, int], partitions), make([][]row[string, int], partitions)
		decoder := column.NewDecoder(record, column.All(record))
		err := NewWriter(record, partitions).Write(env, inputOf(rows), ByHash(1, partitions), func(partition int, c column.Chunk) error {
			return decoder.Scan(c, func(b *column.Batch) error {
				b.CopyOut(record, reflect.ValueOf(&got[partition]).Elem(), new(column.Copier))
				return nil
			})
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range rows {
			partition := partitionOf(scan.Hash(r.Key), partitions)
			want[partition] = append(want[partition], r)
		}
		expect(t, got, want)
	}
}

func TestPackedPointers(t *testing.T) {
	address := (&memory.Page{Number: 3}).Address(64)
	if p, err := packPointer(5, address); err != nil || p != 0x0000050018000040 || pointerPartition(p) != 5 || pointerAddress(p) != address {
		t.Errorf("packed %#x, %v", p, err)
	}
	if _, err := packPointer(1<<24, address); err == nil {
		t.Error("partition 2^24 was packed")
	}
	if _, err := packPointer(0, (&memory.Page{}).Address(1<<27)); err == nil {
		t.Error("offset 2^27 was packed")
	}
}

func TestCancellingFreesEverything(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env, spilled := newEnv(t, ctx, tight, false)
	err := Aggregation{Key: schemaFor[row[string, int]]()}.Run(env, func(emit column.Emit) error {
		defer cancel()
		return inputOf(randomRows(14, 50000, 1000))(emit)
	}, func(*column.Batch) error { return nil })
	if !errors.Is(err, context.Canceled) || *spilled == 0 {
		t.Errorf("got %v after spilling %d bytes", err, *spilled)
	}
}
