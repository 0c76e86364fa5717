package eval

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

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

// constant exports a value. yaegi would take an addressable one for a variable.
func (e *emitter) constant(v reflect.Value) string {
	return e.export(reflect.ValueOf(value.As(v, e.shape(v.Type())).Interface()))
}

func (e *emitter) typeName(t reflect.Type) string {
	if t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String {
		return t.String()
	}
	return e.hostType(t)
}

func (e *emitter) hostType(t reflect.Type) string {
	if _, ok := e.typeNames[t]; !ok {
		e.typeNames[t] = e.export(reflect.Zero(reflect.PointerTo(t)))
	}
	return e.typeNames[t]
}

func (e *emitter) newRegister(shape reflect.Type) string {
	e.count++
	name, typ := "r"+strconv.Itoa(e.count), e.typeName(shape)
	e.registers[typ] = append(e.registers[typ], name)
	return name
}

// registerFor reuses a register for a value that dies in its block, because a call allocates each one.
func (e *emitter) registerFor(v ssa.Value) string {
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
func (e *emitter) scratch(shape reflect.Type, n int) string {
	key := scratchKey{shape, n}
	if _, ok := e.scratches[key]; !ok {
		e.scratches[key] = e.newRegister(shape)
	}
	return e.scratches[key]
}

// operand returns the name of a value: a register, or a constant of the host's.
func (e *emitter) operand(v ssa.Value) string {
	name, ok := e.names[v]
	if ok {
		return name
	}
	switch v := v.(type) {
	case *ssa.Const:
		name = e.constant(e.Universe.Const(v))
	case *ssa.Function:
		name = e.constant(e.Universe.Func(v, nil))
	case *ssa.Global:
		name = e.global(v)
	case *ssa.Extract:
		name = e.tuple(v.Tuple)[v.Index]
	default:
		name = e.registerFor(v)
	}
	e.names[v] = name
	return name
}

func isConstant(name string) bool { return strings.HasPrefix(name, "h.") }

// variable is operand for places where yaegi would fold a constant, by rules that are not Go's.
func (e *emitter) variable(v ssa.Value, n int) string {
	name := e.operand(v)
	if !isConstant(name) {
		return name
	}
	register := e.scratch(e.shapeOf(v), n)
	e.printf("%s = %s", register, name)
	return register
}

// index returns an integer of any type as an int.
func (e *emitter) index(v ssa.Value, n int) string {
	if e.shapeOf(v).Kind() == reflect.Int {
		return e.operand(v)
	}
	register := e.scratch(reflect.TypeFor[int](), n)
	e.printf("%s = int(%s)", register, e.variable(v, 0))
	return register
}

// tuple returns a register for each of an instruction's results.
func (e *emitter) tuple(v ssa.Value) []string {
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

// assign prints a call and stores its results in v, which may be nil.
func (e *emitter) assign(v ssa.Value, callee string, args ...string) {
	call := callee + "(" + strings.Join(args, ", ") + ")"
	if v == nil {
		e.printf("%s", call)
	} else if _, ok := v.Type().(*types.Tuple); !ok {
		e.printf("%s = %s", e.operand(v), call)
	} else if results := e.tuple(v); results != nil {
		e.printf("%s = %s", strings.Join(results, ", "), call)
	} else {
		e.printf("%s", call)
	}
}

// function exports a host function. yaegi sees only the shapes of its operands.
func (e *emitter) function(f any) string {
	v, ok := f.(reflect.Value)
	if !ok {
		v = reflect.ValueOf(f)
	}
	return e.export(native.FuncAs(native.FuncOf(v), e.signatureShape(v.Type())))
}

// call prints a call of a host function.
func (e *emitter) call(result ssa.Value, f any, args ...string) {
	e.assign(result, e.function(f), args...)
}

func (e *emitter) operands(values []ssa.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = e.operand(v)
	}
	return names
}

// global returns a register that holds a variable's address, which is looked up once in each call.
func (e *emitter) global(global *ssa.Global) string {
	if global.Pkg.Pkg.Path() != "main" {
		return e.constant(e.LibraryVariable(global))
	}
	register, m := e.newRegister(reflect.TypeFor[unsafe.Pointer]()), e.Machine
	live := m.cell(global).UnsafePointer()
	address := func(f *frame) unsafe.Pointer {
		if frozen, ok := f.thread.globals[global]; ok {
			return frozen
		}
		return live
	}
	fmt.Fprintf(&e.prologue, "%s = %s(fr)\n", register, e.function(address))
	return register
}
