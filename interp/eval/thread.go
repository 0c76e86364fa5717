package eval

import (
	"go/token"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
	"github.com/gospark/gospark/rdd/function"
)

// maxDepth bounds nested calls. One through the library takes some kilobytes of stack, and Go cannot recover from running out.
const maxDepth = 20_000

// thread is the state of one goroutine that runs the user's code. Func values
// have Go's own signatures, so it is found by goroutine and not passed along.
type thread struct {
	machine *Machine
	run     *run
	env     *function.Env   // inside a task
	frozen  *capture.Frozen // inside a task
	counted bool            // by the deadlock watch

	holdsMaps bool
	depth     int
	top       *frame
	deferring *panicking // what the function about to be called may recover
	latest    *panicking
	waitingAt atomic.Int64
}

// panicking is a panic in flight.
type panicking struct {
	value     any
	pos       token.Pos
	recovered bool
}

// pos returns the innermost position that the user wrote.
func (t *thread) pos() token.Pos {
	for f := t.top; f != nil; f = f.caller {
		if f.position.IsValid() {
			return f.position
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
	return &thread{machine: t.machine, run: t.run, env: t.env, frozen: t.frozen}
}

// within makes t the calling goroutine's thread while f runs, and returns f's panic.
func (t *thread) within(f func()) *panicking {
	goroutine := native.Goroutine()
	if outer, nested := t.machine.threads.Swap(goroutine, t); nested {
		defer t.machine.threads.Store(goroutine, outer)
	} else {
		defer t.machine.threads.Delete(goroutine)
	}
	return t.protect(f)
}

// protect calls f and returns its panic. Callers panic again only once it has returned: a panic
// from inside a deferred call would keep the dead frames, and make deep unwinding quadratic.
func (t *thread) protect(f func()) (p *panicking) {
	top, depth := t.top, t.depth
	defer func() {
		v := recover()
		if v == nil {
			return
		}
		if p = t.latest; p == nil || p.recovered || *(*value.Iface)(unsafe.Pointer(&p.value)) != *(*value.Iface)(unsafe.Pointer(&v)) {
			p = &panicking{value: v}
		}
		if !p.pos.IsValid() {
			p.pos = t.pos()
		}
		t.top, t.depth = top, depth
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

// runDeferred runs the frame's deferred calls while p, which may be nil, is in flight. It returns what is in flight after them.
func (f *frame) runDeferred(p *panicking) *panicking {
	t := f.thread
	for _, call := range slices.Backward(f.deferred) {
		t.deferring, t.latest = p, nil
		next := t.protect(call)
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
