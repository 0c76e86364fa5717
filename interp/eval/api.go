package eval

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

// Site is one place that calls a function or method of the API.
type Site struct {
	// Receiver is "RDD" for a method of RDD[T], and empty for a function.
	Receiver, Name string
	// Params start with the receiver. A variadic parameter is a slice.
	Params, Results []types.Type
	// TypeArgs are those of the receiver, and then the method's own.
	TypeArgs []types.Type
	Call     check.Call
}

// takesWholeValue reports whether the call copies or prints a value of the user's, and runs no job.
func (s *Site) takesWholeValue() bool {
	return s.Name == "Parallelize" || s.Name == "Broadcast" || s.Receiver == "" && s.Name == "Show"
}

// APIFunc carries out the calls of one Site. Its results need only the layout of
// the declared ones. An error unwinds as a panic does, and fails the entry.
type APIFunc func(Invocation) ([]reflect.Value, error)

// Invocation is one call of an APIFunc.
type Invocation struct {
	// Context is cancelled when the entry is interrupted or fails.
	Context context.Context
	// Env is set inside a dataset's function.
	Env *function.Env
	// Args match Site.Params.
	Args []reflect.Value
}

// apiFailure is the panic that carries an error of the API.
type apiFailure struct{ error }

func (f apiFailure) Unwrap() error { return f.error }

// Fail fails the entry from inside a function that the API has returned, such as an iterator. It does not return.
func Fail(err error) { panic(apiFailure{err}) }

func (m *Machine) bindSite(instr ssa.Instruction, callee *ssa.Function, pos token.Pos) error {
	site := Site{Receiver: value.ReceiverName(callee), Name: value.BaseName(callee), TypeArgs: callee.TypeArgs(), Call: m.Checker.CallText(pos)}
	for _, param := range value.ParamsOf(callee) {
		site.Params = append(site.Params, param.Type())
	}
	for result := range callee.Signature.Results().Variables() {
		site.Results = append(site.Results, result.Type())
	}
	if m.bind == nil {
		return &check.Error{Position: site.Call.Position, Message: site.Name + " is not available here"}
	}
	bound, err := m.bind(site)
	if err != nil {
		return located(err, site.Call.Position)
	}
	call := func(in Invocation) ([]reflect.Value, error) {
		if site.takesWholeValue() {
			defer m.holdMaps()()
		}
		results, err := bound(in)
		if err != nil {
			err = located(err, site.Call.Position)
		}
		return results, err
	}
	if direct, ok := instr.(ssa.CallInstruction); ok && direct.Common().Value == callee {
		m.sites.Store(instr, APIFunc(call))
	} else {
		m.sites.Store(callee, APIFunc(call))
	}
	return nil
}

// located gives an error a position, unless it is one that has its own.
func located(err error, at check.Position) *check.Error {
	var own *check.Error
	if errors.As(err, &own) && own.Error() == err.Error() && own.Position.IsValid() {
		return own
	}
	return &check.Error{Position: at, Message: err.Error(), Cause: err}
}

// apiFunc returns a function of the given type that calls what was bound under key.
func (m *Machine) apiFunc(key any, signature reflect.Type) reflect.Value {
	bound, _ := m.sites.Load(key) // now, since a go statement may outlive its site
	return reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		t := m.threadOrDefault()
		t.poll()
		m.Flush()
		t.run.inAPI.Add(1)
		defer t.run.inAPI.Add(-1)
		results, err := bound.(APIFunc)(Invocation{t.run.ctx, t.env, args})
		t.poll()
		if err != nil {
			Fail(err)
		}
		for i, result := range results {
			if result.Type().Size() != signature.Out(i).Size() {
				Fail(fmt.Errorf("internal error: the API gave a %v for a %v", result.Type(), signature.Out(i)))
			}
			results[i] = value.As(result, signature.Out(i))
		}
		return results
	})
}
