package rewrite

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// Memoise makes a function for the vector back end compute once for each dictionary
// entry what depends on one of the given, dictionary-encoded inputs alone. An entry is
// evaluated when a row first needs it, so entries that no row reaches cannot panic.
func Memoise(f *ir.Func, encoded []*ir.Value) {
	for _, input := range encoded {
		foldDefaults(f, input)
		testEntries(f, input)
		for _, b := range slices.Clone(f.Blocks) {
			for b != nil {
				b = memoiseBlock(f, b, input)
			}
		}
	}
	f.Resolve()
}

// foldDefaults removes the branch of v, ok := m[input]; if !ok { v = x }, so that the final v is what is remembered.
func foldDefaults(f *ir.Func, input *ir.Value) {
	for _, b := range f.Blocks {
		if b.Cond == nil || b.Cond.Def == nil || len(b.Cond.Def.Outs) < 2 || b.Cond.Def.Block != b ||
			!slices.Contains(b.Cond.Def.Args, input) || !memoisable(b.Cond.Def, input, nil) {
			continue
		}
		k := slices.IndexFunc(b.Succs, func(arm *ir.Block) bool {
			return len(arm.Preds) == 1 && len(arm.Phis)+len(arm.Instrs) == 0 && len(arm.Succs) == 1
		})
		if k < 0 || b.Succs[k].Succs[0] != b.Succs[1-k] {
			continue
		}
		arm, join := b.Succs[k], b.Succs[1-k]
		var args [2][]*ir.Value
		args[k], args[1-k] = ir.EdgeArgs(arm, join), ir.EdgeArgs(b, join)
		if slices.ContainsFunc(slices.Concat(args[:]...), func(v *ir.Value) bool { return !fixed(v) && v.Def != b.Cond.Def }) {
			continue
		}
		chosen := make([]*ir.Value, len(join.Phis))
		for p := range chosen {
			chosen[p] = f.Emit(b, op.Choose(args[0][p].Class), b.Cond, args[0][p], args[1][p])[0]
		}
		ir.Unlink(b, arm)
		ir.Unlink(b, join)
		ir.LinkWith(b, join, chosen)
		b.Cond = nil
		f.Clean()
		foldDefaults(f, input)
		return
	}
}

// testEntries has the costly tests of an input, such as ==, run on many entries at once. They cannot panic, so they need not wait for a row.
func testEntries(f *ir.Func, input *ir.Value) {
	for _, in := range f.Instrs() {
		subject := slices.Index(in.Args, input)
		if subject < 0 || in.Op.Flags != op.Costly || in.Op.Test == nil && in.Op.StartTest == nil {
			continue
		}
		if others := slices.Delete(slices.Clone(in.Args), subject, subject+1); fixed(others...) {
			in.Op, in.Args = op.OnEntries(in.Op, subject, input.Class), slices.Insert(others, 0, input)
		}
	}
}

// memoiseBlock memoises one group of b's instructions, and returns the rest of the block, or nil if it found none.
func memoiseBlock(f *ir.Func, b *ir.Block, input *ir.Value) *ir.Block {
	f.Resolve()
	uses := f.Uses()
	for start, in := range b.Instrs {
		if !slices.Contains(in.Args, input) || !memoisable(in, input, nil) {
			continue
		}
		group := groupFrom(b.Instrs[start:], input)
		for ; len(group) > 0; group = group[:len(group)-1] {
			outs := escaping(group, uses)
			if slices.ContainsFunc(group, func(in *ir.Instr) bool { return in.Op.Is(op.Costly) }) &&
				!slices.ContainsFunc(outs, func(v *ir.Value) bool { return v.Class > op.String && v.Class != op.Time }) {
				return memoiseGroup(f, group, input, outs)
			}
		}
	}
	return nil
}

func memoisable(in *ir.Instr, input *ir.Value, group []*ir.Instr) bool {
	if in.Op.Is(op.Writes|op.Impure) || len(in.Args) == 0 || onCodes(in) {
		return false
	}
	return !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return v != input && !fixed(v) && !slices.Contains(group, v.Def) })
}

// groupFrom returns the instructions that depend on input alone and can be moved up to the first.
func groupFrom(instrs []*ir.Instr, input *ir.Value) (group []*ir.Instr) {
	blocked := false // by an instruction that a panic must not overtake
	for _, in := range instrs {
		switch {
		case memoisable(in, input, group) && (!blocked || !in.Op.Is(op.Panics|op.Reads)):
			group = append(group, in)
		case in.Op.Is(op.Panics | op.Writes):
			blocked = true
		}
	}
	return group
}

func escaping(group []*ir.Instr, uses [][]ir.Use) (outs []*ir.Value) {
	for _, in := range group {
		for _, v := range in.Outs {
			if slices.ContainsFunc(uses[v.ID], func(u ir.Use) bool { return !slices.Contains(group, u.Instr) }) {
				outs = append(outs, v)
			}
		}
	}
	return outs
}

// memoiseGroup moves the group to a block that only rows with unknown entries run. All rows then recall its results.
func memoiseGroup(f *ir.Func, group []*ir.Instr, input *ir.Value, outs []*ir.Value) *ir.Block {
	memo := &op.Memo{}
	for _, v := range outs {
		memo.Classes = append(memo.Classes, v.Class)
	}
	b := group[0].Block
	rest, learn := f.SplitBlock(b, slices.Index(b.Instrs, group[0])), f.NewBlock()
	b.Cond = f.Emit(b, memo.Unknown(), input)[0]
	ir.Link(b, learn)
	ir.Link(b, rest)
	ir.Link(learn, rest)

	renamed := map[*ir.Value]*ir.Value{input: f.Emit(learn, op.Entry(input.Class), input)[0]}
	rename := func(values []*ir.Value) []*ir.Value {
		values = slices.Clone(values)
		for k, v := range values {
			if renamed[v] != nil {
				values[k] = renamed[v]
			}
		}
		return values
	}
	for _, in := range group {
		for k, v := range f.Emit(learn, in.Op, rename(in.Args)...) {
			renamed[in.Outs[k]] = v
		}
	}
	f.Emit(learn, memo.Remember(), append([]*ir.Value{input}, rename(outs)...)...)
	for k, v := range outs {
		v.Replace(f.EmitBefore(group[0], memo.Recall(k), input)[0])
	}
	for _, in := range group {
		in.Remove()
	}
	return rest
}

// Decoded reports whether a function needs the values of an input in a register, and not just its column.
func Decoded(input *ir.Value, uses [][]ir.Use) bool {
	return slices.ContainsFunc(uses[input.ID], func(u ir.Use) bool {
		return !u.Instr.IsKind("order") && (!onCodes(u.Instr) || u.Value != &u.Instr.Args[0])
	})
}

// onCodes reports whether in reads only the codes of its first argument.
func onCodes(in *ir.Instr) bool {
	return in.IsKind("onEntries") || slices.ContainsFunc([]string{"unknown", "entry", "remember", "recall"}, in.Is)
}
