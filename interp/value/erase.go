package value

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/stdlib"
	"github.com/gospark/gospark/interp/value/native"
)

// eraser makes and remembers one of the two forms of types. Its methods need the Universe's lock.
type eraser struct {
	*Universe
	made      typeutil.Map // to reflect.Type
	described typeutil.Map // to *column.Type
}

// finished returns the run-time type of t, with every method table that it leads to filled.
func (e *eraser) finished(t types.Type) reflect.Type {
	rt := e.erase(t)
	for len(e.unfinished) > 0 {
		fill := e.unfinished[0]
		e.unfinished = e.unfinished[1:]
		fill()
	}
	return rt
}

func (e *eraser) erase(t types.Type) reflect.Type {
	t = types.Unalias(t)
	if basic, ok := t.(*types.Basic); ok {
		return basicType(basic)
	}
	if rt, ok := e.made.At(t).(reflect.Type); ok {
		return rt
	}
	if e == &e.dynamic && !e.reachesAny(t, e.extended) {
		return e.remember(t, e.stable.erase(t))
	}
	switch t := t.(type) {
	case *types.Named:
		return e.named(t)
	case *types.Struct:
		if methods := methodsOf(types.NewPointer(t)); methods != nil {
			plain := e.structure(t)
			return e.draft(t, native.Spec{String: plain.String(), Layout: plain})
		}
	}
	return e.remember(t, e.structure(t))
}

func (u *Universe) reachesAny(t types.Type, set map[*types.Named]bool) bool {
	return len(set) > 0 && Reaches(t, func(t types.Type) bool {
		named, ok := t.(*types.Named)
		return ok && set[named.Origin()]
	})
}

// remember keeps the first form made of t: making its parts may have led back to it.
func (e *eraser) remember(t types.Type, rt reflect.Type) reflect.Type {
	if first, ok := e.made.At(t).(reflect.Type); ok {
		return first
	}
	e.made.Set(t, rt)
	e.sources.LoadOrStore(rt, t)
	return rt
}

