package rewrite

import (
	"reflect"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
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
				_, ok = evaluate(fill.Op, append([]any{built[0]}, constantsOf(fill.Args[1:])...))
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

// OnlyRead reports whether a function can neither change nor keep the memory that an input refers to.
func OnlyRead(input *ir.Value, uses [][]ir.Use) bool {
	return !slices.ContainsFunc(uses[input.ID], func(u ir.Use) bool {
		copied := (u.Instr.Is("append") || u.Instr.Is("copySlice")) && u.Value == &u.Instr.Args[1]
		return !copied && !u.Instr.Is("==p") && !onlyReads(u, uses)
	})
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

// shareArrays drops the copies of an array that nothing could tell from the original.
func shareArrays(f *ir.Func) (changed bool) {
	uses := f.Uses()
	for _, in := range f.Instrs() {
		if !in.Is("load") && !in.Is("store") || in.Op.Type.Kind() != reflect.Array || !in.Args[0].Def.Is("alloc") {
			continue
		}
		variable := in.Args[0].Def
		if in.Is("load") && !writesAfter(in) && !escapes(in.Args[0], uses) {
			in.Op, changed = op.Offset(in.Op.Imm), true
		}
		if in.Is("store") && in.Op.Type == variable.Op.Type && firstUse(variable) == in &&
			!slices.ContainsFunc(uses[in.Args[0].ID], func(u ir.Use) bool { return u.Instr != in && !onlyReads(u, uses) }) {
			variable.ReplaceWith(in.Args[1])
			in.Remove()
			f.Resolve()
			return true
		}
	}
	return changed
}

func firstUse(made *ir.Instr) *ir.Instr {
	for _, in := range made.Block.Instrs {
		if slices.Contains(in.Args, made.Outs[0]) {
			return in
		}
	}
	return nil
}

// writesAfter reports whether the function may go on to change memory once in has run.
func writesAfter(in *ir.Instr) bool {
	rest := in.Block.Instrs[slices.Index(in.Block.Instrs, in):]
	return len(in.Block.Succs) > 0 || slices.ContainsFunc(rest, func(in *ir.Instr) bool { return in.Op.Is(op.Writes) })
}

// escapes reports whether an address is used other than to load and store.
func escapes(address *ir.Value, uses [][]ir.Use) bool {
	return slices.ContainsFunc(uses[address.ID], func(u ir.Use) bool {
		if u.Instr.Is("whole") || u.Instr.Is("index") || u.Instr.Is("offset") {
			return escapes(u.Instr.Outs[0], uses)
		}
		return !u.Instr.Is("load") && !u.Instr.Is("store") || u.Value != &u.Instr.Args[0]
	})
}
