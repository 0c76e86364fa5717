package rewrite

import (
	"math"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// membership is a branch on whether an integer is in a set.
type membership struct {
	subject *ir.Value
	set     op.Ranges
	merged  bool
}

// mergeRanges makes one branch of several that compare one integer with constants and have
// two outcomes between them, as the cases of a switch and '0' <= c && c <= '9' do.
func mergeRanges(f *ir.Func) {
	uses, tests := f.Uses(), map[*ir.Block]*membership{}
	for _, b := range f.Blocks {
		if b.Cond != nil {
			tests[b] = membershipOf(b.Cond.Def).undivided()
		}
	}
	for _, b := range slices.Backward(f.Blocks) {
		for k := 0; tests[b] != nil && k < 2; k++ {
			first, next, other := tests[b], b.Succs[k], b.Succs[1-k]
			second, shared := tests[next], slices.Index(next.Succs, other)
			if second == nil || second.subject != first.subject || shared < 0 || !onlyTests(b, next, other, uses) {
				continue
			}
			beyond := next.Succs[1-shared]
			first.set, first.merged = first.set.Combine(second.set, func(x, y bool) bool {
				goesBeyond := x == (k == 0) && y == (shared == 1)
				return goesBeyond == (k == 0)
			}), true
			bypass(b, next, beyond, other)
			tests[next], k = nil, -1
		}
	}
	for _, b := range f.Blocks {
		if test := tests[b]; test != nil && test.merged {
			b.Cond = f.Emit(b, test.set.Test(), test.subject)[0]
		}
	}
}

// onlyTests reports whether next, which follows b alone, does nothing but branch, and reaches other just as b does.
func onlyTests(b, next, other *ir.Block, uses [][]ir.Use) bool {
	return len(next.Preds) == 1 && len(next.Phis) == 0 && len(uses[next.Cond.ID]) == 1 &&
		len(next.Instrs) == 1 && next.Instrs[0] == next.Cond.Def && slices.Equal(ir.EdgeArgs(b, other), ir.EdgeArgs(next, other))
}

// bypass sends b straight to beyond, once it has taken over the test of next.
func bypass(b, next, beyond, other *ir.Block) {
	ir.Redirect(b, next, beyond, ir.EdgeArgs(next, beyond))
	ir.Unlink(next, beyond)
	ir.Unlink(next, other)
	next.Cond = nil
}

// mergeBounds makes one branch of low <= x && x <= high, where the bounds are floats or were captured, and reports whether it found any.
func mergeBounds(f *ir.Func) bool {
	uses := f.Uses()
	for _, b := range f.Blocks {
		if b.Cond == nil || b.Succs[0].Cond == nil || b.Succs[0].Succs[1] != b.Succs[1] {
			continue
		}
		next, other := b.Succs[0], b.Succs[1]
		lower, upper := b.Cond.Def, next.Cond.Def
		if !isOrder(lower) || !isOrder(upper) || !onlyTests(b, next, other, uses) {
			continue
		}
		if fixed(upper.Args[0]) {
			lower, upper = upper, lower
		}
		if x := lower.Args[1]; x == upper.Args[0] && fixed(lower.Args[0], upper.Args[1]) {
			strict := func(in *ir.Instr) bool { return in.Is("<") || in.Is("<f") }
			b.Cond = f.Emit(b, op.Within(x.Class, strict(lower), strict(upper)), x, lower.Args[0], upper.Args[1])[0]
			bypass(b, next, next.Succs[0], other)
			return true
		}
	}
	return false
}

func isOrder(in *ir.Instr) bool { return slices.ContainsFunc([]string{"<", "<=", "<f", "<=f"}, in.Is) }

func membershipOf(in *ir.Instr) *membership {
	if !in.Is("==") && !in.Is("<") && !in.Is("<=") {
		return nil
	}
	strict := count(in.Is("<"))
	for side, arg := range in.Args {
		switch n, ok := arg.Int(); {
		case !ok || n == math.MinInt || n == math.MaxInt:
		case in.Is("=="):
			return &membership{subject: in.Args[1-side], set: op.Between(n, n)}
		case side == 0:
			return &membership{subject: in.Args[1], set: op.Between(n+strict, math.MaxInt)}
		default:
			return &membership{subject: in.Args[0], set: op.Between(math.MinInt, n-strict)}
		}
	}
	return nil
}

// undivided turns a test of x/k into one of x, as status/100 == 5 is 500 <= status && status <= 599.
func (m *membership) undivided() *membership {
	const limit = math.MaxInt32
	if m == nil || !m.subject.Def.Is("/") {
		return m
	}
	k, ok := m.subject.Def.Args[1].Int()
	if !ok || k <= 0 || k > limit {
		return m
	}
	set := slices.Clone(m.set)
	for at, q := range set { // the least x whose quotient is at least q
		switch {
		case q == math.MinInt:
		case max(q, -q) > limit:
			return m
		case q > 0:
			set[at] = q * k
		default:
			set[at] = (q-1)*k + 1
		}
	}
	return &membership{m.subject.Def.Args[0], set, true}
}
