package rdd_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/function/functiontest"
	"github.com/gospark/gospark/rdd/shuffle"
)

func randomFloats(n, keys int) (pairs []keyed[int, float64]) {
	random := rand.New(rand.NewPCG(1, 0))
	for range n {
		pairs = append(pairs, keyed[int, float64]{random.IntN(random.IntN(keys) + 1), random.ExpFloat64()})
	}
	return pairs
}

func TestFloatsRoundTheSameWayInAnyMemory(t *testing.T) {
	pairs, add := randomFloats(200_000, 90_000), func(a, b float64) float64 { return a + b }
	listed := functiontest.Func(func(x float64) []float64 { return []float64{x} })
	for name, fold := range map[string]func(*rdd.Dataset) (*rdd.Dataset, error){
		"a recognised sum": func(d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.ReduceByKey(functiontest.Func(add, function.Sum), 0)
		},
		"a function": func(d *rdd.Dataset) (*rdd.Dataset, error) { return d.ReduceByKey(functiontest.Func(add), 0) },
		"statistics": func(d *rdd.Dataset) (*rdd.Dataset, error) { return d.StatsByKey(column.TypeFor[rdd.Stats]()) },
		"slices": func(d *rdd.Dataset) (*rdd.Dataset, error) {
			return d.MapValues(listed).ReduceByKey(functiontest.Func(func(a, b []float64) []float64 { return []float64{a[0] + b[0]} }), 0)
		},
	} {
		var answers []string
		for _, pools := range []int64{256 * memory.MiB, 512 * memory.KiB} {
			r := newWideRig(t, pools)
			folded, err := r.ok(fold(datasetOf(r, pairs, 2))).Collect(r.call())
			if err != nil {
				t.Fatal(err)
			}
			answers = append(answers, fmt.Sprint(folded))
		}
		if answers[0] != answers[1] {
			t.Errorf("%s: the answer depends on memory", name)
		}
	}
}

func TestSummariesDoNotDependOnBatches(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	for _, n := range []int{400, 3000, 20_000} {
		var numbers []float64
		for _, p := range randomFloats(n, 1) {
			numbers = append(numbers, p.Value)
		}
		var answers []any
		for _, batch := range []int{1, 77, n} {
			pieces := datasetOf(r, slices.Collect(slices.Chunk(numbers, batch)), 1)
			d := pieces.FlatMap(functiontest.Func(func(xs []float64) []float64 { return xs }))
			stats, err := d.Stats(r.call())
			distinct, otherErr := d.CountApproxDistinct(r.call())
			answers = append(answers, []any{stats, distinct, err, otherErr})
		}
		if !reflect.DeepEqual(answers[1:], answers[:2]) {
			t.Errorf("%d numbers gave %v", n, answers)
		}
	}
}

func TestAJoinWhoseSmallSideOutgrowsMemoryKeepsItsOrder(t *testing.T) {
	const partitions, inflated = 48, 6000 * 1000
	pairs := randomPairs(1, 40_000, 2500)
	inflate := functiontest.Func(func(v int) string { return strings.Repeat(fmt.Sprintf("%10d", v), 100) })
	for name, join := range map[string]func(large, small *rdd.Dataset) (*rdd.Dataset, error){
		"inner":   (*rdd.Dataset).Join,
		"outer":   (*rdd.Dataset).LeftOuterJoin,
		"swapped": func(large, small *rdd.Dataset) (*rdd.Dataset, error) { return small.RightOuterJoin(large) },
	} {
		var answers []any
		for _, pools := range []int64{256 * memory.MiB, 2 * memory.MiB} {
			r := newWideRig(t, pools)
			joined := r.ok(join(datasetOf(r, pairs, partitions), datasetOf(r, randomPairs(2, 6000, 30_000), 2).MapValues(inflate)))
			parts, err := joined.Glom().Collect(r.call())
			if err != nil {
				t.Fatal(err)
			}
			if r.last.BytesSpilled > inflated {
				t.Errorf("%s: spilled %d bytes", name, r.last.BytesSpilled)
			}
			answers = append(answers, parts.Interface())
		}
		if !reflect.DeepEqual(answers[0], answers[1]) {
			t.Errorf("%s: the answer depends on memory", name)
		}
	}
}

func TestQuantilesOfManyPartitionsAreExact(t *testing.T) {
	r := newWideRig(t, 64*memory.MiB)
	var numbers []float64
	for i, p := range randomFloats(400_000, 1) {
		numbers = append(numbers, (p.Value-1)*float64(i%3)*1e9)
	}
	qs := []float64{0.999, 0, 0.5, 0.1, 1, 0.5001}
	got, err := datasetOf(r, numbers, 45).Quantiles(r.call(), qs)
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(numbers)
	for i, q := range qs {
		if want := numbers[shuffle.Rank(q, len(numbers))]; got.Index(i).Float() != want {
			t.Errorf("quantile %v is %v, want %v", q, got.Index(i), want)
		}
	}
}
