package eval

import (
	"context"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
)

// Observer is told of all that shapes a session's names and code, so that another process can follow.
type Observer interface {
	Declared(name, typ string)
	// Checked comes before the entry runs, and Settled after, with the results that it kept.
	Checked(entry *check.Entry)
	Settled(entry *check.Entry, succeeded bool, kept []*ssa.Global)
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

// Repeat makes a call of the API that no entry of this machine makes.
func (m *Machine) Repeat(site Site, args []reflect.Value) ([]reflect.Value, error) {
	bound, err := m.bind(site)
	if err != nil {
		return nil, err
	}
	return bound(Invocation{Context: context.Background(), Args: args})
}

// Settle defines what a loaded entry declares, with those of its results that are kept, or takes it back.
func (m *Machine) Settle(entry *check.Entry, succeeded bool, kept []*ssa.Global) {
	if succeeded {
		m.release(m.Checker.Commit(entry, kept))
	} else {
		m.Checker.Discard(entry)
		m.extend(entry.Extended)
		m.release(entry.Defined)
	}
	if m.Observer != nil {
		m.Observer.Settled(entry, succeeded, kept)
	}
}

// Variable returns a variable of the session itself.
func (m *Machine) Variable(global *ssa.Global) reflect.Value { return m.cell(global).Elem() }

// Flush returns once all that the user's code has printed has reached Stdout and Stderr.
func (m *Machine) Flush() { m.flush() }
