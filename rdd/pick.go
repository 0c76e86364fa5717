package rdd

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// pick counts the records of d, and returns those at the positions that choose then gives, in its order.
func (a *action) pick(d *Dataset, choose func(total int) ([]int, error)) (reflect.Value, error) {
	counts, err := a.counts(d)
	if err != nil {
		return reflect.Value{}, err
	}
	starts := startsOf(counts)
	positions, err := choose(starts[len(counts)])
	if err != nil {
		return reflect.Value{}, err
	}
	order := sequence(len(positions))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(positions[i], positions[j]) })
	sorted := slices.Sorted(slices.Values(positions))
	picked := d.choose(a.Name, func(t *Task) (column.Mask, selector) {
		position := starts[t.Partition]
		next, _ := slices.BinarySearch(sorted, position)
		var rows []int32
		return nil, func(b *column.Batch) ([]int32, error) {
			for rows = rows[:0]; next < len(sorted) && sorted[next] < position+b.Rows; next++ {
				rows = append(rows, int32(sorted[next]-position))
			}
			position += b.Rows
			return rows, nil
		}
	})
	partitions := []int{}
	for partition := range counts {
		if i, _ := slices.BinarySearch(sorted, starts[partition]); i < len(sorted) && sorted[i] < starts[partition+1] {
			partitions = append(partitions, partition)
		}
	}
	records, err := a.collect(picked, partitions...)
	if err != nil {
		return reflect.Value{}, err
	}
	if records.Len() != len(order) {
		return reflect.Value{}, fmt.Errorf("%s: the dataset gave other records when it was computed again: Cache it first", a.Name)
	}
	result := reflect.MakeSlice(records.Type(), len(order), len(order))
	for i, place := range order {
		result.Index(place).Set(records.Index(i))
	}
	return result, nil
}
