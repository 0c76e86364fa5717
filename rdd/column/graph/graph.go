// Package graph turns Go values of any shape into bytes and back, with their sharing, their
// cycles and their unexported fields. It is for what columns cannot hold.
//
// The bytes are for the same binary, and are trusted. What cannot be copied as data, namely
// types, functions, channels and whatever else has an identity, is left to a Hooks.
package graph

import (
	"reflect"
	"unsafe"
)

// Hooks carries what is not plain data. Its Decode methods must read what its Encode methods write.
type Hooks interface {
	// Encode may write a value itself, and then returns true. It sees every value that is not
	// just bytes, addressable, and must take functions, channels and unsafe pointers.
	Encode(e *Encoder, v reflect.Value) bool
	Decode(d *Decoder, v reflect.Value) bool
	// EncodeType writes the type of what an interface holds.
	EncodeType(e *Encoder, t reflect.Type)
	DecodeType(d *Decoder) reflect.Type
}

// A reference is written as one of these, or as firstObject plus the number of an object already written.
const (
	nilReference = iota
	newObject
	firstObject
)

// flatness remembers which types are just their bytes.
type flatness map[reflect.Type]bool

func (f flatness) isFlat(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return f.isFlat(t.Elem())
	case reflect.Struct:
		flat, known := f[t]
		if !known {
			flat = true
			for field := range t.Fields() {
				flat = flat && f.isFlat(field.Type)
			}
			f[t] = flat
		}
		return flat
	default:
		return kind <= reflect.Complex128
	}
}

// bytesOf returns the memory of n values from the addressable v on.
func bytesOf(v reflect.Value, n int) []byte {
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), uintptr(n)*v.Type().Size())
}

// unlocked returns an addressable value that can be read and set even if it is an unexported field.
func unlocked(v reflect.Value) reflect.Value {
	if v.CanSet() {
		return v
	}
	return reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
}

// targets is a queue of what pointers point to. Taking them in turn keeps a long list off the stack.
type targets struct {
	queue []reflect.Value
	next  int
}

func (t *targets) drain(visit func(reflect.Value)) {
	for t.next < len(t.queue) {
		t.next++
		visit(t.queue[t.next-1])
	}
	t.queue, t.next = t.queue[:0], 0
}
