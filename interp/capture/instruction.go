package capture

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file says what each instruction adds to the analysis of writes.go.

func (a *analysis) function(fn *ssa.Function) {
	written := fn.Syntax() != nil && value.PackageOf(fn) == check.UserPath
	a.pos = a.callers[fn]
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if written && instr.Pos().IsValid() {
				a.pos = instr.Pos()
			}
			a.instruction(instr)
		}
	}
}

func (a *analysis) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan, *ssa.Convert:
		a.allocate(v.(ssa.Value))
	case *ssa.FieldAddr:
		a.derive(v, a.refers[v.X])
	case *ssa.IndexAddr:
		a.derive(v, a.refers[v.X])
	case *ssa.ChangeType:
		a.derive(v, a.refers[v.X])
	case *ssa.SliceToArrayPointer:
		a.derive(v, a.refers[v.X])
	case *ssa.Slice:
		for r := range a.refers[v.X] {
			if v.Max != nil {
				r.cut = r.site == nil && !isSame(v.High, v.Max)
			} else {
				r.cut = r.site == nil && (r.cut || v.High != nil)
			}
			a.derive(v, regions{r: true})
		}
	case *ssa.TypeAssert:
		a.flow(v, a.refers[v.X])
		for r := range a.refers[v.X] {
			if r.site == nil && types.IsInterface(r.via) {
				a.derive(v, regions{r: true})
			}
		}
	case *ssa.Phi, *ssa.Field, *ssa.Index, *ssa.Extract, *ssa.MakeInterface, *ssa.ChangeInterface:
		for _, operand := range v.Operands(nil) {
			a.flow(v.(ssa.Value), a.refers[*operand])
		}
	case *ssa.UnOp:
		a.load(v, a.refers[v.X])
	case *ssa.Lookup:
		a.load(v, a.refers[v.X])
	case *ssa.Next:
		a.load(v, a.refers[v.Iter.(*ssa.Range).X])
	case *ssa.Store:
		a.store(a.refers[v.Addr], a.refers[v.Val])
	case *ssa.MapUpdate:
		a.store(a.refers[v.Map], a.refers[v.Key])
		a.store(a.refers[v.Map], a.refers[v.Value])
	case *ssa.Send:
		a.keep(a.refers[v.Chan], a.refers[v.X])
	case *ssa.Select:
		for _, state := range v.States {
			a.keep(a.refers[state.Chan], a.refers[state.Send])
			a.load(v, a.refers[state.Chan])
		}
	case *ssa.Panic:
		a.merge(a.thrown, a.refers[v.X])
	case *ssa.MakeClosure:
		for i, free := range v.Fn.(*ssa.Function).FreeVars {
			a.flow(free, a.refers[v.Bindings[i]])
		}
	case *ssa.Return:
		a.returned(v)
	case ssa.CallInstruction:
		a.call(v)
	}
}

func (a *analysis) returned(v *ssa.Return) {
	fn := v.Parent()
	if a.returns[fn] == nil {
		a.returns[fn] = regions{}
	}
	for _, result := range v.Results {
		a.merge(a.returns[fn], a.refers[result])
	}
}

// isSame reports whether two bounds of a slice are spelt alike, as in s[:len(s):len(s)].
func isSame(x, y ssa.Value) bool {
	switch x.(type) {
	case *ssa.Const, *ssa.Builtin:
		return x.String() == y.String()
	case *ssa.UnOp, *ssa.BinOp, *ssa.FieldAddr, *ssa.Call:
		other, ok := y.(ssa.Instruction)
		return ok && slices.EqualFunc(x.(ssa.Instruction).Operands(nil), other.Operands(nil), func(p, q *ssa.Value) bool {
			return *p != nil && *q != nil && isSame(*p, *q)
		})
	}
	return x == y
}

