package eval

import (
	"fmt"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// instruction prints an instruction that does not end its block.
func (e *emitter) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.DebugRef, *ssa.RunDefers: // edges, tuples and code.run see to these
	case *ssa.Alloc:
		e.alloc(v)
	case *ssa.BinOp:
		e.binary(v)
	case *ssa.UnOp:
		e.unary(v)
	case *ssa.Store:
		e.store(v)
	case *ssa.FieldAddr:
		e.fieldAddress(v)
	case *ssa.Field:
		e.move(e.shapeOf(v), e.operand(v), e.operand(v.X).plus(e.Universe.Field(v.X.Type(), v.Field).Offset))
	case *ssa.ChangeType:
		e.changeType(v)
	case *ssa.Convert:
		e.convert(v)
	case *ssa.Call:
		e.plainCall(v)
	case *ssa.Go:
		e.laterCall(v, theFrame(), func(f *frame, call func()) { f.thread.spawn(call) })
	case *ssa.Defer:
		stack := theFrame()
		if v.DeferStack != nil {
			stack = e.operand(v.DeferStack)
		}
		e.laterCall(v, stack, func(f *frame, call func()) { f.deferred = append(f.deferred, call) })
	case *ssa.MakeInterface:
		if !isKept(v) {
			e.makeInterface(v)
		}
	default:
		e.locate(instr.Pos())
		e.hosted(instr)
	}
}

// hosted prints an instruction that the host carries out.
func (e *emitter) hosted(instr ssa.Instruction) {
	m := e.Machine
	switch v := instr.(type) {
	case *ssa.ChangeInterface:
		e.call(v, m.changeInterface(v.X.Type(), v.Type()), e.operand(v.X))
	case *ssa.TypeAssert:
		e.call(v, e.assertion(v), e.operand(v.X))
	case *ssa.MakeClosure:
		e.makeClosure(v)
	case *ssa.MakeSlice:
		e.call(v, makeSlice(e.erase(v)), e.index(v.Len, 1), e.index(v.Cap, 2))
	case *ssa.MakeMap:
		t := e.erase(v)
		e.call(v, func() unsafe.Pointer { return reflect.MakeMap(t).UnsafePointer() })
	case *ssa.MakeChan:
		e.call(v, makeChan(e.erase(v)), e.index(v.Size, 1))
	case *ssa.IndexAddr:
		e.indexAddress(v)
	case *ssa.Index:
		e.call(v, indexValue(e.erase(v.X)), e.operand(v.X), e.index(v.Index, 1))
	case *ssa.Slice:
		e.slice(v)
	case *ssa.SliceToArrayPointer:
		e.call(v, arrayPointer(e.erase(v).Elem().Len()), e.operand(v.X))
	case *ssa.Lookup:
		e.lookup(v)
	case *ssa.MapUpdate:
		e.update(v)
	case *ssa.Range:
		e.call(v, startRange(e.erase(v.X)), e.operand(v.X))
	case *ssa.Next:
		e.next(v)
	case *ssa.Send:
		e.send(v)
	case *ssa.Select:
		e.selection(v)
	default:
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: no way to run %T", instr)})
	}
}

type values = []reflect.Value

func frameOf(v reflect.Value) *frame { return (*frame)(v.UnsafePointer()) }

func makeFunc(in, out []reflect.Type, body func([]reflect.Value) []reflect.Value) reflect.Value {
	return reflect.MakeFunc(reflect.FuncOf(in, out, false), body)
}

// panicFor returns the function that raises a panic. Those that go/ssa makes up become the run time's.
func panicFor(instr *ssa.Panic) func(any) {
	return func(v any) {
		if !instr.Pos().IsValid() {
			switch v {
			case "yield function called after range loop exit":
				v = value.RuntimeError("runtime error: range function continued iteration after function for loop body returned false")
			case "iterator call did not preserve panic":
				v = value.RuntimeError("runtime error: range function recovered a loop body panic and did not resume panicking")
			}
		}
		panic(v)
	}
}
