package rewrite

import (
	"maps"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/rdd/function"
)

// Reduction says what a simplified func(T, T) T does to each leaf of T, or returns
// nil unless that is a sum, a minimum, a maximum, or to keep one operand.
func Reduction(f *ir.Func, cells []op.Cell) []function.Reduce {
	n := len(f.Results)
	if n == 0 || len(f.Inputs) != 2*n || f.Has(op.Panics|op.Writes) || !f.Order() ||
		slices.ContainsFunc(f.Blocks, (*ir.Block).IsHeader) {
		return nil
	}
	reduction := make([]function.Reduce, n)
	for k, result := range f.Results {
		if reduction[k] = (leafReducer{f, cells[k], f.Inputs[k], f.Inputs[n+k], result}).classify(); reduction[k] == 0 {
			return nil
		}
	}
	return reduction
}

// leafReducer is how one leaf of the result is made from that leaf of the two operands.
type leafReducer struct {
	f            *ir.Func
	cell         op.Cell
	a, b, result *ir.Value
}

func (r leafReducer) classify() function.Reduce {
	switch in := r.result.Def; {
	case r.result == r.a:
		return function.First
	case r.result == r.b:
		return function.Last
	case r.isSum(r.result):
		return function.Sum
	case r.combines(in) && in.Is(op.Extreme("min", r.cell.Type).Name):
		return function.Min
	case r.combines(in) && in.Is(op.Extreme("max", r.cell.Type).Name):
		return function.Max
	case r.a.Class != op.Int && r.a.Class != op.String:
		return 0 // with NaN and -0, a choice between floats is neither min nor max
	}
	less, equal, greater := r.outcomes(-1), r.outcomes(0), r.outcomes(1)
	delete(equal, r.a)
	delete(equal, r.b)
	switch {
	case len(less) != 1 || len(equal) != 0 || len(greater) != 1:
	case less[r.a] && greater[r.b]:
		return function.Min
	case less[r.b] && greater[r.a]:
		return function.Max
	}
	return 0
}

func (r leafReducer) combines(in *ir.Instr) bool {
	return in != nil && in.Op != nil && (slices.Equal(in.Args, []*ir.Value{r.a, r.b}) || slices.Equal(in.Args, []*ir.Value{r.b, r.a}))
}

// isSum reports whether v is a + b, in the leaf's own type, on every path.
func (r leafReducer) isSum(v *ir.Value) bool {
	switch in := v.Def; {
	case v.IsPhi():
		return !slices.ContainsFunc(in.Args, func(arg *ir.Value) bool { return !r.isSum(arg) })
	case !r.cell.Narrow():
		return r.adds(in)
	default:
		narrow := op.Narrow(r.cell)
		return in.Is(narrow.Name) && in.Op.Imm == narrow.Imm && r.adds(in.Args[0].Def)
	}
}

func (r leafReducer) adds(in *ir.Instr) bool {
	return (in.Is("+") || in.Is("+f")) && r.combines(in)
}

// outcomes returns the values that the result can take when comparing a with b gives order.
func (r leafReducer) outcomes(order int) map[*ir.Value]bool {
	taken := map[[2]*ir.Block]bool{}
	reached := map[*ir.Block]bool{r.f.Blocks[0]: true}
	for _, b := range r.f.Blocks {
		holds, known := r.decide(b.Cond, order)
		for k, s := range b.Succs {
			if reached[b] && (!known || holds == (k == 0)) {
				taken[[2]*ir.Block{b, s}], reached[s] = true, true
			}
		}
	}
	sources := map[*ir.Value]map[*ir.Value]bool{}
	var trace func(*ir.Value) map[*ir.Value]bool
	trace = func(v *ir.Value) map[*ir.Value]bool {
		if !v.IsPhi() {
			return map[*ir.Value]bool{v: true}
		}
		if sources[v] == nil {
			sources[v] = map[*ir.Value]bool{}
			for k, p := range v.Def.Block.Preds {
				if taken[[2]*ir.Block{p, v.Def.Block}] {
					maps.Copy(sources[v], trace(v.Def.Args[k]))
				}
			}
		}
		return sources[v]
	}
	return trace(r.result)
}

func (r leafReducer) decide(cond *ir.Value, order int) (holds, known bool) {
	if cond == nil || !r.combines(cond.Def) {
		return false, false
	}
	if cond.Def.Args[0] == r.b {
		order = -order
	}
	switch cond.Def.Op.Name {
	case op.Less(r.cell.Type, false).Name:
		return order < 0, true
	case op.Less(r.cell.Type, true).Name:
		return order <= 0, true
	case op.Equal(r.cell.Class).Name:
		return order == 0, true
	}
	return false, false
}
