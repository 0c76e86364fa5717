package vm

import (
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/gospark/gospark/interp/kernel/op"
	"github.com/gospark/gospark/interp/value"
)

// Routine is a function that is called rather than inlined. It runs in the row back end.
// Its inputs are the cells of its bindings, then those of its parameters.
type Routine struct {
	Program func() *Program
	// Pure is true if its results depend on nothing but its inputs and what they point to.
	Pure bool
}

// maxDepth bounds recursion, each level of which holds a Frame.
const maxDepth = 20_000

// activations holds one task's idle frames of a routine.
type activations struct {
	task    *op.Task
	routine *Routine
	idle    []*Frame
}

func (r *Routine) activations(t *op.Task) *activations {
	a := op.Shared[activations](t, r)
	a.task, a.routine = t, r
	return a
}

func (a *activations) enter() (f *Frame) {
	a.task.Poll()
	if a.task.Depth++; a.task.Depth > maxDepth {
		panic(value.RuntimeError("stack overflow: calls are nested too deeply"))
	}
	if len(a.idle) == 0 {
		return a.routine.Program().Bind(a.task, 1)
	}
	f, a.idle = a.idle[len(a.idle)-1], a.idle[:len(a.idle)-1]
	return f
}

func (a *activations) leave(f *Frame) {
	a.task.Depth--
	a.idle = append(a.idle, f)
}

// Call returns the operation that calls r, and gives results of the given classes.
//
//go:noinline
func (r *Routine) Call(results []op.Class) *op.Op {
	return &op.Op{Name: "call routine", Flags: op.Opaque, Out: results, Start: func(t *op.Task) op.Kernel {
		calls := r.activations(t)
		return func(s *op.Site, sel []int32) {
			for _, i := range sel {
				f := calls.enter()
				for k, arg := range s.In {
					f.Inputs[k].Data = arg.At(i)
				}
				f.RunRow()
				for k, c := range results {
					c.Move(s.Out[k].At(i), f.Results[k].Data)
				}
				calls.leave(f)
			}
		}
	}}
}

// AsString returns the operation that prints a value of type t as package fmt does, given that r is
// its String method. If that panics, it leaves the value to package fmt, which prints the panic.
//
//go:noinline
func (r *Routine) AsString(verb string, t reflect.Type) *op.Op {
	o, layout := r.Call([]op.Class{op.String}), op.LayoutOf(t)
	start := o.Start
	o.Name, o.Flags = fmt.Sprintf("string %p%s", r, verb), op.Reads|op.Costly|op.Fresh
	if !r.Pure {
		o.Flags |= op.Impure
	}
	o.Start = func(task *op.Task) op.Kernel {
		call := start(task)
		one := func(s *op.Site, lane []int32) {
			defer func(depth int) {
				if recover() != nil {
					task.Depth = depth
					v, _ := layout.Get(s.In, lane[0])
					*(*string)(s.Out[0].At(lane[0])) = fmt.Sprintf(verb, v.Interface())
				}
			}(task.Depth)
			call(s, lane)
		}
		return func(s *op.Site, sel []int32) {
			for k := range sel {
				one(s, sel[k:k+1])
			}
		}
	}
	return o
}

// closure is a routine with its bindings. It may be called only on its task's goroutine.
type closure struct {
	*activations
	bindings []*op.Reg
}

// Closure returns the operation that makes a Go func of type t from r and its bindings, which have
// the given classes. If those are fixed for the whole task, one func serves all its rows.
//
//go:noinline
func (r *Routine) Closure(t reflect.Type, bindings []op.Class, fixed bool) *op.Op {
	o := &op.Op{Name: "closure for a row", Flags: op.Fresh, Out: []op.Class{op.Pointer}}
	adapt := adapter(t)
	if fixed {
		o.Name, o.Flags = fmt.Sprintf("closure %p", r), op.Reads
		if r.Pure && t.NumIn() == 1 && t.In(0).Kind() == reflect.Int32 && t.NumOut() == 1 {
			adapt = remembering(t.Out(0).Kind(), adapt)
		}
	}
	o.Start = func(task *op.Task) op.Kernel {
		calls := r.activations(task)
		var made unsafe.Pointer
		return func(s *op.Site, sel []int32) {
			for _, i := range sel {
				if made == nil || !fixed {
					c := closure{calls, make([]*op.Reg, len(bindings))}
					for k, class := range bindings {
						c.bindings[k] = op.NewReg(class, 1)
						class.Move(c.bindings[k].Data, s.In[k].At(i))
					}
					made = adapt(c)
				}
				*(*unsafe.Pointer)(s.Out[0].At(i)) = made
			}
		}
	}
	return o
}

