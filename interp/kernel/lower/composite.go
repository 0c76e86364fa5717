package lower

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
)

// composite lowers what makes or takes apart structs, arrays, slices, strings and maps.
func (fr *frame) composite(v ssa.Value) cells {
	switch v := v.(type) {
	case *ssa.Alloc:
		t := fr.erase(v.Type()).Elem()
		if t.Size() > value.SurelyFits {
			fr.refuse("it makes an array of %d bytes", t.Size())
		}
		return fr.emit(op.Alloc(t))
	case *ssa.FieldAddr:
		return cells{fr.offset(fr.pointer(v.X), int(fr.universe.Field(pointee(v.X.Type()), v.Field).Offset))}
	case *ssa.Field:
		start := 0
		for k := range v.Field {
			start += len(op.CellsOf(fr.universe.Field(v.X.Type(), k).Type))
		}
		return fr.value(v.X)[start:][:len(op.CellsOf(fr.erase(v.Type())))]
	case *ssa.IndexAddr:
		return fr.emit(op.Index(fr.erase(v.Type()).Elem()), fr.asSlice(v.X), fr.one(v.Index))
	case *ssa.Index:
		if x := fr.one(v.X); x.Class == op.String {
			return fr.emit(op.ByteAt(), x, fr.one(v.Index))
		}
		elem := fr.erase(v.Type())
		return fr.load(fr.emit1(op.Index(elem), fr.asSlice(v.X), fr.one(v.Index)), elem)
	case *ssa.Slice:
		return cells{fr.slice(v)}
	case *ssa.MakeSlice:
		return fr.emit(op.MakeSlice(fr.erase(v.Type()).Elem()), fr.one(v.Len), fr.one(v.Cap))
	case *ssa.SliceToArrayPointer:
		return fr.emit(op.ToArray(fr.erase(v.Type()).Elem().Len()), fr.one(v.X))
	case *ssa.MakeMap:
		return fr.emit(op.ForMap(fr.erase(v.Type())).Make())
	case *ssa.Lookup:
		outs := fr.emit(op.ForMap(fr.erase(v.X.Type())).Lookup(), slices.Concat(fr.value(v.X), fr.value(v.Index))...)
		return fr.multiple(v, outs[:len(outs)-1], outs[len(outs)-1])
	case *ssa.Range:
		if t := fr.erase(v.X.Type()); t.Kind() == reflect.Map {
			return fr.emit(op.ForMap(t).Range(), fr.one(v.X))
		}
		return fr.emit(op.Alloc(op.Int.Type()))
	case *ssa.Next:
		fr.tuples[v] = fr.next(v)
		return nil
	}
	fr.refuse("it uses %s", v)
	return nil
}

func pointee(t types.Type) types.Type { return t.Underlying().(*types.Pointer).Elem() }

// pointer returns a pointer that is about to be followed. That of a captured variable cannot be nil.
func (fr *frame) pointer(v ssa.Value) *ir.Value {
	p := fr.one(v)
	if free, ok := v.(*ssa.FreeVar); !ok || free.Parent().Parent() == nil {
		fr.checkNil(p)
	}
	return p
}

func (b *builder) offset(p *ir.Value, n int) *ir.Value {
	moved := b.emit1(op.Offset(n), p)
	if at, ok := b.frozen[p]; ok {
		b.frozen[moved] = address{at.param, at.offset + n}
	}
	return moved
}

// load reads a value of type t through a pointer that is not nil.
func (b *builder) load(p *ir.Value, t reflect.Type) (values cells) {
	if known, ok := b.contents[p]; ok {
		return known
	}
	at, frozen := b.frozen[p]
	for _, c := range op.CellsOf(t) {
		if frozen {
			values = append(values, b.loadFrozen(at, c))
		} else {
			values = append(values, b.emit1(op.Load(c), p))
		}
	}
	return values
}

func (b *builder) store(p *ir.Value, values cells, t reflect.Type) {
	for k, c := range op.CellsOf(t) {
		b.emit(op.Store(c), p, values[k])
	}
}

func (fr *frame) storeTo(s *ssa.Store) {
	p, v := fr.pointer(s.Addr), fr.value(s.Val)
	fr.store(p, v, fr.erase(s.Addr.Type()).Elem())
	if alloc, ok := s.Addr.(*ssa.Alloc); ok && alloc.Block() == s.Block() && onlyLoaded(alloc, s) {
		fr.contents[p] = v
	}
}

