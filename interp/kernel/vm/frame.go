package vm

import (
	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// Frame is a program bound to registers of its own.
type Frame struct {
	// Inputs have no storage: the caller points them at the arguments before each run.
	Inputs  []*op.Reg
	Results []*op.Reg

	task    *op.Task
	blocks  []block
	exit    *block
	ordered bool
	sieve   *sieve  // or nil
	all     []int32 // every lane, in order; never written
	first   []int32 // lane 0
	spare   [2]int32
	// arguments is the storage of a closure's arguments.
	arguments []*op.Reg
}

type block struct {
	index  int
	steps  []step
	branch step
	edges  []edge

	// waiting lists the lanes that are to run the block. It is a prefix of storage or of Frame.all.
	waiting, storage []int32
}

type step struct {
	*op.Site
	varying bool
}

type edge struct {
	to     *block
	copies []step
	back   bool
}

// Bind returns a Frame that runs up to the given number of rows at once.
func (p *Program) Bind(t *op.Task, lanes int) *Frame {
	regs := make([]*op.Reg, len(p.registers))
	for k, r := range p.registers {
		regs[k] = r.make(t, lanes)
	}
	pick := func(numbers []int) []*op.Reg {
		picked := make([]*op.Reg, len(numbers))
		for k, n := range numbers {
			picked[k] = regs[n]
		}
		return picked
	}
	bind := func(plans ...stepPlan) []step {
		steps := make([]step, len(plans))
		for k, s := range plans {
			steps[k] = step{s.op.Bind(t, pick(s.in), pick(s.out)), s.varying}
		}
		return steps
	}
	f := &Frame{Inputs: pick(p.inputs), Results: pick(p.results), task: t, blocks: make([]block, len(p.blocks)), all: make([]int32, lanes)}
	for i := range f.all {
		f.all[i] = int32(i)
	}
	f.first = f.all[:1]
	for k, plan := range p.blocks {
		b := &f.blocks[k]
		b.index, b.steps, b.storage = k, bind(plan.steps...), make([]int32, lanes)
		if plan.branch != nil {
			b.branch = bind(*plan.branch)[0]
			b.branch.OnlyYes = p.rejects(plan.edges[1])
		}
		for _, e := range plan.edges {
			b.edges = append(b.edges, edge{&f.blocks[e.to], bind(e.copies...), e.to <= k})
		}
	}
	if p.exit != nowhere {
		f.exit, f.ordered = &f.blocks[p.exit], p.ordered
	}
	f.sieve = p.newSieve(f)
	return f
}

// rejects reports whether the rows that take an edge do nothing more, as those that a filter drops.
func (p *Program) rejects(e edgePlan) bool {
	to := p.blocks[e.to]
	return e.to != p.exit && len(e.copies)+len(to.steps)+len(to.edges) == 0
}

func (r register) make(t *op.Task, lanes int) *op.Reg {
	switch {
	case r.origin == ir.Input:
		return &op.Reg{}
	case r.varying:
		return op.NewReg(r.class, lanes)
	}
	reg := op.NewReg(r.class, 1)
	switch r.origin {
	case ir.Constant:
		reg.Set(r.constant)
	case ir.Param:
		reg.Set(t.Params[r.param])
	}
	return reg
}

// KeepsOrder reports whether rows reach the exit in order, as they do if there is one way there.
func (f *Frame) KeepsOrder() bool { return f.ordered }

// RunRow runs one row, and reports whether it reached the exit.
func (f *Frame) RunRow() bool {
	lane := f.first
	for b := &f.blocks[0]; ; {
		for _, s := range b.steps {
			s.Run(s.Site, lane)
		}
		if len(b.edges) == 0 {
			return b == f.exit
		}
		e := f.wayOut(b)
		for _, s := range e.copies {
			s.Run(s.Site, lane)
		}
		if e.back {
			f.task.Poll()
		}
		b = e.to
	}
}

// wayOut returns the edge that lane 0 takes.
func (f *Frame) wayOut(b *block) *edge {
	if s := b.branch.Site; s == nil || s.Test(s, f.first, op.Fork{Yes: &f.spare[0], No: &f.spare[1]}) > 0 {
		return &b.edges[0]
	}
	return &b.edges[1]
}

// RunVector runs the first n rows together, and returns those that reached the exit, in no particular order.
func (f *Frame) RunVector(n int) (arrived []int32) {
	for k := range f.blocks {
		f.blocks[k].waiting = nil
	}
	if f.sieve != nil && n >= fewestSifted {
		f.run(f.blocks[0].steps, f.all[:n])
		f.sieve.run(f.all[:n])
	} else {
		f.blocks[0].waiting = f.all[:n]
	}
	for k := 0; k < len(f.blocks); k++ {
		b := &f.blocks[k]
		sel := b.waiting
		if len(sel) == 0 {
			continue
		}
		b.waiting = nil
		if len(sel) == n { // operations rely on this
			sel = f.all[:n]
		}
		f.run(b.steps, sel)
		switch {
		case b == f.exit:
			arrived = sel
		case b.branch.varying:
			f.fork(b, sel)
		case len(b.edges) > 0:
			e := f.wayOut(b)
			f.follow(b, e, sel)
			if e.back {
				f.task.Poll()
				k = e.to.index - 1
			}
		}
	}
	return arrived
}

func (f *Frame) run(steps []step, sel []int32) {
	if len(sel) == 0 {
		return
	}
	for _, s := range steps {
		if s.varying {
			s.Run(s.Site, sel)
		} else {
			s.Run(s.Site, f.first)
		}
	}
}

// follow sends all of a block's lanes along an edge.
func (f *Frame) follow(from *block, e *edge, sel []int32) {
	f.run(e.copies, sel)
	if to := e.to; len(to.waiting) > 0 {
		to.waiting = append(to.waiting, sel...)
	} else {
		to.waiting, to.storage, from.storage = sel, from.storage, to.storage
	}
}

// fork deals a block's lanes straight onto the waiting lists of its successors.
func (f *Frame) fork(from *block, sel []int32) {
	yes, no := from.edges[0].to, from.edges[1].to
	y, n := len(yes.waiting), len(no.waiting)
	taken := from.branch.Test(from.branch.Site, sel, op.Fork{Yes: &yes.storage[y], No: &no.storage[n]})
	switch taken {
	case op.AllYes:
		f.follow(from, &from.edges[0], sel)
	case op.AllNo:
		f.follow(from, &from.edges[1], sel)
	default:
		yes.waiting, no.waiting = yes.storage[:y+taken], no.storage[:n+len(sel)-taken]
		f.run(from.edges[0].copies, yes.waiting[y:])
		f.run(from.edges[1].copies, no.waiting[n:])
	}
}
