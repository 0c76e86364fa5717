package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// resultType is the type of a function's one result, or the pair of its two.
func resultType(f function.Func) *column.Type {
	results := f.Info().Results
	if len(results) == 2 {
		return column.PairOf(results[0], results[1])
	}
	return results[0]
}

// Map returns f of each record. A function with two results gives pairs.
func (d *Dataset) Map(f function.Func) *Dataset {
	mapped := d.derive("Map", resultType(f), func(t *Task, need column.Mask, emit column.Emit) error {
		apply := t.start(f, function.Map, need)
		return apply.readPaced(d, apply.reads, func(in *column.Batch) error {
			out, err := apply.Map(in)
			return deliver(out, err, emit)
		})
	}, f)
	mapped.Bytes = d.Bytes
	return mapped
}

// Filter returns the records for which keep is true.
func (d *Dataset) Filter(keep function.Func) *Dataset {
	return d.choose("Filter", func(t *Task) (column.Mask, selector) {
		test := t.start(keep, function.Select, nil)
		return test.reads, test.Select
	}, keep)
}

// selector returns rows of a batch, in order, up to any failure.
type selector func(*column.Batch) ([]int32, error)

// choose returns the rows that a selector picks. start makes one for each task, and says which leaves it reads.
func (d *Dataset) choose(operation string, start func(*Task) (column.Mask, selector), functions ...function.Func) *Dataset {
	chosen := d.derive(operation, d.Type, func(t *Task, need column.Mask, emit column.Emit) error {
		reads, pick := start(t)
		out := column.NewBatch(d.Type, need)
		return t.Read(d, t.Partition, need.Or(reads), func(in *column.Batch) error {
			rows, err := pick(in)
			if len(rows) == in.Rows && ascend(rows) {
				return deliver(in, err, emit)
			}
			// A sample with replacement may pick each row thousands of times.
			for most := max(in.Rows, column.BatchRows); len(rows) > most; rows = rows[most:] {
				out.Gather(in, rows[:most])
				if err := emit(out); err != nil {
					return err
				}
			}
			out.Gather(in, rows)
			for leaf, v := range out.Vectors {
				if v != nil && in.Vectors[leaf].Text != "" && ascend(rows) {
					v.Text = in.Vectors[leaf].Text
				}
			}
			return deliver(out, err, emit)
		})
	}, functions...)
	chosen.Partitioner, chosen.Bytes = d.Partitioner, d.Bytes
	return chosen
}

// ascend reports whether each row comes after the last, and so none is repeated.
func ascend(rows []int32) bool {
	for i := 1; i < len(rows); i++ {
		if rows[i] <= rows[i-1] {
			return false
		}
	}
	return true
}

// FlatMap returns the elements of the slices that f gives.
func (d *Dataset) FlatMap(f function.Func) *Dataset {
	return d.derive("FlatMap", resultType(f).Elem, func(t *Task, need column.Mask, emit column.Emit) error {
		apply := t.start(f, function.Expand, need)
		emitPieces := inPieces(resultType(f).Elem, need, emit)
		return apply.readPaced(d, apply.reads, func(in *column.Batch) error {
			out, _, err := apply.Expand(in)
			return deliver(out, err, emitPieces)
		})
	}, f)
}

// KeyBy returns each record paired with its key.
func (d *Dataset) KeyBy(key function.Func) *Dataset {
	keyType := resultType(key)
	split := len(keyType.Leaves)
	keyed := d.derive("KeyBy", column.PairOf(keyType, d.Type), func(t *Task, need column.Mask, emit column.Emit) error {
		apply := t.start(key, function.Map, need[:split])
		values := column.NewBatch(d.Type, need[split:])
		var out column.Batch
		return apply.readPaced(d, need[split:].Or(apply.reads), func(in *column.Batch) error {
			keys, err := apply.Map(in)
			return deliver(beside(&out, keys, someRows(in, 0, keys.Rows, values)), err, emit)
		})
	}, key)
	keyed.Bytes = d.Bytes
	return keyed
}

// MapValues returns each key paired with f of its value.
func (d *Dataset) MapValues(f function.Func) *Dataset {
	split := len(d.keyType().Leaves)
	mapped := d.derive("MapValues", column.PairOf(d.keyType(), resultType(f)), func(t *Task, need column.Mask, emit column.Emit) error {
		apply := t.start(f, function.Map, need[split:])
		someKeys := column.NewBatch(d.keyType(), need[:split])
		var out column.Batch
		return apply.readPaced(d, slices.Concat(need[:split], apply.reads), func(in *column.Batch) error {
			keys, values := halves(in, split)
			results, err := apply.Map(&values)
			return deliver(beside(&out, someRows(&keys, 0, results.Rows, someKeys), results), err, emit)
		})
	}, f)
	mapped.Partitioner, mapped.Bytes = d.Partitioner, d.Bytes
	return mapped
}

// FlatMapValues returns each key paired with each element of f of its value.
func (d *Dataset) FlatMapValues(f function.Func) *Dataset {
	split, pairType := len(d.keyType().Leaves), column.PairOf(d.keyType(), resultType(f).Elem)
	mapped := d.derive("FlatMapValues", pairType, func(t *Task, need column.Mask, emit column.Emit) error {
		apply := t.start(f, function.Expand, need[split:])
		repeated := column.NewBatch(d.keyType(), need[:split])
		emitPieces := inPieces(pairType, need, emit)
		var out column.Batch
		return apply.readPaced(d, slices.Concat(need[:split], apply.reads), func(in *column.Batch) error {
			keys, values := halves(in, split)
			elements, parents, err := apply.Expand(&values)
			repeated.Gather(&keys, parents)
			return deliver(beside(&out, repeated, elements), err, emitPieces)
		})
	}, f)
	mapped.Partitioner = d.Partitioner
	return mapped
}

// Keys returns the keys of a dataset of pairs.
func (d *Dataset) Keys() *Dataset { return d.field("Keys", 0) }

// Values returns the values of a dataset of pairs.
func (d *Dataset) Values() *Dataset { return d.field("Values", 1) }

// field returns one field of each record.
func (d *Dataset) field(operation string, index int) *Dataset {
	from, to := d.Type.FieldLeaves(index)
	projected := d.derive(operation, d.Type.Fields[index].Type, func(t *Task, need column.Mask, emit column.Emit) error {
		reads := column.None(d.Type)
		copy(reads[from:], need)
		var out column.Batch
		return t.Read(d, t.Partition, reads, func(in *column.Batch) error {
			out = column.Batch{Rows: in.Rows, Vectors: in.Vectors[from:to], Origin: in.Origin}
			return emit(&out)
		})
	})
	projected.Bytes = d.Bytes
	return projected
}
