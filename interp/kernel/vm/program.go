// Package vm has the two back ends, which run the same operations.
//
// The row back end follows one row through the blocks. The vector back end keeps, for
// each block, the list of the rows that are waiting to run it, and sweeps the blocks in
// order, going back only from the end of a loop. An operation touches only the lanes of the
// rows that run it, so a lane sees just what one row would, and registers can be shared likewise.
package vm

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// Program is a function with its registers chosen. It is immutable.
type Program struct {
	registers       []register
	blocks          []blockPlan
	inputs, results []int
	exit            int
	ordered         bool
}

type register struct {
	class    op.Class
	origin   ir.Origin
	varying  bool
	constant any
	param    int
}

type stepPlan struct {
	op      *op.Op
	in, out []int
	varying bool
}

type blockPlan struct {
	steps  []stepPlan
	branch *stepPlan
	edges  []edgePlan
}

type edgePlan struct {
	to     int
	copies []stepPlan
}

const nowhere = -1

type assembler struct {
	*Program
	variance *ir.Variance // nil for the row back end
	shared   []*ir.Value  // by ID, the value whose register each uses
	numbers  map[*ir.Value]int
}

// ForRows returns f as a program for the row back end. It takes f over.
func ForRows(f *ir.Func) *Program {
	f.Order()
	return assemble(f, nil)
}

// ForVectors returns f as a program for the vector back end, or nil if its loops are
// not properly nested. It takes f over.
func ForVectors(f *ir.Func) *Program {
	if !f.Order() {
		return nil
	}
	f.FunnelLoops()
	return assemble(f, f.Variance())
}

func assemble(f *ir.Func, variance *ir.Variance) *Program {
	a := &assembler{Program: &Program{exit: nowhere}, variance: variance, numbers: map[*ir.Value]int{}}
	uses := f.Uses()
	for _, b := range f.Blocks {
		sinkTest(b, uses)
	}
	// A register that does not vary is seen by rows on both sides of a branch, so it is never shared.
	a.shared = shareRegisters(f, func(v *ir.Value) bool {
		return v.Origin == ir.Computed && (variance == nil || variance.Varies(v))
	})
	a.inputs, a.results = a.number(f.Inputs...), a.number(f.Results...)
	if f.Exit != nil {
		b := f.Exit
		for len(b.Preds) == 1 {
			b = b.Preds[0]
		}
		a.exit, a.ordered = f.Exit.Index, len(b.Preds) == 0
	}
	for _, b := range f.Blocks {
		a.blocks = append(a.blocks, a.block(b, uses))
	}
	return a.Program
}

// sinkTest moves a comparison that only its block's branch reads to the block's end.
func sinkTest(b *ir.Block, uses [][]ir.Use) {
	if in := fusedTest(b, uses); in != nil {
		in.Remove()
		b.Instrs = append(b.Instrs, in)
	}
}

func fusedTest(b *ir.Block, uses [][]ir.Use) *ir.Instr {
	if b.Cond == nil || b.Cond.Def == nil || len(uses[b.Cond.ID]) > 1 {
		return nil
	}
	in := b.Cond.Def
	if in.Block != b || in.Op == nil || in.Op.Test == nil && in.Op.StartTest == nil {
		return nil
	}
	if in.Op.Is(op.Panics|op.Reads|op.Writes) && in != b.Instrs[len(b.Instrs)-1] {
		return nil
	}
	return in
}

func (a *assembler) varies(v *ir.Value) bool { return a.variance != nil && a.variance.Varies(v) }

func (a *assembler) number(values ...*ir.Value) []int {
	numbers := make([]int, len(values))
	for k, v := range values {
		if a.shared[v.ID] != nil {
			v = a.shared[v.ID]
		}
		n, ok := a.numbers[v]
		if !ok {
			n = len(a.registers)
			a.numbers[v] = n
			a.registers = append(a.registers, register{v.Class, v.Origin, a.varies(v), v.Const, v.Index})
		}
		numbers[k] = n
	}
	return numbers
}

func (a *assembler) block(b *ir.Block, uses [][]ir.Use) blockPlan {
	var plan blockPlan
	fused := fusedTest(b, uses)
	for _, in := range b.Instrs {
		step := stepPlan{op: in.Op, in: a.number(in.Args...), varying: a.variance != nil && a.variance.InstrVaries(in)}
		if in == fused {
			plan.branch = &step
			continue
		}
		step.out = a.number(in.Outs...)
		plan.steps = append(plan.steps, step)
	}
	if b.Cond != nil && fused == nil {
		plan.branch = &stepPlan{op: op.IsTrue(), in: a.number(b.Cond), varying: a.varies(b.Cond)}
	}
	for _, s := range b.Succs {
		plan.edges = append(plan.edges, edgePlan{s.Index, a.copies(b, s)})
	}
	return plan
}

// copies returns the steps that set the phis of to, as if all at once.
func (a *assembler) copies(from, to *ir.Block) []stepPlan {
	type move struct{ to, from int }
	var moves []move
	for j, arg := range a.number(ir.EdgeArgs(from, to)...) {
		if out := a.number(to.Phis[j].Outs[0])[0]; out != arg {
			moves = append(moves, move{out, arg})
		}
	}
	var steps []stepPlan
	emit := func(m move) {
		r := a.registers[m.to]
		steps = append(steps, stepPlan{op.Copy(r.class), []int{m.from}, []int{m.to}, r.varying})
	}
	for len(moves) > 0 {
		free := slices.IndexFunc(moves, func(m move) bool {
			return !slices.ContainsFunc(moves, func(other move) bool { return other.from == m.to })
		})
		if free >= 0 {
			emit(moves[free])
			moves = slices.Delete(moves, free, free+1)
			continue
		}
		spare := len(a.registers) // breaks a cycle
		a.registers = append(a.registers, a.registers[moves[0].from])
		emit(move{spare, moves[0].from})
		moves[0].from = spare
	}
	return steps
}
