package eval

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/stdlib"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/interp/value/native"
)

// shim returns what stands in for a library function that prints, exits, blocks, starts a goroutine or could end the process, or nil.
func (m *Machine) shim(name string) any {
	for _, wakes := range []string{".AfterFunc", "context.WithTimeout", "context.WithDeadline", "os/exec."} {
		if strings.Contains(name, wakes) {
			m.watch.timers.Store(true)
		}
	}
	return m.shims()[name]
}

func (m *Machine) newShims() map[string]any {
	shims := map[string]any{
		"os.Exit": func(code int) { m.threadOrDefault().die(&ExitError{Code: code}) },
		// The engine keeps such an error by reference, and the text may be borrowed from a batch.
		"errors.New": func(text string) error { return errors.New(strings.Clone(text)) },

		"time.Sleep":        func(d time.Duration) { m.threadOrDefault().sleep(d) },
		"time.AfterFunc":    func(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, m.guarded(f)) },
		"context.AfterFunc": func(ctx context.Context, f func()) func() bool { return context.AfterFunc(ctx, m.guarded(f)) },
		"iter.pull": func(seq iter.Seq[any]) (func() (any, bool), func()) {
			t := m.threadOrDefault().child()
			return iter.Pull(func(yield func(any) bool) {
				if p := t.within(func() { seq(yield) }); p != nil {
					panic(p.value)
				}
			})
		},
	}
	m.addFormatShims(shims)
	m.addLogShims(shims)
	m.addTemplateShims(shims)
	m.addEncodingShims(shims)
	m.addSizeShims(shims)
	m.addSyncShims(shims)
	return shims
}

// guarded prepares f for a goroutine that the library will start.
func (m *Machine) guarded(f func()) func() {
	m.hasGoroutines.Store(true)
	parent := m.threadOrDefault().child()
	return func() { parent.child().runAlone(f) }
}

// addSizeShims refuses allocations that Go could not recover from.
func (m *Machine) addSizeShims(shims map[string]any) {
	shims["strings.Repeat"] = func(s string, n int) string {
		value.CheckAllocation(n, uintptr(len(s)))
		return strings.Repeat(s, n)
	}
	shims["bytes.Repeat"] = func(b []byte, n int) []byte {
		value.CheckAllocation(n, uintptr(len(b)))
		return bytes.Repeat(b, n)
	}
	shims["(*strings.Builder).Grow"] = func(b *strings.Builder, n int) { value.CheckAllocation(n, 1); b.Grow(n) }
	shims["(*bytes.Buffer).Grow"] = func(b *bytes.Buffer, n int) { value.CheckAllocation(n, 1); b.Grow(n) }
	shims["os.ReadFile"] = func(name string) ([]byte, error) {
		if file, err := os.Stat(name); err == nil {
			value.CheckAllocation(int(file.Size()), 1)
		}
		return os.ReadFile(name)
	}
	shims["io.ReadAll"] = func(r io.Reader) ([]byte, error) { return io.ReadAll(&boundedReader{source: r}) }
}

// boundedReader panics once it has given more than could be held.
type boundedReader struct {
	source io.Reader
	given  int
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	r.given += n
	value.CheckAllocation(r.given, 1)
	return n, err
}

// addSyncShims shows waiting to the deadlock watch, and makes a wrong Unlock fail the entry and not the process.
func (m *Machine) addSyncShims(shims map[string]any) {
	wait := func(until, undo func()) {
		t := m.threadOrDefault()
		t.block(until)
		if t.run.stopped.Load() && undo != nil { // the entry was left behind, and must not keep the lock
			undo()
		}
		t.poll()
	}
	lock := func(try func() bool, lock, unlock func()) {
		if !try() {
			wait(lock, unlock)
		}
	}
	unlock := func(try func() bool, undo, unlock func()) {
		if try() {
			undo()
			m.threadOrDefault().fatalf("fatal error: sync: unlock of unlocked mutex")
		}
		unlock()
	}
	shims["(*sync.Mutex).Lock"] = func(l *sync.Mutex) { lock(l.TryLock, l.Lock, l.Unlock) }
	shims["(*sync.RWMutex).Lock"] = func(l *sync.RWMutex) { lock(l.TryLock, l.Lock, l.Unlock) }
	shims["(*sync.RWMutex).RLock"] = func(l *sync.RWMutex) { lock(l.TryRLock, l.RLock, l.RUnlock) }
	shims["(*sync.Mutex).Unlock"] = func(l *sync.Mutex) { unlock(l.TryLock, l.Unlock, l.Unlock) }
	shims["(*sync.RWMutex).Unlock"] = func(l *sync.RWMutex) { unlock(l.TryRLock, l.RUnlock, l.Unlock) }
	shims["(*sync.RWMutex).RUnlock"] = func(l *sync.RWMutex) { unlock(l.TryLock, l.Unlock, l.RUnlock) }
	shims["(*sync.Cond).Wait"] = func(c *sync.Cond) {
		if l, ok := c.L.(interface{ TryLock() bool }); ok {
			unlock(l.TryLock, c.L.Unlock, func() {}) // as Wait is about to
		}
		wait(c.Wait, c.L.Unlock)
	}
	shims["(*sync.WaitGroup).Wait"] = func(group *sync.WaitGroup) { wait(group.Wait, nil) }
	shims["(*sync.WaitGroup).Go"] = func(group *sync.WaitGroup, f func()) {
		group.Add(1)
		m.threadOrDefault().spawn(func() {
			defer group.Done()
			m.thread().runAlone(f) // so that a panic is on record before Wait returns
		})
	}
}

// lockerShims returns, by the receiver's type word, the shims of a method that is called through an interface such as sync.Locker.
func (m *Machine) lockerShims(method string) map[unsafe.Pointer]native.Func {
	if method != "Lock" && method != "Unlock" {
		return nil
	}
	shims := map[unsafe.Pointer]native.Func{}
	for _, t := range []reflect.Type{reflect.TypeFor[*sync.Mutex](), reflect.TypeFor[*sync.RWMutex]()} {
		shims[native.Word(t)] = native.FuncOf(reflect.ValueOf(m.shim("(" + t.String() + ")." + method)))
	}
	return shims
}

// LibraryVariable returns a pointer to a variable of the library.
func (m *Machine) LibraryVariable(global *ssa.Global) reflect.Value {
	switch global.String() {
	case "os.Stdout":
		return reflect.ValueOf(m.stdout.asFile())
	case "os.Stderr":
		return reflect.ValueOf(m.stderr.asFile())
	}
	pointer, _ := stdlib.Symbol(global.Pkg.Pkg.Path(), global.Name())
	return pointer
}
