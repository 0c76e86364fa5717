package eval

import (
	"encoding"
	"encoding/gob"
	"encoding/xml"
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
)

// Much of the library follows a value that contains itself until the stack runs out, which ends the
// process. This file takes the same way through the value first, so that only the entry fails.

const (
	// shallow is the depth down to which a walk keeps no record of its way.
	shallow = 64
	// maxNesting is far above any data, and below what the library's stack can take.
	maxNesting = 100_000
)

// walk goes through a value as one package of the library would.
type walk struct {
	// stopsAt reports whether the package leaves a value to its own methods.
	stopsAt func(any) bool
	// enters reports whether the package looks at a field.
	enters          func(reflect.StructField) bool
	followsPointers bool
	// unfollowed, if set, gathers the pointers that are not followed.
	unfollowed *[]reflect.Value

	path    map[reference]bool
	stopped bool // at a value that is no pointer
}

type reference struct {
	address unsafe.Pointer
	typ     reflect.Type
	length  int
}

// isEndless reports whether the walk would never come back from v.
func (w *walk) isEndless(v reflect.Value, depth int) bool {
	if !hasParts(v.Kind()) || v.Type() == reflect.TypeFor[time.Time]() {
		return false
	}
	if v.Kind() == reflect.Interface {
		return w.isEndless(v.Elem(), depth)
	}
	if w.stopsAt != nil && v.NumMethod() > 0 && v.CanInterface() && w.stopsAt(v.Interface()) {
		w.stopped = w.stopped || v.Kind() != reflect.Pointer
		return false
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if (w.enters == nil || w.enters(v.Type().Field(i))) && w.isEndless(v.Field(i), depth) {
				return true
			}
		}
		return false
	case reflect.Pointer:
		if !w.followsPointers {
			if w.unfollowed != nil && v.CanInterface() {
				*w.unfollowed = append(*w.unfollowed, v)
			}
			return false
		}
	}
	return hasParts(v.Type().Elem().Kind()) && w.hasEndlessElement(v, depth+1)
}

func (w *walk) hasEndlessElement(v reflect.Value, depth int) bool {
	if depth > shallow && v.Kind() != reflect.Array {
		here := referenceOf(v)
		if w.path[here] || depth > maxNesting {
			return true
		} else if w.path == nil {
			w.path = map[reference]bool{}
		}
		w.path[here] = true
		defer delete(w.path, here)
	}
	switch v.Kind() {
	case reflect.Pointer:
		return w.isEndless(v.Elem(), depth)
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			if w.isEndless(entries.Value(), depth) {
				return true
			}
		}
	default:
		for i := range v.Len() {
			if w.isEndless(v.Index(i), depth) {
				return true
			}
		}
	}
	return false
}

func referenceOf(v reflect.Value) reference {
	if v.Kind() == reflect.Pointer {
		return reference{v.UnsafePointer(), v.Type(), 0}
	}
	return reference{v.UnsafePointer(), v.Type(), v.Len()}
}

func hasParts(kind reflect.Kind) bool {
	switch kind {
	case reflect.Interface, reflect.Struct, reflect.Map, reflect.Slice, reflect.Array, reflect.Pointer:
		return true
	}
	return false
}

func refuseEndless(verb string, t reflect.Type) {
	panic(&value.LimitError{Reason: fmt.Sprintf("cannot %s a %v that contains itself, or is nested over %d deep", verb, t, maxNesting)})
}

// printable returns args, or panics if fmt.Print would never finish with them.
func printable(args []any) []any {
	for _, arg := range args {
		if printsForEver(arg) {
			refuseEndless("print", reflect.TypeOf(arg))
		}
	}
	return args
}

func printsForEver(arg any) bool {
	w := walk{stopsAt: printsItself}
	return w.isEndless(printedPart(arg), 0)
}

