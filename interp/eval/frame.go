package eval

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// frame is one call. Frames are reused, so a register holds rubbish until it is written.
type frame struct {
	registers []unsafe.Pointer
	position  token.Pos // being executed
	thread    *thread
	caller    *frame

	returned    bool
	results     []operand
	recoverable *panicking
	deferred    []func()
	named       []unsafe.Pointer // the results of a function that defers

	inYaegi yaegiFrame // has the same registers
}

// operand says where a value lies: in a register, or for a constant at a fixed address.
type operand struct {
	fixed    unsafe.Pointer
	register int
	offset   uintptr
}

// frameRegister holds the address of the frame itself.
const frameRegister = 0

func (f *frame) at(o operand) unsafe.Pointer {
	if o.fixed != nil {
		return o.fixed
	}
	return unsafe.Add(f.registers[o.register], o.offset)
}

// in views an operand as a T.
func in[T any](f *frame, o operand) *T { return (*T)(f.at(o)) }

func (o operand) plus(offset uintptr) operand {
	if o.fixed != nil {
		return operand{fixed: unsafe.Add(o.fixed, offset)}
	}
	return operand{register: o.register, offset: o.offset + offset}
}

// action is something that the host does for yaegi.
type action struct {
	run      func(*frame)
	position token.Pos
}

func (f *frame) perform(actions []action) {
	for _, a := range actions {
		f.position = a.position
		a.run(f)
	}
}

// mover copies values of one shape.
type mover func(to, from unsafe.Pointer)

func moveAs[T any](to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }

func moverOf(shape reflect.Type) mover {
	switch shape {
	case reflect.TypeFor[int](), reflect.TypeFor[int64](), reflect.TypeFor[uint64](), reflect.TypeFor[float64]():
		return moveAs[uint64]
	case reflect.TypeFor[bool](), reflect.TypeFor[byte]():
		return moveAs[byte]
	case reflect.TypeFor[string]():
		return moveAs[string]
	case reflect.TypeFor[unsafe.Pointer]():
		return moveAs[unsafe.Pointer]
	case reflect.TypeFor[slice]():
		return moveAs[slice]
	case reflect.TypeFor[value.Iface]():
		return moveAs[value.Iface]
	}
	word := native.Word(shape)
	return func(to, from unsafe.Pointer) { native.Move(word, to, from) }
}

func notNil(p unsafe.Pointer) unsafe.Pointer {
	if p == nil {
		panic(value.NilDereference)
	}
	return p
}