// onlyLoaded reports whether nothing but one store changes a variable, even in the closures that capture it.
func onlyLoaded(variable ssa.Value, store *ssa.Store) bool {
	for _, use := range *variable.Referrers() {
		switch use := use.(type) {
		case *ssa.UnOp, *ssa.DebugRef:
		case *ssa.MakeClosure:
			for k, binding := range use.Bindings {
				if binding == variable && !onlyLoaded(use.Fn.(*ssa.Function).FreeVars[k], nil) {
					return false
				}
			}
		case *ssa.Store:
			if use != store {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// asSlice returns a string or a slice as it is, and an array, or what points to one, as a slice.
func (fr *frame) asSlice(v ssa.Value) *ir.Value {
	switch t, x := fr.erase(v.Type()), fr.one(v); t.Kind() {
	case reflect.Pointer:
		fr.checkNil(x)
		return fr.emit1(op.Whole(t.Elem().Len()), x)
	case reflect.Array:
		return fr.emit1(op.Whole(t.Len()), x)
	default:
		return x
	}
}

func (fr *frame) slice(v *ssa.Slice) *ir.Value {
	x := fr.asSlice(v.X)
	if v.Low == nil && v.High == nil {
		return x
	}
	args := cells{x, fr.f.Const(0), nil}
	if v.Low != nil {
		args[1] = fr.one(v.Low)
	}
	if v.High != nil {
		args[2] = fr.one(v.High)
	} else {
		args[2] = fr.emit1(op.Len(), x)
	}
	if v.Max != nil {
		args = append(args, fr.one(v.Max))
	}
	if x.Class == op.String {
		return fr.emit1(op.Substring(), args...)
	}
	return fr.emit1(op.Reslice(fr.erase(v.Type()).Elem(), fr.erase(v.X.Type()).Kind() == reflect.Pointer), args...)
}

// next returns whether a range goes on, its key and its value.
func (fr *frame) next(v *ssa.Next) []cells {
	over, iterator := v.Iter.(*ssa.Range).X, fr.one(v.Iter)
	if !v.IsString {
		t := fr.erase(over.Type())
		outs := fr.emit(op.ForMap(t).Next(), iterator)
		keyEnd := 1 + len(op.CellsOf(t.Key()))
		return []cells{outs[:1], outs[1:keyEnd], outs[keyEnd:]}
	}
	text, integer := fr.one(over), op.Int.Type()
	at := fr.load(iterator, integer)
	more := fr.emit(op.Less(integer, false), at[0], fr.emit1(op.Len(), text))
	outs := fr.emit(op.NextRune(), text, at[0])
	fr.store(iterator, outs[1:], integer)
	return []cells{more, at, outs[:1]}
}

// variadic returns the operands that the compiler put in a variadic call's slice.
func variadic(v ssa.Value) (operands []ssa.Value, ok bool) {
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return nil, isNil(v)
	}
	array, ok := slice.X.(*ssa.Alloc)
	if !ok || array.Comment != "varargs" {
		return nil, false
	}
	for _, use := range *array.Referrers() {
		if element, ok := use.(*ssa.IndexAddr); ok {
			operands = append(operands, (*element.Referrers())[0].(*ssa.Store).Val)
		}
	}
	return operands, true
}

func (fr *frame) builtin(name string, args []ssa.Value) cells {
	if len(args) == 0 {
		fr.refuse("it calls %s", name)
	}
	t, x := fr.erase(args[0].Type()), fr.one(args[0])
	switch kind := t.Kind(); {
	case name == "min" || name == "max":
		for _, arg := range args[1:] {
			x = fr.emit1(op.Extreme(name, t), x, fr.one(arg))
		}
		return cells{x}
	case name == "ssa:wrapnilchk":
		fr.checkNil(x)
		return cells{x}
	case kind == reflect.Chan:
		fr.refuse("it uses a channel")
	case name == "len" && kind == reflect.Map:
		return fr.emit(op.ForMap(t).Len(), x)
	case (name == "len" || name == "cap") && kind == reflect.Pointer:
		return cells{fr.f.Const(t.Elem().Len())}
	case name == "len":
		return fr.emit(op.Len(), fr.asSlice(args[0]))
	case name == "cap":
		return fr.emit(op.Cap(), fr.asSlice(args[0]))
	case name == "append":
		return cells{fr.appendTo(x, t.Elem(), args[1])}
	case name == "copy":
		return fr.emit(op.CopySlice(t.Elem()), x, fr.one(args[1]))
	case name == "delete":
		return fr.emit(op.ForMap(t).Delete(), slices.Concat(cells{x}, fr.value(args[1]))...)
	case name == "clear" && kind == reflect.Map:
		return fr.emit(op.ForMap(t).Clear(), x)
	case name == "clear":
		return fr.emit(op.ClearSlice(t.Elem()), x)
	}
	fr.refuse("it calls %s", name)
	return nil
}

func (fr *frame) appendTo(slice *ir.Value, elem reflect.Type, more ssa.Value) *ir.Value {
	operands, ok := variadic(more)
	switch {
	case !ok:
		return fr.emit1(op.Append(elem), slice, fr.one(more))
	case len(operands) == 0:
		return slice
	}
	outs := fr.emit(op.Extend(elem, len(operands)), slice)
	for k, operand := range operands {
		fr.store(fr.offset(outs[1], k*int(elem.Size())), fr.value(operand), elem)
	}
	return outs[0]
}
