package native

import (
	"reflect"
	"unsafe"
)

// The run time's own operations on memory, which cost a fraction of reflect's. Each takes a type word; see Word.

// Slice is a slice of any type, as it lies in memory.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// New allocates a zero value.
//
//go:linkname New reflect.unsafe_New
func New(typ unsafe.Pointer) unsafe.Pointer

// Move copies a value.
//
//go:linkname Move runtime.typedmemmove
func Move(typ, to, from unsafe.Pointer)

// Copy is the built-in copy.
//
//go:linkname Copy reflect.typedslicecopy
func Copy(elem unsafe.Pointer, to, from Slice) int

// Grow moves a slice to where append would put it. The caller fills the added elements.
//
//go:linkname Grow runtime.growslice
func Grow(data unsafe.Pointer, newLen, oldCap, added int, elem unsafe.Pointer) Slice

// MapFind returns the address of a key's element, if the map has the key.
//
//go:linkname MapFind runtime.mapaccess2
func MapFind(typ, m, key unsafe.Pointer) (unsafe.Pointer, bool)

// MapAssign returns the address at which to store a key's element.
//
//go:linkname MapAssign runtime.mapassign
func MapAssign(typ, m, key unsafe.Pointer) unsafe.Pointer

// value is a reflect.Value.
type value struct {
	typ, data unsafe.Pointer
	flags     uintptr
}

const flagIndirect = 1 << 7

// AddressOf returns where the contents of *v lie, which may be in *v itself. They must not be changed.
func AddressOf(v *reflect.Value) unsafe.Pointer {
	inside := (*value)(unsafe.Pointer(v))
	if inside.flags&flagIndirect != 0 {
		return inside.data
	}
	return unsafe.Pointer(&inside.data)
}

// ValueAt is reflect.NewAt(t, p).Elem(), given an addressable value of type t.
func ValueAt(like reflect.Value, p unsafe.Pointer) reflect.Value {
	(*value)(unsafe.Pointer(&like)).data = p
	return like
}
