package eval

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/interp/capture"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

// run is one entry, or one batch of a task, with the goroutines that it starts.
// They stop together if it fails, and outlive it if it succeeds.
type run struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	stopped atomic.Bool
	over    atomic.Bool // nobody is waiting for its outcome
	inAPI   atomic.Int32
}

func (m *Machine) newRun(parent context.Context) *run {
	r := &run{}
	r.ctx, r.cancel = context.WithCancelCause(context.WithoutCancel(parent))
	return r
}

// stop ends the run. The first cause is the one reported.
func (r *run) stop(cause error) {
	r.cancel(cause)
	r.stopped.Store(true)
}

// abort is the panic that unwinds a stopped run. The user's recover does not see it.
type abort struct{ error }

func (a abort) Unwrap() error { return a.error }

const (
	// patience is how long a stopped entry may stay in a library call before it is left behind.
	patience = 50 * time.Millisecond
	// An entry is deadlocked when nothing has run for deadlockTicks in a row.
	deadlockTick  = 100 * time.Millisecond
	deadlockTicks = 5
)

// watch counts the goroutines of the session that could still make progress.
type watch struct {
	running, wakeups atomic.Int64
	// timers is set once the session uses something that can wake a goroutine unseen.
	timers atomic.Bool
}

// Do calls f, which goes through the user's values, as if it were an entry: if a method that it calls panics,
// loops for ever or is interrupted, Do returns an error. After an interruption f may not have returned yet.
func (m *Machine) Do(ctx context.Context, f func()) error {
	return m.runAsEntry(ctx, func() { m.Steadily(f) })
}

func (m *Machine) runAsEntry(ctx context.Context, f func()) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	r := m.newRun(ctx)
	defer m.current.Store(m.current.Swap(r))
	defer m.Flush()
	done := make(chan struct{})
	m.watch.running.Add(1)
	main := &thread{machine: m, run: r, counted: true}
	go func() {
		defer close(done)
		defer m.watch.running.Add(-1)
		if p := main.within(f); p != nil {
			r.stop(m.report(p, "panic: "))
		}
	}()
	m.supervise(ctx, main, done)
	r.over.Store(true)
	return context.Cause(r.ctx)
}

func (m *Machine) supervise(ctx context.Context, main *thread, done <-chan struct{}) {
	r := main.run
	ticker := time.NewTicker(deadlockTick)
	defer ticker.Stop()
	for quiet, wakeups := 0, int64(-1); !r.stopped.Load(); {
		select {
		case <-done:
			return
		case <-ctx.Done():
			r.stop(ErrInterrupted)
		case <-r.ctx.Done():
			r.stopped.Store(true)
		case <-ticker.C:
			if now := m.watch.wakeups.Load(); now != wakeups || m.watch.running.Load() > 0 || m.watch.timers.Load() {
				quiet, wakeups = 0, now
			} else if quiet++; quiet == deadlockTicks {
				r.stop(&check.Error{Position: m.Checker.Locate(main.blockedAt()), Message: "all goroutines are asleep - deadlock!"})
			}
		}
	}
	// A job obeys the context, and must have ended before the next entry starts.
	for waiting := true; waiting; waiting = r.inAPI.Load() > 0 {
		select {
		case <-done:
			return
		case <-time.After(patience):
		}
	}
}

// report turns a panic that nothing recovered into the error that fails an entry.
func (m *Machine) report(p *panicking, prefix string) error {
	at := m.Checker.Locate(p.pos)
	switch v := p.value.(type) {
	case abort:
		return v.error
	case apiFailure:
		return located(v.error, at)
	case *value.LimitError:
		prefix = ""
	}
	return &check.Error{Position: at, Message: prefix + panicMessage(p.value)}
}

// spawn starts a goroutine on behalf of t.
func (t *thread) spawn(f func()) {
	m, child := t.machine, t.child()
	child.counted = true
	m.hasGoroutines.Store(true)
	m.watch.running.Add(1)
	m.mu.Lock()
	m.background[t.run]++
	m.mu.Unlock()
	go func() {
		child.runAlone(f)
		m.watch.running.Add(-1)
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.background[t.run]--; m.background[t.run] == 0 {
			delete(m.background, t.run)
		}
	}()
}

// runAlone runs f as the whole of a goroutine. Its panic fails the entry, or is printed if that has ended.
func (t *thread) runAlone(f func()) {
	t.within(func() {
		p := t.protect(f)
		if p == nil || t.run.stopped.Load() {
			return
		}
		err := t.machine.report(p, "panic in a goroutine: ")
		if t.run.over.Load() {
			fmt.Fprintln(t.machine.stderr, err)
		} else {
			t.run.stop(err)
		}
	})
}

// Within calls f on behalf of a task. All of the user's code that f reaches, directly or
// through the library, reads the frozen globals and obeys env. If f panics, the
// error is function.ErrStopped or a *function.Panic, whose Row the caller sets.
func (m *Machine) Within(frozen *capture.Frozen, env *function.Env, f func()) (err error) {
	t := &thread{machine: m, run: m.newRun(context.Background()), env: env, frozen: frozen}
	t.within(func() {
		if p := t.protect(f); p != nil {
			t.run.stop(m.report(p, ""))
		}
		err = context.Cause(t.run.ctx)
	})
	t.run.over.Store(true)
	var failure *check.Error
	switch {
	case err == nil:
		return nil
	case errors.Is(err, function.ErrStopped):
		return function.ErrStopped
	case errors.As(err, &failure):
		return &function.Panic{Message: failure.Message}
	}
	return &function.Panic{Message: err.Error()}
}

// Context is that of the entry on whose behalf the calling goroutine runs.
func (m *Machine) Context() context.Context { return m.threadOrDefault().run.ctx }
