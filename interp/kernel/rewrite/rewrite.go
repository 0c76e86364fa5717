// Package rewrite optimises functions. Its rules match what the IR means, so they
// apply however the source spells it, and none hides a panic or changes which comes first.
package rewrite

import (
	"go/token"
	"reflect"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// Simplify does what is worth doing whichever results are needed.
func Simplify(f *ir.Func) {
	for changed := true; changed; {
		f.Clean()
		changed = false
		uses := f.Uses()
		for _, in := range f.Instrs() {
			for k, arg := range in.Args {
				in.Args[k] = arg.Current()
			}
			changed = foldConstants(f, in) || simplifyMemory(f, in) || simplifyValues(f, in, uses) || changed
		}
		f.Resolve()
		changed = changed || f.ShareCommon() || f.Promote() || constantTables(f) || shareArrays(f)
	}
}

// Specialise rewrites a simplified function whose unneeded results have been dropped.
func Specialise(f *ir.Func) {
	f.Clean()
	pickFields(f)
	pickCuts(f)
	f.Clean()
	specialiseCalls(f)
	if f.Clean(); f.Order() {
		skipIdleTurns(f)
		hoistInvariants(f)
		shortcutLoops(f)
		f.Clean()
	}
}

// Finish makes the last changes, which would hide things from the other rules.
func Finish(f *ir.Func) {
	for f.Clean(); f.ThreadJumps(); {
		f.Clean()
	}
	mergeRanges(f)
	f.Clean()
	for mergeBounds(f) {
		f.Clean()
	}
	fuseElements(f)
}

// fixed reports whether values are the same for all the rows of a task.
func fixed(values ...*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return v.Origin != ir.Constant && v.Origin != ir.Param })
}

func foldConstants(f *ir.Func, in *ir.Instr) bool {
	if in.Op.Is(op.Writes|op.Reads|op.Fresh) || slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return v.Origin != ir.Constant }) {
		return false
	}
	results, ok := evaluate(in.Op, constantsOf(in.Args))
	if ok {
		constants := make([]*ir.Value, len(results))
		for k, x := range results {
			constants[k] = f.Const(x)
		}
		in.ReplaceWith(constants...)
	}
	return ok
}

func constantsOf(values []*ir.Value) []any {
	constants := make([]any, len(values))
	for k, v := range values {
		constants[k] = v.Const
	}
	return constants
}

// evaluate runs an operation on constants, and reports false if it panics.
func evaluate(o *op.Op, args []any) (results []any, ok bool) {
	defer func() { ok = recover() == nil }()
	in, out := make([]*op.Reg, len(args)), make([]*op.Reg, len(o.Out))
	for k, arg := range args {
		in[k] = op.NewReg(op.ClassOf(arg), 1)
		in[k].Set(arg)
	}
	for k, c := range o.Out {
		out[k] = op.NewReg(c, 1)
	}
	site := o.Bind(op.NewTask(nil, true), in, out)
	site.Run(site, []int32{0})
	for k, c := range o.Out {
		results = append(results, reflect.NewAt(c.Type(), out[k].Data).Elem().Interface())
	}
	return results, true
}

func simplifyMemory(f *ir.Func, in *ir.Instr) bool {
	if len(in.Args) == 0 {
		return false
	}
	switch source := in.Args[0].Def; {
	case source.Is("offset") && (in.Is("load") || in.Is("store") || in.Is("offset")):
		moved := *in.Op
		moved.Imm += source.Op.Imm
		in.Op, in.Args[0] = &moved, source.Args[0]
	case in.Is("load"):
		return forwardStore(in)
	case in.Is("checkNil") && slices.ContainsFunc([]string{"alloc", "offset", "index", "extend", "pack", "broadcast", "regexp.MustCompile"}, source.Is):
		in.Remove()
	case source.Is("whole") && (in.Is("len") || in.Is("cap")):
		in.ReplaceWith(f.Const(source.Op.Imm))
	case source.Is("makeSlice") && in.Is("len"):
		in.ReplaceWith(source.Args[0])
	case source.Is("whole") && in.Is("index"):
		k, ok := in.Args[1].Int()
		if !ok || k < 0 || k >= source.Op.Imm {
			return false
		}
		in.Op, in.Args = op.Offset(k*int(in.Op.Type.Size())), []*ir.Value{source.Args[0]}
	default:
		return false
	}
	return true
}

// forwardStore gives a load the value that was just stored at its address.
func forwardStore(load *ir.Instr) bool {
	instrs := load.Block.Instrs
	for _, in := range slices.Backward(instrs[:slices.Index(instrs, load)]) {
		switch start := load.Op.Imm; {
		case !in.Op.Is(op.Writes):
		case !in.Is("store") || in.Args[0] != load.Args[0]:
			return false
		case in.Op.Imm == start && in.Op.Type == load.Op.Type:
			load.ReplaceWith(in.Args[1])
			return true
		case in.Op.Imm < start+int(load.Op.Type.Size()) && start < in.Op.Imm+int(in.Op.Type.Size()):
			return false
		}
	}
	return false
}

