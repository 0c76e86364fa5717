package rdd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// blame names the task's step in the error of a group that is too large.
func (t *Task) blame(err error) error {
	if _, named := errors.AsType[*StepError](err); !named {
		if tooLarge, ok := errors.AsType[*shuffle.TooLargeError](err); ok {
			return t.fail(tooLarge)
		}
	}
	return err
}

// GroupBy returns each key with the records that have it, in their order.
func (d *Dataset) GroupBy(key function.Func) (*Dataset, error) { return d.KeyBy(key).GroupByKey(0) }

// GroupByKey returns each key with its values, in their order.
func (d *Dataset) GroupByKey(partitions int) (*Dataset, error) {
	return groupPairs("GroupByKey", column.SliceOf(d.valueType()), partitions, d)
}

// Cogroup returns each key of either dataset with its values in each, in their order.
func (d *Dataset) Cogroup(other *Dataset) (*Dataset, error) {
	return groupPairs("Cogroup", column.JoinedOf(column.SliceOf(d.valueType()), column.SliceOf(other.valueType())), 0, d, other)
}

func groupPairs(operation string, value *column.Type, asked int, parents ...*Dataset) (*Dataset, error) {
	p, partitions, err := commonPartitioner(asked, parents...)
	if err != nil {
		return nil, err
	}
	var feeds []feed
	var values []*column.Type
	for _, d := range parents {
		feeds, values = append(feeds, d.placed(operation, p, inBuckets(p, parents...))), append(values, d.valueType())
	}
	key := parents[0].keyType()
	grouped := wideStep(operation, column.PairOf(key, value), partitions, func(t *Task, bucket int, need column.Mask, emit column.Emit) error {
		// A group that nobody reads is a group of empty structs, which takes little room.
		var inputs []shuffle.Input
		held := slices.Clone(values)
		for i, f := range feeds {
			leaves := column.All(values[i])
			if !need[len(key.Leaves)+i] {
				held[i], leaves = column.TypeFor[struct{}](), column.None(values[i])
			}
			inputs = append(inputs, f.input(t, bucket, parents[i].withKey(leaves)))
		}
		return t.blame(shuffle.Group(t.workspace(), shuffle.SchemaOf(key), held, inputs, emit))
	}, feeds...)
	grouped.Partitioner = p
	return grouped, nil
}

// TopByKey returns the n pairs of each key whose values are the largest by a function,
// the largest first. Of equals it keeps the earlier.
func (d *Dataset) TopByKey(n int, by function.Func) (*Dataset, error) {
	order := resultType(by)
	if n < 0 {
		return nil, fmt.Errorf("cannot keep %d values of each key", n)
	}
	if err := shuffle.CheckOrder(order); err != nil {
		return nil, err
	}
	p, partitions, err := commonPartitioner(0, d)
	if err != nil {
		return nil, err
	}
	split := len(d.keyType().Leaves)
	top := shuffle.Top{Row: shuffle.SchemaOf(d.keyType(), order, d.valueType()), KeyLeaves: split, OrderLeaves: len(order.Leaves), N: n}
	best := func(t *Task, rows shuffle.Input) shuffle.Input {
		return func(emit column.Emit) error { return top.Run(t.workspace(), rows, emit) }
	}
	ranked := func(t *Task) shuffle.Input {
		rank := t.start(by, function.Map, column.All(order))
		var out column.Batch
		return func(emit column.Emit) error {
			return d.records(t)(func(b *column.Batch) error {
				keys, values := halves(b, split)
				ranks, err := rank.Map(&values)
				if err != nil {
					return err
				}
				return emit(beside(&out, beside(&out, &keys, ranks), &values))
			})
		}
	}
	source, functions := feed{Dependency: narrow(d)}, []function.Func{by}
	rows := func(t *Task, _ int) shuffle.Input { return ranked(t) }
	if !d.placedBy(p) {
		candidates := func(t *Task) shuffle.Input { return best(t, ranked(t)) }
		source = d.exchangeByKey("TopByKey", top.Row.Type(), split, inBuckets(p, d).(router), candidates, by)
		rows, functions = source.whole, nil
	}
	kept := wideStep("TopByKey", d.Type, partitions, func(t *Task, bucket int, _ column.Mask, emit column.Emit) error {
		var out column.Batch
		return best(t, rows(t, bucket))(func(b *column.Batch) error {
			keys, _ := halves(b, split)
			_, values := halves(b, split+top.OrderLeaves)
			return emit(beside(&out, &keys, &values))
		})
	}, source)
	kept.Partitioner, kept.Functions = p, functions
	return kept, nil
}
