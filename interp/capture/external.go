package capture

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// external is the analysis of a call of the library or the API.
func (a *analysis) external(callee *ssa.Function, args []ssa.Value, result *ssa.Call) {
	if check.IsKeep(callee) {
		return
	}
	pkg, name := value.PackageOf(callee), value.BaseName(callee)
	for _, i := range writtenArguments(callee) {
		a.store(a.refers[args[i]], nil)
		if list, ok := args[i].Type().(*types.Slice); ok && types.IsInterface(list.Elem()) { // fmt.Sscan's pointers
			a.store(a.elements(a.refers[args[i]], list.Elem()), nil)
		}
		if strings.HasPrefix(pkg, "encoding/") { // a decoder fills the maps and slices that its target already has
			a.store(a.storedEarlier(args[i]), nil)
		}
	}
	a.format(callee, args)
	if result == nil {
		return
	}
	a.allocate(result)
	a.add(a.contents, result, region{site: result})
	if value.ReceiverName(callee) == "Broadcast" && value.IsAPI(callee) {
		a.derive(result, regions{{variable: "the value of a broadcast"}: true})
	}
	for i, param := range paramsOf(callee) {
		if appendsTo(name, param) {
			a.extend(result, args[i])
			a.store(a.refers[result], nil)
		}
	}
	for _, i := range sharedArguments(callee) {
		switch {
		case pkg == "reflect":
			a.derive(result, a.reach(a.refers[args[i]]))
		case result.Type().String() == "[][]byte": // a new list of its parts
			a.store(regions{{site: result}: true}, a.refers[args[i]])
		case !appendsTo(name, paramsOf(callee)[i]):
			a.derive(result, a.refers[args[i]])
		}
	}
}

// format follows the library into the methods by which it prints its arguments.
func (a *analysis) format(callee *ssa.Function, args []ssa.Value) {
	called := methodsCalledBy(callee)
	for _, method := range a.methods {
		name := value.BaseName(method)
		if method.Blocks == nil || !slices.Contains(called, name) || !isReadingMethod(name) {
			continue
		}
		for _, arg := range args {
			if mayHoldInterface(arg.Type()) {
				a.flow(method.Params[0], a.reach(a.refers[arg]))
			}
		}
	}
}

// reach returns from, and all that is stored in it at any depth.
func (a *analysis) reach(from regions) regions {
	found := maps.Clone(from)
	for size := 0; size < len(found); {
		size = len(found)
		for r := range found {
			maps.Copy(found, a.contents[r.site])
		}
	}
	return found
}

// storedEarlier returns what a local variable, whose address v holds, is sure to have been given before the call at hand.
func (a *analysis) storedEarlier(v ssa.Value) regions {
	found := regions{}
	switch v := v.(type) {
	case *ssa.MakeInterface:
		return a.storedEarlier(v.X)
	case *ssa.Alloc, *ssa.FieldAddr:
		for _, user := range *v.Referrers() {
			if store, ok := user.(*ssa.Store); ok && store.Addr == v && precedes(store, a.calling) {
				maps.Copy(found, a.refers[store.Val])
			} else if field, ok := user.(*ssa.FieldAddr); ok {
				maps.Copy(found, a.storedEarlier(field))
			}
		}
	}
	return found
}

func precedes(first, second ssa.Instruction) bool {
	if block := first.Block(); block == second.Block() {
		return slices.Index(block.Instrs, first) < slices.Index(block.Instrs, second)
	}
	return first.Block().Dominates(second.Block())
}