// printableBy is printable for fmt.Printf, where %T and %p look at no part, and %d and %#v pass over String.
func printableBy(format string, args []any) []any {
	for i, arg := range args {
		w, v := walk{stopsAt: printsItself}, printedPart(arg)
		endless := w.isEndless(v, 0)
		if endless {
			endless = showsElements(format, len(args), i, func(list []int) any { return standIn(arg, list) })
		} else if w.stopped && showsElements(format, len(args), i, func(list []int) any { return silent(list) }) {
			endless = (&walk{stopsAt: isFormatter}).isEndless(v, 0)
		}
		if endless {
			refuseEndless("print", reflect.TypeOf(arg))
		}
	}
	return args
}

// printedPart returns where fmt starts: it follows only the outermost pointer.
func printedPart(arg any) reflect.Value {
	v, ok := arg.(reflect.Value)
	if !ok {
		v = reflect.ValueOf(arg)
	}
	if v.Kind() == reflect.Pointer && !printsItself(arg) {
		return v.Elem()
	}
	return v
}

func printsItself(v any) bool {
	switch v.(type) {
	case error, fmt.Stringer, fmt.Formatter:
		return true
	}
	return false
}

func isFormatter(v any) bool {
	_, ok := v.(fmt.Formatter)
	return ok
}

// showsElements reports whether a format would print the elements of a list
// that wrap makes into operand i of n. It asks fmt, and so need not parse the format.
func showsElements(format string, n, i int, wrap func([]int) any) bool {
	list, operands := []int{0}, slices.Repeat([]any{0}, n)
	operands[i] = wrap(list)
	before := fmt.Sprintf(format, operands...)
	list[0]++
	return fmt.Sprintf(format, operands...) != before
}

// standIn gives list the form of arg, as far as %p can tell.
func standIn(arg any, list []int) any {
	if kind := reflect.TypeOf(arg).Kind(); kind == reflect.Struct || kind == reflect.Array {
		return [1][]int{list}
	}
	return list
}

// silent is a list that prints nothing through its String method.
type silent []int

func (silent) String() string { return "" }

// checkForTemplate panics if a template could print a part of data that contains itself. A pointer
// ends what is printed, but a template can go on from there.
func checkForTemplate(data any) {
	pending, seen := []reflect.Value{reflect.ValueOf(&data)}, map[reference]bool{}
	w := walk{stopsAt: printsItself, unfollowed: &pending}
	for ; len(pending) > 0; pending = pending[1:] {
		if pointer := pending[0]; !seen[referenceOf(pointer)] {
			seen[referenceOf(pointer)] = true
			if w.isEndless(pointer.Elem(), 0) {
				refuseEndless("give a template", reflect.TypeOf(data))
			}
		}
	}
}

// checkForGob panics if gob would never finish encoding v.
func checkForGob(v reflect.Value) {
	checkForEncoder(v, reflect.StructField.IsExported, func(part any) bool {
		switch part.(type) {
		case gob.GobEncoder, encoding.BinaryMarshaler:
			return true
		}
		return false
	})
}

// checkForXML returns v, or panics if xml would never finish encoding it.
func checkForXML(v any) any {
	isEncoded := func(f reflect.StructField) bool { return (f.IsExported() || f.Anonymous) && f.Tag.Get("xml") != "-" }
	checkForEncoder(reflect.ValueOf(v), isEncoded, func(part any) bool {
		switch part.(type) {
		case xml.Marshaler, encoding.TextMarshaler:
			return true
		}
		return false
	})
	return v
}

func checkForEncoder(v reflect.Value, enters func(reflect.StructField) bool, stopsAt func(any) bool) {
	if w := (walk{stopsAt: stopsAt, enters: enters, followsPointers: true}); w.isEndless(v, 0) {
		refuseEndless("encode", v.Type())
	}
}

// panicMessage returns what follows "panic: " when a program dies of v.
func panicMessage(v any) string {
	if printsForEver(v) {
		return fmt.Sprintf("a %T that contains itself", v)
	}
	return fmt.Sprint(v)
}
