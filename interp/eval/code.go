package eval

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// code is an SSA function, which is handed to yaegi when it is first called.
type code struct {
	machine *Machine
	fn      *ssa.Function

	once    sync.Once
	failure any
	compiled
	// registers has the shapes of the frame's address, the bindings, the parameters and then the rest.
	registers []reflect.Type
	slotOf    []int   // for each register, or -1 if yaegi does not use it
	inputs    []mover // of the bindings and the parameters
	outputs   []resultType
	prologue  []action
	entry     int  // that declared it
	isWrapper bool // it only passes a call on, so recover looks through it

	frames sync.Pool
}

// resultType describes one result.
type resultType struct {
	zero reflect.Value // addressable
	move mover
}

func (m *Machine) code(fn *ssa.Function) *code {
	found, ok := m.functions.Load(fn)
	if !ok {
		found, _ = m.functions.LoadOrStore(fn, &code{machine: m, fn: fn})
	}
	return found.(*code)
}

func (c *code) compile() {
	defer func() { c.failure = recover() }()
	m := c.machine
	if err := m.prepare(c.fn); err != nil {
		Fail(err)
	}
	for result := range c.fn.Signature.Results().Variables() {
		shape := m.shape(m.Universe.Erase(result.Type()))
		c.outputs = append(c.outputs, resultType{reflect.New(shape).Elem(), moverOf(shape)})
	}
	if c.isWrapper = c.fn.Syntax() == nil; !c.isWrapper {
		c.entry = m.Checker.Locate(c.fn.Pos()).Entry
	}
	m.emit(c)
}

func (c *code) newFrame() *frame {
	f := &frame{registers: make([]unsafe.Pointer, len(c.registers))}
	f.inYaegi.data = make(values, len(c.slots))
	for i, t := range c.slots {
		if t != nil {
			f.inYaegi.data[i] = reflect.New(t).Elem()
		}
	}
	for i, shape := range c.registers {
		if slot := c.slotOf[i]; slot >= 0 {
			f.registers[i] = native.AddressOf(&f.inYaegi.data[slot])
		} else {
			f.registers[i] = allocate(shape)
		}
	}
	*(**frame)(f.registers[frameRegister]) = f
	return f
}

// open returns a frame that has the bindings, and lacks the arguments.
func (c *code) open(t *thread, bindings values) *frame {
	t.poll()
	if c.once.Do(c.compile); c.failure != nil {
		panic(c.failure)
	}
	if t.depth == maxDepth {
		t.fatalf("stack overflow: calls are nested more than %d deep", maxDepth)
	}
	if t.frozen != nil && c.entry > t.frozen.Entry {
		t.refuseLater(c.fn)
	}
	f, ok := c.frames.Get().(*frame)
	if !ok {
		f = c.newFrame()
	}
	f.thread, f.caller, f.position, f.returned = t, t.top, 0, false
	for i := range bindings {
		c.set(f, i, native.AddressOf(&bindings[i]))
	}
	return f
}

// set gives the frame its input i, counting the bindings first.
func (c *code) set(f *frame, i int, from unsafe.Pointer) {
	c.inputs[i](f.registers[frameRegister+1+i], from)
}

// run runs an open frame. After a panic, whoever recovers puts the thread's stack right; see protect.
func (c *code) run(f *frame) {
	t := f.thread
	if !c.isWrapper {
		f.recoverable, t.deferring = t.deferring, nil
	}
	t.top = f
	t.depth++
	if c.fn.Recover == nil {
		c.runBody(f)
	} else if p := f.runDeferred(t.protect(func() { c.runBody(f) })); p != nil {
		t.rethrow(p)
	}
	t.top = f.caller
	t.depth--
}

func (c *code) runBody(f *frame) {
	f.perform(c.prologue)
	for next := c.start; next != nil; {
		next = next(&f.inYaegi)
	}
	if !f.returned { // yaegi leaves a function quietly at an operation that it lacks
		panic(&value.LimitError{Reason: fmt.Sprintf("internal error: yaegi left %s before its end", c.fn.Name())})
	}
}

// result returns the address of result i of a frame that has run.
func (c *code) result(f *frame, i int) unsafe.Pointer {
	switch {
	case c.fn.Recover == nil:
		return f.at(f.results[i])
	case i < len(f.named):
		return f.named[i]
	}
	return native.AddressOf(&c.outputs[i].zero)
}

func (c *code) close(f *frame) {
	if c.fn.Recover != nil {
		f.deferred, f.named = nil, nil
	}
	c.frames.Put(f)
}

// funcValue returns a func value that runs the code, given the shape of its signature.
func (c *code) funcValue(bindings values, shape reflect.Type) native.Func {
	return native.FuncOf(reflect.MakeFunc(shape, func(args values) values { return c.call(bindings, args) }))
}

// call is the way in from compiled code. The arguments need only the right layouts, and the results have shapes.
func (c *code) call(bindings, args values) values {
	t := c.machine.thread()
	if t == nil {
		return c.callOnNewThread(bindings, args)
	}
	defer t.releaseMaps()()
	f := c.open(t, bindings)
	for i := range args {
		c.set(f, len(bindings)+i, native.AddressOf(&args[i]))
	}
	if p := t.protect(func() { c.run(f) }); p != nil { // the library may be the one that recovers
		t.rethrow(p)
	}
	results := make(values, len(c.outputs))
	for i, out := range c.outputs {
		copied := native.New(native.Word(out.zero.Type()))
		out.move(copied, c.result(f, i))
		results[i] = native.ValueAt(out.zero, copied)
	}
	c.close(f)
	return results
}

func (c *code) callOnNewThread(bindings, args values) (results values) {
	if p := c.machine.threadOrDefault().within(func() { results = c.call(bindings, args) }); p != nil {
		panic(p.value)
	}
	return results
}

// runOnce runs a step of an entry, and keeps nothing of it.
func (m *Machine) runOnce(fn *ssa.Function) {
	c := &code{machine: m, fn: fn}
	c.run(c.open(m.thread(), nil))
}

// Caller returns a quick equal of f.Call, whose arguments and results need only have the right layouts.
func (m *Machine) Caller(f reflect.Value) func([]reflect.Value) []reflect.Value {
	if closure := value.ClosureOf(f); closure != nil && closure.Fn.Blocks != nil {
		c := m.code(closure.Fn)
		return func(args values) values { return c.call(closure.Bindings, args) }
	}
	return func(args values) values {
		notNil(f.UnsafePointer())
		args = slices.Clone(args)
		for i, arg := range args {
			args[i] = value.As(arg, f.Type().In(i))
		}
		return f.Call(args)
	}
}
