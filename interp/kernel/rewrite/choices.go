package rewrite

import (
	"math"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// NumberChoices serves a string that branches choose among constants, as a function that classifies does.
// It returns those constants, and a new value that is the index of the chosen one; or else nil.
func NumberChoices(f *ir.Func, chosen *ir.Value) (choices []string, index *ir.Value) {
	if chosen.Class != op.String || !chosen.IsPhi() {
		return nil, nil
	}
	phis := []*ir.Value{chosen}
	for k := 0; k < len(phis); k++ {
		for _, v := range phis[k].Def.Args {
			switch {
			case v.Origin == ir.Constant && len(choices) < math.MaxUint8:
				if !slices.Contains(choices, v.Const.(string)) {
					choices = append(choices, v.Const.(string))
				}
			case !v.IsPhi():
				return nil, nil
			case !slices.Contains(phis, v):
				phis = append(phis, v)
			}
		}
	}
	indexes := make([]*ir.Value, len(phis))
	for k, phi := range phis {
		indexes[k] = f.NewPhi(phi.Def.Block, op.Int)
	}
	for k, phi := range phis {
		for _, v := range phi.Def.Args {
			if v.IsPhi() {
				v = indexes[slices.Index(phis, v)]
			} else {
				v = f.Const(slices.Index(choices, v.Const.(string)))
			}
			indexes[k].Def.Args = append(indexes[k].Def.Args, v)
		}
	}
	return choices, indexes[0]
}
