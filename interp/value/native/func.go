package native

import (
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A method table holds bare code addresses, and so cannot hold closures. The assembly has
// a row of entry points instead, of which number i jumps to the closure in entryTargets[i].
const (
	entryCount = 1 << 14
	entrySize  = 16
)

// This state belongs to the process, as the code that reads it does.
var (
	entryTargets [entryCount]unsafe.Pointer
	entriesUsed  atomic.Int64
)

// Implemented in assembly. entries and forward are jumped to, never called.
func entries() //nolint:unused
func forward() //nolint:unused
func entriesAddress() unsafe.Pointer
func forwardAddress() unsafe.Pointer

// Goroutine returns a number that no other running goroutine has.
func Goroutine() uintptr

// Func is a func value of any type, as it lies in memory.
type Func = unsafe.Pointer

// FuncOf returns the func value that v holds.
func FuncOf(v reflect.Value) Func {
	boxed := v.Interface()
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1]
}

// FuncAs returns f as a value of type t, whose operands must be laid out as f's are.
func FuncAs(f Func, t reflect.Type) reflect.Value {
	return reflect.ValueOf(*(*any)(unsafe.Pointer(&[2]unsafe.Pointer{Word(t), f})))
}

// Entry is the code address of a method.
type Entry int32

// NewEntry gives f an address for method tables.
func NewEntry(f Func) (Entry, error) {
	i := entriesUsed.Add(1) - 1
	if i >= entryCount {
		return 0, errors.New("this process has declared too many methods; restart the shell to declare more")
	}
	atomic.StorePointer(&entryTargets[i], f)
	return Entry(pin(unsafe.Add(entriesAddress(), i*entrySize))), nil
}

// labelled is a func value that forwards every call to its target.
type labelled struct {
	code   uintptr
	target Func
	label  any
}

// Label returns a func value that behaves as f does, and from which LabelOf recovers label.
func Label(f Func, label any) Func {
	return Func(&labelled{uintptr(forwardAddress()), f, label})
}

// LabelOf returns the label of f, or nil if it has none.
func LabelOf(f Func) any {
	if f == nil || *(*uintptr)(f) != uintptr(forwardAddress()) {
		return nil
	}
	return (*labelled)(f).label
}

// itab is the first word of a non-empty interface.
type itab struct {
	iface, concrete unsafe.Pointer
	hash            uint32
	methods         [1]uintptr
}

// ConcreteWord returns the type word behind the first word of a non-empty interface.
func ConcreteWord(tab unsafe.Pointer) unsafe.Pointer { return (*itab)(tab).concrete }

// MethodAt returns method i of the non-empty interface whose first word is tab. It takes the second word, and then the arguments.
func MethodAt(tab unsafe.Pointer, i int) Func {
	return unsafe.Add(tab, unsafe.Offsetof(itab{}.methods)+uintptr(i)*wordSize)
}

//go:linkname getitab runtime.getitab
func getitab(iface, concrete unsafe.Pointer, mayFail bool) unsafe.Pointer

// Itab returns the first word of the non-empty interface type iface when it holds
// the type whose word is given, or nil if that type does not implement it.
func Itab(iface reflect.Type, concrete unsafe.Pointer) unsafe.Pointer {
	return getitab(Word(iface), concrete, true)
}
