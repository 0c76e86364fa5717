package lower

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
)

// narrow wraps or rounds a register's number to the type t.
func (b *builder) narrow(v *ir.Value, t reflect.Type) *ir.Value {
	if c := op.CellsOf(t)[0]; c.Narrow() {
		return b.emit1(op.Narrow(c), v)
	}
	return v
}

// narrowAll narrows the cells of values of the given types, which came from machine registers.
func (b *builder) narrowAll(values cells, types ...reflect.Type) (narrowed cells) {
	for _, t := range types {
		for _, c := range op.CellsOf(t) {
			narrowed = append(narrowed, b.narrow(values[len(narrowed)], c.Type))
		}
	}
	return narrowed
}

func (b *builder) requireReal(t reflect.Type) {
	if t.Kind() == reflect.Complex64 || t.Kind() == reflect.Complex128 {
		b.refuse("it does arithmetic on complex numbers")
	}
}

func (fr *frame) binary(v *ssa.BinOp) *ir.Value {
	switch v.Op {
	case token.EQL:
		return fr.equal(v.X, v.Y)
	case token.NEQ:
		return fr.emit1(op.Not(), fr.equal(v.X, v.Y))
	}
	t, x, y := fr.erase(v.X.Type()), fr.one(v.X), fr.one(v.Y)
	fr.requireReal(t)
	switch v.Op {
	case token.LSS, token.LEQ:
		return fr.emit1(op.Less(t, v.Op == token.LEQ), x, y)
	case token.GTR, token.GEQ:
		return fr.emit1(op.Less(t, v.Op == token.GEQ), y, x)
	case token.SHL, token.SHR:
		if v.Y.Type().Underlying().(*types.Basic).Info()&types.IsUnsigned == 0 {
			y = fr.emit1(op.CheckShift(), y)
		}
	}
	if x.Class == op.String {
		return fr.emit1(op.Concat(), x, y)
	}
	result := fr.emit1(op.Arithmetic(v.Op, t), x, y)
	if slices.Contains([]token.Token{token.AND, token.OR, token.XOR, token.AND_NOT, token.SHR, token.REM}, v.Op) {
		return result
	}
	return fr.narrow(result, t)
}

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

func (fr *frame) equal(x, y ssa.Value) *ir.Value {
	t := fr.erase(x.Type())
	if t.Kind() == reflect.Interface && !isNil(x) && !isNil(y) {
		return fr.emit1(op.EqualAny(), fr.toAny(x), fr.toAny(y))
	}
	a, b, parts := fr.value(x), fr.value(y), op.CellsOf(t)
	if t.Kind() != reflect.Interface && !comparesByCell(t) {
		whole := op.Reflect("equal "+t.String(), op.Panics, []reflect.Type{t, t}, []reflect.Type{reflect.TypeFor[bool]()},
			func(v []reflect.Value) []reflect.Value {
				return []reflect.Value{reflect.ValueOf(v[0].Interface() == v[1].Interface())}
			})
		return fr.emit1(whole, slices.Concat(a, b)...)
	}
	all := fr.f.Const(true)
	for k, c := range parts {
		if same := fr.emit1(op.Equal(c.Class), a[k], b[k]); k == 0 {
			all = same
		} else {
			all = fr.emit1(op.Both(), all, same)
		}
	}
	return all
}

func comparesByCell(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return t.Kind() != reflect.Interface && !op.CellsOf(t)[0].Indirect()
	}
	for field := range t.Fields() {
		if field.Name == "_" || !comparesByCell(field.Type) {
			return false
		}
	}
	return true
}

func (fr *frame) unary(v *ssa.UnOp) cells {
	if v.Op == token.ARROW {
		fr.refuse("it uses a channel")
	}
	t, x := fr.erase(v.Type()), fr.one(v.X)
	if v.Op == token.MUL {
		return fr.load(fr.pointer(v.X), t)
	}
	fr.requireReal(t)
	switch {
	case v.Op == token.NOT:
		return fr.emit(op.Not(), x)
	case v.Op == token.XOR:
		return cells{fr.narrow(fr.emit1(op.Arithmetic(token.XOR, t), x, fr.f.Const(-1)), t)}
	case x.Class == op.Float:
		return fr.emit(op.Negate(), x)
	}
	return cells{fr.narrow(fr.emit1(op.Arithmetic(token.SUB, t), fr.f.Const(0), x), t)}
}

