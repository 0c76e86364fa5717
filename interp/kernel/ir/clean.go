package ir

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/op"
)

// Clean removes what cannot run and what nothing needs, and leaves the function ordered.
// Whatever may panic or write stays, and so does every loop.
func (f *Func) Clean() {
	for changed := true; changed; {
		f.reversePostorder()
		changed = f.dropTrivialPhis()
		f.Resolve()
		f.dropDeadCode()
		for _, b := range f.Blocks {
			changed = b.foldBranch() || changed
		}
		f.reversePostorder()
		for _, b := range f.Blocks[1:] {
			changed = f.mergeIntoPred(b) || b.bypass() || changed
		}
	}
	f.Order()
}

func (f *Func) dropTrivialPhis() (changed bool) {
	for again := true; again; changed = changed || again {
		again = false
		for _, b := range f.Blocks {
			b.Phis = slices.DeleteFunc(b.Phis, func(phi *Instr) bool {
				only := phi.onlyArg()
				if only != nil {
					phi.Outs[0].Replace(only)
					again = true
				}
				return only != nil
			})
		}
	}
	return changed
}

// onlyArg returns the one value, other than its own, that a phi can take.
func (in *Instr) onlyArg() (only *Value) {
	for _, arg := range in.Args {
		if arg = arg.Current(); arg != in.Outs[0] && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

func (f *Func) dropDeadCode() {
	live := map[*Instr]bool{}
	var keep func(*Instr)
	keep = func(in *Instr) {
		if in != nil && !live[in] {
			live[in] = true
			for _, arg := range in.Args {
				keep(arg.Def)
			}
		}
	}
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Is(op.Panics | op.Writes) {
				keep(in)
			}
		}
		if b.Cond != nil {
			keep(b.Cond.Def)
		}
	}
	for _, v := range f.Results {
		keep(v.Def)
	}
	dead := func(in *Instr) bool { return !live[in] }
	for _, b := range f.Blocks {
		b.Phis, b.Instrs = slices.DeleteFunc(b.Phis, dead), slices.DeleteFunc(b.Instrs, dead)
	}
}

func (b *Block) foldBranch() bool {
	switch {
	case b.Cond == nil:
		return false
	case b.Cond.Def.Is("not"):
		b.Cond = b.Cond.Def.Args[0]
		slices.Reverse(b.Succs)
		return true
	case b.Cond.Const == true:
		Unlink(b, b.Succs[1])
	case b.Cond.Const == false:
		Unlink(b, b.Succs[0])
	default:
		return false
	}
	b.Cond = nil
	return true
}

func (f *Func) mergeIntoPred(b *Block) bool {
	if len(b.Preds) != 1 || len(b.Phis) > 0 || b.Preds[0].Cond != nil || b.Preds[0] == b {
		return false
	}
	pred := b.Preds[0]
	pred.takeOver(b, b.Instrs)
	b.Preds, b.Instrs = nil, nil
	if f.Exit == b {
		f.Exit = pred
	}
	return true
}

// bypass sends the predecessors of an empty block straight to its successor.
func (b *Block) bypass() (changed bool) {
	if len(b.Phis)+len(b.Instrs) > 0 || len(b.Succs) != 1 || b.Succs[0] == b {
		return false
	}
	next := b.Succs[0]
	args := EdgeArgs(b, next)
	for _, p := range slices.Clone(b.Preds) {
		switch {
		case !slices.Contains(p.Succs, next):
			Redirect(p, b, next, args)
		case slices.Equal(EdgeArgs(p, next), args): // the branch decides nothing
			Unlink(p, b)
			p.Cond = nil
		default:
			continue
		}
		changed = true
	}
	return changed
}

// ThreadJumps moves a branch on a phi into the predecessors, so that && and || and
// helpers that return a bool only steer rows. The function must be ordered.
func (f *Func) ThreadJumps() (changed bool) {
	uses := f.Uses()
	for _, b := range f.Blocks {
		if b.Cond == nil || len(b.Instrs) > 0 || len(b.Phis) != 1 || b.Cond.Def != b.Phis[0] || len(uses[b.Cond.ID]) != 1 || b.IsHeader() {
			continue
		}
		for _, p := range slices.Clone(b.Preds) {
			branch := f.NewBlock()
			branch.Cond = EdgeArgs(p, b)[0]
			for _, s := range b.Succs {
				LinkWith(branch, s, EdgeArgs(b, s))
			}
			Redirect(p, b, branch, nil)
		}
		changed = true
	}
	return changed
}

// ShareCommon computes once what an ordered function computes again from the same values.
func (f *Func) ShareCommon() (changed bool) {
	writes := f.Has(op.Writes)
	earlier := map[string][]*Instr{}
	for _, b := range f.Blocks {
		lastWrite := -1
		instrs := b.Instrs
		for at, in := range instrs {
			if in.Op.Is(op.Writes) {
				lastWrite = at
			}
			if in.Op.Is(op.Writes | op.Fresh) {
				continue
			}
			k := slices.IndexFunc(earlier[in.Op.Name], func(first *Instr) bool {
				return first.sameAs(in) && first.Block.Dominates(b) &&
					(!writes || !in.Op.Is(op.Reads) || slices.Index(instrs, first) > lastWrite)
			})
			if k < 0 {
				earlier[in.Op.Name] = append(earlier[in.Op.Name], in)
				continue
			}
			in.ReplaceWith(earlier[in.Op.Name][k].Outs...)
			changed = true
		}
	}
	f.Resolve()
	return changed
}

func (in *Instr) sameAs(other *Instr) bool {
	return in.Op.Imm == other.Op.Imm && in.Op.Type == other.Op.Type &&
		slices.EqualFunc(in.Args, other.Args, func(a, b *Value) bool { return a.Current() == b.Current() })
}
