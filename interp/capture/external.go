package capture

import (
	"go/types"
	"maps"
	"path"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file follows memory through calls of the library and the API, by what access.go says of them.

// external is the analysis of one such call. result is nil for a go or defer statement.
func (a *analysis) external(callee *ssa.Function, args []ssa.Value, result *ssa.Call) {
	if check.IsKeep(callee) {
		return
	}
	a.writeArguments(callee, args, result)
	a.callMethods(callee, args)
	if isContainer(callee) && len(args) > 0 {
		a.useContainer(args[0], args[1:], result)
		a.noteUncopied(callee, args[0])
	}
	if result != nil {
		a.shareResult(callee, args, result)
	}
}

func (a *analysis) writeArguments(callee *ssa.Function, args []ssa.Value, result *ssa.Call) {
	made := regions{} // by the library, which may leave it in what it writes
	if result != nil {
		made[region{site: result}] = true
	}
	for _, i := range writtenArguments(callee) {
		a.store(a.refers[args[i]], made)
		if list, ok := args[i].Type().(*types.Slice); ok && types.IsInterface(list.Elem()) { // fmt.Sscan's pointers
			a.store(a.elements(a.refers[args[i]], list.Elem()), nil)
		}
		if decodesInto(callee, value.ParamsOf(callee)[i]) {
			a.store(a.filledByDecoder(args[i]), nil)
		}
	}
}

// callMethods follows the library into the user's methods: those by which it
// prints any part of an argument, and those by which it changes one, such as Swap.
func (a *analysis) callMethods(callee *ssa.Function, args []ssa.Value) {
	called, written := methodsCalledBy(callee), writtenArguments(callee)
	for _, method := range a.methods {
		name := value.BaseName(method)
		if method.Blocks == nil || !slices.Contains(called, name) && !slices.Contains(called, everyMethod) {
			continue
		}
		for i, arg := range args {
			switch {
			case !mayHoldInterface(arg.Type()):
			case isReadingMethod(name):
				a.flow(method.Params[0], a.reach(a.refers[arg]))
			case slices.Contains(written, i):
				a.flow(method.Params[0], a.refers[arg])
			case name == "Push": // heap.Push hands its argument on
				a.flow(method.Params[len(method.Params)-1], a.refers[arg])
			}
		}
	}
}

// useContainer lets a container keep its arguments, and give back all that it holds: as a result, or to a function.
func (a *analysis) useContainer(container ssa.Value, args []ssa.Value, result *ssa.Call) {
	held := a.reach(a.refers[container])
	for _, arg := range args {
		a.keep(a.refers[container], a.refers[arg])
		for _, visit := range a.functionsOfType(arg.Type().Underlying()) {
			for _, param := range visit.Params {
				a.derive(param, a.refers[container])
				a.flow(param, held)
			}
		}
	}
	if result != nil {
		a.flow(result, held)
	}
}

// noteUncopied finds the captured containers that keep their contents behind an unsafe pointer.
func (a *analysis) noteUncopied(method *ssa.Function, receiver ssa.Value) {
	typ := path.Base(value.PackageOf(method)) + "." + value.ReceiverName(method)
	for r := range a.refers[receiver] {
		if r.variable != "" && among(typ, "sync.Map atomic.Pointer") {
			a.writes[write{region{variable: r.variable}, a.pos, typ}] = true
		}
	}
}

func (a *analysis) shareResult(callee *ssa.Function, args []ssa.Value, result *ssa.Call) {
	name, params := value.BaseName(callee), value.ParamsOf(callee)
	a.allocate(result)
	a.add(a.contents, result, region{site: result})
	if value.ReceiverName(callee) == "Broadcast" && value.IsAPI(callee) {
		a.derive(result, regions{{variable: "the value of a broadcast"}: true})
	}
	for i, param := range params {
		if appendsTo(name, param) {
			a.extend(result, args[i])
			a.store(a.refers[result], nil)
		}
	}
	for _, i := range sharedArguments(callee) {
		switch {
		case value.PackageOf(callee) == "reflect":
			a.derive(result, a.reach(a.refers[args[i]]))
		case result.Type().String() == "[][]byte": // a new list of its parts
			a.store(regions{{site: result}: true}, a.refers[args[i]])
		case !appendsTo(name, params[i]):
			a.derive(result, a.refers[args[i]])
		}
	}
}

// reach returns from, and all that is stored in it at any depth.
func (a *analysis) reach(from regions) regions {
	return a.reachThrough(from, func(ssa.Value) bool { return true })
}

// reachThrough is reach, looking inside only the sites that enters accepts.
func (a *analysis) reachThrough(from regions, enters func(site ssa.Value) bool) regions {
	found := maps.Clone(from)
	for size := 0; size < len(found); {
		size = len(found)
		for r := range found {
			if enters(r.site) {
				maps.Copy(found, a.contents[r.site])
			}
		}
	}
	return found
}
