// Package op is the table of operations of which compiled functions are made.
//
// Each operation is written once, as a loop over the selected lanes of its
// registers. The vector back end gives every row of a batch a lane. The row back
// end uses one lane, and so does a value that is the same in every row: its
// register has a stride of zero.
//
// A function that holds a kernel as a literal is marked go:noinline. Inlining would copy
// the literal, and Go inlines nothing into such a copy, which makes its loop several times slower.
package op

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// Class is what a register holds. Integers of every size are widened to Int, and
// float32 to Float. Maps, functions and channels are Pointers. Structs are split by field.
type Class uint8

// The classes.
const (
	Bool Class = iota
	Int
	Float
	String
	Pointer
	Slice
	Interface
	Time
)

// Header is a slice of any element type.
type Header struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// Words is a value of any interface type.
type Words struct {
	Type, Data unsafe.Pointer
}

// Type returns the Go type of one lane.
func (c Class) Type() reflect.Type {
	return reflect.TypeOf(c.Zero())
}

// Zero returns the zero value of one lane.
func (c Class) Zero() any {
	return [...]any{false, 0, 0.0, "", unsafe.Pointer(nil), Header{}, Words{}, time.Time{}}[c]
}

// ClassOf returns the class whose lanes have the type of v.
func ClassOf(v any) Class {
	for c := range Time + 1 {
		if c.Type() == reflect.TypeOf(v) {
			return c
		}
	}
	panic("no register holds a " + reflect.TypeOf(v).String())
}

func classFor[T any]() Class {
	return CellsOf(reflect.TypeFor[T]())[0].Class
}

// Flags say what an optimiser may not do with an operation.
type Flags uint8

// The flags.
const (
	Panics Flags = 1 << iota // it runs even if nothing reads its results
	Writes                   // it changes memory or the world, once for each row
	Reads                    // its results depend on memory that may change
	Fresh                    // its results are new memory, which rows may not share
	Costly                   // it takes longer than looking its results up
	Impure                   // it may depend on more than its arguments, or change more than what they point to

	// Opaque describes a call of which nothing is known.
	Opaque = Panics | Writes | Reads | Fresh | Costly | Impure
)

// Op is an operation. Two with the same Name, Imm and Type do the same thing.
// It has one of Run, Start, Test and StartTest.
type Op struct {
	Name  string
	Out   []Class
	Flags Flags
	// Imm is an offset or a count that is fixed at compile time.
	Imm int
	// Type is the type of what the operation loads, stores, indexes or allocates.
	Type reflect.Type

	Run Kernel
	// Start makes a kernel that has state of its own, for one task.
	Start func(*Task) Kernel
	// Test is the form of an operation whose one result is a Bool that branches can use directly.
	Test      Test
	StartTest func(*Task) Test
	// Marks says that the Test compares numbers, and that Site.Mark is quick if only one of them varies.
	Marks bool
}

// Is reports whether o has any of the flags.
func (o *Op) Is(flags Flags) bool { return o.Flags&flags != 0 }

// With returns a copy of o that has other flags.
func (o *Op) With(flags Flags) *Op {
	changed := *o
	changed.Flags = flags
	return &changed
}

// Kernel carries out an operation on the selected lanes. It reads a lane's
// arguments before it writes that lane's results, as they may share registers.
type Kernel func(s *Site, sel []int32)

// Test deals the selected lanes out to a Fork, and returns how many went to Yes.
type Test func(s *Site, sel []int32, f Fork) int

// A Test that sends every lane the same way may say so instead of dealing.
const (
	AllYes = math.MaxInt
	AllNo  = -1
)

// Fork holds two lists of lanes, each with room for all that are being dealt.
type Fork struct {
	Yes, No *int32
}

// deal puts the k-th lane on both lists, which needs no branch, and returns the new length of Yes.
func (f Fork) deal(k, yes int, lane int32, taken bool) int {
	*(*int32)(unsafe.Add(unsafe.Pointer(f.Yes), 4*yes)) = lane
	*(*int32)(unsafe.Add(unsafe.Pointer(f.No), 4*(k-yes))) = lane
	return yes + count(taken)
}

