package eval

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
)

// This file takes an entry through its three steps: load, execute and settle.

// Result is what an entry that succeeded has left.
type Result struct {
	Entry *check.Entry
	// Values are those of a final bare expression, without nil errors, under their names res1, res2...
	Values []Variable
	// Defined lists the variables that the entry declared.
	Defined []Variable

	machine *Machine
}

// Effects says what running the entry again could do. Binding Values does not count as a change.
func (r *Result) Effects() capture.Effects { return r.machine.freezer.Effects(r.Entry) }

// ExitError reports that the user's code called os.Exit or log.Fatal.
type ExitError struct {
	Code int
	// Fatal is true for log.Fatal, which has already printed its message.
	Fatal bool
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// PartialError wraps the error of an entry that had started to run.
type PartialError struct {
	error
	// Assigned works out which variables it may have changed.
	Assigned func() []string
}

func (e *PartialError) Unwrap() error { return e.error }

// ErrInterrupted reports that an entry's context was cancelled.
var ErrInterrupted = errors.New("interrupted")

// Run checks an entry and, if all of it is right, runs it. An entry that fails defines nothing.
// The error is or wraps a *check.Error, an *ExitError or ErrInterrupted.
func (m *Machine) Run(ctx context.Context, source check.Source) (*Result, error) {
	entry, err := m.Load(source)
	if entry == nil {
		return nil, err
	}
	if err != nil {
		m.Settle(entry, false, nil)
		return nil, err
	}
	result := &Result{Entry: entry, machine: m}
	if err := m.execute(ctx, result); err != nil {
		m.Settle(entry, false, nil)
		return nil, &PartialError{err, func() []string { return m.freezer.Assigned(entry) }}
	}
	var kept []*ssa.Global
	for _, global := range entry.Results {
		if v := m.variables([]types.Object{global.Object()})[0]; !isNilError(v) {
			kept, result.Values = append(kept, global), append(result.Values, v)
		}
	}
	m.Settle(entry, true, kept)
	return result, nil
}

// Load makes an entry's functions ready to be called, as Run does, and runs nothing.
// Unless the entry is nil, Settle must follow before the next.
func (m *Machine) Load(source check.Source) (*check.Entry, error) {
	entry, err := m.Checker.Check(source)
	if err != nil {
		return nil, err
	}
	m.extend(entry.Extended)
	if m.Observer != nil {
		m.Observer.Checked(entry)
	}
	if err = m.prepareEntry(entry); err == nil {
		m.freezer.Remember(entry)
	}
	return entry, err
}

func (m *Machine) execute(ctx context.Context, result *Result) error {
	m.mu.Lock()
	m.promoted = result.Entry.Cells
	m.mu.Unlock()
	return m.runAsEntry(ctx, func() {
		for _, step := range result.Entry.Steps {
			m.runOnce(step)
		}
		result.Defined = m.variables(result.Entry.Defined)
	})
}

func isNilError(v Variable) bool {
	return v.Value.Type() == reflect.TypeFor[error]() && v.Value.IsNil()
}

// Settle defines what a loaded entry declares, with those of its results that are kept, or takes it back.
func (m *Machine) Settle(entry *check.Entry, succeeded bool, kept []*ssa.Global) {
	if succeeded {
		m.release(m.Checker.Commit(entry, kept))
		m.unprepare(m.Checker.Release(entry))
	} else {
		m.Checker.Discard(entry)
		m.extend(entry.Extended)
		m.release(entry.Defined)
	}
	if m.Observer != nil {
		m.Observer.Settled(entry, succeeded, kept)
	}
}

// extend brings the values in interfaces up to date with methods that were added or taken back.
func (m *Machine) extend(changed []*types.Named) {
	if changed == nil {
		return
	}
	m.freezer.Forget()
	if !m.Universe.Extend(changed) {
		return
	}
	var variables []reflect.Value
	m.mu.Lock()
	for _, cell := range m.cells {
		variables = append(variables, cell.Elem())
	}
	m.mu.Unlock()
	host := &thread{machine: m}
	host.lockMaps()
	defer host.unlockMaps()
	value.Retype(variables, m.Universe.Current)
}

// release frees the variables among objects that no name and no function can reach any more.
func (m *Machine) release(objects []types.Object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, obj := range objects {
		if v, ok := obj.(*types.Var); ok && !m.pinned[m.Checker.Global(v)] {
			delete(m.cells, m.Checker.Global(v))
		}
	}
}
