package kernel

import (
	"errors"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/vm"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// rowFeed points a frame's input at one row of a vector after another.
type rowFeed struct {
	leaf int
	cell op.Cell
	reg  *op.Reg
	// converted is set if the register has storage of its own, as the cell is not laid out as a lane is.
	converted bool
	data      unsafe.Pointer
	size      int
}

func (f *rowFeed) point(row int) {
	if at := unsafe.Add(f.data, row*f.size); f.converted {
		f.cell.Read(f.reg.Data, at)
	} else {
		f.reg.Data = at
	}
}

// rowMachine is the row back end, bound to one task.
type rowMachine struct {
	*vm.Frame
	feeds []rowFeed
}

func (r *runner) rowMachine() *rowMachine {
	if r.rows == nil {
		r.rows = &rowMachine{Frame: r.plan.rows().Bind(r.task, 1)}
		for k, cell := range r.plan.inputs {
			if r.plan.operands[k] {
				reg := r.rows.Inputs[k]
				reg.Data = op.NewReg(cell.Class, 1).Data
				r.rows.feeds = append(r.rows.feeds, rowFeed{leaf: k, cell: cell, reg: reg, converted: !cell.Exact(), size: int(cell.Type.Size())})
			}
		}
	}
	return r.rows
}

// byRow calls run, which counts the rows that it finishes, and returns the panic of the next.
func (r *runner) byRow(run func(row *int)) (rows int, err error) {
	r.task.Reset()
	r.task.Rows = 1
	err = r.owner.machine.Within(r.owner.frozen, r.env, func() { run(&rows) })
	r.commit()
	if failure, ok := errors.AsType[*function.Panic](err); ok {
		if failure.Row = rows; r.task.Stopped() {
			err = function.ErrStopped
		}
	}
	return rows, err
}

// runRows runs the rows of in one at a time, and returns how many it finished.
func (r *runner) runRows(in *column.Batch) (int, error) {
	m := r.rowMachine()
	for k := range m.feeds {
		m.feeds[k].data = in.Vectors[m.feeds[k].leaf].Data()
	}
	for _, v := range r.computed {
		v.Resize(in.Rows)
	}
	r.kept = r.kept[:0]
	return r.byRow(func(done *int) {
		for row := 0; row < in.Rows; row, *done = row+1, row+1 {
			r.task.Poll()
			for k := range m.feeds {
				m.feeds[k].point(row)
			}
			if m.RunRow() && r.plan.use == function.Select {
				r.kept = append(r.kept, int32(row))
			}
			for k, v := range r.computed {
				r.plan.computed[k].Write(v.At(row), m.Results[k].Data)
			}
		}
	})
}
