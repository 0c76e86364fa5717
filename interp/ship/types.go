package ship

import (
	"go/types"
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/column/graph"
)

// How a type is written.
const (
	compiledType = iota // by its distance from another in the binary
	stableType
	dynamicType
	pointerType
	sliceType
	arrayType
	mapType
)

// EncodeType implements graph.Hooks. The methods of what an interface holds may be called.
func (h *hooks) EncodeType(e *graph.Encoder, t reflect.Type) {
	source := h.universe.Source(t)
	if source != nil && h.encodeHandle != nil && !h.hasMethodsOf[t] {
		h.hasMethodsOf[t] = true
		h.code = append(h.code, h.catalog.methods(source)...)
	}
	switch kind := t.Kind(); {
	case t.Name() == "" && kind == reflect.Pointer:
		e.Number(pointerType)
		h.EncodeType(e, t.Elem())
	case t.Name() == "" && kind == reflect.Slice:
		e.Number(sliceType)
		h.EncodeType(e, t.Elem())
	case t.Name() == "" && kind == reflect.Array:
		e.Number(arrayType)
		e.Number(t.Len())
		h.EncodeType(e, t.Elem())
	case t.Name() == "" && kind == reflect.Map:
		e.Number(mapType)
		h.EncodeType(e, t.Key())
		h.EncodeType(e, t.Elem())
	case isCompiled(t, source):
		e.Number(compiledType)
		e.Number(int(uintptr(native.Word(t)) - uintptr(anchorType())))
	case source == nil:
		panic(unshippable{"a value of type " + t.String()})
	case h.universe.Erase(source) == t:
		e.Number(stableType)
		h.encodeSourceType(e, source)
	default:
		e.Number(dynamicType)
		h.encodeSourceType(e, source)
	}
}

// DecodeType implements graph.Hooks.
func (h *hooks) DecodeType(d *graph.Decoder) reflect.Type {
	switch d.Number() {
	case compiledType:
		return native.TypeAt(unsafe.Add(anchorType(), d.Number()))
	case stableType:
		return h.universe.Erase(h.catalog.typ(d.Number()))
	case dynamicType:
		return h.universe.Dynamic(h.catalog.typ(d.Number()))
	case pointerType:
		return reflect.PointerTo(h.DecodeType(d))
	case sliceType:
		return reflect.SliceOf(h.DecodeType(d))
	case arrayType:
		return reflect.ArrayOf(d.Number(), h.DecodeType(d))
	default:
		return reflect.MapOf(h.DecodeType(d), h.DecodeType(d))
	}
}

func (h *hooks) encodeSourceType(e *graph.Encoder, t types.Type) {
	n, ok := h.catalog.numberOfType(t)
	if !ok {
		panic(unshippable{"a value of type " + t.String()})
	}
	e.Number(n)
}

// encodeTyped writes a value behind its type.
func (h *hooks) encodeTyped(e *graph.Encoder, v reflect.Value) {
	h.EncodeType(e, v.Type())
	e.Value(v)
}

func (h *hooks) decodeTyped(d *graph.Decoder) reflect.Value { return d.Value(h.DecodeType(d)) }

func anchorType() unsafe.Pointer { return native.Word(reflect.TypeFor[int]()) }

// isCompiled reports whether the type is in the binary. source is what the session made it for, if anything.
func isCompiled(t reflect.Type, source types.Type) bool {
	if named, ok := source.(*types.Named); ok {
		return named.TypeArgs() == nil && !check.IsUsers(named.Obj().Pkg()) && t.PkgPath() != check.APIPath
	}
	return source == nil && t.Name() != "" || t == reflect.TypeFor[any]() || t == reflect.TypeFor[struct{}]()
}
