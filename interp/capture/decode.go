package capture

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A decoder fills the maps, slices and pointers that its target already has. This is the one place where
// the analysis minds order, so that a record may be decoded first and then be given a captured value.

// filledByDecoder returns all that the call at hand may write to, beyond its target itself.
func (a *analysis) filledByDecoder(target ssa.Value) regions {
	return a.reachThrough(a.storedBefore(a.calling, target, nil), func(site ssa.Value) bool {
		_, isMap := site.(*ssa.MakeMap) // its elements are replaced, never filled
		return !isMap
	})
}

// storedBefore returns what the memory at address may hold when call is reached.
// passed lists the parameters through which the address has been traced so far.
func (a *analysis) storedBefore(call ssa.Instruction, address ssa.Value, passed []ssa.Value) regions {
	found := regions{}
	switch v := address.(type) {
	case *ssa.MakeInterface:
		return a.storedBefore(call, v.X, passed)
	case *ssa.FieldAddr:
		return a.storedBefore(call, v.X, passed)
	case *ssa.Alloc:
		if a.addStores(found, v, func(user ssa.Instruction) bool { return mayPrecede(user, call, v) }) {
			return found
		}
	case *ssa.Parameter:
		calls := a.calls[v.Parent()]
		if len(calls) > 0 && !slices.Contains(passed, address) && a.addStores(found, v, func(user ssa.Instruction) bool { return mayPrecede(user, call, nil) }) {
			for outer, args := range calls {
				if arg := args[slices.Index(v.Parent().Params, v)]; arg != nil {
					maps.Copy(found, a.storedBefore(outer, arg, append(passed, address)))
				} else { // the receiver of a call through an interface
					maps.Copy(found, a.everStored(address))
				}
			}
			return found
		}
	}
	return a.everStored(address)
}

func (a *analysis) everStored(address ssa.Value) regions {
	found := regions{}
	for r := range a.refers[address] {
		maps.Copy(found, a.contents[r.site])
	}
	return found
}

// addStores adds to found what is stored through address by the instructions that count.
// It returns false if one of them lets the address go where it cannot be followed.
func (a *analysis) addStores(found regions, address ssa.Value, counts func(ssa.Instruction) bool) bool {
	for _, user := range *address.Referrers() {
		switch user := user.(type) {
		case *ssa.UnOp:
		case *ssa.FieldAddr, *ssa.IndexAddr, *ssa.MakeInterface:
			if !a.addStores(found, user.(ssa.Value), counts) {
				return false
			}
		default:
			if !counts(user) {
				continue
			}
			store, ok := user.(*ssa.Store)
			if !ok || store.Val == address {
				return false
			}
			maps.Copy(found, a.refers[store.Val])
		}
	}
	return true
}

// mayPrecede reports whether second can run after first, without passing anew, which may be nil.
func mayPrecede(first, second, anew ssa.Instruction) bool {
	seen := map[*ssa.BasicBlock]bool{}
	var leadsOn func(block *ssa.BasicBlock, from int) bool
	leadsOn = func(block *ssa.BasicBlock, from int) bool {
		for _, instr := range block.Instrs[from:] {
			if instr == second || instr == anew {
				return instr == second
			}
		}
		return slices.ContainsFunc(block.Succs, func(next *ssa.BasicBlock) bool {
			fresh := !seen[next]
			seen[next] = true
			return fresh && leadsOn(next, 0)
		})
	}
	return leadsOn(first.Block(), slices.Index(first.Block().Instrs, first)+1)
}
