package vm

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
)

// valueSet is a set of values, by ID.
type valueSet []uint64

func newValueSet(f *ir.Func) valueSet { return make(valueSet, f.Values()/64+1) }

func (s valueSet) add(id int)    { s[id/64] |= 1 << (id % 64) }
func (s valueSet) remove(id int) { s[id/64] &^= 1 << (id % 64) }

func (s valueSet) addAll(other valueSet) {
	for k, word := range other {
		s[k] |= word
	}
}

func (s valueSet) meets(other valueSet) bool {
	for k, word := range other {
		if s[k]&word != 0 {
			return true
		}
	}
	return false
}

func (s valueSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for k, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(64*k + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// group is values that share a register.
type group struct {
	leader             *ir.Value
	members, conflicts valueSet
}

// shareRegisters returns, by ID, the value whose register each eligible value uses. It
// joins a phi with its arguments where it can, which saves their copies, and then any
// others that are never live together, which keeps a batch's registers in the CPU's cache.
func shareRegisters(f *ir.Func, eligible func(*ir.Value) bool) []*ir.Value {
	groups := make([]*group, f.Values())
	var values []*ir.Value
	for _, b := range f.Blocks {
		for _, in := range slices.Concat(b.Phis, b.Instrs) {
			for _, v := range in.Outs {
				if eligible(v) {
					groups[v.ID] = &group{v, newValueSet(f), newValueSet(f)}
					groups[v.ID].members.add(v.ID)
					values = append(values, v)
				}
			}
		}
	}
	findConflicts(f, groups)
	join := func(g, h *group) bool {
		if g == nil || h == nil || g == h || g.leader.Class != h.leader.Class || g.conflicts.meets(h.members) || h.conflicts.meets(g.members) {
			return false
		}
		g.members.addAll(h.members)
		g.conflicts.addAll(h.conflicts)
		for id := range h.members.all() {
			groups[id] = g
		}
		return true
	}
	for _, v := range slices.Backward(values) {
		if v.IsPhi() {
			for _, arg := range slices.Backward(v.Def.Args) {
				join(groups[v.ID], groups[arg.ID])
			}
		}
	}
	var kept []*group
	shared := make([]*ir.Value, f.Values())
	for _, v := range values {
		if g := groups[v.ID]; !slices.Contains(kept, g) && !slices.ContainsFunc(kept, func(k *group) bool { return join(k, g) }) {
			kept = append(kept, g)
		}
		shared[v.ID] = groups[v.ID].leader
	}
	return shared
}

// findConflicts notes, for each value, those that are live where it is set.
func findConflicts(f *ir.Func, groups []*group) {
	liveIn := make([]valueSet, len(f.Blocks))
	for k := range liveIn {
		liveIn[k] = newValueSet(f)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			live := newValueSet(f)
			use := func(values ...*ir.Value) {
				for _, v := range values {
					live.add(v.ID)
				}
			}
			define := func(values []*ir.Value) {
				use(values...)
				for _, v := range values {
					if g := groups[v.ID]; g != nil {
						g.conflicts.addAll(live)
					}
				}
				for _, v := range values {
					live.remove(v.ID)
				}
			}
			for _, s := range b.Succs {
				live.addAll(liveIn[s.Index])
				use(ir.EdgeArgs(b, s)...)
			}
			if b.Cond != nil {
				use(b.Cond)
			}
			if b == f.Exit {
				use(f.Results...)
			}
			for _, in := range slices.Backward(b.Instrs) {
				if len(in.Outs) > 1 || in.Op.Start != nil { // these may write before they have read
					use(in.Args...)
				}
				define(in.Outs)
				use(in.Args...)
			}
			var phis []*ir.Value
			for _, phi := range b.Phis {
				phis = append(phis, phi.Outs[0])
			}
			define(phis)
			changed = changed || !slices.Equal(live, liveIn[b.Index])
			liveIn[b.Index] = live
		}
	}
}
