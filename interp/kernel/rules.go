package kernel

import (
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/rewrite"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// reduction returns rules as the engine takes them, or nil if it does not know them all.
func reduction(rules []rewrite.Rule) (reduces []function.Reduce) {
	for _, rule := range rules {
		if rule.Reduce == 0 {
			return nil
		}
		reduces = append(reduces, rule.Reduce)
	}
	return reduces
}

// foldsByLeaf reports whether foldByLeaf has loops for the types to which the rules apply.
func foldsByLeaf(rules []rewrite.Rule, cells []op.Cell) bool {
	for k, rule := range rules {
		computes := rule.Reduce == function.Sum || rule.Combine != nil || rule.Chooses && rule.Key == k
		if kind := cells[k].Type.Kind(); computes && cells[k].Class != op.Time &&
			!slices.Contains([]reflect.Kind{reflect.Int, reflect.Int64, reflect.Float64, reflect.String}, kind) {
			return false
		}
	}
	return rules != nil
}

// foldByLeaf applies each leaf's rule to all the rows in one loop.
func (r *runner) foldByLeaf(acc *column.Batch, groups []int32, in *column.Batch) {
	for k, rule := range r.owner.rules {
		totals, rows, class := acc.Vectors[k], in.Vectors[k], r.plan.results[k].Class
		switch {
		case rule.Reduce == function.Sum:
			addNumbers(class == op.Float, totals, groups, rows, 1)
		case rule.Reduce == function.Last:
			for row, group := range groups {
				if group >= 0 {
					column.Move(totals.Type, totals.At(int(group)), rows.At(row), 1)
				}
			}
		case rule.Combine != nil:
			totals, rows := column.Values[float64](totals), column.Values[float64](rows)
			for row, group := range groups {
				if group >= 0 {
					totals[group] = rule.Combine(totals[group], rows[row])
				}
			}
		case rule.Chooses && rule.Key == k:
			r.kept = r.kept[:0]
			r.choose(class, rule.Takes, totals, groups, rows)
			for other, follower := range r.owner.rules {
				if to := acc.Vectors[other]; follower.Chooses && follower.Key == k && other != k {
					for _, row := range r.kept {
						column.Move(to.Type, to.At(int(groups[row])), in.Vectors[other].At(int(row)), 1)
					}
				}
			}
		}
	}
}

// choose folds a leaf that is chosen by its own order, and lists in r.kept the rows that were taken.
func (r *runner) choose(class op.Class, takes [4]bool, acc *column.Vector, groups []int32, in *column.Vector) {
	switch class {
	case op.Int:
		r.kept = chooseBy(orderOf[int], takes, acc, groups, in, r.kept)
	case op.Float:
		r.kept = chooseBy(orderOf[float64], takes, acc, groups, in, r.kept)
	case op.String:
		r.kept = chooseBy(orderOf[string], takes, acc, groups, in, r.kept)
	default:
		r.kept = chooseBy(func(a, b time.Time) rewrite.Order { return rewrite.Order(1 + a.Compare(b)) }, takes, acc, groups, in, r.kept)
	}
}

func orderOf[T int | float64 | string](a, b T) rewrite.Order {
	switch {
	case a < b:
		return rewrite.Less
	case a > b:
		return rewrite.Greater
	case a == b:
		return rewrite.Equal
	}
	return rewrite.Unordered
}

func chooseBy[T any](order func(a, b T) rewrite.Order, takes [4]bool, acc *column.Vector, groups []int32, in *column.Vector, taken []int32) []int32 {
	chosen, rows := column.Values[T](acc), column.Values[T](in)
	for row, group := range groups {
		if group >= 0 && takes[order(chosen[group], rows[row])] {
			chosen[group], taken = rows[row], append(taken, int32(row))
		}
	}
	return taken
}

// addNumbers adds each row's n 64-bit numbers to those of its group, in place.
func addNumbers(floats bool, acc *column.Vector, groups []int32, in *column.Vector, n int) {
	if floats {
		addAs[float64](acc, groups, in, n)
	} else {
		addAs[int](acc, groups, in, n)
	}
}

func addAs[T int | float64](acc *column.Vector, groups []int32, in *column.Vector, n int) {
	size, isSlice := int(acc.Type.Size), acc.Type.Kind == column.Slice
	numbers := func(data unsafe.Pointer, row int) []T {
		p := unsafe.Add(data, row*size)
		if isSlice {
			p = (*op.Header)(p).Data
		}
		return unsafe.Slice((*T)(p), n)
	}
	totals, rows := acc.Data(), in.Data()
	for row, group := range groups {
		if group >= 0 {
			total := numbers(totals, int(group))
			for k, x := range numbers(rows, row) {
				total[k] += x
			}
		}
	}
}
