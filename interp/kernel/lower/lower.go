// Package lower turns go/ssa into the IR of package ir. It inlines calls, splits
// structs into registers, and turns what a function captured into parameters, so
// that one compilation serves every closure of a literal.
package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/vm"
	"github.com/gospark/gospark/interp/value"
)

// Captured is a function with frozen copies of all that it reads.
type Captured struct {
	*capture.Frozen
	// LibraryVariable returns a pointer to a variable of the library.
	LibraryVariable func(*ssa.Global) reflect.Value
}

// Unsupported says why a function cannot be compiled.
type Unsupported struct {
	Pos    token.Pos
	Reason string
}

func (e *Unsupported) Error() string { return e.Reason }

// Unit is a lowered function. Its inputs are the cells of its parameters.
type Unit struct {
	Func *ir.Func
	// Effects is true if it may call something whose effects have to come in the order of the rows.
	Effects bool

	universe *value.Universe
	params   []fetch
	routines map[*ssa.Function]*vm.Routine

	// While lowering only.
	captured *Captured
	values   []any // of the params
	pos      token.Pos
}

// Function lowers a captured function. If it cannot, the error is an *Unsupported.
func Function(universe *value.Universe, captured *Captured) (_ *Unit, err error) {
	u := &Unit{universe: universe, captured: captured, routines: map[*ssa.Function]*vm.Routine{}}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Unsupported:
			err = r
		case *value.LimitError:
			err = &Unsupported{u.pos, r.Reason}
		default:
			panic(r)
		}
		u.captured, u.values = nil, nil
	}()
	b := u.newBuilder()
	t := captured.Func.Type()
	var args []cells
	for param := range t.Ins() {
		args = append(args, b.inputs(param))
	}
	b.finish(b.callValue(b.root(), t, args))
	u.Func = b.f
	return u, nil
}

// cells is a Go value: a register for each of its cells.
type cells = []*ir.Value

// builder lowers one function that is not inlined, with all that is inlined in it.
type builder struct {
	*Unit
	f     *ir.Func
	block *ir.Block // where instructions go
	stack []*ssa.Function
	size  int

	closures map[*ir.Value]closure
	// sequences holds the slices that iterators of the library would go through.
	sequences map[*ir.Value]*ir.Value
	// contents holds the value of each variable that is set once, just after it is declared.
	contents map[*ir.Value]cells
	// frozen holds the params, and the offsets from them, that are addresses of captured data.
	frozen  map[*ir.Value]address
	globals map[*ssa.Global]*ir.Value
	loaded  map[frozenCell]*ir.Value
	boxes   map[*ir.Value]box
}

// closure is a func value whose code is known.
type closure struct {
	fn       *ssa.Function
	bindings []cells
}

func (u *Unit) newBuilder() *builder {
	f := &ir.Func{}
	return &builder{
		Unit: u, f: f, block: f.NewBlock(),
		closures: map[*ir.Value]closure{}, contents: map[*ir.Value]cells{}, frozen: map[*ir.Value]address{},
		sequences: map[*ir.Value]*ir.Value{},
		globals:   map[*ssa.Global]*ir.Value{}, loaded: map[frozenCell]*ir.Value{}, boxes: map[*ir.Value]box{},
	}
}

func (b *builder) refuse(format string, args ...any) {
	panic(&Unsupported{b.pos, fmt.Sprintf(format, args...)})
}

func (b *builder) inputs(t reflect.Type) (inputs cells) {
	for _, c := range op.CellsOf(t) {
		inputs = append(inputs, b.f.NewInput(c.Class))
	}
	return inputs
}

func (b *builder) finish(results cells) { b.f.Exit, b.f.Results = b.block, slices.Clone(results) }

func (b *builder) emit(o *op.Op, args ...*ir.Value) cells {
	b.size++
	return b.f.Emit(b.block, o, args...)
}

func (b *builder) emit1(o *op.Op, args ...*ir.Value) *ir.Value { return b.emit(o, args...)[0] }

func (b *builder) erase(t types.Type) reflect.Type { return b.universe.Erase(t) }

func (b *builder) constant(v reflect.Value) (constants cells) {
	for _, x := range op.Lanes(v) {
		constants = append(constants, b.f.Const(x))
	}
	return constants
}

// branch ends the present block, and returns its two successors.
func (b *builder) branch(cond *ir.Value) (yes, no *ir.Block) {
	yes, no = b.f.NewBlock(), b.f.NewBlock()
	b.block.Cond = cond
	ir.Link(b.block, yes)
	ir.Link(b.block, no)
	return yes, no
}

// arrival is the end of one of several paths that each give a value.
type arrival struct {
	block  *ir.Block
	values cells
}

// join goes on from where the paths meet, and returns their value, whose cells have the given classes.
func (b *builder) join(arrivals []arrival, classes []op.Class) cells {
	if len(arrivals) == 1 {
		b.block = arrivals[0].block
		return arrivals[0].values
	}
	b.block = b.f.NewBlock()
	values := make(cells, len(classes))
	for k, c := range classes {
		values[k] = b.f.NewPhi(b.block, c)
	}
	for _, a := range arrivals {
		ir.LinkWith(a.block, b.block, a.values)
	}
	return values
}

