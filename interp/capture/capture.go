// Package capture freezes the functions that are given to datasets, and says what code can do.
//
// A frozen function is its code, which the entry that declared it identifies, and deep
// copies of the variables that it and its helpers can read. Changing a variable later does
// not change the dataset, and so recomputing a partition always gives the same rows.
//
// snapshot.go copies the values, program.go finds the code that they lead to, and judge.go says whether
// a dataset may run it. For that, writes.go finds what it may change.
package capture

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

// Frozen is a function with its own copy of all that it reads. Many tasks may use it at once.
type Frozen struct {
	// Func is the func value. value.ClosureOf gives its code and its frozen bindings.
	Func reflect.Value
	// Globals has the address of the copy of each variable of the session that the code can read.
	Globals map[*ssa.Global]unsafe.Pointer
	// MutatesArguments is true if the function may write through a slice, map or pointer that it is given.
	MutatesArguments bool
	// SideEffects is true if the function may print, use files or channels, or read a
	// clock or random numbers. Adding to an accumulator does not count.
	SideEffects bool
	// Prints is true if the order of its calls could be seen: it may write to standard output or to files.
	Prints bool
	// Callees lists, in a fixed order, what its func values and the methods of its interfaces might be.
	Callees []*ssa.Function
	// Entry is the number of the entry that froze it.
	Entry int

	code []*ssa.Function
}

// Covers reports whether fn was found when the function was frozen, so that it writes to no variable and Globals has all that it reads.
func (f *Frozen) Covers(fn *ssa.Function) bool { return slices.Contains(f.code, fn) }

// Freezer freezes the functions of one session. It is safe for concurrent use.
type Freezer struct {
	universe *value.Universe
	cell     func(*ssa.Global) reflect.Value

	mu       sync.Mutex
	facts    map[*ssa.Function]*facts
	verdicts map[string]verdict // by the functions and types found in the captured values
	past     *program           // all that entries have run
	earlier  []*facts           // of the steps that are not in it yet
	// inRecords is what the interfaces in the records of any dataset might hold.
	inRecords  []types.Type
	broadcasts map[weak.Pointer[function.Broadcast]]contents
}

// NewFreezer returns a Freezer that finds a pointer to each variable of the session by calling cell.
func NewFreezer(universe *value.Universe, cell func(*ssa.Global) reflect.Value) *Freezer {
	return &Freezer{
		universe: universe, cell: cell, facts: map[*ssa.Function]*facts{}, verdicts: map[string]verdict{},
		broadcasts: map[weak.Pointer[function.Broadcast]]contents{},
	}
}

// Forget drops what was concluded before types gained or lost methods.
func (z *Freezer) Forget() {
	z.mu.Lock()
	defer z.mu.Unlock()
	clear(z.verdicts)
}

// Freeze copies what f has captured. It refuses, with a *check.Error, a function
// that writes to a captured variable or uses a dataset.
func (z *Freezer) Freeze(f reflect.Value) (*Frozen, error) {
	if f.IsNil() {
		return nil, errors.New("the function is nil")
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	s := z.newSnapshot()
	copied := s.copy(f)
	root := value.ClosureOf(copied)
	if root == nil { // the library made it, and nothing is known of it
		return &Frozen{Func: copied, Entry: z.universe.Checker.LastEntry(), MutatesArguments: true, SideEffects: true, Prints: true}, nil
	}
	// Rows may bring code of their own.
	for _, param := range root.Fn.Params {
		s.addEarlierCode(param.Type(), func(part types.Type) bool {
			iface, ok := part.Underlying().(*types.Interface)
			return !ok || !iface.Empty()
		})
		s.addRecordCode(param.Type())
	}
	frozen, err := s.finish(root.Fn)
	if err != nil {
		return nil, err
	}
	if mayHoldInterface(root.Fn.Signature) {
		z.noteInRecords(s.boxed)
	}
	frozen.Func = copied
	return frozen, nil
}

// FreezeMethods is Freeze for the methods of the given names, of t and of all its parts. The result has no Func.
func (z *Freezer) FreezeMethods(t types.Type, names ...string) (*Frozen, error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	s := z.newSnapshot()
	for _, name := range names {
		s.seen[name] = true
	}
	s.addType(t)
	s.addRecordCode(t)
	return s.finish(nil)
}

// finish copies the variables that the code reads, and judges it. root may be nil.
func (s *snapshot) finish(root *ssa.Function) (*Frozen, error) {
	frozen := &Frozen{Globals: map[*ssa.Global]unsafe.Pointer{}, Entry: s.universe.Checker.LastEntry()}
	// A variable may hold a function that reads further variables.
	for done := 0; done < len(s.globals); done++ {
		frozen.Globals[s.globals[done]] = s.copy(s.cell(s.globals[done])).UnsafePointer()
	}
	var key strings.Builder
	fmt.Fprintf(&key, "%p %t", root, s.opaque)
	for _, fn := range s.functions {
		fmt.Fprintf(&key, "%p", fn)
	}
	for _, t := range s.boxed {
		fmt.Fprintf(&key, "%p", t)
	}
	v, ok := s.verdicts[key.String()]
	if !ok {
		v = s.judge(root)
		s.verdicts[key.String()] = v
	}
	if v.refusal != nil {
		return nil, v.refusal
	}
	frozen.MutatesArguments, frozen.SideEffects, frozen.Prints = v.mutatesArguments, v.sideEffects, v.prints
	frozen.Callees, frozen.code = slices.Concat(s.values, s.methods), s.functions
	return frozen, nil
}
