package eval

import (
	"go/types"
	"reflect"
	"strings"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/rdd/column"
)

// This file keeps the code that tasks run away from the session's variables.

// Freeze copies what the func value f has captured, or says why a dataset cannot be given f.
func (m *Machine) Freeze(f reflect.Value) (*capture.Frozen, error) {
	defer m.holdMaps()()
	return m.freezer.Freeze(f)
}

// Admit sees to the code that a call of the API hands to tasks other than as a func argument. It may replace args.
func (m *Machine) Admit(site *Site, args []reflect.Value) (err error) {
	defer m.holdMaps()()
	switch {
	case site.Name == "Parallelize":
		err = m.freezer.AdmitRecords(args[1])
	case site.Name == "Broadcast":
		args[1] = m.freezer.Detach(args[1])
	case strings.HasPrefix(site.Name, "SaveAs"): // many cores will print the records at once
		for _, t := range site.TypeArgs {
			if _, err = m.freezer.FreezeMethods(t, "String", "Error", "MarshalJSON", "MarshalText"); err != nil {
				break
			}
		}
	}
	return err
}

// DescribeParsed describes t for a parser: its unmarshalers read the variables as they are now.
func (m *Machine) DescribeParsed(t types.Type) (*column.Type, error) {
	defer m.holdMaps()()
	frozen, err := m.freezer.FreezeMethods(t, "UnmarshalJSON", "UnmarshalText")
	if err != nil {
		return nil, err
	}
	if len(frozen.Globals) == 0 {
		return m.Universe.Describe(t), nil
	}
	type unmarshal = func(unsafe.Pointer, []byte) error
	freeze := func(hook unmarshal) unmarshal {
		if hook == nil {
			return nil
		}
		return func(p unsafe.Pointer, data []byte) (err error) {
			t := &thread{machine: m, run: m.current.Load(), frozen: frozen}
			if p := t.within(func() { err = hook(p, data) }); p != nil {
				panic(p.value)
			}
			return err
		}
	}
	return m.Universe.DescribeWith(t, func(methods column.Methods) column.Methods {
		methods.UnmarshalJSON, methods.UnmarshalText = freeze(methods.UnmarshalJSON), freeze(methods.UnmarshalText)
		return methods
	}), nil
}

// frozenAddress returns where the task has its copy of a variable that fn names.
func (t *thread) frozenAddress(fn *ssa.Function, global *ssa.Global) unsafe.Pointer {
	if !t.frozen.Covers(fn) {
		t.fatalf("a function that uses the variable %s was reached through a value that hides it, such as a template or a sync.OnceFunc, "+
			"so the dataset has no copy of %[1]s; call that function directly", global.Name())
	}
	return t.frozen.Globals[global]
}

// refuseLater ends a task that has met a method which would change what its dataset has held so far.
func (t *thread) refuseLater(fn *ssa.Function) {
	t.fatalf("the method %s was declared after this dataset was defined, and would change its records; define the dataset again", fn.Name())
}
