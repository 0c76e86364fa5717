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

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/eval"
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

// Compiler compiles the functions of one session. It is safe for concurrent use.
type Compiler struct {
	machine   *eval.Machine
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
func NewCompiler(machine *eval.Machine, interpret bool) *Compiler {
	return &Compiler{machine: machine, interpret: interpret, units: map[*ssa.Function][]*unit{}}
}

// kernel is a function.Func.
type kernel struct {
	*code
	machine *eval.Machine
	frozen  *capture.Frozen
	info    function.Info
	leaves  []*column.Type // of the results
	params  []any
	// retains is true if the function may keep what it is given or allocates beyond its batch.
	retains bool
	// addsUp is true of a reducer whose leaves are all numbers, or vectors of them, and are all read.
	addsUp bool
	// rules is set for a reducer that can be folded a leaf at a time.
	rules []rewrite.Rule
}

// Compile returns a function compiled if it can be, and else interpreted, with the reason in its Info.
func (c *Compiler) Compile(frozen *capture.Frozen, signature *types.Signature) function.Func {
	k := &kernel{machine: c.machine, frozen: frozen}
	for param := range signature.Params().Variables() {
		k.info.Params = append(k.info.Params, c.machine.Universe.Describe(param.Type()))
	}
	for result := range signature.Results().Variables() {
		t := c.machine.Universe.Describe(result.Type())
		k.info.Results = append(k.info.Results, t)
		for _, leaf := range t.Leaves {
			k.leaves = append(k.leaves, leaf.Type)
		}
	}
	t := frozen.Func.Type()
	u, params, err := c.compile(frozen, signature)
	if err != nil {
		k.code, k.params, k.retains = interpreted(t), []any{native.FuncOf(frozen.Func)}, frozen.SideEffects
		k.info.Backend, k.info.Why = interpreter, c.explain(err)
		k.info.Prints, k.info.MutatesArguments = frozen.Prints, k.retains || frozen.MutatesArguments
		return k
	}
	k.code, k.params, k.retains = u.code, params, frozen.SideEffects && u.Effects
	k.info.Prints, k.info.MutatesArguments = frozen.Prints && u.Effects, k.retains || frozen.MutatesArguments && u.f.Has(op.Writes)
	if k.info.Backend = rowBackend; u.nested && !k.info.MutatesArguments {
		k.info.Backend = vectorBackend
	}
	k.info.Copies, k.info.Twins = u.copies(), u.twins()
	k.info.Borrows = k.borrows()
	if t.NumIn() == 2 && t.NumOut() == 1 && t.In(0) == t.Out(0) && t.In(1) == t.Out(0) {
		rules := rewrite.Rules(u.f.Clone(), u.results)
		if k.info.Reduction = reduction(rules); foldsByLeaf(rules, u.results) {
			k.rules = rules
		}
		k.addsUp = !slices.ContainsFunc(u.results, func(c op.Cell) bool { return rewrite.Numbers(c) == nil }) &&
			!slices.Contains(k.Reads(function.Fold, nil), false)
	}
	return k
}

func (c *Compiler) compile(frozen *capture.Frozen, signature *types.Signature) (*unit, []any, error) {
	if c.interpret {
		return nil, nil, errors.New("--interpret is set")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	captured := &lower.Captured{Frozen: frozen, LibraryVariable: c.machine.LibraryVariable}
	var literal *ssa.Function
	if closure := value.ClosureOf(frozen.Func); closure != nil {
		literal = closure.Fn
	}
	for _, u := range c.units[literal] {
		if params, ok := u.Params(captured); ok && literal != nil {
			return u, params, nil
		}
	}
	lowered, err := lower.Function(c.machine.Universe, captured)
	if err != nil {
		return nil, nil, err
	}
	f := lowered.Func
	rewrite.Simplify(f)
	if hasClosures(f) && givesFunctions(signature) {
		return nil, nil, errors.New("it returns a function")
	}
	u := &unit{lowered, newCode(f, frozen.Func.Type()), f.Order()}
	kept := c.units[literal]
	c.units[literal] = append(kept[max(0, len(kept)+1-unitsPerLiteral):], u)
	params, _ := u.Params(captured)
	return u, params, nil
}

func hasClosures(f *ir.Func) bool {
	return slices.ContainsFunc(f.Instrs(), func(in *ir.Instr) bool { return in.IsKind("closure") })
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
		if at := c.machine.Checker.Locate(unsupported.Pos); at.IsValid() {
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

// Same reports whether another function is known to have the same code and to have captured the same values.
func (k *kernel) Same(other function.Func) bool {
	o, ok := other.(*kernel)
	if !ok || k.frozen.SideEffects {
		return false
	}
	equal := func(a, b reflect.Value) bool { return reflect.DeepEqual(a.Interface(), b.Interface()) }
	for g, p := range k.frozen.Globals {
		t := k.machine.Universe.Erase(g.Type()).Elem()
		if q := o.frozen.Globals[g]; q == nil || !equal(reflect.NewAt(t, p), reflect.NewAt(t, q)) {
			return false
		}
	}
	a, b := value.ClosureOf(k.frozen.Func), value.ClosureOf(o.frozen.Func)
	return a != nil && b != nil && a.Fn == b.Fn && slices.EqualFunc(a.Bindings, b.Bindings, equal)
}

func (k *kernel) Reads(use function.Use, need column.Mask) column.Mask {
	return slices.Clone(k.plan(use, need).reads)
}

func (k *kernel) Start(env *function.Env, use function.Use, need column.Mask) function.Runner {
	r := k.newRunner(env, k.plan(use, need))
	if use == function.Expand {
		r.out = column.NewBatch(k.leaves[0].Elem, need)
	}
	return r
}
