package capture

import (
	"errors"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"text/template"
	"weak"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// snapshot copies values, and gathers the code that they lead to.
type snapshot struct {
	*program
	copier   column.Copier
	closures map[*value.Closure]reflect.Value
	clones   map[any]any // of the library's pointers
}

// contents is the code that a value holds.
type contents struct {
	functions []*ssa.Function
	boxed     []types.Type
	opaque    bool
}

func (z *Freezer) newSnapshot() *snapshot {
	s := &snapshot{program: z.newProgram(), closures: map[*value.Closure]reflect.Value{}, clones: map[any]any{}}
	s.copier = column.Copier{KeepStrings: true, KeepAliases: true, Visit: s.visit}
	return s
}

func (s *snapshot) copy(v reflect.Value) reflect.Value {
	copied := s.copier.Copy(v)
	s.addHeldTypes(copied)
	s.settle()
	return copied
}

func (s *snapshot) addHeldTypes(v reflect.Value) {
	value.Retype([]reflect.Value{v}, func(held any) any {
		if t := s.universe.Source(reflect.TypeOf(held)); t != nil {
			s.addType(t)
		} else if reflect.TypeOf(held).NumMethod() > 0 {
			s.opaque = true
		}
		return held
	})
}

// visit sees to the values that a Copier leaves shared.
func (s *snapshot) visit(v reflect.Value) {
	switch shared := v.Interface().(type) {
	case *function.Broadcast:
		s.addContents(s.contentsOf(shared))
	case *regexp.Regexp: // Longest changes one
		s.replace(v, func() any { return new(*shared) })
	case *template.Template: // Parse changes one
		s.replace(v, func() any { return template.Must(shared.Clone()) })
	default:
		if v.Kind() == reflect.Func {
			s.copyBindings(v)
		}
	}
}

// replace sets the pointer v to a clone, which is the same for pointers that were equal.
func (s *snapshot) replace(v reflect.Value, clone func() any) {
	original := v.Interface()
	if s.clones[original] == nil {
		s.clones[original] = clone()
	}
	v.Set(reflect.ValueOf(s.clones[original]))
}

func (s *snapshot) addContents(held contents) {
	s.opaque = s.opaque || held.opaque
	for _, fn := range held.functions {
		s.addCaptured(fn)
	}
	for _, t := range held.boxed {
		s.addType(t)
	}
}

// copyBindings replaces a func value by one whose bindings are copies.
func (s *snapshot) copyBindings(v reflect.Value) {
	closure := value.ClosureOf(v)
	if closure == nil {
		return
	}
	s.addCaptured(closure.Fn)
	if len(closure.Bindings) == 0 {
		return
	}
	copied, ok := s.closures[closure]
	if !ok {
		bindings := make([]reflect.Value, len(closure.Bindings))
		copied = s.universe.Func(closure.Fn, bindings)
		s.closures[closure] = copied // first, for the function may have captured itself
		for i, binding := range closure.Bindings {
			bindings[i] = s.copier.Copy(binding)
		}
	}
	v.Set(value.As(copied, v.Type()))
}

// contentsOf looks through a broadcast's value, once.
func (z *Freezer) contentsOf(b *function.Broadcast) contents {
	key := weak.Make(b)
	held, known := z.broadcasts[key]
	if !known && value.MayHoldCode(b.Value.Type()) {
		s := z.newSnapshot()
		s.addHeldTypes(s.copier.Copy(b.Value))
		held = contents{s.captured, s.boxed, s.opaque}
		z.broadcasts[key] = held
	}
	return held
}

// Detach returns a value like v, whose closures share no variable with the session.
func (z *Freezer) Detach(v reflect.Value) reflect.Value {
	if !value.MayHoldCode(v.Type()) {
		return v
	}
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.newSnapshot().copier.Copy(v)
}

// AdmitRecords takes note of the code in a value that is about to become records, or says why it cannot.
func (z *Freezer) AdmitRecords(v reflect.Value) (err error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	p := z.newProgram()
	var last reflect.Type
	value.Retype([]reflect.Value{value.Addressable(v)}, func(held any) any {
		if reflect.TypeOf(held) == last {
			return held
		}
		last = reflect.TypeOf(held)
		if t := z.universe.Source(last); t != nil {
			if p.addType(t); value.Reaches(t, isSignature) {
				err = errors.New("a record holds a " + last.String() + ", which is or has a function, and a dataset holds only data")
			}
		}
		return held
	})
	if err == nil {
		z.noteInRecords(p.boxed)
	}
	return err
}

func (z *Freezer) noteInRecords(boxed []types.Type) {
	for _, t := range boxed {
		if !slices.ContainsFunc(z.inRecords, func(known types.Type) bool { return types.Identical(known, t) }) {
			z.inRecords = append(z.inRecords, t)
		}
	}
}

// addRecordCode adds the methods that the interfaces in a record of type t could lead to.
func (p *program) addRecordCode(t types.Type) {
	if mayHoldInterface(t) {
		for _, held := range p.inRecords {
			p.addType(held)
		}
	}
	p.settle()
}

func mayHoldInterface(t types.Type) bool { return value.Reaches(t, types.IsInterface) }

func isSignature(t types.Type) bool {
	_, ok := t.(*types.Signature)
	return ok
}
