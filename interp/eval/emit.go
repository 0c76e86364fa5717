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
	scratches map[scratchKey]string
	registers map[string][]string // by the name of their type
	count     int

	prologue, text strings.Builder
	at             token.Pos // what the register "at" is known to hold
}

type scratchKey struct {
	shape reflect.Type
	n     int
}

// emit returns fn as a function that runs in yaegi; see code.body. Each function has an interpreter of
// its own, so compiling one never disturbs another that is running, and all of it can be collected.
func (m *Machine) emit(fn *ssa.Function, results []reflect.Type) reflect.Value {
	e := &emitter{
		Machine: m, fn: fn, written: m.isWritten(fn),
		exports: map[string]reflect.Value{}, typeNames: map[reflect.Type]string{}, names: map[ssa.Value]string{},
		tuples: map[ssa.Value][]string{}, scratches: map[scratchKey]string{}, registers: map[string][]string{},
	}
	in := []reflect.Type{reflect.TypeFor[*frame](), reflect.TypeFor[**int]()}
	params := []string{"fr " + e.typeName(e.shape(in[0])), "watch **int"}
	addParam := func(v ssa.Value) {
		e.names[v] = "p" + strconv.Itoa(len(in))
		in = append(in, e.erase(v))
		params = append(params, e.names[v]+" "+e.typeName(e.shapeOf(v)))
	}
	for _, v := range fn.FreeVars {
		addParam(v)
	}
	for _, v := range fn.Params {
		addParam(v)
	}
	if len(in)+len(results) > 127 {
		panic(&value.LimitError{Reason: "a function in the shell cannot have more than 125 parameters, results and captured variables"})
	}
	if results == nil { // yaegi overflows its stack on a jump to a bare return
		results = []reflect.Type{reflect.TypeFor[bool]()}
	}
	var resultNames []string
	for _, t := range results {
		resultNames = append(resultNames, e.typeName(e.shape(t)))
	}
	for _, block := range fn.Blocks {
		if block != fn.Recover {
			e.block(block)
		}
	}
	var source strings.Builder
	fmt.Fprintf(&source, "package main\nimport \"h\"\nfunc F(%s) (%s) {\nvar at int\n*watch = &at\n", strings.Join(params, ", "), strings.Join(resultNames, ", "))
	for typ, names := range e.registers {
		fmt.Fprintf(&source, "var %s %s\n", strings.Join(names, ", "), typ)
	}
	source.WriteString(e.prologue.String() + e.text.String() + "}\n")
	body, err := e.load(source.String())
	if err != nil {
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: yaegi rejects the form of %s: %v", fn.Name(), err)})
	}
	return native.FuncAs(native.FuncOf(body), reflect.FuncOf(in, results, false))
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
		name = e.newRegister(e.shapeOf(v))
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

// locate makes a panic of the next instruction point at pos.
func (e *emitter) locate(pos token.Pos) {
	if e.written && pos.IsValid() && pos != e.at {
		e.printf("at = %d", pos)
		e.at = pos
	}
}

func (e *emitter) block(block *ssa.BasicBlock) {
	if block.Index > 0 {
		e.printf("b%d:", block.Index)
	}
	e.at = token.NoPos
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
			if len(results) == 0 {
				results = []string{"true"}
			}
			e.printf("return %s", strings.Join(results, ", "))
		default:
			e.instruction(instr)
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
	poll := e.function(func(f *frame) { f.thread.poll() })
	if !isQuick(loop) {
		e.printf("%s(fr)", poll)
		return
	}
	turns := e.scratch(reflect.TypeFor[int](), -1)
	e.printf("%s++\nif %[1]s > 1000 {\n%[1]s = 0\n%s(fr)\n}", turns, poll)
}

// isQuick reports whether the blocks do nothing that can take long without polling.
func isQuick(blocks []*ssa.BasicBlock) bool {
	for _, block := range blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Call:
				_, builtin := instr.Call.Value.(*ssa.Builtin)
				if callee := instr.Call.StaticCallee(); !builtin && (callee == nil || callee.Blocks == nil) {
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