// after returns the room that is left once some lanes have been dealt, of which yes went to Yes.
func (f Fork) after(dealt, yes int) Fork {
	return Fork{(*int32)(unsafe.Add(unsafe.Pointer(f.Yes), 4*yes)), (*int32)(unsafe.Add(unsafe.Pointer(f.No), 4*(dealt-yes)))}
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Reg is a register: a value for each lane, Stride bytes apart.
type Reg struct {
	Data   unsafe.Pointer
	Stride uintptr
	// Column is the vector that the register views, if it holds an argument of the vector back end.
	Column *column.Vector
}

// NewReg returns a register of zero values. With one lane, that lane stands for all.
func NewReg(c Class, lanes int) *Reg {
	t := c.Type()
	if lanes == 1 {
		return &Reg{Data: reflect.New(t).UnsafePointer()}
	}
	return &Reg{Data: reflect.MakeSlice(reflect.SliceOf(t), lanes, lanes).UnsafePointer(), Stride: t.Size()}
}

// Set sets the first lane to v, which has the Type of a class.
func (r *Reg) Set(v any) {
	reflect.NewAt(reflect.TypeOf(v), r.Data).Elem().Set(reflect.ValueOf(v))
}

// At returns the address of a lane.
func (r *Reg) At(lane int32) unsafe.Pointer { return r.lanes().at(lane) }

// lanes is the part of a Reg that a loop keeps in machine registers.
type lanes struct {
	data   unsafe.Pointer
	stride uintptr
}

func (r *Reg) lanes() lanes { return lanes{r.Data, r.Stride} }

func (l lanes) at(i int32) unsafe.Pointer { return unsafe.Add(l.data, uintptr(i)*l.stride) }

func get[T any](l lanes, i int32) T { return *(*T)(l.at(i)) }

func set[T any](l lanes, i int32, v T) { *(*T)(l.at(i)) = v }

// Site is one use of an operation, bound to the registers of one task.
type Site struct {
	Run  Kernel
	Test Test
	Task *Task
	In   []*Reg
	Out  []*Reg
	// OnlyYes says that nothing reads the lanes which the Test deals to No, so it need not write them.
	OnlyYes bool

	a, b, r *Reg // the first of In and Out, a load nearer
	imm     int
	size    int      // of the operation's Type
	pool    *pool    // of the operation's Type, if it allocates or copies
	lists   []int32  // for scratch
	bits    []uint64 // what Mark is filling
}

// Bind returns a Site for o. Its Run is set even if o is a Test.
func (o *Op) Bind(t *Task, in, out []*Reg) *Site {
	s := &Site{Run: o.Run, Test: o.Test, Task: t, In: in, Out: out, imm: o.Imm}
	if len(in) > 0 {
		s.a = in[0]
	}
	if len(in) > 1 {
		s.b = in[1]
	}
	if len(out) > 0 {
		s.r = out[0]
	}
	if o.Type != nil {
		s.size = int(o.Type.Size())
		if o.Is(Fresh | Writes) {
			s.pool = t.pool(o.Type)
		}
	}
	switch {
	case o.Start != nil:
		s.Run = o.Start(t)
	case o.StartTest != nil:
		s.Run, s.Test = testAsValue, o.StartTest(t)
	case o.Run == nil:
		s.Run = testAsValue
	}
	return s
}

func (s *Site) unary() (a, r lanes) { return s.a.lanes(), s.r.lanes() }

func (s *Site) binary() (a, b, r lanes) { return s.a.lanes(), s.b.lanes(), s.r.lanes() }

func testAsValue(s *Site, sel []int32) {
	yes, no := s.fork(sel)
	mark(s.r, yes, no)
}

// scratch returns two lists with room for n lanes.
func (s *Site) scratch(n int) (first, second []int32) {
	s.lists = column.Scratch(s.lists, 2*n)
	return s.lists[:n], s.lists[n:]
}

// fork returns the lanes that pass the Site's Test, and the others. Both die at its next call.
func (s *Site) fork(sel []int32) (yes, no []int32) {
	yes, no = s.scratch(len(sel))
	switch n := s.Test(s, sel, Fork{&yes[0], &no[0]}); n {
	case AllYes:
		return sel, nil
	case AllNo:
		return nil, sel
	default:
		return yes[:n], no[:len(sel)-n]
	}
}

// mark sets a Bool register from the two lists of a Fork.
func mark(to *Reg, yes, no []int32) {
	r := to.lanes()
	for _, i := range yes {
		set(r, i, true)
	}
	for _, i := range no {
		set(r, i, false)
	}
}

func plain(name string, flags Flags, run Kernel, out ...Class) *Op {
	return &Op{Name: name, Flags: flags, Run: run, Out: out}
}

func test(name string, flags Flags, t Test) *Op {
	return &Op{Name: name, Flags: flags, Test: t, Out: []Class{Bool}}
}

func numberTest(name string, t Test) *Op {
	return &Op{Name: name, Test: t, Marks: true, Out: []Class{Bool}}
}

// apply1 and apply2 make an operation of a function, at the price of a call for each lane.
//
//go:noinline
func apply1[A, R any](name string, flags Flags, f func(A) R) *Op {
	return plain(name, flags, func(s *Site, sel []int32) {
		a, r := s.unary()
		for _, i := range sel {
			set(r, i, f(get[A](a, i)))
		}
	}, classFor[R]())
}

//go:noinline
func apply2[A, B, R any](name string, flags Flags, f func(A, B) R) *Op {
	return plain(name, flags, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		for _, i := range sel {
			set(r, i, f(get[A](a, i), get[B](b, i)))
		}
	}, classFor[R]())
}
