package rewrite

import (
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// hoistInvariants moves out of each loop what is cheap, cannot panic, and is the same at every turn.
func hoistInvariants(f *ir.Func) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if in.Op.Flags != 0 || len(in.Args) == 0 || in.Op.Test != nil || !harmless(in) {
				continue
			}
			for loop := b.Loop; loop != nil && !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return inside(v, loop) }); loop = in.Block.Loop {
				in.Remove()
				in.Block = loop.Header.Idom
				in.Block.Instrs = append(in.Block.Instrs, in)
			}
		}
	}
}

// harmless reports whether in is safe to run on any values, even those that its place in the code rules out.
func harmless(in *ir.Instr) bool {
	return in.Is("len") || !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return v.Class != op.Int && v.Class != op.Float })
}

func inside(v *ir.Value, loop *ir.Loop) bool { return v.Def != nil && loop.Holds(v.Def.Block) }

// countedLoop is a loop without branches whose counter goes up by one.
type countedLoop struct {
	*ir.Loop
	op        op.Loop
	counter   *ir.Instr
	total     *ir.Instr // the only other phi, if there is one
	bound     *ir.Value
	store     *ir.Instr
	operands  []*ir.Value
	indexed   []*ir.Instr // the index operations that the operands account for
	invariant map[*ir.Instr]bool
}

// shortcutLoops finds the loops that are one of op's formulas, and has one operation take most of their turns.
// Each loop stays, to take the turn that leaves it or panics.
func shortcutLoops(f *ir.Func) {
	for _, b := range f.Blocks {
		if b.IsHeader() && len(b.Loop.Blocks) <= 2 && len(b.Preds) == 2 && len(b.Phis) <= 2 {
			if l := (&countedLoop{Loop: b.Loop}); l.findCounter() && l.findFormula() {
				l.shortcut(f)
			}
		}
	}
}

// edge returns the index of the header's predecessor that is inside the loop, or of the other.
func (l *countedLoop) edge(back bool) int {
	return slices.IndexFunc(l.Header.Preds, func(p *ir.Block) bool { return l.Holds(p) == back })
}

