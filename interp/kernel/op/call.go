package op

import (
	"reflect"
	"runtime"
	"slices"
	"time"
	"unsafe"
)

// Reflect makes an operation of a function over whole values. It is the slow way that serves any type.
func Reflect(name string, flags Flags, in, out []reflect.Type, f func([]reflect.Value) []reflect.Value) *Op {
	params, results := layoutsOf(in), layoutsOf(out)
	return &Op{Name: name, Flags: flags, Out: Classes(out...), Start: func(*Task) Kernel {
		return func(s *Site, sel []int32) {
			args := make([]reflect.Value, len(params))
			for _, i := range sel {
				s.Task.Poll()
				regs := s.In
				for k, l := range params {
					args[k], regs = l.Get(regs, i)
				}
				regs = s.Out
				for k, v := range f(args) {
					regs = results[k].Put(regs, i, v)
				}
			}
		}
	}}
}

func layoutsOf(types []reflect.Type) []Layout {
	layouts := make([]Layout, len(types))
	for k, t := range types {
		layouts[k] = LayoutOf(t)
	}
	return layouts
}

// Call calls the func value in its first argument, which is not nil and has the type t.
// Narrow results have yet to be narrowed.
func Call(name string, flags Flags, t reflect.Type) *Op {
	in, out := slices.Collect(t.Ins()), slices.Collect(t.Outs())
	if words, ok := argumentWords(in); ok && inRegisters(out) {
		if run := commonCall(signatureOf(in) + ":" + signatureOf(out)); run != nil {
			return plain(name, flags, run, Classes(out...)...)
		}
		if run := directCall(Classes(out...)); run != nil {
			return &Op{Name: name, Flags: flags, Out: Classes(out...), Start: func(*Task) Kernel {
				return func(s *Site, sel []int32) { run(s, sel, words) }
			}}
		}
	}
	return Reflect(name, flags, append([]reflect.Type{t}, in...), out, func(args []reflect.Value) []reflect.Value {
		if t.IsVariadic() {
			return args[0].CallSlice(args[1:])
		}
		return args[0].Call(args[1:])
	})
}

// On amd64 and arm64, Go passes the words of a function's arguments in integer registers
// and its floats in others, each in order, whatever their types. So one signature can call
// any function whose arguments fit, at a twentieth of the cost of reflection. The pointers
// among the words stay reachable from the lanes, and results keep their types.
const (
	integerRegisters = 9
	floatRegisters   = 3
)

// arguments says where the words of a call's arguments are in its registers, in the order of the machine's.
type arguments struct {
	integers, floats []argumentWord
	bools            uint // a bit for each of integers that is a single byte
}

type argumentWord struct {
	reg, offset int
}

func inRegisters(types []reflect.Type) bool {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return false
	}
	for _, t := range types {
		if slices.ContainsFunc(CellsOf(t), func(c Cell) bool { return c.Indirect() || c.Type.Kind() == reflect.Float32 }) {
			return false
		}
	}
	return true
}

func argumentWords(in []reflect.Type) (*arguments, bool) {
	a := &arguments{}
	for k, c := range Classes(in...) {
		switch c {
		case Float:
			a.floats = append(a.floats, argumentWord{k + 1, 0})
			continue
		case Bool:
			a.bools |= 1 << len(a.integers)
		}
		for offset := 0; offset < int(c.Type().Size()); offset += wordSize {
			a.integers = append(a.integers, argumentWord{k + 1, offset})
		}
	}
	return a, inRegisters(in) && len(a.integers) <= integerRegisters && len(a.floats) <= floatRegisters
}

type caller func(s *Site, sel []int32, words *arguments)

// signatureOf has a letter for each cell.
func signatureOf(types []reflect.Type) string {
	var letters []byte
	for _, c := range Classes(types...) {
		letters = append(letters, "BIFSPLET"[c])
	}
	return string(letters)
}

