package eval

import (
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file looks over functions before they run, so that an entry is refused whole or not at all.

// prepareEntry binds the API and finds what cannot run, in all that the entry declares or runs.
func (m *Machine) prepareEntry(entry *check.Entry) error {
	for _, fn := range entry.Functions {
		m.pin(fn)
		if err := m.prepare(fn); err != nil {
			return err
		}
	}
	return nil
}

// pin notes the variables that a function, or a closure inside it, will look for whenever it is called.
func (m *Machine) pin(fn *ssa.Function) {
	for _, inner := range fn.AnonFuncs {
		if !check.IsBody(fn) || !goesOnlyToDatasets(inner) {
			m.pin(inner)
		}
	}
	if check.IsBody(fn) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, operand := range check.Operands(fn) {
		if global, ok := operand.(*ssa.Global); ok {
			m.pinned[global] = true
		}
	}
}

// goesOnlyToDatasets reports whether a function literal is frozen wherever it is used, and so never reads a variable itself.
func goesOnlyToDatasets(literal ssa.Value) bool {
	for _, user := range *literal.Referrers() {
		switch user := user.(type) {
		case *ssa.MakeClosure:
			if !goesOnlyToDatasets(user) {
				return false
			}
		case *ssa.Call:
			if callee := user.Call.StaticCallee(); callee == nil || !value.IsAPI(callee) || !strings.HasSuffix(value.ReceiverName(callee), "RDD") {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (m *Machine) prepare(fn *ssa.Function) error {
	m.prepareMu.Lock()
	defer m.prepareMu.Unlock()
	return m.prepareFrom(fn, fn.Pos())
}

// prepareFrom prepares fn and what it names. usedAt stands in for positions in code that the user did not write.
func (m *Machine) prepareFrom(fn *ssa.Function, usedAt token.Pos) (err error) {
	if m.prepared[fn] || fn.TypeParams().Len() > len(fn.TypeArgs()) {
		return nil
	}
	m.prepared[fn] = true
	pos := usedAt
	defer func() {
		if r := recover(); r != nil {
			err = m.Checker.Errorf(pos, "%s", panicMessage(r))
		}
		if err != nil {
			delete(m.prepared, fn)
		}
	}()
	m.Universe.NameLocalTypes(fn)
	written := m.isWritten(fn)
	for instr, operand := range check.Operands(fn) {
		if written && instr.Pos().IsValid() {
			pos = instr.Pos()
		}
		if call, ok := instr.(ssa.CallInstruction); ok && written && call.Common().Pos().IsValid() {
			pos = call.Common().Pos()
		}
		if reason := refusal(instr); reason != "" {
			return m.Checker.Errorf(pos, "%s", reason)
		}
		switch callee, _ := operand.(*ssa.Function); {
		case callee == nil || check.IsKeep(callee):
		case value.IsLibrary(callee):
			m.Universe.Library(callee)
		case value.IsAPI(callee):
			err = m.bindSite(instr, callee, pos)
		default:
			err = m.prepareFrom(callee, pos)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unprepare forgets functions that will not run again.
func (m *Machine) unprepare(functions []*ssa.Function) {
	m.prepareMu.Lock()
	defer m.prepareMu.Unlock()
	for _, fn := range functions {
		delete(m.prepared, fn)
		for instr := range check.Operands(fn) {
			m.sites.Delete(instr)
		}
	}
}

// isWritten reports whether the user typed fn.
func (m *Machine) isWritten(fn *ssa.Function) bool {
	return fn.Syntax() != nil && m.Checker.Locate(fn.Syntax().Pos()).IsValid() || fn.Name() == "init"
}

// refusal names what an instruction asks for that could not be done right.
// All datasets have one run-time type, which has no methods.
func refusal(instr ssa.Instruction) string {
	switch instr := instr.(type) {
	case *ssa.TypeAssert:
		if !types.IsInterface(instr.AssertedType) && value.Reaches(instr.AssertedType, check.IsHandle) && !isNamed(instr.AssertedType) {
			return "the shell cannot assert that a value has type " + check.TypeString(instr.AssertedType) + "; keep it in a variable of that type"
		}
	case *ssa.MakeInterface:
		for method := range instr.Type().Underlying().(*types.Interface).Methods() {
			found, _, _ := types.LookupFieldOrMethod(instr.X.Type(), false, method.Pkg(), method.Name())
			if found, ok := found.(*types.Func); ok && check.IsHandle(found.Signature().Recv().Type()) {
				return "the shell cannot call " + method.Name() + " of " + check.TypeString(instr.X.Type()) + " through an interface; pass a function or use a type parameter"
			}
		}
	}
	return ""
}

// isNamed reports whether t, or what it points to, is known by a name of the user's.
func isNamed(t types.Type) bool {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && !check.IsHandle(named)
}
