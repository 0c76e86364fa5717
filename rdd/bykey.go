package rdd

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// folding is an operation that folds the rows of each key into one record.
type folding struct {
	operation string
	key       *column.Type
	result    *column.Type
	// rows gives a key and then what the accumulators read. If it is nil, the records are such rows.
	rows producer
	// add folds rows, and merge folds the states that add gave.
	add, merge accumulators
	// once is set if a key must start only once in each partition, even if that takes a spill:
	// from a zero that may not be neutral, or with floats in states that can outgrow any table.
	once bool
	// finish, if set, turns the accumulators' results into records.
	finish func(emit column.Emit) column.Emit

	state                        shuffle.Schema
	addFunctions, mergeFunctions []function.Func
}

type accumulators func(t *Task) []shuffle.Accumulator

// builtIn sets the accumulators of a folding that calls no user's function.
func (f folding) builtIn(all ...shuffle.Accumulator) folding {
	mergers := make([]shuffle.Accumulator, len(all))
	for i, a := range all {
		mergers[i], f.state = a.Merger(), append(f.state, a.State...)
	}
	f.add = func(*Task) []shuffle.Accumulator { return all }
	f.merge = func(*Task) []shuffle.Accumulator { return mergers }
	return f
}

// fold returns the result of f on d. If placed is set, each key is in one partition of d;
// otherwise each partition is folded, and the states are shuffled by p and merged.
func (d *Dataset) fold(f folding, placed bool, p Partitioner, partitions int) *Dataset {
	key := shuffle.SchemaOf(f.key)
	if f.rows == nil {
		f.rows = d.records
	}
	var mapKeys, reduceKeys atomic.Int64
	conclude := func(t *Task, with accumulators, rows shuffle.Input, emit column.Emit) error {
		if f.finish != nil {
			emit = f.finish(emit)
		}
		g := shuffle.Aggregation{Key: key, Accumulators: with(t), Keys: &reduceKeys}
		return t.blame(g.Run(t.workspace(), rows, emit))
	}
	if placed {
		folded := wideStep(f.operation, f.result, partitions, func(t *Task, _ int, _ column.Mask, emit column.Emit) error {
			return conclude(t, f.add, f.rows(t), emit)
		}, feed{Dependency: narrow(d)})
		folded.Functions = f.addFunctions
		return folded
	}
	exchange := func(record *column.Type, produce func(*Task, column.Emit) error) feed {
		input := func(t *Task) shuffle.Input { return func(emit column.Emit) error { return produce(t, emit) } }
		return d.exchangeByKey(f.operation, record, len(key), inBuckets(p, d).(router), input, f.addFunctions...)
	}
	if d.Partitions == 1 { // as of a compressed file: there is nothing to merge, so the results themselves are shuffled
		return exchange(f.result, func(t *Task, emit column.Emit) error { return conclude(t, f.add, f.rows(t), emit) }).dataset(f.operation, partitions)
	}
	states := exchange(slices.Concat(key, f.state).Type(), func(t *Task, emit column.Emit) error {
		g := shuffle.Aggregation{Key: key, Accumulators: f.add(t), Keys: &mapKeys}
		if f.once {
			return g.Run(t.workspace(), f.rows(t), emit)
		}
		return g.Combine(t.workspace(), f.rows(t), emit)
	})
	folded := wideStep(f.operation, f.result, partitions, func(t *Task, bucket int, _ column.Mask, emit column.Emit) error {
		return conclude(t, f.merge, states.whole(t, bucket), emit)
	}, states)
	folded.Functions = f.mergeFunctions
	return folded
}

// foldPairs folds a dataset of pairs into pairs with values of the given type.
func (d *Dataset) foldPairs(f folding, value *column.Type, asked int) (*Dataset, error) {
	p, partitions, err := commonPartitioner(asked, d)
	if err != nil {
		return nil, err
	}
	f.key, f.result = d.keyType(), column.PairOf(d.keyType(), value)
	folded := d.fold(f, d.placedBy(p), p, partitions)
	folded.Partitioner = p
	return folded, nil
}

// reductions returns an accumulator for each leaf of t, or nil unless each has an op that the table can run.
func reductions(t *column.Type, ops []function.Reduce) []shuffle.Accumulator {
	var all []shuffle.Accumulator
	for i, op := range ops {
		if op == function.Sum && !t.Leaves[i].Type.Kind.Numeric() {
			return nil
		}
		all = append(all, shuffle.Reduction(op, t.Leaves[i].Type, false))
	}
	return all
}

// foldWith returns the accumulators that fold with add. A key starts from zero if that is
// valid, and else from its first value, passed through create if that is not nil.
func foldWith(in, state *column.Type, zero reflect.Value, create, add function.Func) accumulators {
	if recognised := reductions(state, add.Info().Reduction); recognised != nil && !zero.IsValid() && create == nil {
		return func(*Task) []shuffle.Accumulator { return recognised }
	}
	return func(t *Task) []shuffle.Accumulator {
		f := shuffle.Folder{In: in, State: state, Zero: zero, Add: t.start(add, function.Fold, nil), Mutates: add.Info().MutatesArguments}
		f.Borrows = add.Info().Borrows
		if create != nil {
			f.Create = t.start(create, function.Map, column.All(state))
		}
		return []shuffle.Accumulator{f.Accumulator()}
	}
}

