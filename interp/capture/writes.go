package capture

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/value"
)

// This file finds the writes that can reach memory which the code did not allocate itself.
// It is a points-to analysis that ignores order and calling context, and tells fields apart by type.

// region is memory that a value may refer to.
type region struct {
	// site allocates the region. It is nil for all that is reachable from a variable or from the arguments.
	site ssa.Value
	// variable names a captured variable, and is empty for the arguments.
	variable string
	// via is the type of the reference that leads to a region from outside.
	via types.Type
	// cut marks a slice that has lost its end, so that append overwrites.
	cut bool
}

type regions map[region]bool

type write struct {
	target region
	pos    token.Pos
}

type analysis struct {
	*program
	refers   map[ssa.Value]regions
	contents map[ssa.Value]regions // of what each site allocates
	returns  map[*ssa.Function]regions
	leaves   typeutil.Map // type to []types.Type
	canon    typeutil.Map
	writes   map[write]bool
	callers  map[*ssa.Function]token.Pos
	changed  bool
	calling  ssa.CallInstruction
	pos      token.Pos // of the instruction at hand, or else of the user's call that led to it
}

// findWrites lists, in the order of the source, the writes to captured variables and to the arguments of root, which may be nil.
func (p *program) findWrites(root *ssa.Function) []write {
	a := &analysis{
		program: p, refers: map[ssa.Value]regions{}, contents: map[ssa.Value]regions{}, returns: map[*ssa.Function]regions{},
		writes: map[write]bool{}, callers: map[*ssa.Function]token.Pos{},
	}
	for _, global := range p.globals {
		a.derive(global, regions{{variable: global.Name()}: true})
	}
	for _, fn := range p.captured {
		for _, free := range fn.FreeVars {
			name := free.Name()
			if fn.Syntax() == nil {
				name = "the receiver of " + fn.Object().Name()
			}
			a.derive(free, regions{{variable: name}: true})
		}
	}
	if root != nil {
		for _, param := range root.Params {
			a.derive(param, regions{{}: true})
		}
	}
	for a.changed = true; a.changed; {
		a.changed = false
		clear(a.writes)
		for _, fn := range p.functions {
			a.function(fn)
		}
	}
	return slices.SortedFunc(maps.Keys(a.writes), func(v, w write) int {
		if v.pos != w.pos {
			return int(v.pos - w.pos)
		}
		return slices.Compare([]byte(v.target.variable), []byte(w.target.variable))
	})
}

// references lists the kinds of reference that a value of type t holds in itself.
func (a *analysis) references(t types.Type) []types.Type {
	if known, ok := a.leaves.At(t).([]types.Type); ok {
		return known
	}
	var list []types.Type
	switch under := t.Underlying().(type) {
	case *types.Basic, *types.Signature:
	case *types.Struct:
		for field := range under.Fields() {
			list = append(list, a.references(field.Type())...)
		}
	case *types.Tuple:
		for member := range under.Variables() {
			list = append(list, a.references(member.Type())...)
		}
	case *types.Array:
		list = a.references(under.Elem())
	default:
		if a.canon.At(under) == nil {
			a.canon.Set(under, under)
		}
		list = []types.Type{a.canon.At(under).(types.Type)}
	}
	if isImmutable(t) {
		list = nil
	} else if named, ok := t.(*types.Named); ok && named.Obj().Name() == "Value" && named.Obj().Pkg().Path() == "reflect" {
		list = a.references(types.Universe.Lookup("any").Type())
	}
	a.leaves.Set(t, list)
	return list
}

func (a *analysis) add(sets map[ssa.Value]regions, key ssa.Value, r region) {
	if sets[key] == nil {
		sets[key] = regions{}
	}
	if !sets[key][r] {
		sets[key][r], a.changed = true, true
	}
}

// flow lets v be a copy of a value that refers to from, or a part of one.
func (a *analysis) flow(v ssa.Value, from regions) {
	kinds := a.references(v.Type())
	open := slices.ContainsFunc(kinds, types.IsInterface)
	for r := range from {
		if len(kinds) > 0 && (r.site != nil || open || slices.Contains(kinds, r.via)) {
			a.add(a.refers, v, r)
		}
	}
}

// derive lets v refer to the same memory as from, by way of its own type.
func (a *analysis) derive(v ssa.Value, from regions) {
	for r := range from {
		for _, kind := range a.references(v.Type()) {
			if r.site == nil {
				r.via = kind
			}
			a.add(a.refers, v, r)
		}
	}
}

// load lets v be a value that is stored in from.
func (a *analysis) load(v ssa.Value, from regions) {
	for r := range from {
		if r.site != nil {
			a.flow(v, a.contents[r.site])
		} else {
			a.derive(v, regions{{variable: r.variable}: true})
		}
	}
}

// elements returns what the values of type t that are stored in from refer to.
func (a *analysis) elements(from regions, t types.Type) regions {
	found := regions{}
	for r := range from {
		for _, kind := range a.references(t) {
			if r.site != nil {
				maps.Copy(found, a.contents[r.site])
			} else {
				found[region{variable: r.variable, via: kind}] = true
			}
		}
	}
	return found
}

func (a *analysis) store(into, stored regions) {
	for r := range into {
		if r.site == nil {
			a.writes[write{region{variable: r.variable}, a.pos}] = true
			continue
		}
		for s := range stored {
			a.add(a.contents, r.site, s)
		}
	}
}

func (a *analysis) allocate(v ssa.Value) { a.add(a.refers, v, region{site: v}) }

func (a *analysis) function(fn *ssa.Function) {
	written := fn.Syntax() != nil && value.PackageOf(fn) == "main"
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
			r.cut = r.site == nil && v.Max == nil && (r.cut || v.High != nil)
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
	before := len(a.returns[fn])
	for _, result := range v.Results {
		maps.Copy(a.returns[fn], a.refers[result])
	}
	a.changed = a.changed || len(a.returns[fn]) > before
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
	for _, callee := range a.values {
		if types.Identical(callee.Signature, call.Signature()) {
			a.enter(callee, call.Args, result)
		}
	}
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
		if found, ok := found.(*types.Func); ok && !isUsers(found.Pkg()) && types.AssignableTo(t, receiver.Type()) {
			if declared := a.universe.Checker.Program.FuncValue(found); declared != nil {
				changes = false
				a.external(declared, append([]ssa.Value{receiver}, args...), result)
			}
		}
	}
	for r := range a.refers[receiver] {
		// Where all that was captured is known, an interface of the user's that nothing implements is nil.
		if changes && (r.variable == "" || a.opaque || !isUsers(method.Pkg())) {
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
