package ir

import (
	"slices"

	"github.com/gospark/gospark/interp/kernel/op"
)

// Variance says which values may differ between the rows of a batch that run together.
type Variance struct {
	f       *Func
	varying []bool // by ID
}

// Varies reports whether v needs a lane for each row.
func (va *Variance) Varies(v *Value) bool {
	return v.Origin == Input || v.Origin == Computed && (v.ID >= len(va.varying) || va.varying[v.ID])
}

// Variance analyses a function whose loops are funnelled. Rows leave a loop at different
// turns, so it adds a varying copy of each of the loop's other values that is used after it.
//
// The vector back end runs each block at most once in a turn of its loop, with all the
// rows that reach it. So an operation on values that do not vary does not vary either,
// even where only some rows run it. A phi varies if rows can come to it by different edges at once.
func (f *Func) Variance() *Variance {
	va := &Variance{f, make([]bool, f.values)}
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks {
			for _, in := range slices.Concat(b.Phis, b.Instrs) {
				if len(in.Outs) > 0 && !va.varying[in.Outs[0].ID] && va.InstrVaries(in) {
					for _, v := range in.Outs {
						va.varying[v.ID] = true
					}
					changed = true
				}
			}
		}
	}
	var late []Use
	f.eachUse(func(u Use) {
		if !va.Varies(*u.Value) && va.variesAt(*u.Value, u.Block) {
			late = append(late, u)
		}
	})
	copies := map[*Value]*Value{}
	for _, u := range late {
		v := *u.Value
		if b := v.Def.Block; copies[v] == nil {
			in := f.newInstr(b, op.Copy(v.Class), v)
			b.Instrs = slices.Insert(b.Instrs, slices.Index(b.Instrs, v.Def)+1, in)
			copies[v] = in.Outs[0]
		}
		*u.Value = copies[v]
	}
	return va
}

// InstrVaries reports whether in must run for each row.
func (va *Variance) InstrVaries(in *Instr) bool {
	b := in.Block
	if len(in.Outs) > 0 && va.Varies(in.Outs[0]) {
		return true
	}
	if in.Op != nil {
		return in.Op.Is(op.Writes|op.Fresh) || slices.ContainsFunc(in.Args, func(v *Value) bool { return va.variesAt(v, b) })
	}
	for k, arg := range in.Args {
		if va.variesAt(arg, b.Preds[k]) {
			return true
		}
	}
	if b.IsHeader() {
		return false
	}
	from := b.Idom
	for loop := from.Loop; loop != nil && !loop.Holds(b); loop = loop.Parent {
		from = loop.Header
	}
	return va.diverges(va.f.Blocks[from.Index:b.Index])
}

func (va *Variance) variesAt(v *Value, use *Block) bool {
	if va.Varies(v) || v.Def == nil {
		return va.Varies(v)
	}
	for loop := v.Def.Block.Loop; loop != nil && !loop.Holds(use); loop = loop.Parent {
		if va.diverges(loop.Blocks) {
			return true
		}
	}
	return false
}

// diverges reports whether rows may part ways in one of the blocks.
func (va *Variance) diverges(blocks []*Block) bool {
	return slices.ContainsFunc(blocks, func(b *Block) bool { return b.Cond != nil && va.variesAt(b.Cond, b) })
}
