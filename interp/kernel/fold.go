package kernel

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/rewrite"
	"github.com/gospark/gospark/rdd/column"
)

// Fold runs a reducer that it has not recognised in the row back end, as each row depends on the one before.
func (r *runner) Fold(acc *column.Batch, groups []int32, in *column.Batch) error {
	if r.owner.rules != nil {
		r.foldByLeaf(acc, groups[:in.Rows], in)
		return nil
	}
	if r.addsElements(acc, groups[:in.Rows], in) {
		for k, v := range acc.Vectors[:len(r.lengths)] {
			addNumbers(rewrite.Numbers(r.plan.results[k]).Kind() == reflect.Float64, v, groups[:in.Rows], in.Vectors[k], r.lengths[k])
		}
		return nil
	}
	m, leaves := r.rowMachine(), len(r.plan.results)
	ofAcc := 0
	for k := range m.feeds {
		if feed := &m.feeds[k]; feed.leaf < leaves {
			feed.data, ofAcc = acc.Vectors[feed.leaf].Data(), k+1
		} else {
			feed.data = in.Vectors[feed.leaf-leaves].Data()
		}
	}
	r.totals = r.totals[:0]
	for _, v := range acc.Vectors[:leaves] {
		r.totals = append(r.totals, rowFeed{data: v.Data(), size: int(v.Type.Size)})
	}
	_, err := r.byRow(func(done *int) {
		for row, group := range groups[:in.Rows] {
			if group < 0 {
				continue
			}
			*done = row
			r.task.Poll()
			for k := range ofAcc {
				m.feeds[k].point(int(group))
			}
			for k := ofAcc; k < len(m.feeds); k++ {
				m.feeds[k].point(row)
			}
			m.RunRow()
			r.store(acc, int(group), m.Results)
		}
	})
	r.evacuate(acc, groups[:in.Rows])
	return err
}

// store writes a reducer's results over its accumulator. Its arrays may be parts of that very accumulator.
func (r *runner) store(acc *column.Batch, group int, results []*op.Reg) {
	cells := r.plan.results
	if r.staged != nil {
		for k, v := range r.staged {
			cells[k].Write(v.At(0), results[k].Data)
		}
		for k, v := range r.staged {
			column.Move(v.Type, acc.Vectors[k].At(group), v.At(0), 1)
		}
		return
	}
	for k, totals := range r.totals {
		at := unsafe.Add(totals.data, group*totals.size)
		if totals.size == 8 && cells[k].Class <= op.Float {
			*(*uint64)(at) = *(*uint64)(results[k].Data)
		} else if at != results[k].Data {
			cells[k].Write(at, results[k].Data)
		}
	}
}

// addsElements reports whether the function only adds up vectors of numbers, on these rows. It sets r.lengths.
func (r *runner) addsElements(acc *column.Batch, groups []int32, in *column.Batch) bool {
	const mostTraces = 3 // the lengths of an accumulator that grows would never repeat
	first := slices.IndexFunc(groups, func(group int32) bool { return group >= 0 })
	if !r.owner.addsUp || first < 0 || r.failedTraces == mostTraces {
		return false
	}
	r.lengths = r.lengths[:0]
	for k, cell := range r.plan.results {
		n := int(cell.Type.Size()) / 8
		if cell.Class == op.Slice {
			totals, rows := column.Values[op.Header](acc.Vectors[k]), column.Values[op.Header](in.Vectors[k])
			n = rows[first].Len
			for row, group := range groups {
				if group >= 0 && (n == 0 || rows[row].Len != n || totals[group].Len != n) {
					return false
				}
			}
		}
		r.lengths = append(r.lengths, n)
	}
	adds := cached(&r.plan.traces, fmt.Sprint(r.lengths), func() bool { return rewrite.AddsElements(r.plan.code.f, r.plan.results, r.lengths) })
	if !adds {
		r.failedTraces++
	}
	return adds
}

// allShallow reports whether accumulators with these leaves can be built in the arenas, and evacuated after each batch.
func allShallow(leaves []*column.Type) bool {
	return !slices.ContainsFunc(leaves, func(t *column.Type) bool {
		return !t.Flat && t.Kind != column.String && t.Kind != column.Time && (t.Kind != column.Slice || !t.Elem.Flat)
	})
}

// evacuate moves to Go's heap what the accumulators of the given groups hold of the arenas.
func (r *runner) evacuate(acc *column.Batch, groups []int32) {
	for _, v := range acc.Vectors[:len(r.plan.results)] {
		if v.Type.Kind != column.String && v.Type.Kind != column.Slice {
			continue
		}
		data := v.Data()
		for _, group := range groups {
			if group < 0 || !r.task.Owns(*(*unsafe.Pointer)(unsafe.Add(data, uintptr(group)*v.Type.Size))) {
				continue
			}
			held := reflect.NewAt(v.Type.Go, v.At(int(group))).Elem()
			if v.Type.Kind == column.String {
				held.SetString(strings.Clone(held.String()))
				continue
			}
			moved := reflect.MakeSlice(v.Type.Go, held.Len(), held.Cap())
			reflect.Copy(moved, held)
			held.Set(moved)
		}
	}
}

// borrows is function.Info's Borrows.
func (k *kernel) borrows() bool {
	uses, input := k.f.Uses(), 0
	for n, param := range k.info.Params {
		for _, leaf := range param.Leaves {
			t, v := leaf.Type, k.f.Inputs[input]
			ofNumbers := t.Kind == column.Slice && t.Elem.Flat && rewrite.OnlyRead(v, uses)
			if input++; n > 0 && !t.Flat && t.Kind != column.Time && len(uses[v.ID]) > 0 && !ofNumbers {
				return false
			}
		}
	}
	return true
}
