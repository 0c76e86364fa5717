package rewrite

import (
	"reflect"
	"slices"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
)

// Numbers returns the type of the 64-bit numbers of which a cell is one, an array or a slice, or else nil.
func Numbers(c op.Cell) reflect.Type {
	t := c.Type
	if t.Kind() == reflect.Array || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if !slices.Contains([]reflect.Kind{reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64, reflect.Float64}, t.Kind()) {
		return nil
	}
	return t
}

// AddsElements reports whether a simplified func(T, T) T adds its operands number by number and
// cannot panic, when each leaf of both has the given length. Every leaf must have Numbers. It
// finds that out by running the function on symbols, so the loops may be spelt in any way.
func AddsElements(f *ir.Func, cells []op.Cell, lengths []int) (adds bool) {
	defer func() { adds = recover() == nil && adds }() // the function panics, or does something else
	t := &tracer{values: make([]any, f.Values())}
	for k, input := range f.Inputs {
		t.values[input.ID] = operandOf(cells[k%len(cells)], k%len(cells), lengths[k%len(cells)], k >= len(cells))
	}
	t.run(f)
	var seen []*object
	for leaf, result := range f.Results {
		var numbers []any
		switch v := t.value(result).(type) {
		case view:
			if v.offset != 0 || cells[leaf].Class == op.Slice && v.len != lengths[leaf] || slices.Contains(seen, v.object) {
				return false
			}
			numbers, seen = v.words[:lengths[leaf]], append(seen, v.object)
		default:
			numbers = []any{v}
		}
		for k, number := range numbers {
			if number != (symbol{leaf, k, true, true}) {
				return false
			}
		}
	}
	return len(f.Results) > 0
}

// symbol is element k of a leaf of one operand, or the sum of that of both.
type symbol struct {
	leaf, k     int
	left, right bool
}

// object is an allocation of numbers.
type object struct {
	words []any
}

// view is a pointer or a slice. Its offset is in words.
type view struct {
	*object
	offset, len, cap int
}

func (v view) elements() []any { return v.words[v.offset:][:v.len:v.cap] }

func newView(n int) view { return view{&object{make([]any, n)}, 0, n, n} }

func operandOf(cell op.Cell, leaf, length int, right bool) any {
	v := newView(length)
	for k := range length {
		v.words[k] = symbol{leaf, k, !right, right}
	}
	if cell.Class == op.Int || cell.Class == op.Float {
		return v.words[0]
	}
	return v
}

// tracer runs a function whose values are constants, symbols and views. It panics at anything else.
type tracer struct {
	values []any
}

const (
	word     = 8
	maxTrace = 1 << 16 // blocks run, and words in an allocation
)

func (t *tracer) value(v *ir.Value) any {
	switch {
	case v.Const == op.Header{}:
		return view{object: &object{}}
	case v.Origin == ir.Constant:
		return v.Const
	}
	return t.values[v.ID]
}

func (t *tracer) all(values []*ir.Value) []any {
	traced := make([]any, len(values))
	for k, v := range values {
		traced[k] = t.value(v)
	}
	return traced
}

func (t *tracer) run(f *ir.Func) {
	b := f.Blocks[0]
	for range maxTrace {
		for _, in := range b.Instrs {
			for k, result := range t.instr(in.Op, t.all(in.Args)) {
				t.values[in.Outs[k].ID] = result
			}
		}
		if b == f.Exit {
			return
		}
		next := b.Succs[count(b.Cond != nil && !t.value(b.Cond).(bool))]
		for k, arg := range t.all(ir.EdgeArgs(b, next)) {
			t.values[next.Phis[k].Outs[0].ID] = arg
		}
		b = next
	}
	panic("the trace is too long")
}

func (t *tracer) instr(o *op.Op, args []any) []any {
	if len(args) > 0 {
		if v, ok := args[0].(view); ok {
			return onView(o, v, args[1:])
		}
	}
	switch o.Name {
	case "alloc":
		return []any{newView(min(wordsIn(o.Type), maxTrace))}
	case "makeSlice":
		v := newView(min(args[1].(int), maxTrace))
		v.len = len(v.words[:args[0].(int)])
		return []any{v}
	case "+", "+f":
		if a, ok := args[0].(symbol); ok {
			if b := args[1].(symbol); a.left == a.right || b != (symbol{a.leaf, a.k, !a.left, !a.right}) {
				return []any{nil}
			}
			return []any{symbol{a.leaf, a.k, true, true}}
		}
	}
	if !o.Is(op.Writes | op.Reads | op.Fresh) {
		if results, ok := evaluate(o, args); ok {
			return results
		}
	}
	panic("the operation is not traced")
}

func wordsIn(t reflect.Type) int {
	if cells := op.CellsOf(t); slices.ContainsFunc(cells, func(c op.Cell) bool { return c.Type.Size()%word != 0 }) {
		panic("the type is not made of words")
	}
	return int(t.Size()) / word
}

func onView(o *op.Op, v view, args []any) []any {
	if o.Type != nil && o.Name != "load" && o.Name != "store" && wordsIn(o.Type) != 1 {
		panic("the elements are not numbers")
	}
	switch o.Name {
	case "len":
		return []any{v.len}
	case "==p": // with nil
		return []any{v.words == nil && args[0].(view).words == nil}
	case "offset":
		v.offset += o.Imm / word
	case "whole":
		v.len, v.cap = o.Imm, o.Imm
	case "index":
		_ = v.elements()[args[0].(int)]
		v.offset += args[0].(int)
	case "reslice":
		low, high, limit := args[0].(int), args[1].(int), v.cap
		if len(args) > 2 {
			limit = args[2].(int)
		}
		part := v.elements()[low:high:limit]
		v = view{v.object, v.offset + low, len(part), cap(part)}
	case "load", "store":
		return access(o, v.words[v.offset+o.Imm/word:][:wordsIn(o.Type)], args)
	case "copySlice":
		return []any{copy(v.elements(), args[0].(view).elements())}
	case "append":
		return []any{grow(v, args[0].(view).elements())}
	case "extend":
		grown := grow(v, make([]any, o.Imm))
		return []any{grown, view{grown.object, grown.offset + v.len, 0, 0}}
	default:
		panic("the operation is not traced")
	}
	return []any{v}
}

func access(o *op.Op, words, args []any) []any {
	switch isArray := o.Type.Kind() == reflect.Array; {
	case o.Name == "store" && isArray:
		from := args[0].(view)
		copy(words, from.words[from.offset:])
	case o.Name == "store":
		words[0] = args[0]
	case isArray:
		return []any{view{object: &object{slices.Clone(words)}}}
	default:
		return []any{words[0]}
	}
	return nil
}

func grow(v view, more []any) view {
	if v.len+len(more) <= v.cap {
		v.len = len(append(v.elements(), more...))
		return v
	}
	words := slices.Clip(slices.Concat(v.elements(), more))
	return view{&object{words}, 0, len(words), len(words)}
}
