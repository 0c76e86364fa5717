package value

import (
	"go/types"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/gospark/gospark/interp/value/native"
)

// Iface is a value of any interface type, as it lies in memory. It is nil if Tab is.
type Iface struct {
	Tab  unsafe.Pointer // a type word if the interface type has no methods, and an itab if it has
	Data unsafe.Pointer // the value if it is pointer-shaped, and else its address
}

// InterfaceType moves values in and out of one interface type.
type InterfaceType struct {
	Go    reflect.Type
	empty bool
}

// Interface returns the operations of the interface type t.
func (u *Universe) Interface(t types.Type) InterfaceType { return interfaceType(u.Erase(t)) }

func interfaceType(rt reflect.Type) InterfaceType { return InterfaceType{rt, rt.NumMethod() == 0} }

// Any returns what x holds.
func (t InterfaceType) Any(x Iface) any {
	if !t.empty && x.Tab != nil {
		x.Tab = native.ConcreteWord(x.Tab)
	}
	return *(*any)(unsafe.Pointer(&x))
}

// From puts v in the interface. The result is nil if v is, or if it lacks a method.
func (t InterfaceType) From(v any) Iface {
	x := *(*Iface)(unsafe.Pointer(&v))
	if !t.empty && x.Tab != nil {
		if x.Tab = native.Itab(t.Go, x.Tab); x.Tab == nil {
			return Iface{}
		}
	}
	return x
}

// MethodIndex returns the number by which native.MethodAt knows a method.
func (t InterfaceType) MethodIndex(name string) int {
	method, _ := t.Go.MethodByName(name)
	return method.Index
}

// Concrete moves values of one type in and out of interfaces.
type Concrete struct {
	// Go is the type's stable form.
	Go reflect.Type
	// Direct is true if Iface.Data is the value itself.
	Direct bool

	universe *Universe
	source   types.Type
	current  atomic.Pointer[dynamicType]
}

type dynamicType struct {
	word       unsafe.Pointer
	generation int64
}

// Concrete returns the operations of a type that is no interface.
func (u *Universe) Concrete(t types.Type) *Concrete {
	rt := u.Erase(t)
	return &Concrete{Go: rt, Direct: native.IsDirect(rt), universe: u, source: t}
}

// Word returns the type word of the type's present dynamic form.
func (c *Concrete) Word() unsafe.Pointer {
	current, generation := c.current.Load(), c.universe.generation.Load()
	if current == nil || current.generation != generation {
		current = &dynamicType{native.Word(c.universe.Dynamic(c.source)), generation}
		c.current.Store(current)
	}
	return current.word
}

// Box returns an interface that holds a copy of the value at p.
func (c *Concrete) Box(p unsafe.Pointer) any {
	x := Iface{Tab: c.Word()}
	if c.Direct {
		x.Data = *(*unsafe.Pointer)(p)
	} else {
		copied := reflect.NewAt(c.Go, p).Elem().Interface()
		x.Data = (*Iface)(unsafe.Pointer(&copied)).Data
	}
	return *(*any)(unsafe.Pointer(&x))
}

// Holds reports whether v is of this type.
func (c *Concrete) Holds(v any) bool {
	word := c.Word()
	return wordOf(v) == word || wordOf(c.universe.Current(v)) == word
}

// Unbox returns the address of the value in v, which Holds. The value must not be changed.
func (c *Concrete) Unbox(v any) unsafe.Pointer {
	data := (*Iface)(unsafe.Pointer(&v)).Data
	if c.Direct {
		return unsafe.Pointer(new(data))
	}
	return data
}

func wordOf(v any) unsafe.Pointer { return (*Iface)(unsafe.Pointer(&v)).Tab }