// commonCall returns a kernel that has no words to gather, for the signatures that rows call most.
func commonCall(signature string) Kernel {
	type pointer = unsafe.Pointer
	return map[string]Kernel{
		"F:F": call1[float64, float64], "FF:F": call2[float64, float64, float64], "I:I": call1[int, int], "I:F": call1[int, float64],
		"S:S": call1[string, string], "S:I": call1[string, int], "SI:I": call2[string, int, int], "SI:B": call2[string, int, bool],
		"SS:S": call2[string, string, string], "SS:I": call2[string, string, int], "SS:B": call2[string, string, bool],
		"T:I": call1[time.Time, int], "T:B": call1[time.Time, bool], "T:T": call1[time.Time, time.Time], "TI:T": call2[time.Time, int, time.Time],
		"TT:B": call2[time.Time, time.Time, bool], "TT:I": call2[time.Time, time.Time, int],
		"P:S": call1[pointer, string], "P:I": call1[pointer, int], "PS:S": call2[pointer, string, string],
	}[signature]
}

func call1[A, R any](s *Site, sel []int32) {
	f, a, r := s.binary()
	for _, i := range sel {
		*(*R)(r.at(i)) = (*(*func(A) R)(f.at(i)))(*(*A)(a.at(i)))
	}
}

func call2[A, B, R any](s *Site, sel []int32) {
	f, a, r := s.binary()
	b := s.In[2].lanes()
	for _, i := range sel {
		*(*R)(r.at(i)) = (*(*func(A, B) R)(f.at(i)))(*(*A)(a.at(i)), *(*B)(b.at(i)))
	}
}

// none stands for a result that a function does not have.
type none = struct{}

func directCall(results []Class) caller {
	switch {
	case len(results) == 0:
		return callAs[none, none, none, none]
	case slices.Equal(results, []Class{Int, Int, Int}):
		return callAs[int, int, int, none]
	case slices.Equal(results, []Class{String, String, Interface}):
		return callAs[string, string, Words, none]
	case slices.Equal(results, []Class{Int, Int, Pointer}): // netip.Addr
		return callAs[int, int, unsafe.Pointer, none]
	case slices.Equal(results, []Class{Int, Int, Pointer, Interface}):
		return callAs[int, int, unsafe.Pointer, Words]
	case len(results) > 2:
		return nil
	}
	return [...]func([]Class) caller{
		Bool: directCallOf[bool], Int: directCallOf[int], Float: directCallOf[float64], String: directCallOf[string],
		Pointer: directCallOf[unsafe.Pointer], Slice: directCallOf[Header], Interface: directCallOf[Words], Time: directCallOf[time.Time],
	}[results[0]](results[1:])
}

func directCallOf[A any](rest []Class) caller {
	if len(rest) == 0 {
		return callAs[A, none, none, none]
	}
	return map[Class]caller{Bool: callAs[A, bool, none, none], Int: callAs[A, int, none, none], Interface: callAs[A, Words, none, none]}[rest[0]]
}

func callAs[A, B, C, D any](s *Site, sel []int32, words *arguments) {
	type signature = func(_, _, _, _, _, _, _, _, _ uintptr, _, _, _ float64) (A, B, C, D)
	var storage [integerRegisters]lanes
	sources := storage[:len(words.integers)]
	for k, w := range words.integers {
		sources[k] = lanes{unsafe.Add(s.In[w.reg].Data, w.offset), s.In[w.reg].Stride}
	}
	var n [integerRegisters]uintptr
	var x [floatRegisters]float64
	for _, i := range sel {
		s.Task.Poll()
		for k, source := range sources {
			if words.bools>>k&1 != 0 {
				n[k] = uintptr(*(*byte)(source.at(i)))
			} else {
				n[k] = *(*uintptr)(source.at(i))
			}
		}
		for k, w := range words.floats {
			x[k] = *(*float64)(s.In[w.reg].At(i))
		}
		a, b, c, d := (*(*signature)(s.a.At(i)))(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], x[0], x[1], x[2])
		if unsafe.Sizeof(a) > 0 {
			*(*A)(s.r.At(i)) = a
		}
		if unsafe.Sizeof(b) > 0 {
			*(*B)(s.Out[1].At(i)) = b
		}
		if unsafe.Sizeof(c) > 0 {
			*(*C)(s.Out[2].At(i)) = c
		}
		if unsafe.Sizeof(d) > 0 {
			*(*D)(s.Out[3].At(i)) = d
		}
	}
}

// Panic is the built-in panic.
//
//go:noinline
func Panic() *Op {
	return plain("panic", Panics|Writes, func(s *Site, sel []int32) { panic(get[any](s.a.lanes(), sel[0])) })
}
