package capture

import (
	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

type verdict struct {
	refusal                               error
	mutatesArguments, sideEffects, prints bool
}

func (v *verdict) note(external *ssa.Function) {
	v.sideEffects, v.prints = v.sideEffects || hasSideEffects(external), v.prints || prints(external)
}

// judge analyses the program that root and its captured values make up.
func (p *program) judge(root *ssa.Function) (v verdict) {
	checker := p.universe.Checker
	for _, fn := range p.functions {
		for _, use := range p.factsOf(fn).external {
			name := value.ReceiverName(use.callee) + "." + value.BaseName(use.callee)
			switch {
			case !value.IsAPI(use.callee):
			case name == "Accumulator.Value":
				v.refusal = checker.Errorf(use.pos, "a function given to a dataset can add to an accumulator, but cannot read it")
			case name != "Broadcast.Value" && name != "Accumulator.Add" && name != ".Show":
				v.refusal = checker.Errorf(use.pos, "a function given to a dataset cannot itself use a dataset (it calls %s); "+
					"use a join, or collect the other dataset into a variable first", value.BaseName(use.callee))
			}
			if v.refusal != nil {
				return v
			}
			v.note(use.callee)
		}
		if fn.Blocks == nil {
			v.note(fn)
		}
		if f := p.factsOf(fn); f.prints || f.concurrent {
			v.sideEffects, v.prints = true, true
		}
	}
	if root != nil && root.Blocks == nil {
		v.mutatesArguments = len(writtenArguments(root)) > 0
		return v
	}
	for _, w := range p.findWrites(root) {
		switch {
		case w.target.variable == "":
			v.mutatesArguments = true
		case v.refusal != nil:
		case w.uncopied != "":
			v.refusal = checker.Errorf(w.pos, "a function given to a dataset works on a copy of %s, and its %s cannot be copied; "+
				"put what it holds in a plain variable", w.target.variable, w.uncopied)
		default:
			v.refusal = checker.Errorf(w.pos, "a function given to a dataset cannot change %s, which it has captured: it works on a copy, on many "+
				"cores at once; return the value, or count with an accumulator (sc.Accumulator[int]())", w.target.variable)
		}
	}
	return v
}