func (fr *frame) convert(v *ssa.Convert) cells {
	from, to, x := fr.erase(v.X.Type()), fr.erase(v.Type()), fr.one(v.X)
	fr.requireReal(to)
	switch class := op.CellsOf(to)[0].Class; {
	case class == op.Pointer || x.Class == op.Pointer:
		fr.refuse("it uses package unsafe")
	case class == x.Class:
		return cells{fr.narrow(x, to)}
	case class == op.String || x.Class == op.String:
		return fr.emit(op.ConvertText(from, to), x)
	}
	return fr.emit(op.Convert(from, to), x)
}

// reinterpret changes a value's type to one of the same layout, whose cells may differ as time.Time has one.
func (b *builder) reinterpret(v cells, from, to reflect.Type) cells {
	if slices.Equal(op.Classes(from), op.Classes(to)) {
		return v
	}
	p := b.emit1(op.Alloc(from))
	b.store(p, v, from)
	return b.load(p, to)
}

func (b *builder) makeInterface(v cells, from, to types.Type) *ir.Value {
	concrete, iface := b.universe.Concrete(from), b.universe.Interface(to)
	dynamic := concrete.Word() // changes if a later entry adds methods to the type
	b.require(func(*Captured, []any) bool { return concrete.Word() == dynamic })
	word := b.f.Const(iface.From(concrete.Box(reflect.New(concrete.Go).UnsafePointer())).Tab)
	data := b.emit1(op.AllocOnHeap(concrete.Go))
	if b.store(data, v, concrete.Go); concrete.Direct {
		data = b.load(data, op.Pointer.Type())[0]
	}
	packed := b.emit1(op.Pack(), word, data)
	b.boxes[packed] = box{from, v}
	return packed
}

// box is what an interface is known to hold.
type box struct {
	t     types.Type
	value cells
}

func (fr *frame) toAny(v ssa.Value) *ir.Value {
	x := fr.one(v)
	if fr.erase(v.Type()).NumMethod() == 0 {
		return x
	}
	return fr.emit1(op.ToAny(), x)
}

func (b *builder) fromAny(x *ir.Value, to types.Type) *ir.Value {
	if iface := b.universe.Interface(to); iface.Go.NumMethod() > 0 {
		return b.emit1(op.FromAny(b.universe, iface), x)
	}
	return x
}

func (fr *frame) typeAssert(v *ssa.TypeAssert) cells {
	x := fr.toAny(v.X)
	var found cells
	var ok *ir.Value
	switch known, isKnown := fr.boxes[fr.one(v.X)]; {
	case types.IsInterface(v.AssertedType):
		found = cells{fr.fromAny(x, v.AssertedType)}
		ok = fr.emit1(op.Not(), fr.emit1(op.Equal(op.Interface), found[0], fr.f.Const(op.Words{})))
	case !isKnown:
		found, ok = fr.assertConcrete(x, v.AssertedType)
	case types.Identical(known.t, v.AssertedType):
		return fr.multiple(v, known.value, fr.f.Const(true))
	default:
		found, ok = fr.constant(reflect.Zero(fr.erase(v.AssertedType))), fr.f.Const(false)
	}
	if !v.CommaOk {
		fr.emit(op.CheckAssertion(fr.erase(v.X.Type()), fr.erase(v.AssertedType)), ok, x)
	}
	return fr.multiple(v, found, ok)
}

// assertConcrete returns what the empty interface x holds, if that has the type t, or else t's zero value.
func (b *builder) assertConcrete(x *ir.Value, t types.Type) (found cells, ok *ir.Value) {
	concrete := b.universe.Concrete(t)
	users := value.Reaches(t, func(t types.Type) bool {
		named, ok := t.(*types.Named)
		return ok && named.Obj().Pkg() != nil
	})
	outs := b.emit(op.Assert(concrete, users), x)
	data := outs[0]
	if concrete.Direct {
		data = b.emit1(op.Alloc(concrete.Go))
		b.store(data, outs[:1], op.Pointer.Type())
	}
	return b.load(data, concrete.Go), outs[1]
}
