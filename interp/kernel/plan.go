package kernel

import (
	"fmt"
	"slices"
	"sync"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/kernel/rewrite"
	"github.com/gospark/gospark/interp/kernel/vm"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// code is a simplified function, and the plans that have been made of it. Closures of one literal share it.
type code struct {
	f               *ir.Func
	inputs, results []op.Cell
	plans           sync.Map
}

// plan is code for one use, without what is not needed.
type plan struct {
	*code
	use function.Use
	f   *ir.Func
	// outputs says where each result leaf of a Map comes from. Otherwise every result is computed.
	outputs []output
	// computed holds the cells of f's results.
	computed []op.Cell
	// reads holds the inputs that f uses or that are passed through; operands, only the first.
	reads, operands column.Mask
	// sole is the one operand of a function whose results depend on nothing else, or none.
	sole int
	// splits is true if the result comes straight from cutting a string, so that the rows' slices share an array.
	splits bool
	// callsOut is true if the library may call a function or a method of the user's.
	callsOut bool

	rows            func() *vm.Program
	vectors, traces sync.Map
}

const none = -1

// output is a result leaf. If it is needed it has one of these.
type output struct {
	computed, input int
	fixed           *ir.Value
	// choices, if set, holds all that the leaf can be, and what is computed is an index into it.
	choices *column.Dictionary
}

// cached returns what m holds for the key, making it if need be.
func cached[T any](m *sync.Map, key string, build func() T) T {
	once, ok := m.Load(key)
	if !ok {
		once, _ = m.LoadOrStore(key, sync.OnceValue(build))
	}
	return once.(func() T)()
}

func (c *code) plan(use function.Use, need column.Mask) *plan {
	if use != function.Map {
		need = nil
	}
	return cached(&c.plans, fmt.Sprint(use, need), func() *plan { return c.newPlan(use, need) })
}

func (c *code) newPlan(use function.Use, need column.Mask) *plan {
	f := c.f.Clone()
	p := &plan{code: c, use: use, f: f, computed: c.results, sole: none}
	p.reads, p.operands = make(column.Mask, len(c.inputs)), make(column.Mask, len(c.inputs))
	switch use {
	case function.Map:
		p.chooseOutputs(need)
	case function.Fold:
		p.detachResults()
	case function.Select:
		p.computed = nil
	}
	rewrite.Specialise(f)
	p.splits = len(f.Results) == 1 && f.Results[0].Def.IsKind("split")
	p.callsOut = f.Has(op.Writes|op.Impure) || slices.ContainsFunc(f.Instrs(), func(in *ir.Instr) bool { return in.IsKind("closure") || in.IsKind("string") })
	uses := f.Uses()
	var operands []int
	for k, input := range f.Inputs {
		if len(uses[input.ID]) > 0 {
			p.operands[k], p.reads[k], operands = true, true, append(operands, k)
		}
	}
	if len(operands) == 1 && (use == function.Map || use == function.Select) && !f.Has(op.Impure) {
		p.sole = operands[0]
	}
	p.rows = sync.OnceValue(func() *vm.Program { return vm.ForRows(p.finish(f.Clone())) })
	return p
}

// passes reports whether a result is an input, unchanged in its layout too.
func (c *code) passes(result *ir.Value, cell op.Cell) bool {
	return result.Origin == ir.Input && sameKind(c.inputs[result.Index], cell)
}

func sameKind(a, b op.Cell) bool { return a.Type.Kind() == b.Type.Kind() }

// copies is function.Info's Copies.
func (c *code) copies() (inputs []int) {
	for k, result := range c.f.Results {
		if !c.passes(result, c.results[k]) || len(c.f.Blocks) > 1 || len(c.f.Exit.Instrs) > 0 {
			return nil
		}
		inputs = append(inputs, result.Index)
	}
	return inputs
}

// twins is function.Info's Twins.
func (c *code) twins() (firsts []int) {
	for k, result := range c.f.Results {
		first := slices.Index(c.f.Results, result)
		if !sameKind(c.results[first], c.results[k]) {
			first = k
		}
		firsts = append(firsts, first)
	}
	return firsts
}

// chooseOutputs leaves the function only those needed results that take any work.
func (p *plan) chooseOutputs(need column.Mask) {
	results := p.f.Results
	p.f.Results, p.computed = nil, nil
	for k, cell := range p.results {
		out := output{computed: none, input: none}
		switch {
		case !need[k]:
		case p.f.Exit == nil: // it never returns
			out.fixed = p.f.Const(cell.Zero())
		case results[k].Origin == ir.Constant || results[k].Origin == ir.Param:
			out.fixed = results[k]
		case p.passes(results[k], cell):
			out.input = results[k].Index
			p.reads[out.input] = true
		default:
			result := results[k]
			if choices, index := rewrite.NumberChoices(p.f, result); index != nil {
				out.choices = &column.Dictionary{Entries: column.NewVector(column.NewType("", cell.Type))}
				column.Wrap(out.choices.Entries, choices)
				result, cell = index, op.CellsOf(op.Int.Type())[0]
			}
			out.computed = len(p.computed)
			p.f.Results, p.computed = append(p.f.Results, result), append(p.computed, cell)
		}
		p.outputs = append(p.outputs, out)
	}
}

// detachResults copies each result that is another leaf of the accumulator, which Fold overwrites in place.
func (p *plan) detachResults() {
	for k, v := range p.f.Results {
		if v.Origin == ir.Input && v.Index != k {
			p.f.Results[k] = p.f.Emit(p.f.Exit, op.Copy(v.Class), v)[0]
		}
	}
}

// finish makes the last changes to a copy of the plan's function. Only the rows that a filter keeps reach its exit.
func (p *plan) finish(f *ir.Func) *ir.Func {
	if last := f.Exit; p.use == function.Select && last != nil {
		last.Cond, f.Results, f.Exit = f.Results[0], nil, f.NewBlock()
		ir.Link(last, f.Exit)
		ir.Link(last, f.NewBlock())
	}
	rewrite.Finish(f)
	return f
}

// vectorProgram is a plan's program for batches in which certain inputs have dictionaries.
type vectorProgram struct {
	*vm.Program
	decoded column.Mask // the inputs whose plain values it reads
}

func (p *plan) vector(encoded column.Mask) vectorProgram {
	return cached(&p.vectors, fmt.Sprint(encoded), func() vectorProgram {
		f := p.f.Clone()
		var memoised []*ir.Value
		for k, input := range f.Inputs {
			if encoded[k] && p.inputs[k].Exact() {
				memoised = append(memoised, input)
			}
		}
		rewrite.Memoise(f, memoised)
		decoded, uses := slices.Clone(p.operands), f.Uses()
		for k, input := range f.Inputs {
			decoded[k] = decoded[k] && rewrite.Decoded(input, uses)
		}
		return vectorProgram{vm.ForVectors(p.finish(f)), decoded}
	})
}
