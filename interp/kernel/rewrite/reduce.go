package rewrite

import (
	"maps"
	"math"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/rdd/function"
)

// Order is how a leaf of a reducer's left operand compares with that of its right.
type Order uint8

// The orders. Only NaN is unordered.
const (
	Less Order = iota
	Equal
	Greater
	Unordered
)

// Rule is what a reducer does to one leaf.
type Rule struct {
	// Reduce is set if the engine knows the rule.
	Reduce function.Reduce
	// Combine is set if the leaf is a float64, and the rule is a function of it.
	Combine func(a, b float64) float64
	// Chooses is set if the leaf is that of one operand: of the right one if Takes holds
	// for the Order of the leaf Key. That leaf has the same choice as its own rule.
	Chooses bool
	Key     int
	Takes   [Unordered + 1]bool
}

// Rules returns the rule of each leaf of a simplified func(T, T) T, or nil if it may panic or a leaf has none.
func Rules(f *ir.Func, cells []op.Cell) []Rule {
	n := len(f.Results)
	if n == 0 || len(f.Inputs) != 2*n || f.Has(op.Panics|op.Writes) || !f.Order() || slices.ContainsFunc(f.Blocks, (*ir.Block).IsHeader) {
		return nil
	}
	leaves, rules := make([]leaf, n), make([]Rule, n)
	for k := range leaves {
		leaves[k] = leaf{f, k, cells[k], f.Inputs[k], f.Inputs[n+k], f.Results[k]}
		rules[k] = leaves[k].rule()
	}
	for k, l := range leaves {
		if rules[k].Reduce != 0 || rules[k].Combine != nil || rules[k].Chooses {
			continue
		}
		key := slices.IndexFunc(leaves, func(key leaf) bool {
			takes, ok := l.choiceBy(key)
			return ok && rules[key.index].Chooses && rules[key.index].Key == key.index && takes == rules[key.index].Takes
		})
		if key < 0 {
			return nil
		}
		rules[k] = Rule{Chooses: true, Key: key, Takes: rules[key].Takes}
	}
	return rules
}

// leaf is one leaf of a reducer's operands and of its result.
type leaf struct {
	f            *ir.Func
	index        int
	cell         op.Cell
	a, b, result *ir.Value
}

func (l leaf) rule() Rule {
	switch in := l.result.Def; {
	case l.result == l.a:
		return Rule{Reduce: function.First}
	case l.result == l.b:
		return Rule{Reduce: function.Last}
	case l.isSum(l.result):
		return Rule{Reduce: function.Sum}
	case l.combines(in) && in.Is(op.Extreme("min", l.cell.Type).Name):
		return l.extreme(function.Min, Greater, func(a, b float64) float64 { return min(a, b) })
	case l.combines(in) && in.Is(op.Extreme("max", l.cell.Type).Name):
		return l.extreme(function.Max, Less, func(a, b float64) float64 { return max(a, b) })
	case l.combines(in) && in.Is("math.Min"):
		return Rule{Combine: math.Min}
	case l.combines(in) && in.Is("math.Max"):
		return Rule{Combine: math.Max}
	}
	takes, ok := l.choiceBy(l)
	rule := Rule{Chooses: ok, Key: l.index, Takes: takes}
	// With NaN, -0 and zones, a choice between floats or times is neither min nor max.
	if ok && takes[Less] != takes[Greater] && (l.cell.Class == op.Int || l.cell.Class == op.String) {
		if rule.Reduce = function.Min; takes[Less] {
			rule.Reduce = function.Max
		}
	}
	return rule
}

func (l leaf) extreme(reduce function.Reduce, takes Order, combine func(a, b float64) float64) Rule {
	if l.cell.Class == op.Float {
		return Rule{Reduce: reduce, Combine: combine}
	}
	rule := Rule{Reduce: reduce, Chooses: true, Key: l.index}
	rule.Takes[takes] = true
	return rule
}

// operands returns the last two arguments of an operation, as a call has its function first.
func operands(in *ir.Instr) []*ir.Value {
	if in == nil || in.Op == nil || len(in.Args) != 2 && (len(in.Args) != 3 || in.Args[0].Class != op.Pointer) {
		return nil
	}
	return in.Args[len(in.Args)-2:]
}

func (l leaf) combines(in *ir.Instr) bool {
	return slices.Equal(operands(in), []*ir.Value{l.a, l.b}) || slices.Equal(operands(in), []*ir.Value{l.b, l.a})
}

// isSum reports whether v is a + b in the leaf's own type, on every path.
func (l leaf) isSum(v *ir.Value) bool {
	switch in := v.Def; {
	case v.IsPhi():
		return !slices.ContainsFunc(in.Args, func(arg *ir.Value) bool { return !l.isSum(arg) })
	case !l.cell.Narrow():
		return l.adds(in)
	default:
		narrow := op.Narrow(l.cell)
		return in.Is(narrow.Name) && in.Op.Imm == narrow.Imm && l.adds(in.Args[0].Def)
	}
}

func (l leaf) adds(in *ir.Instr) bool { return (in.Is("+") || in.Is("+f")) && l.combines(in) }

// choiceBy reports whether the order of a leaf decides which operand's value l takes, and for which orders that is the right one.
func (l leaf) choiceBy(key leaf) (takes [Unordered + 1]bool, ok bool) {
	for order := range Unordered + 1 {
		if order == Unordered && key.cell.Class != op.Float {
			break
		}
		values := l.outcomes(key, order)
		if len(values) != 1 || !values[l.a] && !values[l.b] {
			return takes, false
		}
		takes[order] = values[l.b]
	}
	return takes, true
}

// outcomes returns the values that the result can take when a leaf has the given order.
func (l leaf) outcomes(key leaf, order Order) map[*ir.Value]bool {
	taken := map[[2]*ir.Block]bool{}
	reached := map[*ir.Block]bool{l.f.Blocks[0]: true}
	for _, b := range l.f.Blocks {
		holds, known := key.decide(b.Cond, order)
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
	return trace(l.result)
}

func (l leaf) decide(cond *ir.Value, order Order) (holds, known bool) {
	if cond == nil || !l.combines(cond.Def) {
		return false, false
	}
	if operands(cond.Def)[0] == l.b && order != Unordered {
		order = Greater - order
	}
	switch name := cond.Def.Op.Name; {
	case l.cell.Class == op.Time:
		return order == map[string]Order{"(time.Time).Before": Less, "(time.Time).After": Greater}[name], name == "(time.Time).Before" || name == "(time.Time).After"
	case name == op.Less(l.cell.Type, false).Name:
		return order == Less, true
	case name == op.Less(l.cell.Type, true).Name:
		return order <= Equal, true
	case name == op.Equal(l.cell.Class).Name && l.cell.Class >= op.Int && l.cell.Class <= op.String:
		return order == Equal, true
	}
	return false, false
}
