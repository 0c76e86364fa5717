package graph

import (
	"encoding/binary"
	"reflect"
)

// Decoder reads what an Encoder wrote, by the same calls in the same order. Its values own their memory.
type Decoder struct {
	// Bytes is what is left to read.
	Bytes []byte

	hooks   Hooks
	objects []reflect.Value
	flatness
	targets
}

// NewDecoder returns a decoder of the bytes.
func NewDecoder(bytes []byte, hooks Hooks) *Decoder {
	return &Decoder{Bytes: bytes, hooks: hooks, flatness: flatness{}}
}

// Number reads an integer.
func (d *Decoder) Number() int {
	n, width := binary.Varint(d.Bytes)
	d.Bytes = d.Bytes[width:]
	return int(n)
}

// Text reads a string.
func (d *Decoder) Text() string {
	n := d.Number()
	s := string(d.Bytes[:n])
	d.Bytes = d.Bytes[n:]
	return s
}

// Present reads what Encoder.Present wrote.
func (d *Decoder) Present() bool { return d.Number() != nilReference }

// Value reads an addressable value of type t.
func (d *Decoder) Value(t reflect.Type) reflect.Value {
	v := d.fresh(t)
	d.drain(d.value)
	return v
}

func (d *Decoder) fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

// value fills an addressable value that is zero.
func (d *Decoder) value(v reflect.Value) {
	if d.isFlat(v.Type()) {
		d.Bytes = d.Bytes[copy(bytesOf(v, 1), d.Bytes):]
		return
	}
	if v = unlocked(v); d.hooks.Decode(d, v) {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(d.Text())
	case reflect.Struct:
		for i := range v.NumField() {
			d.value(v.Field(i))
		}
	case reflect.Array:
		d.elements(v)
	default:
		if reference := d.Number(); reference == newObject {
			d.object(v)
		} else if reference != nilReference {
			v.Set(d.objects[reference-firstObject])
		}
	}
}

// object reads what v refers to. It is on record before its parts are read, since they may lead back to it.
func (d *Decoder) object(v reflect.Value) {
	remember := func(object reflect.Value) reflect.Value {
		d.objects = append(d.objects, object)
		v.Set(object)
		return object
	}
	switch t := v.Type(); t.Kind() {
	case reflect.Interface:
		v.Set(d.fresh(d.hooks.DecodeType(d)))
	case reflect.Slice:
		n := d.Number()
		d.elements(remember(reflect.MakeSlice(t, n, n)))
	case reflect.Map:
		n := d.Number()
		m := remember(reflect.MakeMapWithSize(t, n))
		for range n {
			m.SetMapIndex(d.fresh(t.Key()), d.fresh(t.Elem()))
		}
	default:
		d.queue = append(d.queue, remember(reflect.New(t.Elem())).Elem())
	}
}

func (d *Decoder) elements(v reflect.Value) {
	if v.Len() > 0 && d.isFlat(v.Type().Elem()) {
		d.Bytes = d.Bytes[copy(bytesOf(v.Index(0), v.Len()), d.Bytes):]
		return
	}
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}
