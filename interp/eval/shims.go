package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"reflect"
	"strings"
	"sync"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/stdlib"
)

// shim returns what stands in for a library function that prints, exits, blocks or starts a goroutine, or nil.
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
		"fmt.Print":   func(args ...any) (int, error) { return m.print(fmt.Append(nil, finite("", args)...)) },
		"fmt.Println": func(args ...any) (int, error) { return m.print(fmt.Appendln(nil, finite("", args)...)) },
		"fmt.Printf": func(format string, args ...any) (int, error) {
			return m.print(fmt.Appendf(nil, format, finite(format, args)...))
		},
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
	m.addLogShims(shims)
	addSizeShims(shims)
	refuseCycles(shims)
	m.addSyncShims(shims)
	return shims
}

// print writes nothing for an entry that was stopped inside a String method, whose panic fmt has swallowed.
func (m *Machine) print(text []byte) (int, error) {
	m.threadOrDefault().poll()
	return m.stdout.Write(text)
}

// guarded prepares f for a goroutine that the library will start.
func (m *Machine) guarded(f func()) func() {
	parent := m.threadOrDefault().child()
	return func() { parent.child().runAlone(f) }
}

// addLogShims gives the session a standard logger of its own, and keeps Fatal from ending the process.
func (m *Machine) addLogShims(shims map[string]any) {
	logger := log.New(m.stderr, "", log.LstdFlags)
	fatal := func(l *log.Logger, text string) {
		l.Print(text)
		m.threadOrDefault().die(&ExitError{Code: 1, Fatal: true})
	}
	for name, shim := range map[string]any{
		"Default": func() *log.Logger { return logger },
		"Fatal":   func(args ...any) { fatal(logger, fmt.Sprint(args...)) },
		"Fatalln": func(args ...any) { fatal(logger, fmt.Sprintln(args...)) },
		"Fatalf":  func(format string, args ...any) { fatal(logger, fmt.Sprintf(format, args...)) },
		"Print":   func(args ...any) { logger.Print(finite("", args)...) },
		"Println": func(args ...any) { logger.Println(finite("", args)...) },
		"Printf":  func(format string, args ...any) { logger.Printf(format, finite(format, args)...) },
		"Panic":   logger.Panic, "Panicln": logger.Panicln, "Panicf": logger.Panicf,
		"Flags": logger.Flags, "Prefix": logger.Prefix, "Writer": logger.Writer, "Output": logger.Output,
		"SetFlags": logger.SetFlags, "SetPrefix": logger.SetPrefix, "SetOutput": logger.SetOutput,
	} {
		shims["log."+name] = shim
	}
	shims["(*log.Logger).Fatal"] = func(l *log.Logger, args ...any) { fatal(l, fmt.Sprint(args...)) }
	shims["(*log.Logger).Fatalln"] = func(l *log.Logger, args ...any) { fatal(l, fmt.Sprintln(args...)) }
	shims["(*log.Logger).Fatalf"] = func(l *log.Logger, format string, args ...any) { fatal(l, fmt.Sprintf(format, args...)) }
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
	shims["(*sync.Cond).Wait"] = func(c *sync.Cond) { wait(c.Wait, c.L.Unlock) }
	shims["(*sync.WaitGroup).Wait"] = func(group *sync.WaitGroup) { wait(group.Wait, nil) }
	shims["(*sync.WaitGroup).Go"] = func(group *sync.WaitGroup, f func()) {
		group.Add(1)
		m.threadOrDefault().spawn(func() {
			defer group.Done()
			m.thread().runAlone(f) // so that a panic is on record before Wait returns
		})
	}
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
