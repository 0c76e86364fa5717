package ir

import "slices"

// Link adds an edge. The caller adds an argument to each phi of to.
func Link(from, to *Block) {
	from.Succs = append(from.Succs, to)
	to.Preds = append(to.Preds, from)
}

// Unlink removes an edge, and returns the arguments that it gave to the phis of to.
func Unlink(from, to *Block) []*Value {
	args := EdgeArgs(from, to)
	k := slices.Index(to.Preds, from)
	to.Preds = slices.Delete(to.Preds, k, k+1)
	for _, phi := range to.Phis {
		phi.Args = slices.Delete(phi.Args, k, k+1)
	}
	from.Succs = slices.DeleteFunc(from.Succs, func(s *Block) bool { return s == to })
	return args
}

// EdgeArgs returns the arguments that an edge gives to the phis of to.
func EdgeArgs(from, to *Block) []*Value {
	k := slices.Index(to.Preds, from)
	args := make([]*Value, len(to.Phis))
	for j, phi := range to.Phis {
		args[j] = phi.Args[k].Current()
	}
	return args
}

// LinkWith adds an edge that gives args to the phis of to.
func LinkWith(from, to *Block, args []*Value) {
	Link(from, to)
	for j, phi := range to.Phis {
		phi.Args = append(phi.Args, args[j])
	}
}

// Redirect makes the edge from a block to old go to another, and give it args.
func Redirect(from, old, to *Block, args []*Value) {
	first := from.Succs[0] == old
	Unlink(from, old)
	LinkWith(from, to, args)
	if first {
		slices.Reverse(from.Succs)
	}
}

// SplitBlock moves the instructions of b from the k-th on, and its way out, to a new
// block, which it returns. It does not link the two.
func (f *Func) SplitBlock(b *Block, k int) *Block {
	rest := f.NewBlock()
	rest.takeOver(b, b.Instrs[k:])
	b.Instrs = slices.Clip(b.Instrs[:k])
	if f.Exit == b {
		f.Exit = rest
	}
	return rest
}

// takeOver appends instructions of from to b, and moves from's way out to b.
func (b *Block) takeOver(from *Block, instrs []*Instr) {
	for _, in := range instrs {
		in.Block = b
	}
	b.Instrs = append(b.Instrs, instrs...)
	b.Cond, b.Succs, from.Cond, from.Succs = from.Cond, from.Succs, nil, nil
	for _, s := range b.Succs {
		s.Preds[slices.Index(s.Preds, from)] = b
	}
}

// Loop is a cycle that is entered only at its Header.
type Loop struct {
	Header *Block
	Parent *Loop
	// Blocks holds its blocks and those of the loops inside it, in order.
	Blocks []*Block
}

// Holds reports whether b is in l.
func (l *Loop) Holds(b *Block) bool {
	for inner := b.Loop; inner != nil; inner = inner.Parent {
		if inner == l {
			return true
		}
	}
	return false
}

// IsHeader reports whether b starts a loop.
func (b *Block) IsHeader() bool { return b.Loop != nil && b.Loop.Header == b }

// Dominates reports whether every path to c passes through b.
func (b *Block) Dominates(c *Block) bool {
	for c != nil && c.Index > b.Index {
		c = c.Idom
	}
	return c == b
}

// Order drops unreachable blocks, finds dominators and loops, and sorts the blocks so
// that each loop is contiguous and only its edges to its header go backwards. It reports
// false if there is no such order, because a goto enters a cycle in its middle.
func (f *Func) Order() bool {
	f.reversePostorder()
	f.findDominators()
	if !f.findLoops() {
		return false
	}
	f.number(appendLoop(nil, f.Blocks, nil))
	return true
}

func (f *Func) number(blocks []*Block) {
	f.Blocks = blocks
	for k, b := range blocks {
		b.Index = k
	}
}

func (f *Func) reversePostorder() {
	seen := map[*Block]bool{}
	var order []*Block
	var visit func(*Block)
	visit = func(b *Block) {
		seen[b] = true
		for _, s := range slices.Backward(b.Succs) {
			if !seen[s] {
				visit(s)
			}
		}
		order = append(order, b)
	}
	visit(f.Blocks[0])
	for _, b := range f.Blocks {
		for !seen[b] && len(b.Succs) > 0 {
			Unlink(b, b.Succs[0])
		}
		b.Idom, b.Loop = nil, nil
	}
	if !seen[f.Exit] {
		f.Exit, f.Results = nil, nil
	}
	slices.Reverse(order)
	f.number(order)
}

func (f *Func) findDominators() {
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks[1:] {
			var idom *Block
			for _, p := range b.Preds {
				if p.Idom != nil || p.Index == 0 {
					idom = commonDominator(idom, p)
				}
			}
			changed = changed || b.Idom != idom
			b.Idom = idom
		}
	}
}

func commonDominator(a, b *Block) *Block {
	for a != nil && a != b {
		if a.Index > b.Index {
			a = a.Idom
		} else {
			b = b.Idom
		}
	}
	return b
}

// findLoops visits outer headers first, so that inner loops then claim their own blocks.
func (f *Func) findLoops() bool {
	for _, header := range f.Blocks {
		var loop *Loop
		var claim func(*Block)
		claim = func(b *Block) {
			if b.Loop != loop {
				b.Loop = loop
				for _, p := range b.Preds {
					claim(p)
				}
			}
		}
		for _, p := range header.Preds {
			if p.Index < header.Index {
				continue
			}
			if !header.Dominates(p) {
				return false
			}
			if loop == nil {
				loop = &Loop{Header: header, Parent: header.Loop}
				header.Loop = loop
			}
			claim(p)
		}
	}
	return true
}

func appendLoop(order, blocks []*Block, loop *Loop) []*Block {
	start := len(order)
	for k, b := range blocks {
		switch {
		case b.Loop == loop:
			order = append(order, b)
		case b.IsHeader() && b.Loop.Parent == loop:
			order = appendLoop(order, blocks[k:], b.Loop)
		}
	}
	if loop != nil {
		loop.Blocks = slices.Clone(order[start:])
	}
	return order
}

// FunnelLoops gives each header of an ordered function two predecessors that lead nowhere
// else: one before the loop and one at its end, where rows wait for the others to finish a turn.
func (f *Func) FunnelLoops() {
	for _, header := range f.Blocks {
		if !header.IsHeader() {
			continue
		}
		var entries, turns []*Block
		for _, p := range header.Preds {
			if header.Loop.Holds(p) {
				turns = append(turns, p)
			} else {
				entries = append(entries, p)
			}
		}
		f.funnel(entries, header)
		f.funnel(turns, header)
	}
	f.dropTrivialPhis()
	f.Resolve()
	f.Order()
}

func (f *Func) funnel(preds []*Block, to *Block) {
	if len(preds) == 1 && preds[0].Cond == nil && preds[0] != to {
		return
	}
	joint := f.NewBlock()
	args := make([]*Value, len(to.Phis))
	for j, phi := range to.Phis {
		args[j] = f.NewPhi(joint, phi.Outs[0].Class)
	}
	for _, p := range preds {
		Redirect(p, to, joint, EdgeArgs(p, to))
	}
	LinkWith(joint, to, args)
}
