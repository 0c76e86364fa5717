package eval

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// This file names values for the emitter: in registers, or as exports of the host.

func (e *emitter) erase(v ssa.Value) reflect.Type   { return e.Universe.Erase(v.Type()) }
func (e *emitter) shapeOf(v ssa.Value) reflect.Type { return e.shape(e.erase(v)) }

func (e *emitter) export(v reflect.Value) string {
	name := "X" + strconv.Itoa(len(e.exports))
	e.exports[name] = v
	return "h." + name
}

func (e *emitter) exportType(t reflect.Type) string {
	return e.export(reflect.Zero(reflect.PointerTo(t)))
}

func constant(v reflect.Value) operand {
	return operand{fixed: value.Addressable(v).Addr().UnsafePointer()}
}

func theFrame() operand { return operand{register: frameRegister} }

func (e *emitter) newRegister(shape reflect.Type) operand {
	e.target.registers = append(e.target.registers, shape)
	return operand{register: len(e.target.registers) - 1}
}

// registerFor reuses a register for a value that dies in its block, to keep frames small.
func (e *emitter) registerFor(v ssa.Value) operand {
	shape := e.shapeOf(v)
	if free := e.free[shape]; len(free) > 0 && e.local[v] {
		e.free[shape] = free[:len(free)-1]
		return free[len(free)-1]
	}
	return e.newRegister(shape)
}

// lastUses finds the values that never leave a block, under the last instruction that needs each.
func (e *emitter) lastUses(block *ssa.BasicBlock) map[ssa.Instruction][]ssa.Value {
	last := map[ssa.Instruction][]ssa.Value{}
	for _, instr := range slices.Backward(block.Instrs) {
		for _, operand := range instr.Operands(nil) {
			if v := *operand; v != nil && !e.local[v] && staysIn(block, v) {
				e.local[v], last[instr] = true, append(last[instr], v)
			}
		}
	}
	return last
}

func staysIn(block *ssa.BasicBlock, v ssa.Value) bool {
	switch v.(type) {
	case *ssa.Phi, *ssa.Extract:
		return false
	}
	_, isTuple := v.Type().(*types.Tuple)
	source, ok := v.(ssa.Instruction)
	return ok && !isTuple && source.Block() == block && !slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		_, isPhi := user.(*ssa.Phi)
		return isPhi || user.Block() != block
	})
}

// scratch returns register n of those that live for one instruction.
func (e *emitter) scratch(shape reflect.Type, n int) operand {
	key := scratchKey{shape, n}
	if _, ok := e.scratches[key]; !ok {
		e.scratches[key] = e.newRegister(shape)
	}
	return e.scratches[key]
}

// operand returns where a value lies.
func (e *emitter) operand(v ssa.Value) operand {
	o, ok := e.locations[v]
	if ok {
		return o
	}
	switch v := v.(type) {
	case *ssa.Const:
		o = constant(e.Universe.Const(v))
	case *ssa.Function:
		o = constant(e.Universe.Func(v, nil))
	case *ssa.Global:
		o = e.global(v)
	case *ssa.Extract:
		o = e.results(v.Tuple)[v.Index]
	default:
		o = e.registerFor(v)
	}
	e.locations[v] = o
	return o
}

func registerName(register int) string { return "r" + strconv.Itoa(register) }

func (e *emitter) spellRegister(o operand) string {
	e.spelled[o.register] = true
	return registerName(o.register)
}

// spell returns yaegi's name for a number, a string, a boolean or a pointer.
func (e *emitter) spell(v ssa.Value) string {
	o := e.operand(v)
	if o.fixed != nil { // yaegi would take an addressable value for a variable
		return e.export(reflect.ValueOf(reflect.NewAt(e.shapeOf(v), o.fixed).Elem().Interface()))
	}
	return e.spellRegister(o)
}

// variable is spell for places where yaegi would fold a constant, by rules that are not Go's.
func (e *emitter) variable(v ssa.Value, n int) string {
	o := e.operand(v)
	if o.fixed != nil {
		register := e.scratch(e.shapeOf(v), n)
		e.move(e.shapeOf(v), register, o)
		o = register
	}
	return e.spellRegister(o)
}

// index returns an integer of any type as an int.
func (e *emitter) index(v ssa.Value, n int) operand {
	if e.shapeOf(v).Size() == unsafe.Sizeof(0) {
		return e.operand(v)
	}
	register := e.scratch(reflect.TypeFor[int](), n)
	e.printf("%s = int(%s)", e.spellRegister(register), e.variable(v, 0))
	return register
}

// results returns a register for each result of an instruction, which may be nil.
func (e *emitter) results(v ssa.Value) []operand {
	if v == nil {
		return nil
	}
	if _, ok := v.Type().(*types.Tuple); !ok {
		return []operand{e.operand(v)}
	}
	if _, ok := e.tuples[v]; !ok {
		for _, t := range e.resultTypes(v) {
			e.tuples[v] = append(e.tuples[v], e.newRegister(e.shape(t)))
		}
	}
	return e.tuples[v]
}

func (e *emitter) resultTypes(v ssa.Value) (list []reflect.Type) {
	tuple, ok := v.Type().(*types.Tuple)
	if !ok {
		return []reflect.Type{e.erase(v)}
	}
	if next, ok := v.(*ssa.Next); ok { // its own type leaves out what is not used
		if ranged := e.erase(next.Iter.(*ssa.Range).X); !next.IsString {
			return []reflect.Type{reflect.TypeFor[bool](), ranged.Key(), ranged.Elem()}
		}
		return []reflect.Type{reflect.TypeFor[bool](), reflect.TypeFor[int](), reflect.TypeFor[rune]()}
	}
	for member := range tuple.Variables() {
		list = append(list, e.Universe.Erase(member.Type()))
	}
	return list
}

// call calls a compiled function, whose operands need only have the layouts of ours.
func (e *emitter) call(result ssa.Value, function any, args ...operand) {
	e.callInto(e.results(result), function, args...)
}

func (e *emitter) callInto(results []operand, function any, args ...operand) {
	v, ok := function.(reflect.Value)
	if !ok {
		v = reflect.ValueOf(function)
	}
	call, target := compiledCall(e.signatureShape(v.Type()), args, results), native.FuncOf(v)
	e.do(func(f *frame) { call(f, target) })
}

func (e *emitter) operands(values []ssa.Value) []operand {
	list := make([]operand, len(values))
	for i, v := range values {
		list[i] = e.operand(v)
	}
	return list
}

// global returns where a variable's address lies. For those of the session, it is looked up once in each call.
func (e *emitter) global(global *ssa.Global) operand {
	if !check.IsUsers(global.Pkg.Pkg) {
		return constant(e.LibraryVariable(global))
	}
	register, fn := e.newRegister(reflect.TypeFor[unsafe.Pointer]()), e.fn
	m := e.Machine
	// Code that only tasks run must not keep the session's own variable alive.
	live := sync.OnceValue(func() unsafe.Pointer { return m.cell(global).UnsafePointer() })
	e.target.prologue = append(e.target.prologue, action{position: fn.Pos(), run: func(f *frame) {
		if f.thread.frozen != nil {
			*in[unsafe.Pointer](f, register) = f.thread.frozenAddress(fn, global)
		} else {
			*in[unsafe.Pointer](f, register) = live()
		}
	}})
	return register
}
