package rewrite

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
)

// constantTables builds at compile time each slice or map literal of constants that the function only reads.
func constantTables(f *ir.Func) (changed bool) {
	uses := f.Uses()
	for _, made := range f.Instrs() {
		if !made.Is("alloc") && !made.IsKind("make") {
			continue
		}
		table := made.Outs[0]
		fills := fillsOf(made)
		if slices.ContainsFunc(uses[table.ID], func(u ir.Use) bool { return !slices.Contains(fills, u.Instr) && !onlyReads(u, uses) }) {
			continue
		}
		built, ok := evaluate(made.Op, nil)
		constant := f.Const(built[0])
		for _, fill := range fills {
			if ok {
				_, ok = evaluate(fill.Op, append([]*ir.Value{constant}, fill.Args[1:]...))
			}
		}
		if ok {
			for _, fill := range fills {
				fill.Remove()
			}
			made.ReplaceWith(constant)
			changed = true
		}
	}
	f.Resolve()
	return changed
}

// fillsOf returns the instructions that put constants in a new table before anything else uses it.
func fillsOf(made *ir.Instr) (fills []*ir.Instr) {
	instrs := made.Block.Instrs
	for _, in := range instrs[slices.Index(instrs, made)+1:] {
		if !slices.Contains(in.Args, made.Outs[0]) {
			continue
		}
		if !in.Is("store") && !in.IsKind("update") ||
			slices.ContainsFunc(in.Args[1:], func(v *ir.Value) bool { return v.Origin != ir.Constant }) {
			break
		}
		fills = append(fills, in)
	}
	return fills
}

// onlyReads reports whether a use of a table can neither change it nor let it escape.
func onlyReads(u ir.Use, uses [][]ir.Use) bool {
	in := u.Instr
	if in == nil || in.Op == nil || u.Value != &in.Args[0] {
		return false
	}
	switch in.Op.Name {
	case "load", "len", "mapLen", "strings.Join":
		return true
	case "whole", "index", "offset":
		return !slices.ContainsFunc(uses[in.Outs[0].ID], func(u ir.Use) bool { return !onlyReads(u, uses) })
	}
	return in.IsKind("lookup")
}
