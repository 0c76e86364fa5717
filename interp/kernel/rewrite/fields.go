package rewrite

import (
	"math"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// maxField bounds the fields that are picked without building the others.
const maxField = 1 << 12

// splitter returns the name of the function by which in cuts a string into fields, if its way of cutting is fixed.
func splitter(in *ir.Instr) string {
	switch {
	case in.Is("split strings.Fields"):
		return "strings.Fields"
	case in.Is("strings.Split") && fixed(in.Args[1]):
		return in.Op.Name
	case in.Is("strings.SplitN") && fixed(in.Args[1]):
		if n, ok := in.Args[2].Int(); ok && n != 0 {
			return in.Op.Name
		}
	case in.Is("gospark.Field"):
		if n, ok := in.Args[1].Int(); ok && n != 0 && n > -maxField {
			return in.Op.Name
		}
	}
	return ""
}

// picking is one scan of a string that serves several calls.
type picking struct {
	name    string
	first   *ir.Instr
	args    []*ir.Value
	want    []int
	countTo int
	// edits change the calls' uses, given the count and the wanted fields.
	edits []func(count *ir.Value, field func(int) *ir.Value)
}

// pickFields turns a split of which only the length and fixed elements are read into a
// scan that builds no slice. Calls that cut the same string in the same way share one scan.
func pickFields(f *ir.Func) {
	uses := f.Uses()
	var pickings []*picking
	for _, in := range f.Instrs() {
		p := &picking{name: splitter(in), first: in, args: in.Args}
		if p.name == "" || !p.addUses(f, in, uses) {
			continue
		}
		k := slices.IndexFunc(pickings, func(q *picking) bool {
			return q.name == p.name && slices.Equal(q.args, p.args) && q.first.Block.Dominates(in.Block)
		})
		if k < 0 {
			pickings = append(pickings, p)
			continue
		}
		q := pickings[k]
		q.want, q.countTo, q.edits = append(q.want, p.want...), max(q.countTo, p.countTo), append(q.edits, p.edits...)
	}
	for _, p := range pickings {
		slices.Sort(p.want)
		want := slices.Compact(p.want)
		outs := f.EmitBefore(p.first, op.Pick(p.name, want, p.countTo), p.args...)
		for _, edit := range p.edits {
			edit(outs[0], func(n int) *ir.Value { return outs[1+slices.Index(want, n)] })
		}
	}
	f.Resolve()
}

// addUses plans the edits to the uses of a call, and reports false if one needs the slice.
func (p *picking) addUses(f *ir.Func, call *ir.Instr, uses [][]ir.Use) bool {
	if call.Is("gospark.Field") {
		n, _ := call.Args[1].Int()
		n -= count(n > 0)
		p.args, p.want = call.Args[:1], []int{n}
		p.edits = append(p.edits, func(_ *ir.Value, field func(int) *ir.Value) { call.ReplaceWith(field(n)) })
		return true
	}
	for _, u := range uses[call.Outs[0].ID] {
		switch in := u.Instr; {
		case in.Is("len"):
			p.countTo = max(p.countTo, countNeeded(in.Outs[0], uses))
			p.edits = append(p.edits, func(count *ir.Value, _ func(int) *ir.Value) { in.ReplaceWith(count) })
		case !in.Is("index") || !p.addIndex(f, in, uses):
			return false
		}
	}
	return true
}

func (p *picking) addIndex(f *ir.Func, index *ir.Instr, uses [][]ir.Use) bool {
	n, ok := fieldNumber(index)
	loads := uses[index.Outs[0].ID]
	if !ok || max(n, -n) > maxField || slices.ContainsFunc(loads, func(u ir.Use) bool { return !u.Instr.Is("load") }) {
		return false
	}
	if p.countTo = max(p.countTo, n+1); len(loads) > 0 {
		p.want = append(p.want, n)
	}
	p.edits = append(p.edits, func(count *ir.Value, field func(int) *ir.Value) {
		for _, load := range loads {
			load.Instr.ReplaceWith(field(n))
		}
		if n != 0 || !p.alwaysHasField() {
			f.EmitBefore(index, op.CheckIndex(), index.Args[1], count)
		}
		index.Remove()
	})
	return true
}

// alwaysHasField reports whether even an empty string gives a field, as it does to Split with any separator but "".
func (p *picking) alwaysHasField() bool {
	if p.name != "strings.Split" && p.name != "strings.SplitN" {
		return false
	}
	separator, _ := p.args[1].Const.(string)
	return separator != ""
}

// fieldNumber returns n for f[n], and -n for f[len(f)-n].
func fieldNumber(index *ir.Instr) (n int, ok bool) {
	if n, ok = index.Args[1].Int(); ok {
		return n, n >= 0
	}
	if minus := index.Args[1].Def; minus.Is("-") && minus.Args[0].Def.Is("len") && minus.Args[0].Def.Args[0] == index.Args[0] {
		n, ok = minus.Args[1].Int()
	}
	return -n, ok && n > 0
}

// countNeeded returns how far fields must be counted for every use of their number to come out right.
func countNeeded(length *ir.Value, uses [][]ir.Use) (countTo int) {
	for _, u := range uses[length.ID] {
		if !u.Instr.Is("<") && !u.Instr.Is("<=") && !u.Instr.Is("==") {
			return math.MaxInt
		}
		other := u.Instr.Args[0]
		if other == length {
			other = u.Instr.Args[1]
		}
		n, ok := other.Int()
		if !ok || n == math.MaxInt {
			return math.MaxInt
		}
		countTo = max(countTo, n+1)
	}
	return countTo
}

// pickCuts turns a chain of strings.Cut at one byte, each of what the last left, into one scan.
func pickCuts(f *ir.Func) {
	uses := f.Uses()
	for _, first := range f.Instrs() {
		if !first.Is("strings.Cut") || first.Outs[2].Current() != first.Outs[2] {
			continue
		}
		separator, _ := first.Args[1].Const.(string)
		chain := []*ir.Instr{first}
		for len(separator) == 1 {
			rest := uses[chain[len(chain)-1].Outs[1].ID]
			if len(rest) != 1 || !rest[0].Instr.Is("strings.Cut") || rest[0].Instr.Args[1] != first.Args[1] {
				break
			}
			chain = append(chain, rest[0].Instr)
		}
		if len(chain) > 1 {
			replaceCuts(f, chain, uses)
		}
	}
	f.Resolve()
}

func replaceCuts(f *ir.Func, chain []*ir.Instr, uses [][]ir.Use) {
	var fields []*ir.Value
	for _, cut := range chain {
		fields = append(fields, cut.Outs[0])
	}
	fields = append(fields, chain[len(chain)-1].Outs[1])
	var want []int
	for n, field := range fields {
		if len(uses[field.ID]) > 0 {
			want = append(want, n)
		}
	}
	outs := f.EmitBefore(chain[0], op.Pick("strings.SplitN", want, len(fields)), chain[0].Args[0], chain[0].Args[1], f.Const(len(fields)))
	for k, n := range want {
		fields[n].Replace(outs[1+k])
	}
	for n, cut := range chain {
		cut.Outs[2].Replace(f.EmitBefore(cut, op.Less(op.Int.Type(), false), f.Const(n+1), outs[0])[0])
		cut.Remove()
	}
}
