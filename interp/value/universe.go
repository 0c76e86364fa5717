// Package value is what the interpreter and the kernels share: the run-time form of
// types, constants, interfaces and functions.
//
// Every value has Go's own layout, and every type has a real reflect.Type, with its name,
// fields and methods (see package native). An interface holds a user's value as it would
// hold a compiled one, so the library needs no help to print, compare or decode it.
//
// A later entry may add a method to a type, but the run time caches what each type implements.
// So a type has two forms, with one layout. Erase gives the one that never changes, for storage.
// Dynamic gives the one with today's methods, for interfaces.
package value

import (
	"go/types"
	"reflect"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/column"
)

// Handle is the run-time form of Context, RDD, PairRDD, Broadcast and Accumulator.
type Handle struct {
	Ref column.Shared
}

// Interpreter is what a Universe needs from the machine that runs its functions.
type Interpreter interface {
	// Func returns code that runs the closure. It must not call back into the Universe before that code runs.
	Func(closure *Closure, signature reflect.Type) native.Func
	// Shim returns the function that stands in for the library's, such as "os.Exit" or "(*sync.Mutex).Lock", or nil.
	Shim(name string) any
}

// Universe holds the run-time types of one session. It is safe for concurrent use.
//
// Methods that need a type panic with a *LimitError if it cannot be made.
type Universe struct {
	Checker     *check.Checker
	interpreter Interpreter

	mu              sync.Mutex
	stable, dynamic eraser
	unfinished      []func() // method tables to fill once every type that they mention exists
	extended        map[*types.Named]bool
	declaredIn      map[*types.Named][]types.Type // the type arguments of the function round a local type
	entries         typeutil.Map                  // receiver type to map[*types.Func]native.Entry

	sources    sync.Map // reflect.Type to types.Type
	retired    sync.Map // type word of an outdated dynamic type to types.Type
	libraries  sync.Map // *ssa.Function to reflect.Value
	generation atomic.Int64
}

// LimitError says that valid Go asks for something that the shell cannot make.
type LimitError struct{ Reason string }

func (e *LimitError) Error() string { return e.Reason }

// New returns the Universe of a session.
func New(checker *check.Checker, interpreter Interpreter) *Universe {
	u := &Universe{Checker: checker, interpreter: interpreter, extended: map[*types.Named]bool{}, declaredIn: map[*types.Named][]types.Type{}}
	u.stable.Universe, u.dynamic.Universe = u, u
	return u
}

// Erase returns the run-time type under which values of t are stored. It is the same for the whole session.
func (u *Universe) Erase(t types.Type) reflect.Type { return u.make(&u.stable, t) }

// Dynamic returns the run-time type that an interface gets when it is given a t.
func (u *Universe) Dynamic(t types.Type) reflect.Type { return u.make(&u.dynamic, t) }

func (u *Universe) make(e *eraser, t types.Type) reflect.Type {
	if basic, ok := t.(*types.Basic); ok {
		return basicType(basic)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return e.finished(t)
}

// Source returns the type for which rt was made, or nil if no entry has needed rt.
func (u *Universe) Source(rt reflect.Type) types.Type {
	found, _ := u.sources.Load(rt)
	t, _ := found.(types.Type)
	return t
}

// Field returns field i of the struct type t, as it lies in Erase(t).
func (u *Universe) Field(t types.Type, i int) reflect.StructField {
	rt, name := u.Erase(t), t.Underlying().(*types.Struct).Field(i).Name()
	if i < rt.NumField() && rt.Field(i).Name == name {
		return rt.Field(i)
	}
	// The library that is linked in may be newer than its type data.
	field, ok := rt.FieldByName(name)
	if !ok {
		panic(&LimitError{"field " + name + " of " + check.TypeString(t) + " is not available in the shell"})
	}
	return field
}

// isOwn reports whether a type is declared by the user or by the API, rather than by the library.
func isOwn(t *types.Named) bool {
	pkg := t.Obj().Pkg()
	return check.IsUsers(pkg) || pkg != nil && pkg.Path() == check.APIPath
}

// Reaches reports whether found holds for t or for any type that a value of t can lead to without passing through an interface.
func Reaches(t types.Type, found func(types.Type) bool) bool {
	seen := map[*types.Named]bool{}
	var visit func(types.Type) bool
	visit = func(t types.Type) bool {
		t = types.Unalias(t)
		if found(t) {
			return true
		}
		var parts []types.Type
		switch t := t.(type) {
		case *types.Named:
			if !seen[t] && !check.IsHandle(t) && (isOwn(t) || t.TypeArgs() != nil) {
				seen[t] = true
				parts = append(parts, t.Underlying())
			}
		case *types.Struct:
			for field := range t.Fields() {
				parts = append(parts, field.Type())
			}
		case *types.Signature:
			parts = append(typesOf(t.Params()), typesOf(t.Results())...)
		case *types.Map:
			parts = append(parts, t.Key(), t.Elem())
		case interface{ Elem() types.Type }:
			parts = append(parts, t.Elem())
		}
		for _, part := range parts {
			if visit(part) {
				return true
			}
		}
		return false
	}
	return visit(t)
}

func typesOf(tuple *types.Tuple) (list []types.Type) {
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}

// Method returns the code of a method of the type found in an interface, or nil if the user did not declare that type.
// The function takes a receiver of that very type.
func (u *Universe) Method(dynamic reflect.Type, method *types.Func) *ssa.Function {
	t := u.Source(dynamic)
	if t == nil || !Reaches(t, func(t types.Type) bool { named, ok := t.(*types.Named); return ok && isOwn(named) }) {
		return nil
	}
	selection := types.NewMethodSet(t).Lookup(method.Pkg(), method.Name())
	if selection == nil {
		return nil
	}
	return u.Checker.Method(selection)
}