func simplifyValues(f *ir.Func, in *ir.Instr, uses [][]ir.Use) bool {
	switch in.Op.Name {
	case "/", "/u", "%", "%u":
		if n, ok := in.Args[1].Int(); ok && n != 0 && in.Op.Is(op.Panics) {
			in.Op = in.Op.With(0)
			return true
		}
	case "math.Pow":
		if in.Args[1].Const == 2.0 {
			in.Op, in.Args[1] = op.Arithmetic(token.MUL, op.Float.Type()), in.Args[0]
			return true
		}
	case "string(bytes)":
		if bytes := in.Args[0]; bytes.Def.Is("bytes") && len(uses[bytes.ID]) == 1 {
			in.ReplaceWith(bytes.Def.Args[0])
			return true
		}
	case "not":
		if inner := in.Args[0].Def; inner.Is("not") {
			in.ReplaceWith(inner.Args[0])
			return true
		}
	case "concat":
		for k, part := range in.Args {
			if part.Def.Is("concat") && part.Def.Block == in.Block && len(uses[part.ID]) == 1 {
				in.Args = slices.Concat(in.Args[:k], part.Def.Args, in.Args[k+1:])
				return true
			}
		}
	case "<", "<=", "==":
		return indexAsContains(f, in, uses)
	}
	return false
}

// indexAsContains rewrites strings.Index(s, x) >= 0, and its like, when the index has no other use.
func indexAsContains(f *ir.Func, in *ir.Instr, uses [][]ir.Use) bool {
	a, b := in.Args[0], in.Args[1]
	index, present := a, false
	switch {
	case in.Is("<") && b.Const == 0, !in.Is("<") && b.Const == -1:
	case in.Is("<=") && a.Const == 0, in.Is("<") && a.Const == -1:
		index, present = b, true
	default:
		return false
	}
	if !index.Def.Is("strings.Index") || len(uses[index.ID]) > 1 {
		return false
	}
	found := f.EmitBefore(in, op.Library("strings.Contains"), index.Def.Args...)
	if !present {
		found = f.EmitBefore(in, op.Not(), found...)
	}
	in.ReplaceWith(found...)
	return true
}

// specialiseCalls prepares library calls for their fixed arguments, and for how their results are used.
func specialiseCalls(f *ir.Func) {
	uses := f.Uses()
	for _, in := range f.Instrs() {
		switch name := in.Op.Name; name {
		case "strings.Contains":
			if !fixed(in.Args[1]) {
				continue
			}
			if folded := in.Args[0].Def; (folded.Is("strings.ToLower") || folded.Is("strings.ToUpper")) && onlySearched(folded.Outs[0], uses) {
				in.Op, in.Args[0] = op.Contains(folded.Op.Name), folded.Args[0]
			} else {
				in.Op = op.Contains("")
			}
		case "lookup map":
			if fixed(in.Args[0]) {
				in.Op = op.ForMap(in.Op.Type).LookupFixed()
			}
		case "strings.Split", "strings.SplitN":
			if splitter(in) != "" {
				in.Op = op.Split(name)
			}
		case "strconv.Atoi", "strconv.ParseInt", "strconv.ParseFloat":
			if !slices.ContainsFunc(uses[in.Outs[1].ID], func(u ir.Use) bool { return !u.Instr.Is("==p") }) {
				in.Op = op.ParseNumber(name, false)
			}
		}
	}
}

func onlySearched(text *ir.Value, uses [][]ir.Use) bool {
	return !slices.ContainsFunc(uses[text.ID], func(u ir.Use) bool {
		rewritten := *u.Value != text
		return !rewritten && (!u.Instr.Is("strings.Contains") || !fixed(u.Instr.Args[1]))
	})
}

// fuseElements joins an index with the loads that follow it, if nothing else uses the address.
func fuseElements(f *ir.Func) {
	uses := f.Uses()
	for _, in := range f.Instrs() {
		if !in.Is("index") {
			continue
		}
		loads := uses[in.Outs[0].ID]
		rest := in.Block.Instrs[slices.Index(in.Block.Instrs, in)+1:]
		if len(loads) != 1 || len(rest) == 0 || rest[0] != loads[0].Instr || !rest[0].Is("load") || rest[0].Op.Is(op.Fresh) {
			continue
		}
		load := rest[0]
		cell := op.CellsOf(load.Op.Type)[0]
		cell.Offset = load.Op.Imm
		load.Op, load.Args = op.Element(in.Op.Type, cell), in.Args
		in.Remove()
	}
}