// remembering makes a pure function of a rune, as package strings takes, run once for each ASCII character.
func remembering(result reflect.Kind, adapt func(closure) unsafe.Pointer) func(closure) unsafe.Pointer {
	switch result {
	case reflect.Bool:
		return func(c closure) unsafe.Pointer { return rememberASCII[bool](adapt(c)) }
	case reflect.Int32:
		return func(c closure) unsafe.Pointer { return rememberASCII[rune](adapt(c)) }
	}
	return adapt
}

func rememberASCII[R any](code unsafe.Pointer) unsafe.Pointer {
	f := *(*func(rune) R)(unsafe.Pointer(&code))
	var known [utf8.RuneSelf]bool
	var results [utf8.RuneSelf]R
	return funcPointer(func(c rune) R {
		if uint32(c) >= utf8.RuneSelf {
			return f(c)
		}
		if !known[c] {
			results[c] = f(c)
			known[c] = true
		}
		return results[c]
	})
}

// enter returns a frame, and the inputs that are left for the arguments, which have storage.
func (c closure) enter(params []op.Class) (*Frame, []*op.Reg) {
	f := c.activations.enter()
	for k, binding := range c.bindings {
		f.Inputs[k].Data = binding.Data
	}
	if f.arguments == nil {
		for _, class := range params {
			f.arguments = append(f.arguments, op.NewReg(class, 1))
		}
	}
	for k, arg := range f.arguments {
		f.Inputs[len(c.bindings)+k].Data = arg.Data
	}
	return f, f.arguments
}

// adapter returns a way to make a func of type t that calls a closure. The callbacks
// of sorting and of package strings avoid reflection.
func adapter(t reflect.Type) func(closure) unsafe.Pointer {
	in, out := slices.Collect(t.Ins()), slices.Collect(t.Outs())
	switch shape(in) + shape(out) {
	case "I B ":
		return adapt1[int, bool](op.Int)
	case "I I ":
		return adapt1[int, int](op.Int)
	case "S B ":
		return adapt1[string, bool](op.String)
	case "S S ":
		return adapt1[string, string](op.String)
	case "II B ":
		return adapt2[int, bool](op.Int)
	case "II I ":
		return adapt2[int, int](op.Int)
	case "SS I ":
		return adapt2[string, int](op.String)
	}
	params := op.Classes(in...)
	layouts := make([]op.Layout, 0, len(in)+len(out))
	for _, t := range slices.Concat(in, out) {
		layouts = append(layouts, op.LayoutOf(t))
	}
	return func(c closure) unsafe.Pointer {
		return op.Lanes(reflect.MakeFunc(t, func(args []reflect.Value) []reflect.Value {
			f, regs := c.enter(params)
			for k, arg := range args {
				regs = layouts[k].Put(regs, 0, arg)
			}
			f.RunRow()
			results, regs := make([]reflect.Value, len(out)), f.Results
			for k := range results {
				results[k], regs = layouts[len(in)+k].Get(regs, 0)
			}
			c.leave(f)
			return results
		}))[0].(unsafe.Pointer)
	}
}

// shape has a letter for each type. Integers of all sizes travel alike in machine
// registers, and a routine narrows its own arguments.
func shape(types []reflect.Type) string {
	letters := ""
	for _, t := range types {
		switch k := t.Kind(); {
		case k == reflect.Bool:
			letters += "B"
		case k <= reflect.Uintptr:
			letters += "I"
		case k == reflect.String:
			letters += "S"
		default:
			letters += "?"
		}
	}
	return letters + " "
}

func adapt1[A, R any](class op.Class) func(closure) unsafe.Pointer {
	params := []op.Class{class}
	return func(c closure) unsafe.Pointer {
		return funcPointer(func(a A) R {
			f, args := c.enter(params)
			*(*A)(args[0].Data) = a
			return finish[R](c, f)
		})
	}
}

func adapt2[A, R any](class op.Class) func(closure) unsafe.Pointer {
	params := []op.Class{class, class}
	return func(c closure) unsafe.Pointer {
		return funcPointer(func(a, b A) R {
			f, args := c.enter(params)
			*(*A)(args[0].Data), *(*A)(args[1].Data) = a, b
			return finish[R](c, f)
		})
	}
}

func finish[R any](c closure, f *Frame) R {
	f.RunRow()
	c.leave(f)
	return *(*R)(f.Results[0].Data)
}

func funcPointer[F any](f F) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&f)) }
