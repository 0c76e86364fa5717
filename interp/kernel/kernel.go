// Package kernel compiles the functions that are given to datasets.
//
// Package lower turns a function's SSA into the IR of package ir, package rewrite
// optimises that, and package vm runs it with the operations of package op: a batch at
// a time if the function is pure, and else a row at a time. This package joins those to
// the engine's batches. A function that cannot be compiled runs in the interpreter,
// as the one operation of a program for the row back end.
package kernel

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/lower"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/rewrite"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

const (
	vectorBackend = "vector"
	rowBackend    = "row"
	interpreter   = "yaegi"
)

// Function is a function frozen with all that it reads.
type Function struct {
	Func      reflect.Value
	Signature *types.Signature
	// Global returns the address of the frozen copy of a variable, or of the library's own.
	Global func(*ssa.Global) unsafe.Pointer
	// Callees lists, in a fixed order, the user's functions and methods that it may reach.
	Callees []*ssa.Function

	MutatesArguments, SideEffects, Prints bool
	// Interpreted returns the function as the interpreter runs it for one task.
	Interpreted func(*function.Env) reflect.Value
}

// Compiler compiles the functions of one session. It is safe for concurrent use.
type Compiler struct {
	universe  *value.Universe
	interpret bool

	mu    sync.Mutex
	units map[*ssa.Function][]*unit
}

// unit is one compilation of a literal.
type unit struct {
	*lower.Unit
	*code
	nested bool // its loops are, as the vector back end needs
}

// unitsPerLiteral bounds the compilations kept of a literal whose closures call different functions.
const unitsPerLiteral = 16

// NewCompiler returns a Compiler. If interpret is set, it compiles nothing.
func NewCompiler(universe *value.Universe, interpret bool) *Compiler {
	return &Compiler{universe: universe, interpret: interpret, units: map[*ssa.Function][]*unit{}}
}

// kernel is a function.Func.
type kernel struct {
	*code
	info   function.Info
	leaves []*column.Type // of the results
	params func(*function.Env) []any
	// retains is true if the function may keep what it allocates beyond its batch.
	retains bool
}

// Compile returns fn compiled if it can be, and else interpreted, with the reason in its Info.
func (c *Compiler) Compile(fn Function) function.Func {
	k := &kernel{retains: fn.SideEffects}
	// A function with side effects may keep its arguments, so it too needs copies of its own.
	k.info = function.Info{Backend: interpreter, MutatesArguments: fn.MutatesArguments || fn.SideEffects, Prints: fn.Prints}
	for param := range fn.Signature.Params().Variables() {
		k.info.Params = append(k.info.Params, c.universe.Describe(param.Type()))
	}
	for result := range fn.Signature.Results().Variables() {
		t := c.universe.Describe(result.Type())
		k.info.Results = append(k.info.Results, t)
		for _, leaf := range t.Leaves {
			k.leaves = append(k.leaves, leaf.Type)
		}
	}
	u, params, err := c.compile(fn)
	if err != nil {
		k.code, k.info.Why = interpreted(fn.Func.Type()), c.explain(err)
		k.params = func(env *function.Env) []any { return []any{native.FuncOf(fn.Interpreted(env))} }
		return k
	}
	k.code, k.info.Backend = u.code, rowBackend
	k.params = func(*function.Env) []any { return params }
	k.info.MutatesArguments = k.info.MutatesArguments && u.f.Has(op.Writes)
	if u.nested && !fn.SideEffects && !k.info.MutatesArguments {
		k.info.Backend = vectorBackend
	}
	if t := fn.Func.Type(); t.NumIn() == 2 && t.NumOut() == 1 && t.In(0) == t.Out(0) && t.In(1) == t.Out(0) {
		k.info.Reduction = rewrite.Reduction(u.f.Clone(), u.results)
	}
	return k
}

func (c *Compiler) compile(fn Function) (*unit, []any, error) {
	if c.interpret {
		return nil, nil, errors.New("--interpret is set")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	captured := &lower.Captured{Func: fn.Func, Global: fn.Global, Callees: fn.Callees, Unchanging: !fn.SideEffects}
	var literal *ssa.Function
	if closure := value.ClosureOf(fn.Func); closure != nil {
		literal = closure.Fn
	}
	for _, u := range c.units[literal] {
		if params, ok := u.Params(captured); ok && literal != nil {
			return u, params, nil
		}
	}
	lowered, err := lower.Function(c.universe, captured)
	if err != nil {
		return nil, nil, err
	}
	f := lowered.Func
	rewrite.Simplify(f)
	if slices.ContainsFunc(f.Instrs(), func(in *ir.Instr) bool { return in.Is("closure") }) && givesFunctions(fn.Signature) {
		return nil, nil, errors.New("it returns a function")
	}
	u := &unit{lowered, newCode(f, fn.Func.Type()), f.Order()}
	kept := c.units[literal]
	c.units[literal] = append(kept[max(0, len(kept)+1-unitsPerLiteral):], u)
	params, _ := u.Params(captured)
	return u, params, nil
}

// givesFunctions reports whether the results may hold a closure, which could not outlive its task.
func givesFunctions(signature *types.Signature) bool {
	return slices.ContainsFunc(slices.Collect(signature.Results().Variables()), func(result *types.Var) bool {
		return value.Reaches(result.Type(), func(t types.Type) bool {
			_, ok := t.(*types.Signature)
			return ok
		})
	})
}

func (c *Compiler) explain(err error) string {
	if unsupported, ok := errors.AsType[*lower.Unsupported](err); ok {
		if at := c.universe.Checker.Locate(unsupported.Pos); at.IsValid() {
			return fmt.Sprintf("%v: %v", at, err)
		}
	}
	return err.Error()
}

func newCode(f *ir.Func, t reflect.Type) *code {
	c := &code{f: f}
	for param := range t.Ins() {
		c.inputs = append(c.inputs, op.CellsOf(param)...)
	}
	for result := range t.Outs() {
		c.results = append(c.results, op.CellsOf(result)...)
	}
	return c
}

// interpreted returns code that calls its one parameter, a func of type t.
func interpreted(t reflect.Type) *code {
	f := &ir.Func{}
	f.Exit = f.NewBlock()
	args := []*ir.Value{f.NewParam(op.Pointer, 0)}
	for _, c := range op.Classes(slices.Collect(t.Ins())...) {
		args = append(args, f.NewInput(c))
	}
	f.Results = f.Emit(f.Exit, op.Call("call", op.Opaque, t), args...)
	return newCode(f, t)
}

func (k *kernel) Info() *function.Info { return &k.info }

func (k *kernel) Reads(use function.Use, need column.Mask) column.Mask {
	return slices.Clone(k.plan(use, need).reads)
}

func (k *kernel) Start(env *function.Env, use function.Use, need column.Mask) function.Runner {
	r := k.newRunner(env, k.plan(use, need), k.params(env))
	if use == function.Expand {
		r.out = column.NewBatch(k.leaves[0].Elem, need)
	}
	return r
}