// frame is one inlined call.
type frame struct {
	*builder
	values map[ssa.Value]cells
	tuples map[ssa.Value][]cells
}

// inline lowers the body of fn in place, and returns its results.
func (b *builder) inline(fn *ssa.Function, bindings, args []cells) cells {
	b.stack = append(b.stack, fn)
	defer func() { b.stack = b.stack[:len(b.stack)-1] }()
	fr := &frame{b, map[ssa.Value]cells{}, map[ssa.Value][]cells{}}
	for k, v := range fn.FreeVars {
		fr.values[v] = bindings[k]
	}
	for k, v := range fn.Params {
		fr.values[v] = args[k]
	}
	starts, edges := make([]*ir.Block, len(fn.Blocks)), make([][]*ir.Block, len(fn.Blocks))
	var returns []arrival
	for _, block := range fn.DomPreorder() {
		if block.Index > 0 {
			b.block = b.f.NewBlock()
		}
		starts[block.Index] = b.block
		for _, instr := range block.Instrs {
			if b.universe.Checker.Locate(instr.Pos()).IsValid() {
				b.pos = instr.Pos()
			}
			switch instr := instr.(type) {
			case *ssa.Jump:
				edges[block.Index] = []*ir.Block{b.block}
			case *ssa.If:
				yes, no := b.branch(fr.one(instr.Cond))
				edges[block.Index] = []*ir.Block{yes, no}
			case *ssa.Return:
				results := slices.Concat(fr.all(instr.Results)...)
				returns = append(returns, arrival{b.block, results})
			default:
				fr.instruction(instr)
			}
		}
	}
	for _, block := range fn.Blocks {
		for k, next := range block.Succs {
			b.block = edges[block.Index][k]
			args := fr.phiArgs(block, next)
			ir.LinkWith(b.block, starts[next.Index], args)
		}
	}
	return b.join(returns, op.Classes(slices.Collect(b.universe.Signature(fn).Outs())...))
}

func (fr *frame) phiArgs(from, to *ssa.BasicBlock) (args cells) {
	for _, instr := range to.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			args = append(args, fr.value(phi.Edges[slices.Index(to.Preds, from)])...)
		}
	}
	return args
}

func (fr *frame) value(v ssa.Value) cells {
	switch v := v.(type) {
	case *ssa.Const:
		return fr.constant(fr.universe.Const(v))
	case *ssa.Global:
		return cells{fr.global(v)}
	case *ssa.Function:
		return cells{fr.makeClosure(v, nil)}
	}
	return fr.values[v]
}

// one returns a value that has a single cell.
func (fr *frame) one(v ssa.Value) *ir.Value { return fr.value(v)[0] }

func (fr *frame) all(values []ssa.Value) []cells {
	lowered := make([]cells, len(values))
	for k, v := range values {
		lowered[k] = fr.value(v)
	}
	return lowered
}

func (fr *frame) instruction(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.DebugRef, *ssa.RunDefers:
	case *ssa.Store:
		fr.storeTo(instr)
	case *ssa.MapUpdate:
		fr.emit(op.ForMap(fr.erase(instr.Map.Type())).Update(), slices.Concat(fr.value(instr.Map), fr.value(instr.Key), fr.value(instr.Value))...)
	case *ssa.Panic:
		fr.emit(op.Panic(), fr.one(instr.X))
	case *ssa.Defer:
		fr.refuse("it uses defer")
	case *ssa.Go:
		fr.refuse("it starts a goroutine")
	case *ssa.Send, *ssa.Select, *ssa.MakeChan:
		fr.refuse("it uses a channel")
	case ssa.Value:
		fr.values[instr] = fr.expression(instr)
	}
}

// multiple returns a value and whether there is one, as the tuple of v or as the value alone.
func (fr *frame) multiple(v ssa.Value, found cells, ok *ir.Value) cells {
	fr.tuples[v] = []cells{found, {ok}}
	return found
}

func (fr *frame) expression(v ssa.Value) cells {
	switch v := v.(type) {
	case *ssa.Phi:
		var phis cells
		for _, c := range op.Classes(fr.erase(v.Type())) {
			phis = append(phis, fr.f.NewPhi(fr.block, c))
		}
		return phis
	case *ssa.Extract:
		return fr.tuples[v.Tuple][v.Index]
	case *ssa.BinOp:
		return cells{fr.binary(v)}
	case *ssa.UnOp:
		return fr.unary(v)
	case *ssa.Convert:
		return fr.convert(v)
	case *ssa.ChangeType:
		if types.IsInterface(v.Type()) {
			return cells{fr.fromAny(fr.toAny(v.X), v.Type())}
		}
		return fr.reinterpret(fr.value(v.X), fr.erase(v.X.Type()), fr.erase(v.Type()))
	case *ssa.Call:
		return fr.callInstr(v)
	case *ssa.MakeClosure:
		return cells{fr.makeClosure(v.Fn.(*ssa.Function), fr.all(v.Bindings))}
	case *ssa.MakeInterface:
		return cells{fr.makeInterface(fr.value(v.X), v.X.Type(), v.Type())}
	case *ssa.ChangeInterface:
		return cells{fr.fromAny(fr.toAny(v.X), v.Type())}
	case *ssa.TypeAssert:
		return fr.typeAssert(v)
	}
	return fr.composite(v)
}
