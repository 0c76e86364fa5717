package eval

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file has the instructions on variables and pointers.

func pointee(v ssa.Value) types.Type { return v.Type().Underlying().(*types.Pointer).Elem() }

// isKept reports whether v is only there to keep a variable in memory.
func isKept(v *ssa.MakeInterface) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		call, ok := user.(*ssa.Call)
		return ok && call.Call.StaticCallee() != nil && check.IsKeep(call.Call.StaticCallee())
	})
}

func (e *emitter) alloc(v *ssa.Alloc) {
	e.mu.Lock()
	global := e.promoted[v]
	e.mu.Unlock()
	t := e.erase(v).Elem()
	if global != nil {
		m, again := e.Machine, false
		e.locate(v.Pos())
		e.call(v, func() unsafe.Pointer {
			cell := m.cell(global)
			if again { // after a goto
				cell.Elem().SetZero()
			}
			again = true
			return cell.UnsafePointer()
		})
		return
	}
	if place, ok := e.place(v); ok {
		e.move(e.shape(t), place, constant(reflect.Zero(t)))
		return
	}
	if t.Size() > value.SurelyFits {
		e.locate(v.Pos())
	}
	to, isResult := e.operand(v), e.isResult(v)
	e.do(func(f *frame) {
		p := allocate(t)
		if *in[unsafe.Pointer](f, to) = p; isResult {
			f.named = append(f.named, p)
		}
	})
}

// isResult reports whether v holds a result of a function that defers. go/ssa allocates those in order.
func (e *emitter) isResult(v *ssa.Alloc) bool {
	return e.fn.Recover != nil && slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool { return user.Block() == e.fn.Recover })
}

// locateNil is locate for an instruction that panics only if p is nil.
func (e *emitter) locateNil(p ssa.Value, pos token.Pos) {
	switch p.(type) {
	case *ssa.Alloc, *ssa.Global, *ssa.FreeVar, *ssa.FieldAddr, *ssa.IndexAddr:
	default:
		e.locate(pos)
	}
}

// maxPlace bounds the bytes of a variable that is kept in a register.
const maxPlace = 512

// place returns the register, or the field of one, that stands for what p
// points to. There is one only if p is in a local variable whose address goes nowhere.
func (e *emitter) place(p ssa.Value) (operand, bool) {
	switch p := p.(type) {
	case *ssa.FieldAddr:
		if outer, ok := e.place(p.X); ok {
			return outer.plus(e.Universe.Field(pointee(p.X), p.Field).Offset), true
		}
	case *ssa.Alloc:
		if _, known := e.places[p]; !known {
			if e.places[p] = isOnlyAccessed(p) && !e.isResult(p) && e.erase(p).Elem().Size() <= maxPlace; e.places[p] {
				e.placeOf[p] = e.newRegister(e.shape(e.erase(p).Elem()))
			}
		}
		return e.placeOf[p], e.places[p]
	}
	return operand{}, false
}

func isOnlyAccessed(p ssa.Value) bool {
	return !slices.ContainsFunc(*p.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.UnOp:
			return false
		case *ssa.Store:
			return user.Val == p
		case *ssa.FieldAddr:
			return !isOnlyAccessed(user)
		}
		return true
	})
}

func (e *emitter) load(v *ssa.UnOp) {
	if place, ok := e.place(v.X); ok {
		e.move(e.shapeOf(v), e.operand(v), place)
		return
	}
	e.locateNil(v.X, v.Pos())
	to, address, move := e.operand(v), e.operand(v.X), moverOf(e.shapeOf(v))
	e.do(func(f *frame) { move(f.at(to), notNil(*in[unsafe.Pointer](f, address))) })
}

func (e *emitter) store(v *ssa.Store) {
	if place, ok := e.place(v.Addr); ok {
		e.move(e.shapeOf(v.Val), place, e.operand(v.Val))
		return
	}
	e.locateNil(v.Addr, v.Pos())
	address, from, move := e.operand(v.Addr), e.operand(v.Val), moverOf(e.shapeOf(v.Val))
	e.do(func(f *frame) { move(notNil(*in[unsafe.Pointer](f, address)), f.at(from)) })
}

func (e *emitter) fieldAddress(v *ssa.FieldAddr) {
	if _, ok := e.place(v); ok {
		return
	}
	e.locateNil(v.X, v.Pos())
	to, base, offset := e.operand(v), e.operand(v.X), e.Universe.Field(pointee(v.X), v.Field).Offset
	e.do(func(f *frame) { *in[unsafe.Pointer](f, to) = unsafe.Add(notNil(*in[unsafe.Pointer](f, base)), offset) })
}
