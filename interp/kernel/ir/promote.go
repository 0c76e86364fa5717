package ir

import (
	"reflect"

	"github.com/gospark/gospark/interp/kernel/op"
)

// Promote keeps in registers each allocation that is only loaded from and stored to.
func (f *Func) Promote() (changed bool) {
	uses := f.Uses()
	for _, in := range f.Instrs() {
		if !in.Is("alloc") {
			continue
		}
		if cells, ok := accessedCells(uses[in.Outs[0].ID]); ok {
			for offset, t := range cells {
				f.promoteCell(in, offset, op.CellsOf(t)[0])
			}
			in.Remove()
			changed = true
		}
	}
	f.Resolve()
	return changed
}

// accessedCells returns the type at each offset of an allocation that is used,
// unless its address escapes or two uses overlap.
func accessedCells(uses []Use) (map[int]reflect.Type, bool) {
	cells := map[int]reflect.Type{}
	for _, u := range uses {
		if !u.Instr.Is("load") && !u.Instr.Is("store") || u.Value != &u.Instr.Args[0] {
			return nil, false
		}
		offset, t := u.Instr.Op.Imm, u.Instr.Op.Type
		for at, other := range cells {
			overlaps := at == offset || at < offset+int(t.Size()) && offset < at+int(other.Size())
			if overlaps && (at != offset || other.Kind() != t.Kind() || other.Size() != t.Size()) {
				return nil, false
			}
		}
		cells[offset] = t
	}
	return cells, true
}

func (f *Func) promoteCell(alloc *Instr, offset int, cell op.Cell) {
	zero := f.Const(cell.Zero())
	atStart, atEnd := map[*Block]*Value{}, map[*Block]*Value{}
	var waiting []*Instr // loads of what a block was entered with
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			switch {
			case in == alloc:
				atEnd[b] = zero
			case len(in.Args) == 0 || in.Args[0] != alloc.Outs[0] || in.Op.Imm != offset:
			case in.Is("store"):
				atEnd[b] = in.Args[1]
				in.Remove()
			case atEnd[b] != nil:
				in.ReplaceWith(atEnd[b])
			default:
				waiting = append(waiting, in)
			}
		}
	}
	var entering func(*Block) *Value
	entering = func(b *Block) *Value {
		if atStart[b] == nil {
			phi := f.NewPhi(b, cell.Class)
			atStart[b] = phi
			for _, p := range b.Preds {
				arg := atEnd[p]
				if arg == nil {
					arg = entering(p)
				}
				phi.Def.Args = append(phi.Def.Args, arg)
			}
		}
		return atStart[b]
	}
	for _, load := range waiting {
		load.ReplaceWith(entering(load.Block))
	}
}
