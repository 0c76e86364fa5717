package value

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/stdlib"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/logtext"
)

// This file finds the compiled code of functions that have no SSA.

// IsLibrary reports whether fn is compiled code, which Library returns.
func IsLibrary(fn *ssa.Function) bool {
	return fn.Blocks == nil && (PackageOf(fn) != check.APIPath || isPlain(fn))
}

// IsAPI reports whether fn is a function or method of the API that the session's host carries out.
func IsAPI(fn *ssa.Function) bool { return fn.Blocks == nil && !IsLibrary(fn) && !check.IsKeep(fn) }

// isPlain reports whether a function of the API needs no session, and so is offered as the library's are.
func isPlain(fn *ssa.Function) bool {
	switch ReceiverName(fn) + "." + fn.Name() {
	case ".Field", ".Extract", ".Template", ".Route", "StorageLevel.String":
		return true
	}
	return false
}

func (u *Universe) plainFunction(fn *ssa.Function) any {
	switch fn.Name() {
	case "Field":
		return logtext.Field
	case "Extract":
		return newExtract()
	case "Template":
		return logtext.Template
	case "Route":
		return logtext.Route
	case "String":
		return u.constantNames(fn.Signature.Recv().Type())
	}
	return nil
}

// constantNames returns a function that spells the values of t as the API's constants do.
func (u *Universe) constantNames(t types.Type) func(int) string {
	names, scope := map[string]string{}, u.Checker.API.Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) {
			names[c.Val().String()] = name
		}
	}
	return func(n int) string {
		return cmp.Or(names[strconv.Itoa(n)], fmt.Sprintf("%s(%d)", check.TypeString(t), n))
	}
}

// newExtract returns an Extract that remembers the patterns it has compiled.
func newExtract() func(s, expr string) string {
	extractors := sync.Pool{New: func() any { return new(logtext.Extractor) }}
	return func(s, expr string) string {
		e := extractors.Get().(*logtext.Extractor)
		defer extractors.Put(e)
		return e.Extract(s, expr)
	}
}

// Library returns the compiled function for which IsLibrary holds, or the session's stand-in for it. A method takes its receiver first.
func (u *Universe) Library(fn *ssa.Function) reflect.Value {
	if known, ok := u.libraries.Load(fn); ok {
		return known.(reflect.Value)
	}
	found := u.findLibrary(fn)
	if !found.IsValid() {
		panic(&LimitError{fn.String() + " is not available in the shell"})
	}
	u.libraries.Store(fn, found)
	return found
}

func (u *Universe) findLibrary(fn *ssa.Function) reflect.Value {
	if PackageOf(fn) == check.APIPath {
		return reflect.ValueOf(u.plainFunction(fn))
	}
	if shim := u.interpreter.Shim(fn.String()); shim != nil {
		return reflect.ValueOf(shim)
	}
	if fn.Signature.Recv() == nil {
		f, _ := stdlib.Symbol(PackageOf(fn), fn.Name())
		return f
	}
	if PackageOf(fn) == "sync/atomic" && ReceiverName(fn) == "Pointer" { // one layout serves every instance
		method, _ := reflect.TypeFor[*atomic.Pointer[byte]]().MethodByName(BaseName(fn))
		return native.FuncAs(native.FuncOf(method.Func), u.Signature(fn))
	}
	method, _ := u.Erase(fn.Signature.Recv().Type()).MethodByName(fn.Name())
	return method.Func
}
