package eval

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/interp/value/native"
)

// This file calls compiled code. On amd64 and arm64, Go passes the words of arguments and results in
// registers, in order and whatever their types. So one signature serves every function whose operands fit.
const (
	integerRegisters = 9
	floatRegisters   = 2
)

type anyFunc = func(_, _, _, _, _, _, _, _, _ uintptr, _, _ float64) (_, _, _, _, _, _, _, _, _ uintptr, _, _ float64)

// word is the part of an operand that goes in one of the processor's registers.
type word struct {
	operand
	size      uintptr
	isPointer bool
	index     int // among the integer registers, and then the floating-point ones
}

// wordsOf shares out operands of the given shapes among the registers, if they fit.
func wordsOf(shapes []reflect.Type, operands []operand) (words []word, fit bool) {
	integers, floats := 0, 0
	var add func(reflect.Type, operand) bool
	add = func(t reflect.Type, o operand) bool {
		switch t.Kind() {
		case reflect.Array, reflect.Complex64, reflect.Complex128:
			return false
		case reflect.String:
			return add(reflect.TypeFor[unsafe.Pointer](), o) && add(reflect.TypeFor[int](), o.plus(unsafe.Sizeof(0)))
		case reflect.Struct:
			for field := range t.Fields() {
				if !add(field.Type, o.plus(field.Offset)) {
					return false
				}
			}
		case reflect.Float32, reflect.Float64:
			words = append(words, word{o, t.Size(), false, integerRegisters + floats})
			floats++
		default:
			words = append(words, word{o, t.Size(), t.Kind() == reflect.UnsafePointer, integers})
			integers++
		}
		return integers <= integerRegisters && floats <= floatRegisters
	}
	for i, shape := range shapes {
		if !add(shape, operands[i]) {
			return nil, false
		}
	}
	return words, true
}

// compiledCall returns the way to call a func value whose signature has the given shape.
func compiledCall(shape reflect.Type, args, results []operand) func(*frame, native.Func) {
	in, argsFit := wordsOf(slices.Collect(shape.Ins()), args)
	out, resultsFit := wordsOf(slices.Collect(shape.Outs()), results)
	if !argsFit || !resultsFit {
		return reflectedCall(shape, args, results)
	}
	return func(f *frame, target native.Func) { callInRegisters(f, target, in, out) }
}

// callInRegisters must call nothing between the target's return and its own: until they are stored,
// the pointers among the results pass for integers, and only a collector that interrupts it takes them for pointers.
//
//go:norace
//go:nocheckptr
func callInRegisters(f *frame, target native.Func, in, out []word) {
	var n [integerRegisters + floatRegisters]uintptr
	for i := range in {
		switch w, p := &in[i], f.at(in[i].operand); w.size {
		case 1:
			n[w.index] = uintptr(*(*uint8)(p))
		case 2:
			n[w.index] = uintptr(*(*uint16)(p))
		case 4:
			n[w.index] = uintptr(*(*uint32)(p))
		default:
			n[w.index] = *(*uintptr)(p)
		}
	}
	x, y := math.Float64frombits(uint64(n[9])), math.Float64frombits(uint64(n[10]))
	n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], x, y = (*(*anyFunc)(unsafe.Pointer(&target)))(n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8], x, y)
	n[9], n[10] = *(*uintptr)(unsafe.Pointer(&x)), *(*uintptr)(unsafe.Pointer(&y))
	for i := range out {
		w := &out[i]
		switch p := unsafe.Add(f.registers[w.register], w.offset); {
		case w.isPointer:
			*(*unsafe.Pointer)(p) = *(*unsafe.Pointer)(unsafe.Pointer(&n[w.index]))
		case w.size == 1:
			*(*uint8)(p) = uint8(n[w.index])
		case w.size == 2:
			*(*uint16)(p) = uint16(n[w.index])
		case w.size == 4:
			*(*uint32)(p) = uint32(n[w.index])
		default:
			*(*uintptr)(p) = n[w.index]
		}
	}
}

func reflectedCall(shape reflect.Type, args, results []operand) func(*frame, native.Func) {
	var like values
	for t := range shape.Ins() {
		like = append(like, reflect.New(t).Elem())
	}
	var moves []mover
	for t := range shape.Outs() {
		moves = append(moves, moverOf(t))
	}
	return func(f *frame, target native.Func) {
		in := make(values, len(args))
		for i, arg := range args {
			in[i] = native.ValueAt(like[i], f.at(arg))
		}
		out := native.FuncAs(target, shape).Call(in)
		for i, result := range results {
			moves[i](f.at(result), native.AddressOf(&out[i]))
		}
	}
}
