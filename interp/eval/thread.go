package eval

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/function"
)

// maxDepth bounds nested calls. Each takes some kilobytes of stack, and Go cannot recover from running out.
const maxDepth = 20_000

// thread is the state of one goroutine that runs the user's code. Func values
// have Go's own signatures, so it is found by goroutine and not passed along.
type thread struct {
	machine *Machine
	run     *run
	env     *function.Env                  // inside a task
	globals map[*ssa.Global]unsafe.Pointer // the task's frozen copies
	counted bool                           // by the deadlock watch

	depth     int
	top       *frame
	deferring *panicking // what the function about to be called may recover
	latest    *panicking
	waitingAt atomic.Int64
}

// frame is one call.
type frame struct {
	thread      *thread
	caller      *frame
	at          *int // the yaegi register that holds the position being executed
	recoverable *panicking
	deferred    []func()
	results     []unsafe.Pointer // of a function that defers
}

// panicking is a panic in flight.
type panicking struct {
	value     any
	pos       token.Pos
	recovered bool
}

func (f *frame) pos() token.Pos {
	if f == nil || f.at == nil {
		return token.NoPos
	}
	return token.Pos(*f.at)
}

// pos returns the innermost position that the user wrote.
func (t *thread) pos() token.Pos {
	for f := t.top; f != nil; f = f.caller {
		if f.pos().IsValid() {
			return f.pos()
		}
	}
	return token.NoPos
}

func (t *thread) blockedAt() token.Pos { return token.Pos(t.waitingAt.Load()) }

func (m *Machine) thread() *thread {
	found, _ := m.threads.Load(native.Goroutine())
	t, _ := found.(*thread)
	return t
}

// threadOrDefault also serves goroutines of the host's, which belong to the entry that is running.
func (m *Machine) threadOrDefault() *thread {
	if t := m.thread(); t != nil {
		return t
	}
	return &thread{machine: m, run: m.current.Load()}
}

func (t *thread) child() *thread {
	return &thread{machine: t.machine, run: t.run, env: t.env, globals: t.globals}
}

// within makes t the calling goroutine's thread while f runs, and returns f's panic.
func (t *thread) within(f func()) *panicking {
	goroutine := native.Goroutine()
	if outer, nested := t.machine.threads.Swap(goroutine, t); nested {
		defer t.machine.threads.Store(goroutine, outer)
	} else {
		defer t.machine.threads.Delete(goroutine)
	}
	return t.protect(f, nil)
}

// protect calls f and returns its panic. Callers panic again only once it has returned: a panic
// from inside a deferred call would keep the dead frames, and make deep unwinding quadratic.
func (t *thread) protect(f func(), in *frame) (p *panicking) {
	defer func() {
		v := recover()
		if v == nil {
			return
		}
		if p = t.latest; p == nil || p.recovered || *(*value.Iface)(unsafe.Pointer(&p.value)) != *(*value.Iface)(unsafe.Pointer(&v)) {
			p = &panicking{value: v}
		}
		if !p.pos.IsValid() {
			p.pos = in.pos()
		}
	}()
	f()
	return nil
}

func (t *thread) rethrow(p *panicking) {
	t.latest = p
	panic(p.value)
}

// poll unwinds the thread if its entry or its task has been stopped.
func (t *thread) poll() {
	if t.run.stopped.Load() {
		panic(abort{ErrInterrupted})
	}
	if t.env != nil && t.env.Stop != nil && t.env.Stop.Load() {
		panic(abort{function.ErrStopped})
	}
}

// die ends the whole run, as a fatal error ends a Go program.
func (t *thread) die(err error) {
	if !t.run.over.Load() {
		t.run.stop(err)
	}
	panic(abort{err})
}

func (t *thread) fatalf(format string, args ...any) {
	t.die(t.machine.Checker.Errorf(t.pos(), format, args...))
}

// block tells the deadlock watch that the thread waits for another.
func (t *thread) block(wait func()) {
	if t.counted {
		t.waitingAt.Store(int64(t.pos()))
		t.machine.watch.running.Add(-1)
		defer t.machine.watch.running.Add(1)
		defer t.machine.watch.wakeups.Add(1)
	}
	wait()
}

