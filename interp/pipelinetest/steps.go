package pipelinetest

import (
	"cmp"
	"fmt"
	"slices"
)

// step is a transformation from the datasets $A and $B, and a small number $N, and its model.
type step struct {
	code  string
	order orderRule
	model func(a, b []pair, n int) []pair
}

type orderRule int

const (
	losesOrder orderRule = iota
	keepsOrder
	needsOrder // its records depend on the order of $A
	sorts
)

func each(f func(p pair, n int) []pair) func(a, b []pair, n int) []pair {
	return func(a, _ []pair, n int) (out []pair) {
		for _, p := range a {
			out = append(out, f(p, n)...)
		}
		return out
	}
}

func when(keep bool, p pair) []pair {
	if keep {
		return []pair{p}
	}
	return nil
}

func group(pairs []pair) map[string][]int {
	groups := map[string][]int{}
	for _, p := range pairs {
		groups[p.key] = append(groups[p.key], p.value)
	}
	return groups
}

// perKey gives each key of either side the values that f makes of its two groups.
func perKey(f func(left, right []int, n int) []int) func(a, b []pair, n int) []pair {
	return func(a, b []pair, n int) (out []pair) {
		left, right := group(a), group(b)
		for key := range group(slices.Concat(a, b)) {
			for _, value := range f(left[key], right[key], n) {
				out = append(out, pair{key, value})
			}
		}
		return out
	}
}

// fold gives each key of $A one value.
func fold(f func(values []int) int) func(a, b []pair, n int) []pair {
	return perKey(func(left, _ []int, _ int) []int {
		if len(left) == 0 {
			return nil
		}
		return []int{f(left)}
	})
}

func sum(values []int) (total int) {
	for _, v := range values {
		total += v
	}
	return total
}

func unique(values []int) []int { return slices.Compact(slices.Sorted(slices.Values(values))) }

// join subtracts each right value from each left one. An outer side stands in for a missing one with 0.
func join(outerLeft, outerRight bool) func(a, b []pair, n int) []pair {
	return perKey(func(left, right []int, _ int) (out []int) {
		if outerLeft && len(right) == 0 {
			right = []int{0}
		} else if outerRight && len(left) == 0 {
			left = []int{0}
		}
		for _, l := range left {
			for _, r := range right {
				out = append(out, l-r)
			}
		}
		return out
	})
}

func same(a, _ []pair, _ int) []pair { return a }

func sortedBy(compare func(a, b pair) int) func(a, b []pair, n int) []pair {
	return func(a, _ []pair, _ int) []pair { return slices.SortedStableFunc(slices.Values(a), compare) }
}

func steps() []step { return slices.Concat(narrowSteps(), keyedSteps(), twoSidedSteps()) }

func narrowSteps() []step {
	return []step{
		{`$A.MapValues(func(v int) int { return v*$N%997 - 3 })`, keepsOrder,
			each(func(p pair, n int) []pair { return []pair{{p.key, p.value*n%997 - 3}} })},
		{`$A.Filter(func(k string, v int) bool { return (v+len(k))%($N+1) != 0 })`, keepsOrder,
			each(func(p pair, n int) []pair { return when((p.value+len(p.key))%(n+1) != 0, p) })},
		{`$A.MapToPair(func(k string, v int) (string, int) { return fmt.Sprintf("key-%d", v%(9*$N)), v + len(k) })`, keepsOrder,
			each(func(p pair, n int) []pair { return []pair{{fmt.Sprint("key-", p.value%(9*n)), p.value + len(p.key)}} })},
		{`$A.FlatMapValues(func(v int) []int { return []int{v, -v, 1}[:v&3%3] })`, keepsOrder,
			each(func(p pair, _ int) []pair { return []pair{p, {p.key, -p.value}}[:p.value&3%3] })},
		{`$A.GrepV("$N$")`, keepsOrder, each(func(p pair, n int) []pair { return when(p.key[len(p.key)-1] != byte('0'+n), p) })},
		{`$A.Coalesce($N)`, keepsOrder, same},
		{`$A.Pairs().Glom().FlatMapToPair(func(ps []Pair[string, int]) []Pair[string, int] { return ps })`, keepsOrder, same},
		{`$A.Keys().Zip($A.Values()).MapToPair(func(j Joined[string, int]) (string, int) { return j.Left, j.Right })`, keepsOrder, same},
		{`$A.Pairs().ZipWithIndex().MapToPair(func(i int, p Pair[string, int]) (string, int) { return p.Key, i })`, needsOrder,
			func(a, _ []pair, _ int) (out []pair) {
				for i, p := range a {
					out = append(out, pair{p.key, i})
				}
				return out
			}},
	}
}

