package eval

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// instruction prints an instruction that does not end its block.
func (e *emitter) instruction(instr ssa.Instruction) {
	switch v := instr.(type) {
	case *ssa.Phi, *ssa.Extract, *ssa.DebugRef, *ssa.RunDefers: // edges, tuples and code.call see to these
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

// changeType needs no work, except that each interface type has itabs of its own.
func (e *emitter) changeType(v *ssa.ChangeType) {
	if types.IsInterface(v.Type()) {
		e.call(v, e.changeInterface(v.X.Type(), v.Type()), e.operand(v.X))
	} else {
		e.move(e.shapeOf(v), e.operand(v), e.operand(v.X))
	}
}

func (e *emitter) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		e.load(v)
	case token.ARROW:
		e.locate(v.Pos())
		e.receive(v)
	case token.NOT:
		e.printf("%s = %s == %s", e.spell(v), e.variable(v.X, 0), e.export(reflect.ValueOf(false)))
	default:
		e.printf("%s = %s%s", e.spell(v), v.Op, e.variable(v.X, 0))
	}
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (e *emitter) binary(v *ssa.BinOp) {
	known, isKnown := v.Y.(*ssa.Const)
	switch {
	case isComparison(v.Op):
		if !isCondition(v) {
			e.printf("%s = %s", e.spell(v), e.comparison(v))
		}
		return
	case v.Op == token.SHL || v.Op == token.SHR:
		if e.shapeOf(v.Y).Kind() <= reflect.Int64 && (!isKnown || known.Int64() < 0) {
			e.locate(v.Pos())
			e.printf("if %s < 0 {", e.variable(v.Y, 1))
			e.do(func(*frame) { panic(value.RuntimeError("runtime error: negative shift amount")) })
			e.printf("}")
		}
	case v.Op == token.QUO || v.Op == token.REM:
		e.locate(v.Pos())
		e.do(func(*frame) {}) // records the position
	case isString(v.Type()):
		e.locate(v.Pos())
		x, y := e.operand(v.X), e.operand(v.Y)
		e.do(func(f *frame) { value.CheckAllocation(len(*in[string](f, x))+len(*in[string](f, y)), 1) })
		fallthrough
	default:
		e.printf("%s = %s %s %s", e.spell(v), e.variable(v.X, 0), v.Op, e.spell(v.Y))
		return
	}
	e.printf("%s = %s %s %s", e.spell(v), e.variable(v.X, 0), v.Op, e.variable(v.Y, 1))
}

// isCondition reports whether v's one use is the branch just after it, which then does the comparing.
func isCondition(v *ssa.BinOp) bool {
	users, instrs := *v.Referrers(), v.Block().Instrs
	branch, ok := instrs[len(instrs)-1].(*ssa.If)
	return ok && len(users) == 1 && users[0] == branch && instrs[len(instrs)-2] == v && isComparison(v.Op)
}

func (e *emitter) condition(branch *ssa.If) string {
	if v, ok := branch.Cond.(*ssa.BinOp); ok && isCondition(v) {
		return e.comparison(v)
	}
	return e.variable(branch.Cond, 0)
}

func (e *emitter) comparison(v *ssa.BinOp) string {
	x, y := v.X, v.Y
	t := e.erase(x)
	if t.Kind() != reflect.Slice && t.Kind() != reflect.Interface && t.Kind() != reflect.Struct && t.Kind() != reflect.Array {
		return fmt.Sprintf("%s %s %s", e.variable(x, 0), v.Op, e.spell(y))
	}
	if isNil(x) {
		x, y = y, x
	}
	result := e.scratch(reflect.TypeFor[bool](), 0)
	if (t.Kind() == reflect.Slice || t.Kind() == reflect.Interface) && isNil(y) { // the first word of either tells
		first, want := e.operand(x), v.Op == token.EQL
		e.do(func(f *frame) { *in[bool](f, result) = (*in[unsafe.Pointer](f, first) == nil) == want })
	} else {
		e.locate(v.Pos())
		e.callInto([]operand{result}, e.equality(x, y, v.Op == token.EQL), e.operand(x), e.operand(y))
	}
	return e.spellRegister(result)
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value == nil
}

func (e *emitter) convert(v *ssa.Convert) {
	from, to := e.shapeOf(v.X), e.shapeOf(v)
	isInteger := func(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }
	switch {
	case from == to:
		e.move(to, e.operand(v), e.operand(v.X))
	case isInteger(from) && (isInteger(to) || to.Kind() == reflect.Float64):
		e.printf("%s = %s(%s)", e.spell(v), to, e.variable(v.X, 0))
	default:
		e.call(v, conversion(e.erase(v.X), e.erase(v)), e.operand(v.X))
	}
}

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
