package eval

import (
	"fmt"
	"go/token"
	"go/types"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	yaegi "github.com/traefik/yaegi/interp"
	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// emitter prints one SSA function as Go for yaegi. That Go declares no type and
// spells no literal but small integers: it takes both from the host's package h.
type emitter struct {
	*Machine
	fn      *ssa.Function
	written bool // by the user, so that its positions mean something

	exports   map[string]reflect.Value
	typeNames map[reflect.Type]string
	names     map[ssa.Value]string
	tuples    map[ssa.Value][]string
	places    map[*ssa.Alloc]string
	scratches map[scratchKey]string
	registers map[string][]string // by the name of their type
	count     int
	local     map[ssa.Value]bool // used only in its own block
	free      map[reflect.Type][]string

	prologue, text strings.Builder
	position       string    // the register that says where a panic comes from
	at             token.Pos // what it is known to hold
}

type scratchKey struct {
	shape reflect.Type
	n     int
}

// emit returns fn as a function that runs in yaegi; see code.body. Each function has an interpreter of
// its own, so compiling one never disturbs another that is running, and all of it can be collected.
func (m *Machine) emit(fn *ssa.Function, results []reflect.Type) func(values) values {
	e := &emitter{
		Machine: m, fn: fn, written: m.isWritten(fn),
		exports: map[string]reflect.Value{}, typeNames: map[reflect.Type]string{}, names: map[ssa.Value]string{},
		tuples: map[ssa.Value][]string{}, scratches: map[scratchKey]string{}, registers: map[string][]string{},
		places: map[*ssa.Alloc]string{}, local: map[ssa.Value]bool{}, free: map[reflect.Type][]string{},
	}
	params := []string{"fr " + e.typeName(reflect.TypeFor[unsafe.Pointer]()), "watch " + e.typeName(reflect.TypeFor[**int]())}
	addParam := func(v ssa.Value) {
		e.names[v] = "p" + strconv.Itoa(len(params))
		params = append(params, e.names[v]+" "+e.hostType(e.shapeOf(v))) // yaegi would look a built-in type up at each call
	}
	for _, v := range fn.FreeVars {
		addParam(v)
	}
	for _, v := range fn.Params {
		addParam(v)
	}
	if len(params)+len(results) > 127 {
		panic(&value.LimitError{Reason: "a function in the shell cannot have more than 125 parameters, results and captured variables"})
	}
	// yaegi leaves a function quietly at an operation that it lacks, so a last result says that a return was reached.
	results = append(slices.Clip(results), reflect.TypeFor[bool]())
	var resultNames []string
	for _, t := range results {
		resultNames = append(resultNames, e.typeName(t))
	}
	for _, block := range fn.Blocks {
		if block != fn.Recover {
			e.block(block)
		}
	}
	body, err := e.load(e.source(params, resultNames))
	if err != nil {
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: yaegi rejects the form of %s: %v", fn.Name(), err)})
	}
	return native.BodyOf(body)
}

// source puts the function together. yaegi zeroes a frame when it makes it, and would allocate
// each variable a second time at its declaration, so the function jumps over those.
func (e *emitter) source(params, results []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "package main\nimport \"h\"\nfunc F(%s) (%s) {\ngoto b0\n", strings.Join(params, ", "), strings.Join(results, ", "))
	for typ, names := range e.registers {
		fmt.Fprintf(&out, "var %s %s\n", strings.Join(names, ", "), typ)
	}
	return out.String() + "b0:\n" + e.prologue.String() + e.text.String() + "}\n"
}

func (e *emitter) load(source string) (body reflect.Value, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	interpreter := yaegi.New(yaegi.Options{Stdout: io.Discard, Stderr: io.Discard})
	err = interpreter.Use(yaegi.Exports{
		"h/h":                            e.exports,
		"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(convertAddress)},
	})
	if err != nil {
		return body, err
	}
	if _, err = interpreter.Eval(source); err != nil {
		return body, err
	}
	return interpreter.Symbols("main")["main"]["F"], nil
}

