package eval

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"
	"unsafe"

	yaegi "github.com/traefik/yaegi/interp"
)

// This file is all that is known of yaegi's insides. Called through its API, a function would allocate each
// of its variables anew, and reach the host only by reflection. So we own its frames, and take its steps.

// yaegiFrame is yaegi's frame.
type yaegiFrame struct {
	_    uint64
	_    [3]unsafe.Pointer
	data []reflect.Value
	_    sync.RWMutex
	_    [][]reflect.Value
	_    any
	_    reflect.SelectCase
}

// step is a node of yaegi's control flow graph. It returns the next, or nil at the end.
type step func(*yaegiFrame) step

// compiled is a function as yaegi has compiled it.
type compiled struct {
	start     step
	slots     []reflect.Type // of a frame's data; nil for those that are never used
	variables map[string]int // their slots
}

// trigger is the element of the array types that stand for the host's actions.
type trigger byte

// triggerType returns the type, a conversion to which performs the nth list of actions. yaegi has a hook for
// conversions, and it costs a twentieth of a call.
func triggerType(n int) reflect.Type {
	return reflect.PointerTo(reflect.ArrayOf(n, reflect.TypeFor[trigger]()))
}

func isTrigger(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Array && t.Elem().Elem() == reflect.TypeFor[trigger]()
}

// compileInYaegi compiles the function F of source. Each has an interpreter of its
// own, so compiling one never disturbs another that is running, and all of it can be collected.
func compileInYaegi(source string, exports map[string]reflect.Value, actions [][]action) (c compiled, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	hook := func(_, to reflect.Type) func(src, dest reflect.Value) {
		if !isTrigger(to) {
			return nil
		}
		list := actions[to.Elem().Len()]
		return func(src, _ reflect.Value) { (*(**frame)(unsafe.Pointer(src.UnsafeAddr()))).perform(list) }
	}
	interpreter := yaegi.New(yaegi.Options{Stdout: io.Discard, Stderr: io.Discard})
	err = interpreter.Use(yaegi.Exports{"h/h": exports, "github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(hook)}})
	if err != nil {
		return c, err
	}
	if _, err = interpreter.Eval(source); err != nil {
		return c, err
	}
	return inspect(reflect.ValueOf(interpreter))
}

func inspect(interpreter reflect.Value) (c compiled, err error) {
	field := func(v reflect.Value, name string) reflect.Value { return v.Elem().FieldByName(name) }
	theirs, ours := field(interpreter, "frame").Type().Elem(), reflect.TypeFor[yaegiFrame]()
	if data, _ := theirs.FieldByName("data"); theirs.Size() != ours.Size() || data.Offset != unsafe.Offsetof(yaegiFrame{}.data) {
		return c, errors.New("its frames have changed")
	}
	main := field(interpreter, "scopes").MapIndex(reflect.ValueOf("main"))
	function := field(field(main, "sym").MapIndex(reflect.ValueOf("F")), "node")
	body := field(function, "child").Index(3)
	c.start = *(*step)(field(field(body, "start"), "exec").Addr().UnsafePointer())
	for _, t := range *(*[]reflect.Type)(field(function, "types").Addr().UnsafePointer()) {
		if isTrigger(t) {
			t = nil
		}
		c.slots = append(c.slots, t)
	}
	c.variables = map[string]int{}
	for name, symbol := range field(field(body, "child").Index(0), "scope").Elem().FieldByName("sym").Seq2() {
		c.variables[name.String()] = int(field(symbol, "index").Int())
	}
	return c, nil
}