// ahead returns how far v is ahead of the counter: 0 or 1.
func (l *countedLoop) ahead(v *ir.Value) (n int, ok bool) {
	counter := l.counter.Outs[0]
	return 1 - count(v == counter), v == counter || v.Def.Is("+") && v.Def.Args[0] == counter && v.Def.Args[1].Const == 1
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (l *countedLoop) findCounter() bool {
	header, last := l.Header, l.Blocks[len(l.Blocks)-1]
	if header.Cond == nil || !header.Cond.Def.Is("<") || !l.Holds(header.Succs[0]) || l.Holds(header.Succs[1]) || last != header && last.Cond != nil {
		return false
	}
	test := header.Cond.Def
	for _, l.counter = range header.Phis {
		step, steps := l.ahead(l.counter.Args[l.edge(true)])
		ahead, tested := l.ahead(test.Args[0])
		if steps && step == 1 && tested {
			l.op.TestAhead, l.bound = ahead, test.Args[1]
			if others := slices.DeleteFunc(slices.Clone(header.Phis), func(phi *ir.Instr) bool { return phi == l.counter }); len(others) > 0 {
				l.total = others[0]
			}
			return true
		}
	}
	return false
}

func (l *countedLoop) isInvariant(v *ir.Value) bool { return !inside(v, l.Loop) || l.invariant[v.Def] }

func (l *countedLoop) findFormula() bool {
	var risky []*ir.Instr
	l.invariant = map[*ir.Instr]bool{}
	for _, b := range l.Blocks {
		for _, in := range b.Instrs {
			// The loop stores only numbers, so what it reads of other kinds cannot change.
			changing := in.Op.Is(op.Writes|op.Fresh) || in.Op.Is(op.Reads) && l.total == nil && (!in.Is("load") || in.Outs[0].Class <= op.Float)
			switch {
			case !changing && !slices.ContainsFunc(in.Args, func(v *ir.Value) bool { return !l.isInvariant(v) }):
				l.invariant[in] = true
			case in.Is("store") && l.store == nil && l.total == nil:
				l.store = in
			case in.Op.Is(op.Panics | op.Writes):
				risky = append(risky, in)
			}
		}
	}
	found := l.total != nil && l.findTotal() || l.store != nil && l.findStore()
	return found && l.isInvariant(l.bound) && len(l.indexed) > 0 &&
		!slices.ContainsFunc(risky, func(in *ir.Instr) bool { return !slices.Contains(l.indexed, in) })
}

// arithmetic returns the operands of v if the loop computes it with the given operator.
func (l *countedLoop) arithmetic(v *ir.Value, operator string) (x, y *ir.Value, ok bool) {
	if l.isInvariant(v) || v.IsPhi() || strings.TrimSuffix(v.Def.Op.Name, "f") != operator {
		return nil, nil, false
	}
	return v.Def.Args[0], v.Def.Args[1], true
}

func (l *countedLoop) findTotal() bool {
	s := l.total.Outs[0]
	x, term, ok := l.arithmetic(l.total.Args[l.edge(true)], "+")
	if term == s {
		x, term = term, x
	}
	if !ok || x != s {
		return false
	}
	l.op.Class, l.op.IsSlice, l.operands = s.Class, []bool{false}, []*ir.Value{s}
	p, q, isProduct := l.arithmetic(term, "*")
	if !isProduct {
		return l.match(op.Total, term)
	}
	if x, y, isDifference := l.arithmetic(p, "-"); isDifference && p == q {
		return l.match(op.Squares, x, y)
	}
	return l.match(op.Dot, p, q)
}

func (l *countedLoop) findStore() bool {
	v := l.store.Args[1]
	if l.op.Class = v.Class; !l.addElement(l.store) {
		return false
	}
	if x, y, ok := l.arithmetic(v, "+"); ok {
		if p, q, ok := l.arithmetic(y, "*"); ok {
			return l.match(op.AddProduct, x, p, q)
		}
	}
	for operator, formula := range map[string]op.Formula{"+": op.Sum, "-": op.Difference, "*": op.Product, "/": op.Quotient} {
		if x, y, ok := l.arithmetic(v, operator); ok && (operator != "/" || v.Class == op.Float) {
			return l.match(formula, x, y)
		}
	}
	return l.match(op.Assign, v)
}

func (l *countedLoop) match(formula op.Formula, operands ...*ir.Value) bool {
	l.op.Formula = formula
	for _, v := range operands {
		if l.isInvariant(v) {
			l.operands, l.op.IsSlice = append(l.operands, v), append(l.op.IsSlice, false)
		} else if !v.Def.Is("load") || !l.addElement(v.Def) {
			return false
		}
	}
	return true
}

// addElement adds the slice of a load or a store as an operand, if that is of a whole number at the loop's index.
func (l *countedLoop) addElement(access *ir.Instr) bool {
	index := access.Args[0].Def
	if !index.Is("index") || !l.isInvariant(index.Args[0]) || l.op.Class != op.Int && l.op.Class != op.Float ||
		access.Op.Type.Size() != 8 || index.Op.Type.Size() != 8 {
		return false
	}
	ahead, ok := l.ahead(index.Args[1])
	if !ok || len(l.indexed) > 0 && ahead != l.op.IndexAhead {
		return false
	}
	l.op.IndexAhead, l.indexed = ahead, append(l.indexed, index)
	l.operands, l.op.IsSlice = append(l.operands, index.Args[0]), append(l.op.IsSlice, true)
	return true
}

// shortcut takes the turns before the loop starts, or after its first if that is needed to find the operands.
func (l *countedLoop) shortcut(f *ir.Func) {
	edge := l.edge(len(l.invariant) > 0)
	args := append([]*ir.Value{l.counter.Args[edge], l.bound}, l.operands...)
	if l.total != nil {
		args[2] = l.total.Args[edge]
	}
	from, at := l.Header.Preds[edge], f.NewBlock()
	outs, phis := f.Emit(at, l.op.Turns(), args...), ir.EdgeArgs(from, l.Header)
	for k, phi := range l.Header.Phis {
		phis[k] = outs[count(phi == l.total)]
	}
	ir.Redirect(from, l.Header, at, nil)
	ir.LinkWith(at, l.Header, phis)
}
