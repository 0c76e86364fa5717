package capture

import (
	"go/types"
	"slices"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// Effects is what running an entry again could do.
type Effects struct {
	// Changes is true if the entry defines a name, or may change a variable or how a dataset is kept.
	Changes bool
	// WritesOutside is true if it may write files, run programs or open connections.
	WritesOutside bool
}

// Remember notes an entry that is about to run: variables may come to hold its functions and its types.
func (z *Freezer) Remember(entry *check.Entry) {
	z.mu.Lock()
	defer z.mu.Unlock()
	for _, step := range entry.Steps {
		z.earlier = append(z.earlier, z.factsOf(step))
	}
}

// Effects says what an entry can do, whichever way its branches go.
func (z *Freezer) Effects(entry *check.Entry) Effects {
	z.mu.Lock()
	defer z.mu.Unlock()
	p := z.programOf(entry)
	effects := Effects{Changes: len(entry.Defined) > 0 || len(entry.Extended) > 0 || len(p.assigned()) > 0}
	for _, fn := range p.functions {
		f := p.factsOf(fn)
		effects.Changes = effects.Changes || f.concurrent
		effects.WritesOutside = effects.WritesOutside || fn.Blocks == nil && writesOutside(fn)
		for _, use := range f.external {
			effects.Changes = effects.Changes || changesSession(use.callee)
			effects.WritesOutside = effects.WritesOutside || writesOutside(use.callee)
		}
	}
	return effects
}

// Assigned names, sorted, the variables that an entry may change.
func (z *Freezer) Assigned(entry *check.Entry) []string {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.programOf(entry).assigned()
}

func (p *program) assigned() (names []string) {
	for _, w := range p.findWrites(nil) {
		if w.uncopied == "" {
			names = append(names, w.target.variable)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// programOf returns all the code that an entry can run.
func (z *Freezer) programOf(entry *check.Entry) *program {
	p := z.newProgram()
	for _, step := range entry.Steps {
		p.addFunction(step)
	}
	p.settle()
	for done := 0; done < len(p.globals); done++ {
		p.addEarlierCode(p.globals[done].Type(), func(types.Type) bool { return true })
	}
	return p
}

// addEarlierCode adds the functions and methods that a value of type t could hold, out of all that the session has made.
func (p *program) addEarlierCode(t types.Type, holds func(part types.Type) bool) {
	value.Reaches(t, func(part types.Type) bool {
		isFunc := isSignature(part)
		if !isFunc && !types.IsInterface(part) || !holds(part) {
			return false
		}
		past := p.pastProgram()
		for _, fn := range past.functionsOfType(part) {
			p.addCaptured(fn)
		}
		for _, boxed := range past.boxed {
			if !isFunc && types.AssignableTo(boxed, part) && !p.isShadowed(boxed) {
				p.addType(boxed)
			}
		}
		return false
	})
	p.settle()
}

func (z *Freezer) pastProgram() *program {
	if z.past == nil {
		z.past = z.newProgram()
	}
	for _, step := range z.earlier {
		z.past.scan(step)
	}
	z.earlier = nil
	z.past.settle()
	return z.past
}

// isShadowed reports whether t has been declared again, which is how a user replaces its methods.
func (z *Freezer) isShadowed(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || !check.IsUsers(named.Obj().Pkg()) {
		return false
	}
	now, ok := z.universe.Checker.Lookup(named.Obj().Name()).(*types.TypeName)
	return ok && now.Pos() > named.Obj().Pos() && check.IsUsers(now.Pkg())
}
