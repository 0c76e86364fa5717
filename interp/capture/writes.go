package capture

import (
	"cmp"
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
	// uncopied is set if this is no write, but a use of a type whose contents a snapshot cannot copy.
	uncopied string
}

// analysis goes over a program's instructions again and again, until no set grows.
type analysis struct {
	*program
	refers   map[ssa.Value]regions
	contents map[ssa.Value]regions // of what each site allocates
	returns  map[*ssa.Function]regions
	thrown   regions // what recover may return
	// calls has the arguments with which each function is called, at each place.
	calls   map[*ssa.Function]map[ssa.CallInstruction][]ssa.Value
	callers map[*ssa.Function]token.Pos // the first of the user's calls that leads to each
	writes  map[write]bool
	changed bool

	leaves    typeutil.Map // a type to its references
	canonical typeutil.Map // a type to the first that is identical to it, so that == compares them

	calling ssa.CallInstruction
	pos     token.Pos // of the instruction at hand, or else of the user's call that led to it
}

// findWrites lists, in the order of the source, the writes to captured variables and to the arguments of root, which may be nil.
func (p *program) findWrites(root *ssa.Function) []write {
	a := &analysis{
		program: p, refers: map[ssa.Value]regions{}, contents: map[ssa.Value]regions{}, returns: map[*ssa.Function]regions{},
		thrown: regions{}, calls: map[*ssa.Function]map[ssa.CallInstruction][]ssa.Value{},
		writes: map[write]bool{}, callers: map[*ssa.Function]token.Pos{},
	}
	for _, global := range p.globals {
		a.derive(global, regions{{variable: global.Name()}: true})
	}
	for _, fn := range p.captured {
		for _, free := range fn.FreeVars {
			name := free.Name()
			if value.PackageOf(fn) == "sync" && fn.Parent() != nil {
				name = "the result of a sync.OnceValue"
			} else if fn.Syntax() == nil {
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
		return cmp.Or(cmp.Compare(v.pos, w.pos), cmp.Compare(v.target.variable, w.target.variable), cmp.Compare(v.uncopied, w.uncopied))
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
		if a.canonical.At(under) == nil {
			a.canonical.Set(under, under)
		}
		list = []types.Type{a.canonical.At(under).(types.Type)}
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

// store is keep, for what counts as a write if it reaches memory from outside.
func (a *analysis) store(into, stored regions) {
	a.keep(into, stored)
	for r := range into {
		if r.site == nil {
			a.writes[write{target: region{variable: r.variable}, pos: a.pos}] = true
		}
	}
}

// keep lets the code's own memory among into hold stored.
func (a *analysis) keep(into, stored regions) {
	for r := range into {
		if r.site == nil {
			continue
		}
		for s := range stored {
			a.add(a.contents, r.site, s)
		}
	}
}

func (a *analysis) merge(into, from regions) {
	before := len(into)
	maps.Copy(into, from)
	a.changed = a.changed || len(into) > before
}

func (a *analysis) allocate(v ssa.Value) { a.add(a.refers, v, region{site: v}) }
