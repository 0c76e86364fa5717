package kernel_test

import (
	"go/types"
	"testing"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/kernel"
	"github.com/gospark/gospark/rdd/function"
)

// session compiles the functions that entries define.
type session struct {
	t                     testing.TB
	machine               *eval.Machine
	compiler, interpreter *kernel.Compiler
}

type mode int

const (
	asItIs mode = iota
	byRow
	interpreted
)

func newSession(t testing.TB, source string) *session {
	m, err := eval.New(eval.Options{Bind: func(eval.Site) (eval.APIFunc, error) { return nil, nil }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	s := &session{t, m, kernel.NewCompiler(m, false), kernel.NewCompiler(m, true)}
	s.run(source)
	return s
}

func (s *session) run(source string) *eval.Result {
	s.t.Helper()
	result, err := s.machine.Run(s.t.Context(), check.Source{Text: source})
	if err != nil {
		s.t.Fatalf("%v\n%.200s", err, source)
	}
	return result
}

// compile compiles the function that an expression gives.
func (s *session) compile(expression string, how mode) function.Func {
	s.t.Helper()
	v := s.run("compiled := " + expression).Defined[0]
	frozen, err := s.machine.Freeze(v.Value)
	if err != nil {
		s.t.Fatalf("%v\n%s", err, expression)
	}
	signature := v.Type.Underlying().(*types.Signature)
	if how == interpreted {
		return s.interpreter.Compile(frozen, signature)
	}
	f := s.compiler.Compile(frozen, signature)
	if how == byRow {
		f.Info().Backend = "row"
	}
	return f
}
