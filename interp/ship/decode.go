package ship

import (
	"encoding/binary"
	"go/types"
	"reflect"
	"time"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// decoder reads what an encoder wrote. Its methods mirror the encoder's.
type decoder struct {
	*codec
	in      []byte
	objects []reflect.Value
	handle  func(*decoder) value.Handle
}

func (d *decoder) number() int {
	n, width := binary.Varint(d.in)
	d.in = d.in[width:]
	return int(n)
}

func (d *decoder) text() string {
	n := d.number()
	s := string(d.in[:n])
	d.in = d.in[n:]
	return s
}

func (d *decoder) raw(p unsafe.Pointer, size uintptr) {
	d.in = d.in[copy(unsafe.Slice((*byte)(p), size), d.in):]
}

func (d *decoder) typed() reflect.Value { return d.fresh(d.typ()) }

func (d *decoder) fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

// value fills an addressable value that is zero.
func (d *decoder) value(v reflect.Value) {
	t, p := v.Type(), v.Addr().UnsafePointer()
	v = reflect.NewAt(t, p).Elem()
	switch {
	case d.isFlat(t):
		d.raw(p, t.Size())
		return
	case t == reflect.TypeFor[value.Handle]():
		*(*value.Handle)(p) = d.handle(d)
		return
	case t == addressDetailType():
		d.addressDetail(v)
		return
	}
	switch t.Kind() {
	case reflect.String:
		v.SetString(d.text())
	case reflect.Struct:
		for i := range t.NumField() {
			d.value(v.Field(i))
		}
	case reflect.Array:
		d.elements(v)
	default:
		switch reference := d.number(); reference {
		case nilReference:
		case newObject:
			d.object(v)
		case libraryValue:
			v.Set(d.libraryValue(d.number()))
		default:
			v.Set(d.objects[reference-firstObject])
		}
	}
}

// object reads what v refers to. It is on record before its parts are read, since they may lead back to it.
func (d *decoder) object(v reflect.Value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Interface:
		held := d.universe.Current(d.typed().Interface())
		v.Set(reflect.ValueOf(held))
	case reflect.Func:
		v.Set(value.As(d.function(), t))
	case reflect.Slice:
		n := d.number()
		d.elements(d.remember(v, reflect.MakeSlice(t, n, n)))
	case reflect.Map:
		n := d.number()
		m := d.remember(v, reflect.MakeMapWithSize(t, n))
		for range n {
			m.SetMapIndex(d.fresh(t.Key()), d.fresh(t.Elem()))
		}
	default:
		d.pointer(v)
	}
}

func (d *decoder) remember(v, object reflect.Value) reflect.Value {
	d.objects = append(d.objects, object)
	v.Set(object)
	return object
}

func (d *decoder) elements(v reflect.Value) {
	if elem := v.Type().Elem(); v.Len() > 0 && d.isFlat(elem) {
		d.raw(v.Index(0).Addr().UnsafePointer(), uintptr(v.Len())*elem.Size())
		return
	}
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

func (d *decoder) pointer(v reflect.Value) {
	switch t := v.Type(); t {
	case reflect.TypeFor[*time.Location]():
		d.remember(v, reflect.ValueOf(d.decodeZone(d.text())))
	case sentinelType():
		d.remember(v, reflect.ValueOf(d.sentinel(d.number(), d.text())))
	case reflect.TypeOf(t):
		d.remember(v, reflect.ValueOf(d.typ()))
	default:
		d.value(d.remember(v, value.As(reflect.New(t.Elem()), t)).Elem())
	}
}

func (d *decoder) function() reflect.Value {
	fn := d.catalog.member(d.number()).(*ssa.Function)
	var bindings []reflect.Value
	for _, free := range fn.FreeVars {
		bindings = append(bindings, d.fresh(d.universe.Erase(free.Type())))
	}
	return d.universe.Func(fn, bindings)
}

// globals returns what sets the variables, which the caller runs once nothing else can overwrite them.
func (d *decoder) globals(variable func(*ssa.Global) reflect.Value) (set func()) {
	values := map[*ssa.Global]reflect.Value{}
	for n := d.number(); n >= 0; n = d.number() {
		global := d.catalog.member(n).(*ssa.Global)
		values[global] = d.fresh(variable(global).Type())
	}
	return func() {
		for global, v := range values {
			variable(global).Set(v)
		}
	}
}

func (d *decoder) sourceType() types.Type { return d.catalog.typ(d.number()) }

func (d *decoder) typ() reflect.Type {
	switch d.number() {
	case compiledType:
		return native.TypeAt(unsafe.Add(anchorType(), d.number()))
	case stableType:
		return d.universe.Erase(d.sourceType())
	case dynamicType:
		return d.universe.Dynamic(d.sourceType())
	case pointerType:
		return reflect.PointerTo(d.typ())
	case sliceType:
		return reflect.SliceOf(d.typ())
	case arrayType:
		return reflect.ArrayOf(d.number(), d.typ())
	default:
		return reflect.MapOf(d.typ(), d.typ())
	}
}