// structure makes an unnamed type, with no methods of its own.
func (e *eraser) structure(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return basicType(t)
	case *types.Pointer:
		return reflect.PointerTo(e.erase(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(e.erase(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), e.erase(t.Elem()))
	case *types.Map:
		return reflect.MapOf(e.erase(t.Key()), e.erase(t.Elem()))
	case *types.Chan:
		direction := map[types.ChanDir]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
		return reflect.ChanOf(direction[t.Dir()], e.erase(t.Elem()))
	case *types.Signature:
		return e.function(nil, t)
	case *types.Struct:
		return structOf(t, e.erase)
	case *types.Interface:
		var methods []native.Method
		for method := range t.Methods() {
			methods = append(methods, e.method(method))
		}
		return native.InterfaceOf(methods)
	}
	panic(&LimitError{"the type " + check.TypeString(t) + " has no run-time form"})
}

// maxOperands is reflect.FuncOf's limit, less the room that the interpreter's own parameters take.
const maxOperands = 120

// function makes the type of a function that takes the given parameters and then those of signature.
func (e *eraser) function(leading []types.Type, signature *types.Signature) reflect.Type {
	var in, out []reflect.Type
	for _, param := range slices.Concat(leading, typesOf(signature.Params())) {
		in = append(in, e.erase(param))
	}
	for _, result := range typesOf(signature.Results()) {
		out = append(out, e.erase(result))
	}
	if len(in)+len(out) > maxOperands {
		panic(&LimitError{fmt.Sprintf("a function cannot have more than %d parameters and results in the shell", maxOperands)})
	}
	return reflect.FuncOf(in, out, signature.Variadic() && in[len(in)-1].Kind() == reflect.Slice)
}

func structOf(t *types.Struct, erase func(types.Type) reflect.Type) reflect.Type {
	fields := make([]reflect.StructField, t.NumFields())
	for i := range fields {
		f := t.Field(i)
		fields[i] = reflect.StructField{Name: f.Name(), Type: erase(f.Type()), Tag: reflect.StructTag(t.Tag(i)), Anonymous: f.Embedded()}
		if !f.Exported() {
			fields[i].PkgPath = f.Pkg().Path()
		}
	}
	return native.StructOf(fields)
}

// compiledType returns the run-time type of t if the program was linked with one.
func compiledType(t *types.Named) reflect.Type {
	switch obj := t.Obj(); {
	case obj.Pkg() == nil:
		return reflect.TypeFor[error]()
	case obj.Pkg().Path() == "$ssa": // go/ssa's own opaque types
		return reflect.TypeFor[unsafe.Pointer]()
	case check.IsHandle(t):
		return reflect.TypeFor[Handle]()
	case isOwn(t) || t.TypeArgs() != nil:
		return nil
	default:
		return stdlib.Type(obj.Pkg().Path(), obj.Name())
	}
}

func (e *eraser) named(t *types.Named) reflect.Type {
	if rt := compiledType(t); rt != nil {
		return e.remember(t, rt)
	}
	spec := native.Spec{String: e.nameOf(t), PkgPath: t.Obj().Pkg().Path(), Layout: layout(t)}
	if signature, ok := t.Underlying().(*types.Signature); ok {
		spec.Operands = signature.Params().Len() + signature.Results().Len()
	}
	return e.draft(t, spec)
}

// draft makes a type that has a name or methods. It is on record before its parts are made, so they may lead back to it.
func (e *eraser) draft(t types.Type, spec native.Spec) reflect.Type {
	if first, ok := e.made.At(t).(reflect.Type); ok {
		return first
	}
	var own, pointers []*types.Selection
	if named, ok := t.(*types.Named); !types.IsInterface(t) && (!ok || isOwn(named)) {
		own, pointers = methodsOf(t), methodsOf(types.NewPointer(t))
	}
	spec.Methods, spec.PointerMethods = len(own), len(pointers)
	d := native.NewDraft(spec)
	e.remember(t, d.Type())
	d.SetUnderlying(e.structure(t.Underlying()))
	if pointers != nil {
		e.remember(types.NewPointer(t), reflect.PointerTo(d.Type()))
		e.unfinished = append(e.unfinished, func() { e.setMethods(d, own, pointers) })
	}
	return d.Type()
}

// methodsOf returns the methods that belong in t's table.
func methodsOf(t types.Type) []*types.Selection {
	list := slices.DeleteFunc(slices.Collect(types.NewMethodSet(t).Methods()), func(s *types.Selection) bool {
		method := s.Obj().(*types.Func)
		return check.IsHandle(method.Signature().Recv().Type())
	})
	if len(list) == 0 {
		return nil
	}
	return list
}

func (e *eraser) setMethods(d *native.Draft, own, pointers []*types.Selection) {
	var ownTable, pointerTable []native.Method
	viaPointer := map[string]native.Entry{}
	for _, selection := range pointers {
		m := e.method(selection.Obj().(*types.Func))
		m.Direct = e.entry(selection)
		m.ViaInterface, viaPointer[selection.Obj().Id()] = m.Direct, m.Direct
		pointerTable = append(pointerTable, m)
	}
	for _, selection := range own {
		m := e.method(selection.Obj().(*types.Func))
		m.Direct, m.ViaInterface = e.entry(selection), viaPointer[selection.Obj().Id()]
		if native.IsDirect(d.Type()) {
			m.ViaInterface = m.Direct
		}
		ownTable = append(ownTable, m)
	}
	d.SetMethods(ownTable, pointerTable)
}

// method describes a method. Signatures are matched by identity, so they are always of the stable form.
func (u *Universe) method(fn *types.Func) native.Method {
	m := native.Method{Name: fn.Name(), Type: u.stable.function(nil, fn.Signature())}
	if !fn.Exported() {
		m.PkgPath = fn.Pkg().Path()
	}
	return m
}

// entry returns the code address of a method. Addresses are scarce, so both forms of a type share them.
func (u *Universe) entry(selection *types.Selection) native.Entry {
	known, ok := u.entries.At(selection.Recv()).(map[*types.Func]native.Entry)
	if !ok {
		known = map[*types.Func]native.Entry{}
		u.entries.Set(selection.Recv(), known)
	}
	method := selection.Obj().(*types.Func)
	if entry, ok := known[method.Origin()]; ok {
		return entry
	}
	fn := u.Checker.Method(selection)
	signature := u.stable.function([]types.Type{selection.Recv()}, method.Signature())
	entry, err := native.NewEntry(u.codeOf(&Closure{Fn: fn}, signature))
	if err != nil {
		panic(&LimitError{err.Error()})
	}
	known[method.Origin()] = entry
	return entry
}

// layout returns a type with the size, pointers and equality of t, without following any reference.
func layout(t types.Type) reflect.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if rt := compiledType(named); rt != nil {
			return rt
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return basicType(t)
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), layout(t.Elem()))
	case *types.Struct:
		return structOf(t, layout)
	case *types.Slice:
		return reflect.TypeFor[[]byte]()
	case *types.Map:
		return reflect.TypeFor[map[string]string]()
	case *types.Chan:
		return reflect.TypeFor[chan struct{}]()
	case *types.Signature:
		return reflect.TypeFor[func()]()
	case *types.Interface:
		if t.Empty() {
			return reflect.TypeFor[any]()
		}
		return reflect.TypeFor[error]()
	}
	return reflect.TypeFor[*byte]()
}

func basicType(t *types.Basic) reflect.Type {
	return reflect.TypeOf([...]any{
		types.Bool: false, types.String: "", types.UnsafePointer: unsafe.Pointer(nil), types.UntypedNil: unsafe.Pointer(nil),
		types.Int: 0, types.Int8: int8(0), types.Int16: int16(0), types.Int32: int32(0), types.Int64: int64(0),
		types.Uint: uint(0), types.Uint8: uint8(0), types.Uint16: uint16(0), types.Uint32: uint32(0), types.Uint64: uint64(0),
		types.Uintptr: uintptr(0), types.Float32: float32(0), types.Float64: 0.0, types.Complex64: complex64(0), types.Complex128: 0i,
	}[types.Default(t).(*types.Basic).Kind()])
}
