package eval

import (
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
)

// This file has the instructions on slices, arrays and strings.

func makeSlice(t reflect.Type) func(length, capacity int) slice {
	size := t.Elem().Size()
	return func(length, capacity int) slice {
		value.CheckMake(length, capacity, size)
		value.CheckAllocation(capacity, size)
		return slice{Data: reflect.MakeSlice(t, length, capacity).UnsafePointer(), Len: length, Cap: capacity}
	}
}

// nothing returns a slice that takes no memory. Indexing it raises Go's own panics.
func nothing(length, capacity int) []struct{} { return make([]struct{}, length, capacity) }

func (e *emitter) indexAddress(v *ssa.IndexAddr) {
	t, list, index, to, size := e.erase(v.X), e.operand(v.X), e.index(v.Index, 1), e.operand(v), e.erase(v).Elem().Size()
	element := func(f *frame, data unsafe.Pointer, length int) {
		i := *in[int](f, index)
		if uint(i) >= uint(length) {
			_ = nothing(length, length)[i]
		}
		*in[unsafe.Pointer](f, to) = unsafe.Add(data, uintptr(i)*size)
	}
	if t.Kind() == reflect.Slice {
		e.do(func(f *frame) { element(f, in[slice](f, list).Data, in[slice](f, list).Len) })
		return
	}
	length := t.Elem().Len()
	e.do(func(f *frame) { element(f, notNil(*in[unsafe.Pointer](f, list)), length) })
}

func indexValue(t reflect.Type) any {
	if t.Kind() == reflect.String {
		return func(s string, i int) byte { return s[i] }
	}
	return makeFunc([]reflect.Type{t, reflect.TypeFor[int]()}, []reflect.Type{t.Elem()}, func(args values) values {
		i := int(args[1].Int())
		_ = nothing(t.Len(), t.Len())[i]
		return values{args[0].Index(i)}
	})
}

func (e *emitter) slice(v *ssa.Slice) {
	zero := constant(reflect.ValueOf(0))
	args := []operand{e.operand(v.X), zero, zero, zero}
	for i, bound := range []ssa.Value{v.Low, v.High, v.Max} {
		if bound != nil {
			args[i+1] = e.index(bound, i+1)
		}
	}
	t, hasHigh, hasMax := e.erase(v.X), v.High != nil, v.Max != nil
	if t.Kind() == reflect.String {
		e.call(v, func(s string, low, high, _ int) string {
			if hasHigh {
				return s[low:high]
			}
			return s[low:]
		}, args...)
		return
	}
	size := e.erase(v).Elem().Size()
	cut := func(s slice, low, high, limit int) slice {
		part := nothing(s.Len, s.Cap)
		switch {
		case hasMax:
			part = part[low:high:limit]
		case hasHigh:
			part = part[low:high]
		default:
			part = part[low:]
		}
		if cap(part) > 0 { // never point past the end
			s.Data = unsafe.Add(s.Data, uintptr(low)*size)
		}
		return slice{Data: s.Data, Len: len(part), Cap: cap(part)}
	}
	if t.Kind() == reflect.Slice {
		e.call(v, cut, args...)
		return
	}
	n := t.Elem().Len()
	alloc, _ := v.X.(*ssa.Alloc)
	isMake := alloc != nil && alloc.Comment == "makeslice" // with a constant capacity
	e.call(v, func(array unsafe.Pointer, low, high, limit int) slice {
		if isMake {
			value.CheckMake(high, n, size)
		}
		return cut(slice{Data: notNil(array), Len: n, Cap: n}, low, high, limit)
	}, args...)
}

func arrayPointer(n int) func(slice) unsafe.Pointer {
	return func(s slice) unsafe.Pointer {
		if s.Len < n {
			panic(value.RuntimeError(fmt.Sprintf(
				"runtime error: cannot convert slice with length %d to array or pointer to array with length %d", s.Len, n)))
		}
		return s.Data
	}
}

type stringRange struct {
	text string
	at   int
}

func startRange(t reflect.Type) any {
	if t.Kind() == reflect.String {
		return func(s string) *stringRange { return &stringRange{text: s} }
	}
	return startMapRange(t)
}

func (e *emitter) next(v *ssa.Next) {
	if v.IsString {
		e.call(v, func(r *stringRange) (bool, int, rune) {
			char, size := utf8.DecodeRuneInString(r.text[r.at:])
			r.at += size
			return size > 0, r.at - size, char
		}, e.operand(v.Iter))
		return
	}
	e.nextInMap(v)
}
