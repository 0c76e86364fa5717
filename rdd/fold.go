package rdd

import (
	"reflect"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Reduce combines all the records with f, in their order.
func (d *Dataset) Reduce(call Action, f function.Func) (reflect.Value, error) {
	return d.Aggregate(call, reflect.Value{}, f, f)
}

// Aggregate folds each partition into a copy of zero with add, and then their results into another with merge.
// Without a zero, each fold starts from its first record.
func (d *Dataset) Aggregate(call Action, zero reflect.Value, add, merge function.Func) (reflect.Value, error) {
	accType := add.Info().Params[0]
	return run(d, call, func(a *action) (reflect.Value, error) {
		partials, err := a.collect(a.step(d, accType, func(t *Task, _ column.Mask, emit column.Emit) error {
			f := newFolder(t, add, d.Type, zero)
			if err := t.Read(d, t.Partition, f.need, f.add); err != nil {
				return err
			}
			return deliver(&f.acc.Batch, nil, emit)
		}, add))
		if err != nil {
			return reflect.Value{}, err
		}
		result := newSlice(accType)
		return a.only(result, a.onDriver(func(t *Task) error {
			f := newFolder(t, merge, accType, zero)
			err := column.EmitSlice(accType, partials, f.need, f.add)
			f.acc.CopyOut(accType, result, &column.Copier{})
			return err
		}))
	})
}

// folder folds rows into one accumulator.
type folder struct {
	need   column.Mask
	acc    *column.Buffer // of one row, or none before the first record of a fold without a zero
	call   *call
	owned  *column.Buffer // copies of a batch's rows, which the accumulator may keep; nil if they hold no references
	groups []int32
	sums   bool
	rest   *column.Batch
}

// isSum reports whether f is a reducer that just adds up each leaf.
func isSum(f function.Func) bool {
	ops := f.Info().Reduction
	return len(ops) > 0 && !slices.ContainsFunc(ops, func(op function.Reduce) bool { return op != function.Sum })
}

func newFolder(t *Task, f function.Func, rowType *column.Type, zero reflect.Value) *folder {
	info := f.Info()
	accType := info.Params[0]
	fold := &folder{need: column.All(rowType), acc: column.NewBuffer(accType, column.All(accType)), call: t.start(f, function.Fold, nil)}
	fold.sums = isSum(f)
	if zero.IsValid() {
		start := column.NewBatch(accType, column.All(accType))
		start.Load(accType, zero.Addr().UnsafePointer(), 1)
		fold.acc.Append(start, nil)
		if !fold.sums {
			fold.need = fold.call.reads
		}
	}
	if !rowType.Flat && !info.Borrows && (!accType.Flat || info.MutatesArguments) {
		fold.owned = column.NewBuffer(rowType, fold.need)
	}
	fold.rest = column.NewBatch(rowType, fold.need)
	return fold
}

func (f *folder) add(b *column.Batch) error {
	if f.acc.Rows == 0 {
		f.acc.Append(b, []int32{0})
		f.rest.View(b, 1, b.Rows)
		b = f.rest
	}
	if f.sums {
		for i, v := range f.acc.Vectors {
			addUp(v.At(0), b.Vectors[i])
		}
		return nil
	}
	if f.owned != nil {
		f.owned.Reset()
		f.owned.Append(b, nil)
		f.owned.Origin = b.Origin
		b = &f.owned.Batch
	}
	if len(f.groups) < b.Rows {
		f.groups = make([]int32, b.Rows)
	}
	return f.call.Fold(&f.acc.Batch, f.groups[:b.Rows], b)
}