// code is an SSA function, which is handed to yaegi when it is first called.
type code struct {
	machine *Machine
	fn      *ssa.Function

	once    sync.Once
	body    func(values) values // takes shapes: of a frame, the address of its field "at", the bindings and the arguments
	results []reflect.Type      // shapes
	failure any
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
	if err := c.machine.prepare(c.fn); err != nil {
		Fail(err)
	}
	for result := range c.fn.Signature.Results().Variables() {
		c.results = append(c.results, c.machine.shape(c.machine.Universe.Erase(result.Type())))
	}
	c.body = c.machine.emit(c.fn, c.results)
}

// funcValue returns a func value that runs the code, given the shape of its signature.
func (c *code) funcValue(bindings []reflect.Value, shape reflect.Type) native.Func {
	return native.FuncOf(reflect.MakeFunc(shape, func(args []reflect.Value) []reflect.Value { return c.call(bindings, args) }))
}

func (c *code) call(bindings, args []reflect.Value) (results []reflect.Value) {
	t := c.machine.thread()
	if t == nil {
		if p := c.machine.threadOrDefault().within(func() { results = c.call(bindings, args) }); p != nil {
			panic(p.value)
		}
		return results
	}
	t.poll()
	if c.once.Do(c.compile); c.failure != nil {
		panic(c.failure)
	}
	if t.depth == maxDepth {
		t.overflow()
	}
	f := &frame{thread: t, caller: t.top}
	if !isWrapper(c.fn) {
		f.recoverable, t.deferring = t.deferring, nil
	}
	in := make([]reflect.Value, 0, 2+len(bindings)+len(args))
	in = append(in, reflect.ValueOf(unsafe.Pointer(f)), reflect.ValueOf(&f.at))
	for _, binding := range bindings {
		if binding.Kind() == reflect.Pointer {
			in = append(in, reflect.ValueOf(binding.UnsafePointer()))
		} else {
			in = append(in, value.As(binding, c.machine.shape(binding.Type())))
		}
	}
	in = append(in, args...)
	t.top = f
	t.depth++
	p := t.protect(func() { results = c.runBody(in) }, f)
	if c.fn.Recover != nil {
		p = f.runDeferred(p)
		results = f.loadResults(c.results)
	}
	t.top = f.caller
	t.depth--
	if p != nil {
		t.rethrow(p)
	}
	return results
}

func (c *code) runBody(in []reflect.Value) []reflect.Value {
	results := c.body(in)
	if !results[len(c.results)].Bool() {
		panic(&value.LimitError{Reason: "internal error: yaegi left " + c.fn.Name() + " before its end"})
	}
	return results[:len(c.results)]
}

func (t *thread) overflow() {
	t.die(&check.Error{
		Position: t.machine.Checker.Locate(t.pos()),
		Message:  fmt.Sprintf("stack overflow: calls are nested more than %d deep", maxDepth),
	})
}

// isWrapper reports whether fn only passes a call on, so that recover looks through it.
func isWrapper(fn *ssa.Function) bool { return fn.Syntax() == nil }

// runDeferred runs the frame's deferred calls while p, which may be nil, is in flight. It returns what is in flight after them.
func (f *frame) runDeferred(p *panicking) *panicking {
	t := f.thread
	for _, call := range slices.Backward(f.deferred) {
		t.deferring, t.latest = p, nil
		next := t.protect(call, f)
		t.deferring = nil
		switch {
		case p != nil && isAbort(p):
		case next != nil:
			p = next
		case p != nil && p.recovered:
			p = nil
		}
	}
	return p
}

func isAbort(p *panicking) bool {
	_, ok := p.value.(abort)
	return ok
}

func (f *frame) loadResults(types []reflect.Type) []reflect.Value {
	results := make([]reflect.Value, len(types))
	for i, t := range types {
		if results[i] = reflect.Zero(t); i < len(f.results) {
			results[i] = reflect.NewAt(t, f.results[i]).Elem()
		}
	}
	return results
}

// recover is Go's built-in function.
func (f *frame) recover() any {
	p := f.recoverable
	if p == nil || p.recovered || isAbort(p) {
		return nil
	}
	p.recovered = true
	return p.value
}

// interpreter is the Machine as its Universe sees it.
type interpreter struct{ machine *Machine }

func (i interpreter) Func(closure *value.Closure, signature reflect.Type) native.Func {
	if value.IsAPI(closure.Fn) {
		return native.FuncOf(i.machine.apiFunc(closure.Fn, signature))
	}
	return i.machine.code(closure.Fn).funcValue(closure.Bindings, i.machine.signatureShape(signature))
}

func (i interpreter) Shim(name string) any { return i.machine.shim(name) }
