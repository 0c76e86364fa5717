package kernel

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/vm"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// vectorMachine is the vector back end, bound to one task and to one pattern of dictionaries.
type vectorMachine struct {
	*vm.Frame
	encoded, decoded column.Mask
	lanes            int
	widened          []*op.Reg // storage for the inputs that are not laid out as lanes are
}

func (r *runner) vectorMachine(in *column.Batch) *vectorMachine {
	for k, operand := range r.plan.operands {
		r.encoded[k] = operand && in.Vectors[k].Dictionary != nil
	}
	k := slices.IndexFunc(r.vectors, func(m *vectorMachine) bool { return slices.Equal(m.encoded, r.encoded) })
	if k >= 0 && r.vectors[k].lanes >= in.Rows {
		return r.vectors[k]
	}
	const fewestLanes, mostMachines = 16, 8
	if k >= 0 || len(r.vectors) == mostMachines {
		r.vectors = slices.Delete(r.vectors, max(k, 0), max(k, 0)+1)
	}
	program, lanes := r.plan.vector(r.encoded), max(fewestLanes, 1<<bits.Len(uint(in.Rows-1)))
	m := &vectorMachine{program.Bind(r.task, lanes), slices.Clone(r.encoded), program.decoded, lanes, make([]*op.Reg, len(r.encoded))}
	r.vectors = append(r.vectors, m)
	return m
}

func (m *vectorMachine) feed(k int, cell op.Cell, v *column.Vector, rows int) {
	reg, size := m.Inputs[k], int(cell.Type.Size())
	switch {
	case !m.decoded[k]:
	case cell.Exact():
		reg.Data, reg.Stride = v.Data(), uintptr(size)
	default:
		if m.widened[k] == nil {
			m.widened[k] = op.NewReg(cell.Class, m.lanes)
		}
		*reg = *m.widened[k]
		data := v.Data()
		for i := range rows {
			cell.Read(reg.At(int32(i)), unsafe.Add(data, i*size))
		}
	}
	reg.Column = v
}

// runVector runs all the rows of in together, and reports false if any of them panics.
func (r *runner) runVector(in *column.Batch) bool {
	m := r.vectorMachine(in)
	r.task.Reset()
	r.task.Rows = in.Rows
	for k, operand := range r.plan.operands {
		if operand {
			m.feed(k, r.plan.inputs[k], in.Vectors[k], in.Rows)
		}
	}
	var arrived []int32
	if !r.attempt(func() { arrived = m.RunVector(in.Rows) }) {
		return false
	}
	if r.plan.use == function.Select {
		r.keep(arrived, in.Rows, m.KeepsOrder())
	}
	for k, v := range r.computed {
		publish(v, r.plan.computed[k], m.Results[k], in.Rows)
	}
	r.commit()
	return true
}

// attempt reports whether run returns. It tells the interpreter of the task only if run could enter it.
func (r *runner) attempt(run func()) (ok bool) {
	if r.plan.callsOut {
		return r.owner.machine.Within(r.owner.frozen, r.env, run) == nil
	}
	defer func() { ok = recover() == nil }()
	run()
	return true
}

// keep notes the rows that a filter keeps, in order.
func (r *runner) keep(arrived []int32, rows int, ordered bool) {
	if ordered || slices.IsSorted(arrived) {
		r.kept = append(r.kept[:0], arrived...)
		return
	}
	r.marks = slices.Grow(r.marks[:0], rows)[:rows]
	clear(r.marks)
	for _, i := range arrived {
		r.marks[i] = 1
	}
	kept, n := slices.Grow(r.kept[:0], rows)[:rows], 0
	for i, mark := range r.marks {
		kept[n] = int32(i)
		n += int(mark)
	}
	r.kept = kept[:n]
}

// publish makes v hold the first lanes of a register.
func publish(v *column.Vector, cell op.Cell, reg *op.Reg, rows int) {
	switch {
	case !cell.Exact():
		v.Resize(rows)
		for i := range rows {
			cell.Write(v.At(i), reg.At(int32(i)))
		}
	case reg.Stride == 0:
		column.MoveStrided(v.Type, v.Resize(rows), v.Type.Size, reg.Data, 0, rows)
	default:
		v.Wrap(reg.Data, rows)
	}
}
