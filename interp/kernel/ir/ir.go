// Package ir is the form in which functions are optimised: a graph of blocks in
// static single assignment, whose values are registers and whose instructions
// come from package op. Calls are inlined and structs are split before they get here.
package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gospark/gospark/interp/kernel/op"
)

// Func is a function. Its first block is its entry, and has no predecessor.
type Func struct {
	Blocks []*Block
	Inputs []*Value
	// Exit is the block in which rows end with Results. It is nil if none can.
	// Rows that end in another block have panicked, or have been rejected by a filter.
	Exit    *Block
	Results []*Value

	values    int
	constants map[any]*Value
}

// Block is straight-line code. With two successors, it goes to the first if Cond is true.
// No two edges join the same two blocks.
type Block struct {
	Phis, Instrs []*Instr
	Cond         *Value
	Preds, Succs []*Block

	// Set by Func.Order.
	Index int
	Idom  *Block
	Loop  *Loop // the innermost that holds the block
}

// Instr is an operation on values. A phi has no Op, and an argument for each predecessor of its block.
type Instr struct {
	Op         *op.Op
	Args, Outs []*Value
	Block      *Block
}

// Origin says where a value comes from.
type Origin uint8

// The origins.
const (
	Computed Origin = iota
	Constant
	Input // a cell of the function's arguments
	Param // something that the function captured, the same for every row
)

// Value is what one register holds.
type Value struct {
	ID     int
	Class  op.Class
	Origin Origin
	Def    *Instr // if Computed
	Const  any    // if Constant
	Index  int    // of an Input or a Param

	replacement *Value
}

// newValue returns a value that is yet to be defined.
func (f *Func) newValue(c op.Class) *Value {
	f.values++
	return &Value{ID: f.values - 1, Class: c}
}

// Values returns a bound on the IDs of f's values.
func (f *Func) Values() int { return f.values }

// NewInput adds an input.
func (f *Func) NewInput(c op.Class) *Value {
	v := f.newValue(c)
	v.Origin, v.Index = Input, len(f.Inputs)
	f.Inputs = append(f.Inputs, v)
	return v
}

// NewParam returns the value of the task's parameter with the given index.
func (f *Func) NewParam(c op.Class, index int) *Value {
	v := f.newValue(c)
	v.Origin, v.Index = Param, index
	return v
}

// Const returns the constant x, which has the Go type of a class.
func (f *Func) Const(x any) *Value {
	key := x
	if float, ok := x.(float64); ok {
		key = [1]string{fmt.Sprint(float)} // tells 0 from -0
	}
	v := f.constants[key]
	if v == nil {
		v = f.newValue(op.ClassOf(x))
		v.Origin, v.Const = Constant, x
		if f.constants == nil {
			f.constants = map[any]*Value{}
		}
		f.constants[key] = v
	}
	return v
}

// NewBlock adds an empty block.
func (f *Func) NewBlock() *Block {
	b := &Block{}
	f.Blocks = append(f.Blocks, b)
	return b
}

// newInstr returns an instruction, with new results, that is yet to be put in the block b.
func (f *Func) newInstr(b *Block, o *op.Op, args ...*Value) *Instr {
	in := &Instr{Op: o, Args: slices.Clone(args), Block: b}
	for _, c := range o.Out {
		v := f.newValue(c)
		v.Def = in
		in.Outs = append(in.Outs, v)
	}
	return in
}

// Emit adds an instruction to the end of b, and returns its results.
func (f *Func) Emit(b *Block, o *op.Op, args ...*Value) []*Value {
	in := f.newInstr(b, o, args...)
	b.Instrs = append(b.Instrs, in)
	return slices.Clone(in.Outs)
}

// EmitBefore adds an instruction just before another, and returns its results.
func (f *Func) EmitBefore(next *Instr, o *op.Op, args ...*Value) []*Value {
	b := next.Block
	in := f.newInstr(b, o, args...)
	b.Instrs = slices.Insert(b.Instrs, slices.Index(b.Instrs, next), in)
	return slices.Clone(in.Outs)
}

// NewPhi adds a phi to b, and returns its result.
func (f *Func) NewPhi(b *Block, c op.Class, args ...*Value) *Value {
	v := f.newValue(c)
	v.Def = &Instr{Args: args, Outs: []*Value{v}, Block: b}
	b.Phis = append(b.Phis, v.Def)
	return v
}

// Is reports whether in is the operation with the given name.
func (in *Instr) Is(name string) bool { return in != nil && in.Op != nil && in.Op.Name == name }

// IsKind reports whether the name of in's operation starts with the given word.
func (in *Instr) IsKind(word string) bool {
	return in != nil && in.Op != nil && strings.HasPrefix(in.Op.Name, word+" ")
}

// Remove takes an instruction out of its block. It leaves a slice that is being ranged over as it was.
func (in *Instr) Remove() {
	b := in.Block
	if at := slices.Index(b.Instrs, in); at >= 0 {
		b.Instrs = slices.Concat(b.Instrs[:at], b.Instrs[at+1:])
	}
}

// ReplaceWith removes an instruction whose results are the given values.
func (in *Instr) ReplaceWith(values ...*Value) {
	for k, v := range values {
		in.Outs[k].Replace(v)
	}
	in.Remove()
}

