package lower

import (
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/kernel/ir"
	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/function"
)

// fetch finds a parameter's value from what was captured and from the parameters
// before it. It reports false if something that the code was compiled for has changed.
type fetch func(c *Captured, earlier []any) (x any, ok bool)

// address is a place in captured data.
type address struct {
	param, offset int
}

// Params returns the values of the unit's parameters for another closure,
// or false if that needs other code, because it calls other functions.
func (u *Unit) Params(c *Captured) ([]any, bool) {
	values := make([]any, 0, len(u.params))
	for _, fetch := range u.params {
		x, ok := fetch(c, values)
		if !ok {
			return nil, false
		}
		values = append(values, x)
	}
	return values, true
}

func (b *builder) param(get fetch) *ir.Value {
	x, _ := get(b.captured, b.values)
	b.params, b.values = append(b.params, get), append(b.values, x)
	v := b.f.NewParam(op.ClassOf(x), len(b.params)-1)
	if v.Class == op.Pointer {
		b.frozen[v] = address{param: v.Index}
	}
	return v
}

// require makes the code depend on a condition, which holds now.
func (b *builder) require(holds func(c *Captured, params []any) bool) {
	b.param(func(c *Captured, earlier []any) (any, bool) { return true, holds(c, earlier) })
}

// callees returns the functions that a call through a value may reach.
func (b *builder) callees() []*ssa.Function {
	callees := b.captured.Callees
	b.require(func(c *Captured, _ []any) bool { return slices.Equal(c.Callees, callees) })
	return callees
}

// root returns the captured function itself.
func (b *builder) root() *ir.Value {
	return b.param(func(c *Captured, _ []any) (any, bool) { return native.FuncOf(c.Func), true })
}

func (b *builder) global(g *ssa.Global) *ir.Value {
	if b.globals[g] == nil {
		b.globals[g] = b.param(func(c *Captured, _ []any) (any, bool) {
			if copied, ok := c.Globals[g]; ok {
				return copied, true
			}
			return c.LibraryVariable(g).UnsafePointer(), true
		})
	}
	return b.globals[g]
}

// loadFrozen makes a parameter of a cell of captured data. If the address is nil, the code panics before it uses that.
func (b *builder) loadFrozen(at address, cell op.Cell) *ir.Value {
	key := frozenCell{address{at.param, at.offset + cell.Offset}, cell.Type}
	if b.loaded[key] == nil {
		b.loaded[key] = b.param(func(_ *Captured, earlier []any) (any, bool) {
			base := earlier[at.param].(unsafe.Pointer)
			if base == nil {
				return cell.Zero(), true
			}
			return op.Lanes(reflect.NewAt(cell.Type, unsafe.Add(base, key.offset)).Elem())[0], true
		})
	}
	return b.loaded[key]
}

type frozenCell struct {
	address
	t reflect.Type
}

// frozenClosure returns the code and bindings of a captured func value, unless the library made it.
func (b *builder) frozenClosure(v *ir.Value) (closure, bool) {
	if v.Origin != ir.Param {
		return closure{}, false
	}
	open := func(params []any) value.Closure {
		if opened := value.ClosureAt(params[v.Index].(unsafe.Pointer)); opened != nil {
			return *opened
		}
		return value.Closure{}
	}
	known := closure{fn: open(b.values).Fn}
	b.require(func(_ *Captured, params []any) bool { return open(params).Fn == known.fn })
	for k, binding := range open(b.values).Bindings {
		at := b.param(func(_ *Captured, earlier []any) (any, bool) {
			return open(earlier).Bindings[k].Addr().UnsafePointer(), true
		})
		var values cells
		for _, cell := range op.CellsOf(binding.Type()) {
			values = append(values, b.loadFrozen(b.frozen[at], cell))
		}
		known.bindings = append(known.bindings, values)
	}
	return known, known.fn != nil
}

// broadcastAddress returns the address of the value of a broadcast, given the reference in its handle.
func (b *builder) broadcastAddress(ref *ir.Value) *ir.Value {
	if b.checkNil(ref); ref.Origin != ir.Param {
		return b.emit1(op.BroadcastValue(), b.emit1(op.Unpack(), ref))
	}
	return b.param(func(_ *Captured, earlier []any) (any, bool) {
		broadcast := (*function.Broadcast)(earlier[ref.Index].(op.Words).Data)
		if broadcast == nil {
			return unsafe.Pointer(nil), true
		}
		return broadcast.Value.Addr().UnsafePointer(), true
	})
}

// checkNil panics if a pointer, func or interface is nil. Of a parameter, that is known beforehand.
func (b *builder) checkNil(v *ir.Value) {
	if v.Origin == ir.Param {
		isNil := func(params []any) bool { return params[v.Index] == v.Class.Zero() }
		was := isNil(b.values)
		if b.require(func(_ *Captured, params []any) bool { return isNil(params) == was }); !was {
			return
		}
	}
	b.emit(op.CheckNil(), v)
}
