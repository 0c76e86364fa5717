package eval

import (
	"context"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
)

// This file is what package ship needs, for a worker to follow a session.

// Observer is told of all that shapes a session's names and code, so that another process can follow.
type Observer interface {
	Declared(name, typ string)
	// Checked comes before the entry runs, and Settled after, with the results that it kept.
	Checked(entry *check.Entry)
	Settled(entry *check.Entry, succeeded bool, kept []*ssa.Global)
}

// Repeat makes a call of the API that no entry of this machine makes.
func (m *Machine) Repeat(site Site, args []reflect.Value) ([]reflect.Value, error) {
	bound, err := m.bind(site)
	if err != nil {
		return nil, err
	}
	return bound(Invocation{Context: context.Background(), Args: args})
}

// Variable returns a variable of the session itself.
func (m *Machine) Variable(global *ssa.Global) reflect.Value { return m.cell(global).Elem() }
