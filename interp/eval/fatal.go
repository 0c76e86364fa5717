package eval

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
)

// This file turns into panics the calls of the library that would end the process.

func addSizeShims(shims map[string]any) {
	shims["strings.Repeat"] = func(s string, n int) string {
		value.CheckAllocation(n, uintptr(len(s)))
		return strings.Repeat(s, n)
	}
	shims["bytes.Repeat"] = func(b []byte, n int) []byte {
		value.CheckAllocation(n, uintptr(len(b)))
		return bytes.Repeat(b, n)
	}
	shims["(*strings.Builder).Grow"] = func(b *strings.Builder, n int) { value.CheckAllocation(n, 1); b.Grow(n) }
	shims["(*bytes.Buffer).Grow"] = func(b *bytes.Buffer, n int) { value.CheckAllocation(n, 1); b.Grow(n) }
}

// refuseCycles guards the functions that print, which would follow a map or a slice that holds itself until the stack ran out.
func refuseCycles(shims map[string]any) {
	shims["fmt.Sprint"] = func(args ...any) string { return fmt.Sprint(finite("", args)...) }
	shims["fmt.Sprintln"] = func(args ...any) string { return fmt.Sprintln(finite("", args)...) }
	shims["fmt.Sprintf"] = func(format string, args ...any) string { return fmt.Sprintf(format, finite(format, args)...) }
	shims["fmt.Errorf"] = func(format string, args ...any) error { return fmt.Errorf(format, finite(format, args)...) }
	shims["fmt.Fprint"] = func(w io.Writer, args ...any) (int, error) { return fmt.Fprint(w, finite("", args)...) }
	shims["fmt.Fprintln"] = func(w io.Writer, args ...any) (int, error) { return fmt.Fprintln(w, finite("", args)...) }
	shims["fmt.Fprintf"] = func(w io.Writer, format string, args ...any) (int, error) {
		return fmt.Fprintf(w, format, finite(format, args)...)
	}
}

// finite returns args, or panics if printing them would never end.
func finite(format string, args []any) []any {
	for _, arg := range args {
		v := reflect.ValueOf(arg)
		if v.Kind() == reflect.Pointer && !printsItself(v) { // fmt follows only the outermost
			v = v.Elem()
		}
		if holdsItself(v, 0, nil) && !strings.Contains(format, "%T") && !strings.Contains(format, "%p") {
			panic(&value.LimitError{Reason: "cannot print a " + v.Type().String() + " that contains itself"})
		}
	}
	return args
}

func printsItself(v reflect.Value) bool {
	if v.NumMethod() == 0 || !v.CanInterface() {
		return false
	}
	switch v.Interface().(type) {
	case error, fmt.Stringer, fmt.Formatter:
		return true
	}
	return false
}

// shallow is the depth down to which holdsItself keeps no record of its way.
const shallow = 64

type reference struct {
	address unsafe.Pointer
	length  int
}

func holdsItself(v reflect.Value, depth int, path map[reference]bool) bool {
	if !nests(v.Kind()) || v.Kind() != reflect.Interface && printsItself(v) {
		return false
	}
	switch v.Kind() {
	case reflect.Interface:
		return holdsItself(v.Elem(), depth, path)
	case reflect.Struct:
		for i := range v.NumField() {
			if holdsItself(v.Field(i), depth, path) {
				return true
			}
		}
		return false
	}
	if !nests(v.Type().Elem().Kind()) {
		return false
	}
	if depth > shallow && v.Kind() != reflect.Array {
		here := reference{v.UnsafePointer(), v.Len()}
		if path[here] {
			return true
		} else if path == nil {
			path = map[reference]bool{}
		}
		path[here] = true
		defer delete(path, here)
	}
	for _, elem := range v.Seq2() {
		if holdsItself(elem, depth+1, path) {
			return true
		}
	}
	return false
}

func nests(kind reflect.Kind) bool {
	return kind == reflect.Interface || kind == reflect.Struct || kind == reflect.Map || kind == reflect.Slice || kind == reflect.Array
}