// ReduceByKey folds the values of each key with f, which must be associative. It sees them in their order.
func (d *Dataset) ReduceByKey(f function.Func, partitions int) (*Dataset, error) {
	return d.reduceByKey("ReduceByKey", f, partitions)
}

func (d *Dataset) reduceByKey(operation string, f function.Func, partitions int) (*Dataset, error) {
	value := d.valueType()
	reduce := foldWith(value, value, reflect.Value{}, nil, f)
	return d.foldPairs(folding{
		operation: operation, add: reduce, merge: reduce, state: shuffle.SchemaOf(value),
		once:         holdsCollections(value) && shuffle.HoldsFloats(value),
		addFunctions: []function.Func{f}, mergeFunctions: []function.Func{f},
	}, value, partitions)
}

// FoldByKey is ReduceByKey in which a key starts from a copy of zero in each partition.
func (d *Dataset) FoldByKey(zero reflect.Value, f function.Func) (*Dataset, error) {
	if zero.IsZero() && isSum(f) && !shuffle.HoldsFloats(d.valueType()) {
		return d.reduceByKey("FoldByKey", f, 0) // a neutral zero may count any number of times
	}
	return d.combineByKey("FoldByKey", zero, nil, f, f)
}

// AggregateByKey folds the values of each key into a copy of zero in each partition, and merges those.
func (d *Dataset) AggregateByKey(zero reflect.Value, add, merge function.Func) (*Dataset, error) {
	return d.combineByKey("AggregateByKey", zero, nil, add, merge)
}

// CombineByKey is AggregateByKey in which a key starts, in each partition, from create of its first value.
func (d *Dataset) CombineByKey(create, add, merge function.Func) (*Dataset, error) {
	return d.combineByKey("CombineByKey", reflect.Value{}, create, add, merge)
}

func (d *Dataset) combineByKey(operation string, zero reflect.Value, create, add, merge function.Func) (*Dataset, error) {
	state, functions := resultType(merge), []function.Func{add}
	if create != nil {
		functions = []function.Func{create, add}
	} else {
		zero = new(column.Copier).Copy(zero)
	}
	return d.foldPairs(folding{
		operation: operation, once: true, state: shuffle.SchemaOf(state),
		add:          foldWith(d.valueType(), state, zero, create, add),
		merge:        foldWith(state, state, reflect.Value{}, nil, merge),
		addFunctions: functions, mergeFunctions: []function.Func{merge},
	}, state, 0)
}

// CountBy returns how many records have each key.
func (d *Dataset) CountBy(key function.Func) (*Dataset, error) {
	return d.Map(key).countEach("CountBy"), nil
}

// countEach pairs each distinct record with the number of times that it occurs.
func (d *Dataset) countEach(operation string) *Dataset {
	count, p := column.TypeFor[int](), hashPartitioner(d.Partitions)
	f := folding{operation: operation, key: d.Type, result: column.PairOf(d.Type, count)}
	f.rows = func(t *Task) shuffle.Input {
		var ones []int
		var out column.Batch
		counts := column.Batch{Vectors: []*column.Vector{column.NewVector(count)}}
		return through(d.records(t), func(b *column.Batch) *column.Batch {
			if len(ones) < b.Rows {
				ones = slices.Repeat([]int{1}, max(b.Rows, column.BatchRows))
			}
			column.Wrap(counts.Vectors[0], ones[:b.Rows])
			return beside(&out, b, &counts)
		})
	}
	counted := d.fold(f.builtIn(shuffle.Reduction(function.Sum, count, false)), false, p, d.Partitions)
	counted.Partitioner = p
	return counted
}

// SumBy returns the sum of the numbers that f gives with each key. A struct of numbers is summed field by field.
func (d *Dataset) SumBy(f function.Func) (*Dataset, error) {
	pairs := d.Map(f)
	value := pairs.valueType()
	for _, leaf := range value.Leaves {
		if !leaf.Type.Kind.Numeric() {
			return nil, fmt.Errorf("cannot sum %s: the function's second result must be a number, or a struct of numbers", value.Name)
		}
	}
	sums := reductions(value, slices.Repeat([]function.Reduce{function.Sum}, len(value.Leaves)))
	return pairs.foldPairs(folding{operation: "SumBy"}.builtIn(sums...), value, 0)
}

// Distinct returns each record once.
func (d *Dataset) Distinct() (*Dataset, error) { return d.distinct("Distinct", d.Partitions), nil }

func (d *Dataset) distinct(operation string, partitions int) *Dataset {
	f := folding{operation: operation, key: d.Type, result: d.Type}.builtIn()
	// Equal pairs have equal keys, which a partitioner has already brought together.
	placed := d.Partitioner != nil && partitions == d.Partitions
	distinct := d.fold(f, placed, hashPartitioner(partitions), partitions)
	if placed {
		distinct.Partitioner = d.Partitioner
	}
	return distinct
}

// CountDistinctByKey returns how many different values each key has.
func (d *Dataset) CountDistinctByKey() (*Dataset, error) {
	return d.distinct("CountDistinctByKey", d.Partitions).Keys().countEach("CountDistinctByKey"), nil
}
