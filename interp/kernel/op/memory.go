package op

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
)

// mover holds the kernels that move one kind of cell between registers and memory.
type mover struct {
	copy, load, store, element Kernel
	gather                     func(r, table lanes, codes []uint16, sel []int32)
}

func exactMover[T any]() mover { return mover{copyLanes[T], load[T], store[T], element[T], gather[T]} }

func narrowMover[T anyNumber, R number]() mover {
	return mover{nil, loadNarrow[T, R], storeNarrow[T, R], elementNarrow[T, R], nil}
}

func (c Class) mover() mover {
	switch c {
	case Bool:
		return exactMover[bool]()
	case Int, Float:
		return exactMover[uint64]()
	case String:
		return exactMover[string]()
	case Pointer:
		return exactMover[unsafe.Pointer]()
	case Slice:
		return exactMover[Header]()
	case Interface:
		return exactMover[Words]()
	}
	return exactMover[time.Time]()
}

func (c Cell) mover() mover {
	switch c.Type.Kind() {
	case reflect.Int8:
		return narrowMover[int8, int]()
	case reflect.Int16:
		return narrowMover[int16, int]()
	case reflect.Int32:
		return narrowMover[int32, int]()
	case reflect.Uint8:
		return narrowMover[uint8, int]()
	case reflect.Uint16:
		return narrowMover[uint16, int]()
	case reflect.Uint32:
		return narrowMover[uint32, int]()
	case reflect.Float32:
		return narrowMover[float32, float64]()
	}
	return c.Class.mover()
}

// Copy gives its argument.
func Copy(c Class) *Op { return plain("copy", 0, c.mover().copy, c) }

func copyLanes[T any](s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(a.at(i))
	}
}

// Load reads the cell at its offset from a pointer that is not nil.
func Load(c Cell) *Op {
	o := &Op{Name: "load", Out: []Class{c.Class}, Flags: Reads, Imm: c.Offset, Type: c.Type, Run: c.mover().load}
	if c.Indirect() {
		o.Flags, o.Run = Reads|Fresh, loadIndirect
	}
	return o
}

func load[T any](s *Site, sel []int32) {
	a, r := s.unary()
	offset := s.imm
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(unsafe.Add(*(*unsafe.Pointer)(a.at(i)), offset))
	}
}

func loadNarrow[T anyNumber, R number](s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		*(*R)(r.at(i)) = R(*(*T)(unsafe.Add(*(*unsafe.Pointer)(a.at(i)), s.imm)))
	}
}

func loadIndirect(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		copied := s.pool.alloc(1)
		s.pool.move(copied, unsafe.Add(get[unsafe.Pointer](a, i), s.imm), 1)
		set(r, i, copied)
	}
}

// Store writes its second argument to the cell at its offset from a pointer that is not nil.
func Store(c Cell) *Op {
	o := &Op{Name: "store", Flags: Writes, Imm: c.Offset, Type: c.Type, Run: c.mover().store}
	if c.Indirect() {
		o.Run = storeIndirect
	}
	return o
}

func store[T any](s *Site, sel []int32) {
	a, b, offset := s.a.lanes(), s.b.lanes(), s.imm
	for _, i := range sel {
		*(*T)(unsafe.Add(*(*unsafe.Pointer)(a.at(i)), offset)) = *(*T)(b.at(i))
	}
}

func storeNarrow[T anyNumber, R number](s *Site, sel []int32) {
	a, b := s.a.lanes(), s.b.lanes()
	for _, i := range sel {
		*(*T)(unsafe.Add(*(*unsafe.Pointer)(a.at(i)), s.imm)) = T(*(*R)(b.at(i)))
	}
}

func storeIndirect(s *Site, sel []int32) {
	a, b := s.a.lanes(), s.b.lanes()
	for _, i := range sel {
		s.pool.move(unsafe.Add(get[unsafe.Pointer](a, i), s.imm), get[unsafe.Pointer](b, i), 1)
	}
}

// Element is Index and then Load, of a cell that is not Indirect, in a slice of elem.
func Element(elem reflect.Type, c Cell) *Op {
	return &Op{Name: "element", Out: []Class{c.Class}, Flags: Reads | Panics, Imm: c.Offset, Type: elem, Run: c.mover().element}
}

func element[T any](s *Site, sel []int32) {
	a, b, r := s.binary()
	size, offset := s.size, s.imm
	for _, i := range sel {
		*(*T)(r.at(i)) = *(*T)(unsafe.Add((*Header)(a.at(i)).index(*(*int)(b.at(i)), size), offset))
	}
}

func elementNarrow[T anyNumber, R number](s *Site, sel []int32) {
	a, b, r := s.binary()
	for _, i := range sel {
		*(*R)(r.at(i)) = R(*(*T)(unsafe.Add((*Header)(a.at(i)).index(*(*int)(b.at(i)), s.size), s.imm)))
	}
}

// Alloc gives a pointer to a new zero value of type t.
func Alloc(t reflect.Type) *Op {
	return &Op{Name: "alloc", Out: []Class{Pointer}, Flags: Fresh, Type: t, Run: alloc}
}

func alloc(s *Site, sel []int32) {
	r := s.r.lanes()
	for _, i := range sel {
		set(r, i, s.pool.alloc(1))
	}
}

// AllocOnHeap is Alloc for the contents of an interface, which copies of the interface share.
//
//go:noinline
func AllocOnHeap(t reflect.Type) *Op {
	return &Op{Name: "alloc", Out: []Class{Pointer}, Flags: Fresh, Type: t, Run: func(s *Site, sel []int32) {
		for _, i := range sel {
			set(s.r.lanes(), i, s.pool.onHeap(1))
		}
	}}
}

// Offset moves a pointer that is not nil by n bytes.
func Offset(n int) *Op { return &Op{Name: "offset", Out: []Class{Pointer}, Imm: n, Run: offset} }

func offset(s *Site, sel []int32) {
	a, r := s.unary()
	for _, i := range sel {
		set(r, i, unsafe.Add(get[unsafe.Pointer](a, i), s.imm))
	}
}

// CheckNil panics if a pointer, or the first word of an interface, is nil.
func CheckNil() *Op { return plain("checkNil", Panics, checkNil) }

func checkNil(s *Site, sel []int32) {
	a := s.a.lanes()
	for _, i := range sel {
		if get[unsafe.Pointer](a, i) == nil {
			panic(value.NilDereference)
		}
	}
}