func (e *emitter) printf(format string, args ...any) {
	fmt.Fprintf(&e.text, format, args...)
	e.text.WriteByte('\n')
}

// locate makes a panic of the next instruction point at pos.
func (e *emitter) locate(pos token.Pos) {
	if !e.written || !pos.IsValid() || pos == e.at {
		return
	}
	if e.position == "" {
		e.position = e.newRegister(reflect.TypeFor[int]())
		fmt.Fprintf(&e.prologue, "*watch = &%s\n", e.position)
	}
	e.printf("%s = %s", e.position, e.export(reflect.ValueOf(int(pos))))
	e.at = pos
}

func (e *emitter) block(block *ssa.BasicBlock) {
	if block.Index > 0 {
		e.printf("b%d:", block.Index)
	}
	e.at = token.NoPos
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
			results := append(e.operands(instr.Results), e.export(reflect.ValueOf(true)))
			e.printf("return %s", strings.Join(results, ", "))
		default:
			e.instruction(instr)
		}
		if compared, ok := instr.(*ssa.BinOp); ok && isCondition(compared) { // the branch reads its operands
			branch := block.Instrs[len(block.Instrs)-1]
			lastUses[branch] = append(lastUses[branch], lastUses[instr]...)
			continue
		}
		for _, v := range lastUses[instr] {
			if name, ok := e.names[v]; ok {
				e.free[e.shapeOf(v)] = append(e.free[e.shapeOf(v)], name)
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
	var moves []string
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
			e.printf("%s = %s", saved, source)
			source = saved
		}
		moves = append(moves, e.operand(phi)+" = "+source)
	}
	for _, move := range moves {
		e.printf("%s", move)
	}
	if to.Index <= from.Index { // every cycle has such an edge
		e.poll(cyclesThrough(to))
	}
	e.printf("goto b%d", to.Index)
}

// poll lets a loop be interrupted: at every turn if turns can be slow, and else now and then.
func (e *emitter) poll(loop []*ssa.BasicBlock) {
	if loop == nil {
		return
	}
	if !isQuick(loop) {
		e.pollNow()
		return
	}
	turns := e.scratch(reflect.TypeFor[int](), -1)
	e.printf("%s++\nif %[1]s > 1000 {\n%[1]s = %s", turns, e.export(reflect.ValueOf(0)))
	e.pollNow()
	e.printf("}")
}

func (e *emitter) pollNow() { e.call(nil, func(f *frame) { f.thread.poll() }, "fr") }

// isQuick reports whether the blocks do nothing that can take long without polling.
func isQuick(blocks []*ssa.BasicBlock) bool {
	for _, block := range blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Call:
				if callee := instr.Call.StaticCallee(); callee != nil && callee.Blocks == nil && !mayLinger(&instr.Call) {
					return false
				}
			case *ssa.MakeSlice:
				return false
			case *ssa.BinOp:
				if instr.Op == token.ADD && isString(instr.Type()) {
					return false
				}
			}
		}
	}
	return true
}

// cyclesThrough returns the blocks that lie on a way from block back to itself.
func cyclesThrough(block *ssa.BasicBlock) (blocks []*ssa.BasicBlock) {
	after := reachable(block, func(b *ssa.BasicBlock) []*ssa.BasicBlock { return b.Succs })
	for b := range reachable(block, func(b *ssa.BasicBlock) []*ssa.BasicBlock { return b.Preds }) {
		if after[b] {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func reachable(from *ssa.BasicBlock, next func(*ssa.BasicBlock) []*ssa.BasicBlock) map[*ssa.BasicBlock]bool {
	seen := map[*ssa.BasicBlock]bool{}
	for work := slices.Clone(next(from)); len(work) > 0; work = work[1:] {
		if !seen[work[0]] {
			seen[work[0]] = true
			work = append(work, next(work[0])...)
		}
	}
	return seen
}

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}
