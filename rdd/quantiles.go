package rdd

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

func checkQuantiles(t *column.Type, qs []float64) error {
	if len(qs) == 0 {
		return errors.New("name at least one quantile, such as 0.5 for the median")
	}
	for _, q := range qs {
		if !(q >= 0 && q <= 1) {
			return fmt.Errorf("a quantile must be from 0 to 1, not %v; the 99th percentile is 0.99", q)
		}
	}
	return shuffle.CheckOrder(t)
}

// Quantiles returns the record of rank ceil(q*n) for each of qs.
func (d *Dataset) Quantiles(call Action, qs []float64) (reflect.Value, error) {
	if err := checkQuantiles(d.Type, qs); err != nil {
		return reflect.Value{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		if d.Type.Kind.Numeric() {
			return a.numericQuantiles(d, qs)
		}
		sorted := d.sorted(a.Name, d.Type, sequence(len(d.Type.Leaves)), false, &rangePartitioner{})
		return a.pick(sorted, func(total int) (ranks []int, err error) {
			if total == 0 {
				return nil, a.emptyError()
			}
			for _, q := range qs {
				ranks = append(ranks, shuffle.Rank(q, total))
			}
			return ranks, nil
		})
	})
}

// maxSurveys bounds the tasks of each pass over some numbers, whose surveys the driver adds up.
const maxSurveys = 32

// numericQuantiles stores the numbers in a shuffle, and then reads that a few times.
func (a *action) numericQuantiles(d *Dataset, qs []float64) (reflect.Value, error) {
	parts, writer := min(d.Partitions, maxSurveys), shuffle.NewWriter(d.Type, 1)
	stored := d.newShuffle(a.Name, parts, func(t *Task, out ChunkWriter) error {
		return writer.Write(t.workspace(), d.records(t), nil, func(_ int, chunk column.Chunk) error { return out(t.Partition%parts, chunk) })
	})
	numbers, selection := feed{wide(stored), d.Type}.dataset(a.Name, parts), shuffle.NewSelection(qs)
	for !selection.Done() {
		surveys, err := perPartition(a, numbers, column.All(d.Type), selection.Survey)
		if err != nil {
			return reflect.Value{}, err
		}
		if err := selection.Narrow(surveys); err != nil {
			return reflect.Value{}, fmt.Errorf("%s: %w", a.Name, err)
		}
	}
	quantiles := selection.Quantiles(d.Type)
	if quantiles.Len() == 0 {
		return reflect.Value{}, a.emptyError()
	}
	return quantiles, nil
}

// QuantilesByKey returns, for each key, its value of rank ceil(q*n) for each of qs.
func (d *Dataset) QuantilesByKey(qs []float64) (*Dataset, error) {
	value := d.valueType()
	if err := checkQuantiles(value, qs); err != nil {
		return nil, err
	}
	qs = slices.Clone(qs)
	if value.Kind.Numeric() {
		return d.foldPairs(folding{operation: "QuantilesByKey"}.builtIn(shuffle.Quantiles(value, qs)), column.SliceOf(value), 0)
	}
	groups, err := d.GroupByKey(0)
	if err != nil {
		return nil, err
	}
	return groups.quantilesOfGroups(qs), nil
}

// quantilesOfGroups replaces each group with its quantiles.
func (d *Dataset) quantilesOfGroups(qs []float64) *Dataset {
	group, split := d.valueType(), len(d.keyType().Leaves)
	picked := d.derive("QuantilesByKey", d.Type, func(t *Task, _ column.Mask, emit column.Emit) error {
		var comparer shuffle.Comparer
		var out column.Batch
		results := column.NewBatch(group, column.All(group))
		return t.Read(d, t.Partition, column.All(d.Type), func(in *column.Batch) error {
			keys, groups := halves(in, split)
			results.Resize(in.Rows)
			for row := range in.Rows {
				values := reflect.NewAt(group.Go, groups.Vectors[0].At(row)).Elem()
				order := sequence(values.Len())
				slices.SortFunc(order, func(a, b int) int {
					return comparer.Values(group.Elem, values.Index(a).Addr().UnsafePointer(), values.Index(b).Addr().UnsafePointer())
				})
				result := reflect.MakeSlice(group.Go, len(qs), len(qs))
				for i, q := range qs {
					result.Index(i).Set(values.Index(order[shuffle.Rank(q, len(order))]))
				}
				reflect.NewAt(group.Go, results.Vectors[0].At(row)).Elem().Set(result)
			}
			return emit(beside(&out, &keys, results))
		})
	})
	picked.Partitioner, picked.Bytes = d.Partitioner, d.Bytes
	return picked
}
