// Package eval runs checked entries in yaegi.
//
// yaegi misreads much ordinary Go, so it is never given the user's. Each SSA function is
// printed, at its first call, as a Go function of labels, jumps, comparisons and arithmetic, over
// registers that have the layout of the real types (emit.go). Whatever touches memory or calls is an
// action of the host's on those registers (instruction.go), and frames, defers and panics are kept here (code.go, thread.go).
//
// An entry starts at [Machine.Run]. Library functions that could end the process have stand-ins (shims.go).
package eval

import (
	"context"
	"fmt"
	"go/types"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// Options configure a Machine.
type Options struct {
	// Stdout and Stderr receive what the user's code prints. Nil discards it.
	Stdout, Stderr io.Writer
	// Bind supplies the API. It is called once for each place that calls it, before the
	// entry runs, and an error refuses the entry at that place. Nil refuses every call.
	Bind func(Site) (APIFunc, error)
}

// Machine runs the entries of one session, one at a time.
type Machine struct {
	Checker  *check.Checker
	Universe *value.Universe
	Observer Observer // optional

	bind           func(Site) (APIFunc, error)
	stdout, stderr *stream
	shims          func() map[string]any
	freezer        *capture.Freezer

	functions sync.Map // *ssa.Function to *code
	shapes    sync.Map // reflect.Type to reflect.Type
	threads   sync.Map // goroutine to *thread

	mapLocks      [64]sync.Mutex
	hasGoroutines atomic.Bool // the user's code has started one, at some time

	prepareMu sync.Mutex
	prepared  map[*ssa.Function]bool
	sites     sync.Map // ssa.Instruction or *ssa.Function to APIFunc

	mu         sync.Mutex
	cells      map[*ssa.Global]reflect.Value // pointers to the variables
	promoted   map[*ssa.Alloc]*ssa.Global    // of the entry that is running
	pinned     map[*ssa.Global]bool          // named by a function, so needed even when shadowed
	background map[*run]int                  // goroutines alive

	current atomic.Pointer[run]
	idle    *run // of code that the host calls between entries
	watch   watch
}

// Variable is a variable of the session.
type Variable struct {
	Name string
	Type types.Type
	// Value is the variable itself.
	Value reflect.Value
}

// New returns a Machine with no variables.
func New(options Options) (*Machine, error) {
	checker, err := check.New()
	if err != nil {
		return nil, err
	}
	m := &Machine{
		Checker:    checker,
		bind:       options.Bind,
		stdout:     newStream(options.Stdout),
		stderr:     newStream(options.Stderr),
		prepared:   map[*ssa.Function]bool{},
		cells:      map[*ssa.Global]reflect.Value{},
		pinned:     map[*ssa.Global]bool{},
		background: map[*run]int{},
	}
	m.Universe = value.New(checker, interpreter{m})
	m.shims = sync.OnceValue(m.newShims)
	m.freezer = capture.NewFreezer(m.Universe, m.cell)
	m.idle = m.newRun(context.Background())
	m.idle.over.Store(true)
	m.current.Store(m.idle)
	return m, nil
}

// Close stops the goroutines that entries have left running, and lets go of all variables.
func (m *Machine) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for r := range m.background {
		r.stop(ErrInterrupted)
	}
	// Method tables outlive the session, and lead here.
	clear(m.cells)
	m.functions.Clear()
	m.sites.Clear()
	m.stdout.close()
	m.stderr.close()
}

// Define binds a variable for the host. Its type is written in Go, and v must have that type's layout.
func (m *Machine) Define(name, typ string, v any) error {
	global, err := m.Checker.Declare(name, typ)
	if err != nil {
		return err
	}
	if m.Observer != nil {
		m.Observer.Declared(name, typ)
	}
	cell := m.cell(global).Elem()
	if reflect.TypeOf(v).Size() != cell.Type().Size() {
		return fmt.Errorf("%s: a %T is no %s", name, v, typ)
	}
	cell.Set(value.As(reflect.ValueOf(v), cell.Type()))
	return nil
}

// Variables lists the variables that are in scope, oldest first.
func (m *Machine) Variables() []Variable { return m.variables(m.Checker.Defined()) }

func (m *Machine) variables(objects []types.Object) (list []Variable) {
	for _, obj := range objects {
		if v, ok := obj.(*types.Var); ok && check.IsUsers(v.Pkg()) {
			list = append(list, Variable{v.Name(), v.Type(), m.cell(m.Checker.Global(v)).Elem()})
		}
	}
	return list
}

// cell returns a pointer to a variable of the session.
func (m *Machine) cell(global *ssa.Global) reflect.Value {
	m.mu.Lock()
	cell, ok := m.cells[global]
	m.mu.Unlock()
	if ok {
		return cell
	}
	pointer := m.Universe.Erase(global.Type())
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := m.cells[global]; !ok {
		m.cells[global] = reflect.NewAt(pointer.Elem(), allocate(pointer.Elem()))
	}
	return m.cells[global]
}

func allocate(t reflect.Type) unsafe.Pointer {
	value.CheckAllocation(1, t.Size())
	return native.New(native.Word(t))
}
