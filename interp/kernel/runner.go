package kernel

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// runner applies a plan to one task's batches.
type runner struct {
	owner *kernel
	plan  *plan
	env   *function.Env
	task  *op.Task

	rows    *rowMachine
	vectors []*vectorMachine
	entries byEntry
	encoded column.Mask
	// wary is set after a panic, as a caller that goes on may well meet another.
	wary bool
	// greedy is set once a batch has needed too much memory for the vector back end.
	greedy bool

	// What a run leaves: a vector for each of the plan's results, or the rows that a filter keeps.
	computed []*column.Vector
	kept     []int32
	marks    []uint8

	out   *column.Batch
	fixed []*op.Reg // by leaf of out
	split split

	// For Expand.
	lists    []op.Header
	listRows []int32

	// For Fold.
	totals       []rowFeed
	staged       []*column.Vector
	lengths      []int
	failedTraces int
}

func (k *kernel) newRunner(env *function.Env, p *plan) *runner {
	r := &runner{owner: k, plan: p, env: env, encoded: make(column.Mask, len(p.inputs))}
	r.task = op.NewTask(env.Stop, k.retains || p.use == function.Fold && !allShallow(k.leaves))
	r.task.Params = k.params
	switch p.use {
	case function.Map:
		r.prepareOutputs()
	case function.Expand:
		r.computed = []*column.Vector{column.NewVector(k.leaves[0])}
	case function.Fold:
		if len(p.results) > 1 && slices.ContainsFunc(p.results, op.Cell.Indirect) {
			for _, t := range k.leaves {
				r.staged = append(r.staged, column.NewVector(t))
				r.staged[len(r.staged)-1].Resize(1)
			}
		}
	}
	return r
}

func (r *runner) prepareOutputs() {
	r.out = &column.Batch{Vectors: make([]*column.Vector, len(r.plan.outputs))}
	r.fixed = make([]*op.Reg, len(r.plan.outputs))
	for k, out := range r.plan.outputs {
		v := column.NewVector(r.owner.leaves[k])
		switch {
		case out.choices != nil:
			r.computed = append(r.computed, column.NewVector(column.TypeFor[int]()))
		case out.computed != none:
			r.computed = append(r.computed, v)
		case out.fixed != nil:
			r.fixed[k] = op.NewReg(out.fixed.Class, 1)
			if out.fixed.Origin == ir.Constant {
				r.fixed[k].Set(out.fixed.Const)
			} else {
				r.fixed[k].Set(r.task.Params[out.fixed.Index])
			}
		case out.input == none:
			v = nil
		}
		r.out.Vectors[k] = v
	}
}

// run runs the rows of in, and returns how many come before the first that panics. The vector back
// end may meet a later row's panic first, so then the rows run again in order, which it has left no trace of.
func (r *runner) run(in *column.Batch) (rows int, err error) {
	if r.vectorizes(in) {
		if r.plan.sole != none && r.runByEntry(in) || r.runVector(in) {
			return in.Rows, nil
		}
		r.greedy = r.task.Overspent()
	}
	rows, err = r.runRows(in)
	r.wary = errors.As(err, new(*function.Panic))
	for _, v := range r.computed {
		v.Resize(rows)
	}
	return rows, err
}

func (r *runner) vectorizes(in *column.Batch) bool {
	return r.owner.info.Backend == vectorBackend && !r.wary && !r.greedy && in.Rows > 0
}

// commit passes on what the rows have added to accumulators.
func (r *runner) commit() {
	for _, a := range r.task.Added.Added {
		r.env.Add(a.To, a.Int, a.Float)
	}
}

func (r *runner) Select(in *column.Batch) ([]int32, error) {
	_, err := r.run(in)
	return r.kept, err
}

func (r *runner) Map(in *column.Batch) (*column.Batch, error) {
	if out := r.mapApart(in); out != nil {
		return out, nil
	}
	rows, err := r.run(in)
	return r.output(in, rows), err
}

// output returns the results of a Map for the first rows of in, which have been run.
func (r *runner) output(in *column.Batch, rows int) *column.Batch {
	r.out.Rows = rows
	for k, out := range r.plan.outputs {
		switch v := r.out.Vectors[k]; {
		case out.choices != nil:
			codes := v.ResizeCodes(out.choices, rows)
			for row, index := range column.Values[int](r.computed[out.computed])[:rows] {
				codes[row] = uint16(index)
			}
		case out.input != none:
			v.View(in.Vectors[out.input], 0, rows)
			v.Text = in.Vectors[out.input].Text
		case out.fixed != nil && v.Len() >= rows:
			v.Resize(rows) // it is filled already
		case out.fixed != nil:
			publish(v, r.plan.results[k], r.fixed[k], rows)
		}
	}
	return r.out
}

func (r *runner) Expand(in *column.Batch) (*column.Batch, []int32, error) {
	_, err := r.run(in)
	lists, elem := r.withoutEmpty(column.Values[op.Header](r.computed[0])), r.owner.leaves[0].Elem
	total, start := measure(lists, int(elem.Size))
	const run = 8
	parents, at := slices.Grow(r.kept[:0], total+run)[:total+run], 0
	r.kept = parents[:total]
	for n, list := range lists {
		for k, parent := 0, r.listRows[n]; k < list.Len; k += run { // whole runs, as a loop of varying length is mispredicted
			*(*[run]int32)(parents[at+k:]) = [run]int32{parent, parent, parent, parent, parent, parent, parent, parent}
		}
		at += list.Len
	}
	if start != nil && r.plan.splits {
		r.out.Load(elem, start, total)
		return r.out, r.kept, err
	}
	r.out.Resize(total)
	for k, leaf := range elem.Leaves {
		if v, at := r.out.Vectors[k], 0; v != nil {
			for _, list := range lists {
				column.MoveStrided(leaf.Type, v.At(at), leaf.Type.Size, unsafe.Add(list.Data, leaf.Offset), elem.Size, list.Len)
				at += list.Len
			}
		}
	}
	return r.out, r.kept, err
}

// withoutEmpty returns the lists that have elements, and notes their rows. A flat map that filters leaves few.
func (r *runner) withoutEmpty(all []op.Header) []op.Header {
	rows, n := column.Scratch(r.listRows, len(all)), 0
	for row := range all {
		rows[n] = int32(row)
		n += min(all[row].Len, 1)
	}
	if r.listRows = rows[:n]; n == len(all) {
		return all
	}
	r.lists = column.Scratch(r.lists, n)
	for k, row := range r.listRows {
		r.lists[k] = all[row]
	}
	return r.lists
}

// measure counts the elements of lists, which are not empty, and returns where they start if they lie one after another.
func measure(lists []op.Header, size int) (total int, start unsafe.Pointer) {
	adjacent := true
	for _, list := range lists {
		if start == nil {
			start = list.Data
		}
		adjacent = adjacent && uintptr(list.Data) == uintptr(start)+uintptr(total*size)
		total += list.Len
	}
	if !adjacent {
		return total, nil
	}
	return total, start
}
