package op

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
)

// bounds is h as a slice on which Go checks indexes, and panics in its own words.
func (h *Header) bounds() []struct{} { return *(*[]struct{})(unsafe.Pointer(h)) }

func (h *Header) index(k, size int) unsafe.Pointer {
	_ = h.bounds()[k]
	return unsafe.Add(h.Data, k*size)
}

func onSlice(name string, flags Flags, elem reflect.Type, run Kernel, out ...Class) *Op {
	return &Op{Name: name, Flags: flags, Type: elem, Run: run, Out: out}
}

// Len is the length of a String or a Slice.
func Len() *Op { return &Op{Name: "len", Out: []Class{Int}, Imm: wordSize, Run: word} }

// Cap is the capacity of a Slice.
func Cap() *Op { return &Op{Name: "cap", Out: []Class{Int}, Imm: 2 * wordSize, Run: word} }

func word(s *Site, sel []int32) {
	a, r := s.unary()
	offset := s.imm
	for _, i := range sel {
		set(r, i, *(*int)(unsafe.Add(a.at(i), offset)))
	}
}

// Index gives the address of an element of a slice.
func Index(elem reflect.Type) *Op { return onSlice("index", Panics, elem, index, Pointer) }

func index(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		set(r, i, (*Header)(a.at(i)).index(get[int](b, i), s.size))
	}
}

// CheckIndex panics unless its first argument is an index into a slice as long as its second.
//
//go:noinline
func CheckIndex() *Op {
	return plain("checkIndex", Panics, func(s *Site, sel []int32) {
		a, b := s.a.lanes(), s.b.lanes()
		for _, i := range sel {
			if k, n := get[int](a, i), get[int](b, i); uint(k) >= uint(n) {
				_ = make([]struct{}, n)[k]
			}
		}
	})
}

// Whole makes a slice of the array of n elements that a pointer points to.
func Whole(n int) *Op { return &Op{Name: "whole", Out: []Class{Slice}, Imm: n, Run: whole} }

func whole(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		set(r, i, Header{get[unsafe.Pointer](a, i), s.imm, s.imm})
	}
}

// Reslice is slice[low:high], or slice[low:high:max] if it is given a fourth argument.
// The panics of a slice that stands for an array speak of its length.
func Reslice(elem reflect.Type, array bool) *Op {
	o := onSlice("reslice", Panics, elem, reslice, Slice)
	o.Imm = count(array)
	return o
}

// ToArray converts a slice to a pointer to an array of n elements.
func ToArray(n int) *Op {
	return apply1(fmt.Sprint("toArray ", n), Panics, func(h []struct{}) unsafe.Pointer {
		if len(h) < n {
			panic(value.RuntimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d", len(h), n)))
		}
		return unsafe.Pointer(unsafe.SliceData(h))
	})
}

func reslice(s *Site, sel []int32) {
	a, b, r := s.binary()
	c := s.In[2].lanes()
	for _, i := range sel {
		h, low, high := get[Header](a, i), get[int](b, i), get[int](c, i)
		if s.imm != 0 && len(s.In) == 3 {
			_ = (*(*string)(unsafe.Pointer(&h)))[:high]
		}
		var part []struct{}
		if len(s.In) > 3 {
			part = h.bounds()[low:high:get[int](s.In[3].lanes(), i)]
		} else {
			part = h.bounds()[low:high]
		}
		if cap(part) > 0 { // never point past the end
			h.Data = unsafe.Add(h.Data, low*s.size)
		}
		set(r, i, Header{h.Data, len(part), cap(part)})
	}
}

// MakeSlice is make, given a length and a capacity.
func MakeSlice(elem reflect.Type) *Op {
	return onSlice("makeSlice", Panics|Fresh, elem, makeSlice, Slice)
}

func makeSlice(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		length, capacity := get[int](a, i), get[int](b, i)
		if uint(length) > uint(capacity) || uint(capacity) > firstBlock {
			value.CheckMake(length, capacity, uintptr(s.size))
		}
		set(r, i, Header{s.pool.alloc(capacity), length, capacity})
	}
}

// Extend lengthens a slice by n > 0 elements as append does, and also gives the address of the first of them.
func Extend(elem reflect.Type, n int) *Op {
	o := onSlice("extend", Fresh|Reads, elem, extend, Slice, Pointer)
	o.Imm = n
	return o
}

func extend(s *Site, sel []int32) {
	a, r := s.unary()
	added := s.Out[1].lanes()
	for _, i := range sel {
		h := get[Header](a, i)
		if h.Len+s.imm > h.Cap {
			h = s.pool.grow(h, h.Len+s.imm)
		}
		set(added, i, unsafe.Add(h.Data, h.Len*s.size))
		h.Len += s.imm
		set(r, i, h)
	}
}

// contents is how both a String and a Slice start.
type contents struct {
	data unsafe.Pointer
	len  int
}

// Append appends the elements of a Slice, or the bytes of a String.
func Append(elem reflect.Type) *Op {
	return onSlice("append", Fresh|Reads|Writes, elem, appendAll, Slice)
}

func appendAll(s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		h, more := get[Header](a, i), get[contents](b, i)
		if more.len > 0 {
			if h.Len+more.len > h.Cap {
				h = s.pool.grow(h, h.Len+more.len)
			}
			s.pool.move(unsafe.Add(h.Data, h.Len*s.size), more.data, more.len)
			h.Len += more.len
		}
		set(r, i, h)
	}
}

// CopySlice is the built-in copy, from a Slice or a String.
//
//go:noinline
func CopySlice(elem reflect.Type) *Op {
	return onSlice("copySlice", Reads|Writes, elem, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		for _, i := range sel {
			to, from := get[contents](a, i), get[contents](b, i)
			n := min(to.len, from.len)
			s.pool.move(to.data, from.data, n)
			set(r, i, n)
		}
	}, Int)
}

// ClearSlice is the built-in clear.
//
//go:noinline
func ClearSlice(elem reflect.Type) *Op {
	return onSlice("clearSlice", Writes, elem, func(s *Site, sel []int32) {
		for _, i := range sel {
			h := get[Header](s.a.lanes(), i)
			s.pool.clear(h.Data, h.Len)
		}
	})
}