// IsPhi reports whether a phi defines v.
func (v *Value) IsPhi() bool { return v.Def != nil && v.Def.Op == nil }

// Int returns the value of an integer constant.
func (v *Value) Int() (n int, ok bool) {
	n, ok = v.Const.(int)
	return n, ok
}

// Replace makes the uses of v into uses of w, at the next Resolve.
func (v *Value) Replace(w *Value) {
	if w = w.Current(); w != v {
		v.replacement = w
	}
}

// Current returns v, or what has replaced it.
func (v *Value) Current() *Value {
	for v.replacement != nil {
		v = v.replacement
	}
	return v
}

// Resolve carries out the replacements so far.
func (f *Func) Resolve() {
	f.eachUse(func(u Use) { *u.Value = (*u.Value).Current() })
}

// Use is a place that reads a value.
type Use struct {
	Value **Value
	// Block is where it is read, which for a phi is the end of a predecessor.
	Block *Block
	// Instr is nil for a condition or a result.
	Instr *Instr
}

// eachUse calls visit for each use of each value.
func (f *Func) eachUse(visit func(Use)) {
	for _, b := range f.Blocks {
		for _, phi := range b.Phis {
			for k := range phi.Args {
				visit(Use{&phi.Args[k], b.Preds[k], phi})
			}
		}
		for _, in := range b.Instrs {
			for k := range in.Args {
				visit(Use{&in.Args[k], b, in})
			}
		}
		if b.Cond != nil {
			visit(Use{&b.Cond, b, nil})
		}
	}
	for k := range f.Results {
		visit(Use{&f.Results[k], f.Exit, nil})
	}
}

// Uses returns the uses of each value, by its ID.
func (f *Func) Uses() [][]Use {
	uses := make([][]Use, f.values)
	f.eachUse(func(u Use) { uses[(*u.Value).ID] = append(uses[(*u.Value).ID], u) })
	return uses
}

// Instrs returns the instructions that are not phis, as they are now.
func (f *Func) Instrs() []*Instr {
	var all []*Instr
	for _, b := range f.Blocks {
		all = append(all, b.Instrs...)
	}
	return all
}

// Has reports whether any instruction has any of the flags.
func (f *Func) Has(flags op.Flags) bool {
	return slices.ContainsFunc(f.Instrs(), func(in *Instr) bool { return in.Op.Is(flags) })
}

// Clone returns a copy of f, whose values keep their IDs.
func (f *Func) Clone() *Func {
	g := &Func{values: f.values, constants: map[any]*Value{}}
	copies := make([]*Value, f.values)
	values := func(from ...*Value) []*Value {
		to := make([]*Value, len(from))
		for k, v := range from {
			if v = v.Current(); copies[v.ID] == nil {
				copies[v.ID] = new(*v)
			}
			to[k] = copies[v.ID]
		}
		return to
	}
	blocks := map[*Block]*Block{}
	for _, b := range f.Blocks {
		blocks[b] = g.NewBlock()
	}
	instrs := func(from []*Instr) (to []*Instr) {
		for _, in := range from {
			copied := &Instr{in.Op, values(in.Args...), values(in.Outs...), blocks[in.Block]}
			for _, v := range copied.Outs {
				v.Def = copied
			}
			to = append(to, copied)
		}
		return to
	}
	for _, b := range f.Blocks {
		c := blocks[b]
		c.Phis, c.Instrs = instrs(b.Phis), instrs(b.Instrs)
		if b.Cond != nil {
			c.Cond = values(b.Cond)[0]
		}
		for _, p := range b.Preds {
			c.Preds = append(c.Preds, blocks[p])
		}
		for _, s := range b.Succs {
			c.Succs = append(c.Succs, blocks[s])
		}
	}
	for key, v := range f.constants {
		g.constants[key] = values(v)[0]
	}
	g.Inputs, g.Results, g.Exit = values(f.Inputs...), values(f.Results...), blocks[f.Exit]
	return g
}

func (v *Value) String() string {
	switch v.Origin {
	case Constant:
		return fmt.Sprintf("%#v", v.Const)
	case Input:
		return fmt.Sprint("in", v.Index)
	case Param:
		return fmt.Sprint("param", v.Index)
	}
	return fmt.Sprint("v", v.ID)
}

// String lists the function, for tests and debugging.
func (f *Func) String() string {
	var out strings.Builder
	for k, b := range f.Blocks {
		fmt.Fprintf(&out, "b%d:\n", k)
		for _, phi := range b.Phis {
			fmt.Fprintln(&out, " ", phi.Outs, "= phi", phi.Args)
		}
		for _, in := range b.Instrs {
			fmt.Fprintln(&out, " ", in.Outs, "=", in.Op.Name, in.Args)
		}
		switch {
		case b.Cond != nil:
			fmt.Fprintf(&out, "  if %v b%d b%d\n", b.Cond, slices.Index(f.Blocks, b.Succs[0]), slices.Index(f.Blocks, b.Succs[1]))
		case len(b.Succs) == 1:
			fmt.Fprintf(&out, "  goto b%d\n", slices.Index(f.Blocks, b.Succs[0]))
		case b == f.Exit:
			fmt.Fprintln(&out, "  return", f.Results)
		}
	}
	return out.String()
}