func keyedSteps() []step {
	return []step{
		{`$A.Repartition($N)`, losesOrder, same},
		{`$A.PartitionBy($N)`, losesOrder, same},
		{`$A.PartitionBy(3, func(k string) int { return len(k) * $N % 3 })`, losesOrder, same},
		{`$A.SortBy(func(k string, v int) Pair[string, int] { return Pair[string, int]{k, v} })`, sorts, sortedBy(byKeyThenValue)},
		{`$A.SortByKeyDesc()`, keepsOrder, sortedBy(func(a, b pair) int { return cmp.Compare(b.key, a.key) })},
		{`$A.SortBy(func(_ string, v int) float64 { return float64(v % 10) })`, keepsOrder,
			sortedBy(func(a, b pair) int { return cmp.Compare(a.value%10, b.value%10) })},
		{`$A.ReduceByKey(func(a, b int) int { return a + b })`, losesOrder, fold(sum)},
		{`$A.ReduceByKey(func(a, b int) int { return max(a, b) }, $N)`, losesOrder, fold(slices.Max)},
		{`$A.ReduceByKey(func(_, b int) int { return b })`, needsOrder, fold(func(vs []int) int { return vs[len(vs)-1] })},
		{`$A.Keys().CountBy(strings.ToLower)`, losesOrder, fold(func(vs []int) int { return len(vs) })},
		{`$A.CountDistinctByKey()`, losesOrder, fold(func(vs []int) int { return len(unique(vs)) })},
		{`$A.GroupByKey($N).MapValues(func(vs []int) int { return vs[len(vs)/2] })`, needsOrder, fold(func(vs []int) int { return vs[len(vs)/2] })},
		{`$A.GroupByKey().Cache().MapValues(func(vs []int) int { sort.Ints(vs); vs[0]++; return vs[0] })`, losesOrder,
			fold(func(vs []int) int { return slices.Min(vs) + 1 })},
		{`$A.AggregateByKey(map[int]bool{}, func(s map[int]bool, v int) map[int]bool { s[v] = true; return s }, ` +
			`func(s, t map[int]bool) map[int]bool { maps.Copy(s, t); return s }).MapValues(func(s map[int]bool) int { return len(s) })`, losesOrder,
			fold(func(vs []int) int { return len(unique(vs)) })},
		{`$A.QuantilesByKey(0.5).MapValues(func(qs []int) int { return qs[0] })`, losesOrder,
			fold(func(vs []int) int { return slices.Sorted(slices.Values(vs))[(len(vs)-1)/2] })},
		{`$A.Distinct()`, losesOrder, perKey(func(left, _ []int, _ int) []int { return unique(left) })},
		{`$A.TopByKey($N, func(v int) int { return v })`, losesOrder,
			perKey(func(left, _ []int, n int) []int { return slices.Sorted(slices.Values(left))[max(0, len(left)-n):] })},
	}
}

func twoSidedSteps() []step {
	without := func(left, right []int, keep bool) []int {
		return slices.DeleteFunc(slices.Clone(left), func(v int) bool { return slices.Contains(right, v) != keep })
	}
	return []step{
		{`$A.Union($B)`, losesOrder, func(a, b []pair, _ int) []pair { return slices.Concat(a, b) }},
		{`$A.Join($B).MapValues(func(j Joined[int, int]) int { return j.Left - j.Right })`, losesOrder, join(false, false)},
		{`$A.LeftOuterJoin($B).MapValues(func(j Joined[int, *int]) int { return j.Left - *cmp.Or(j.Right, new(int)) })`, losesOrder, join(true, false)},
		{`$A.RightOuterJoin($B).MapValues(func(j Joined[*int, int]) int { return *cmp.Or(j.Left, new(int)) - j.Right })`, losesOrder, join(false, true)},
		{`$A.FullOuterJoin($B).MapValues(func(j Joined[*int, *int]) int { return *cmp.Or(j.Left, new(int)) - *cmp.Or(j.Right, new(int)) })`, losesOrder, join(true, true)},
		{`$A.Cogroup($B).MapValues(func(j Joined[[]int, []int]) int { return 3*len(j.Left) - len(j.Right) })`, losesOrder,
			perKey(func(left, right []int, _ int) []int { return []int{3*len(left) - len(right)} })},
		{`$A.SubtractByKey($B.Filter(func(_ string, v int) bool { return v > 900 }))`, losesOrder, perKey(func(left, right []int, _ int) []int {
			if slices.ContainsFunc(right, func(v int) bool { return v > 900 }) {
				return nil
			}
			return left
		})},
		{`$A.Subtract($B)`, losesOrder, perKey(func(left, right []int, _ int) []int { return without(left, right, false) })},
		{`$A.Intersection($B)`, losesOrder, perKey(func(left, right []int, _ int) []int { return unique(without(left, right, true)) })},
	}
}
