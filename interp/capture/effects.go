package capture

import (
	"go/types"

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

// Remember notes an entry that has run: variables may now hold its functions and its types.
func (z *Freezer) Remember(entry *check.Entry) {
	z.mu.Lock()
	defer z.mu.Unlock()
	z.earlier = append(z.earlier, entry.Steps...)
}

// Effects says what an entry can do, whichever way its branches go.
func (z *Freezer) Effects(entry *check.Entry) Effects {
	z.mu.Lock()
	defer z.mu.Unlock()
	p := z.newProgram()
	for _, step := range entry.Steps {
		p.addFunction(step)
	}
	p.settle()
	p.addEarlierCode()
	effects := Effects{Changes: len(entry.Defined) > 0 || len(entry.Extended) > 0}
	for _, fn := range p.functions {
		effects.WritesOutside = effects.WritesOutside || fn.Blocks == nil && writesOutside(fn)
		for _, use := range p.factsOf(fn).external {
			effects.Changes = effects.Changes || changesSession(use.callee)
			effects.WritesOutside = effects.WritesOutside || writesOutside(use.callee)
		}
		effects.Changes = effects.Changes || p.factsOf(fn).concurrent
	}
	effects.Changes = effects.Changes || len(p.findWrites(nil)) > 0
	return effects
}

// addEarlierCode adds the functions and methods that the variables which the program reads could hold.
func (p *program) addEarlierCode() {
	var past *program
	for done := 0; done < len(p.globals); done++ {
		value.Reaches(p.globals[done].Type(), func(t types.Type) bool {
			signature, isFunc := t.(*types.Signature)
			if !isFunc && !types.IsInterface(t) {
				return false
			}
			if past == nil {
				past = p.newProgram()
				for _, step := range p.earlier {
					past.addFunction(step)
				}
				past.settle()
			}
			for _, fn := range past.values {
				if isFunc && types.Identical(fn.Signature, signature) {
					p.addCaptured(fn)
				}
			}
			for _, boxed := range past.types.Keys() {
				if !isFunc && types.AssignableTo(boxed, t) {
					p.addType(boxed)
				}
			}
			return false
		})
		p.settle()
	}
}