func (a *analysis) call(instr ssa.CallInstruction) {
	call, result := instr.Common(), instr.Value()
	a.calling = instr
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		a.builtin(builtin.Name(), call.Args, result)
		return
	}
	if callee := call.StaticCallee(); callee != nil {
		a.enter(callee, call.Args, result)
		return
	}
	if call.IsInvoke() {
		a.invoke(call.Value, call.Method, call.Args, result)
		return
	}
	for _, callee := range a.functionsOfType(call.Signature()) {
		a.enter(callee, call.Args, result)
	}
}

// functionsOfType lists what a value of type t might be, if t is a signature.
func (p *program) functionsOfType(t types.Type) (found []*ssa.Function) {
	for _, fn := range p.values {
		if types.Identical(fn.Signature, t) {
			found = append(found, fn)
		}
	}
	return found
}

func (a *analysis) invoke(receiver ssa.Value, method *types.Func, args []ssa.Value, result *ssa.Call) {
	implemented := false
	for _, callee := range a.methods {
		if value.BaseName(callee) != method.Name() || !types.Identical(callee.Signature, method.Signature()) {
			continue
		}
		implemented = true
		a.derive(callee.Params[0], a.refers[receiver])
		a.enter(callee, append([]ssa.Value{nil}, args...), result)
	}
	// The library may implement it too.
	changes := !implemented && !isReadingMethod(method.Name())
	for _, t := range a.boxed {
		found, _, _ := types.LookupFieldOrMethod(t, false, method.Pkg(), method.Name())
		if found, ok := found.(*types.Func); ok && !check.IsUsers(found.Pkg()) && types.AssignableTo(t, receiver.Type()) {
			if declared := a.universe.Checker.Program.FuncValue(found); declared != nil {
				changes = false
				a.external(declared, append([]ssa.Value{receiver}, args...), result)
			}
		}
	}
	for r := range a.refers[receiver] {
		// Where all that was captured is known, an interface of the user's that nothing implements is nil.
		if changes && (r.variable == "" || a.opaque || !check.IsUsers(method.Pkg())) {
			a.store(regions{r: true}, nil)
		}
	}
	if !implemented && startsWithAny(method.Name(), "Read Put") && len(args) > 0 {
		a.store(a.refers[args[0]], nil)
	}
}

func (a *analysis) enter(callee *ssa.Function, args []ssa.Value, result *ssa.Call) {
	if callee.Blocks == nil {
		a.external(callee, args, result)
		return
	}
	if !a.callers[callee].IsValid() {
		a.callers[callee] = a.pos
	}
	if a.calls[callee] == nil {
		a.calls[callee] = map[ssa.CallInstruction][]ssa.Value{}
	}
	a.changed = a.changed || a.calls[callee][a.calling] == nil && len(args) > 0
	a.calls[callee][a.calling] = args
	for i, param := range callee.Params {
		a.flow(param, a.refers[args[i]])
	}
	if result != nil {
		a.flow(result, a.returns[callee])
	}
}

func (a *analysis) builtin(name string, args []ssa.Value, result *ssa.Call) {
	switch name {
	case "delete", "clear":
		a.store(a.refers[args[0]], nil)
	case "copy":
		a.store(a.refers[args[0]], a.elementsOf(args[1]))
	case "recover":
		if result != nil {
			a.flow(result, a.thrown)
		}
	case "ssa:wrapnilchk":
		a.flow(result, a.refers[args[0]])
	case "append":
		a.extend(result, args[0])
		a.store(a.refers[result], a.elementsOf(args[1]))
	}
}

// extend lets result be list with more at its end.
func (a *analysis) extend(result, list ssa.Value) {
	a.allocate(result)
	a.store(regions{{site: result}: true}, a.elementsOf(list))
	for r := range a.refers[list] {
		// A frozen slice has no spare capacity, so appending to the whole of it makes a new one.
		if r.site != nil || r.variable == "" || r.cut {
			a.flow(result, regions{r: true})
		}
	}
}

func (a *analysis) elementsOf(list ssa.Value) regions {
	if t, ok := list.Type().Underlying().(*types.Slice); ok {
		return a.elements(a.refers[list], t.Elem())
	}
	return nil
}
