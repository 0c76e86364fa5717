package eval

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// emitter prints one SSA function as Go for yaegi. That Go declares no type and
// spells no literal but 0 and nil: it takes both from the host's package h.
type emitter struct {
	*Machine
	target  *code
	fn      *ssa.Function
	written bool // by the user, so that its positions mean something

	exports   map[string]reflect.Value
	locations map[ssa.Value]operand
	tuples    map[ssa.Value][]operand
	places    map[*ssa.Alloc]bool
	placeOf   map[*ssa.Alloc]operand
	scratches map[scratchKey]operand
	spelled   map[int]bool       // the registers that yaegi uses
	local     map[ssa.Value]bool // used only in its own block
	free      map[reflect.Type][]operand

	text     strings.Builder
	pending  []action // to come before the next line of text
	actions  [][]action
	position token.Pos
}

type scratchKey struct {
	shape reflect.Type
	n     int
}

// emit gives c its body.
func (m *Machine) emit(c *code) {
	e := &emitter{
		Machine: m, target: c, fn: c.fn, written: m.isWritten(c.fn),
		exports: map[string]reflect.Value{}, locations: map[ssa.Value]operand{}, tuples: map[ssa.Value][]operand{},
		places: map[*ssa.Alloc]bool{}, placeOf: map[*ssa.Alloc]operand{}, scratches: map[scratchKey]operand{}, spelled: map[int]bool{},
		local: map[ssa.Value]bool{}, free: map[reflect.Type][]operand{},
	}
	e.newRegister(reflect.TypeFor[unsafe.Pointer]()) // frameRegister
	addInput := func(v ssa.Value) {
		e.operand(v)
		c.inputs = append(c.inputs, moverOf(e.shapeOf(v)))
	}
	for _, v := range c.fn.FreeVars {
		addInput(v)
	}
	for _, v := range c.fn.Params {
		addInput(v)
	}
	for _, block := range c.fn.Blocks {
		if block != c.fn.Recover {
			e.block(block)
		}
	}
	var err error
	if c.compiled, err = compileInYaegi(e.source(), e.exports, e.actions); err != nil {
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: yaegi rejects the form of %s: %v", c.fn.Name(), err)})
	}
	for i := range c.registers {
		slot, ok := c.variables[registerName(i)]
		if ok != e.spelled[i] {
			panic(&value.LimitError{Reason: "internal error: yaegi has lost a variable of " + c.fn.Name()})
		} else if !ok {
			slot = -1
		}
		c.slotOf = append(c.slotOf, slot)
	}
}

// source puts the function together. It jumps over the declarations, at which yaegi would allocate the variables again.
func (e *emitter) source() string {
	var out strings.Builder
	out.WriteString("package main\nimport \"h\"\nfunc F() {\ngoto b0\n")
	pointer := e.exportType(reflect.TypeFor[unsafe.Pointer]())
	for _, register := range slices.Sorted(maps.Keys(e.spelled)) {
		typ := e.target.registers[register].String()
		if e.target.registers[register].Kind() == reflect.UnsafePointer {
			typ = pointer
		}
		fmt.Fprintf(&out, "var %s %s\n", registerName(register), typ)
	}
	return out.String() + "b0:\n" + e.text.String() + "}\n"
}

func (e *emitter) printf(format string, args ...any) {
	if e.pending != nil {
		fmt.Fprintf(&e.text, "%s(%s)\n", e.exportType(triggerType(len(e.actions))), e.spellRegister(theFrame()))
		e.actions, e.pending = append(e.actions, e.pending), nil
	}
	fmt.Fprintf(&e.text, format, args...)
	e.text.WriteByte('\n')
}

// do has the host act at this point.
func (e *emitter) do(run func(*frame)) { e.pending = append(e.pending, action{run, e.position}) }

func (e *emitter) move(shape reflect.Type, to, from operand) {
	move := moverOf(shape)
	e.do(func(f *frame) { move(f.at(to), f.at(from)) })
}

// locate makes a panic of the next action point at pos.
func (e *emitter) locate(pos token.Pos) {
	if e.written && pos.IsValid() {
		e.position = pos
	}
}

func (e *emitter) block(block *ssa.BasicBlock) {
	if block.Index > 0 {
		e.printf("b%d:", block.Index)
	}
	lastUses := e.lastUses(block)
	for _, instr := range block.Instrs {
		switch instr := instr.(type) {
		case *ssa.Jump:
			e.jump(block, 0)
		case *ssa.If:
			e.printf("if %s {", e.condition(instr))
			e.jump(block, 0)
			e.printf("}")
			e.jump(block, 1)
		case *ssa.Return:
			results := e.operands(instr.Results)
			e.do(func(f *frame) { f.results, f.returned = results, true })
			e.printf("return")
		case *ssa.Panic:
			e.locate(instr.Pos())
			e.call(nil, panicFor(instr), e.operand(instr.X))
			e.printf("return")
		default:
			e.instruction(instr)
		}
		if compared, ok := instr.(*ssa.BinOp); ok && isCondition(compared) { // the branch reads its operands
			branch := block.Instrs[len(block.Instrs)-1]
			lastUses[branch] = append(lastUses[branch], lastUses[instr]...)
			continue
		}
		for _, v := range lastUses[instr] {
			if register, ok := e.locations[v]; ok {
				e.free[e.shapeOf(v)] = append(e.free[e.shapeOf(v)], register)
			}
		}
	}
}

// jump leaves a block for its successor n, setting that block's phis as if all at once.
func (e *emitter) jump(from *ssa.BasicBlock, n int) {
	to := from.Succs[n]
	edge := slices.Index(to.Preds, from)
	if n == 1 && from.Succs[0] == to {
		edge += 1 + slices.Index(to.Preds[edge+1:], from)
	}
	var moves []func()
	for i, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			break
		}
		if phi.Edges[edge] == phi {
			continue
		}
		source := e.operand(phi.Edges[edge])
		if other, ok := phi.Edges[edge].(*ssa.Phi); ok && other.Block() == to {
			saved := e.scratch(e.shapeOf(phi), i)
			e.move(e.shapeOf(phi), saved, source)
			source = saved
		}
		moves = append(moves, func() { e.move(e.shapeOf(phi), e.operand(phi), source) })
	}
	for _, move := range moves {
		move()
	}
	if to.Index <= from.Index { // every cycle has such an edge
		e.do(func(f *frame) { f.thread.poll() })
	}
	e.printf("goto b%d", to.Index)
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}
