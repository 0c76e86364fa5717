package memory

import (
	"context"
	"math"
	"slices"
)

// Task is the memory account of one task attempt: its consumers, pages and unroll memory.
// It belongs to one goroutine at a time, as do its consumers.
type Task struct {
	manager   *Manager
	ctx       context.Context
	consumers []*Consumer // in order of registration
	pages     pageTable
	cleanups  []*cleanup

	// Guarded by the manager's lock.
	unrolling [modeCount]int64
	waiting   bool // for memory or, in Park, for another task
}

type cleanup struct{ run func() }

// NewTask opens an account, which End must close. A wait for memory ends when ctx does.
func (m *Manager) NewTask(ctx context.Context) *Task {
	return &Task{manager: m, ctx: ctx}
}

// Manager returns the manager that the task draws on.
func (t *Task) Manager() *Manager { return t.manager }

// Context returns the context that the task was opened with.
func (t *Task) Context() context.Context { return t.ctx }

// OnEnd arranges for f to run when the task ends, latest first, unless cancel is called before.
func (t *Task) OnEnd(f func()) (cancel func()) {
	c := &cleanup{f}
	t.cleanups = append(t.cleanups, c)
	return func() {
		if i := slices.Index(t.cleanups, c); i >= 0 {
			t.cleanups = slices.Delete(t.cleanups, i, i+1)
		}
	}
}

// End frees all that the task holds, however it ended, and returns the execution and unroll
// bytes that nobody had released. After a successful task those are a leak. End may repeat.
func (t *Task) End() (leaked int64) {
	for len(t.cleanups) > 0 {
		last := len(t.cleanups) - 1
		c := t.cleanups[last]
		t.cleanups = t.cleanups[:last]
		c.run()
	}
	for _, page := range t.pages.slots {
		if page != nil {
			t.discard(page)
		}
	}
	for _, c := range t.consumers {
		c.used = 0
	}
	t.consumers = nil

	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for mode := range modeCount {
		held := m.regions[mode].held[t]
		leaked += held + t.unrolling[mode]
		m.releaseExecution(t, held, mode)
		m.releaseStorage(t.endUnroll(t.unrolling[mode], mode), mode)
	}
	return leaked
}

// Used is the execution memory that the task holds, in both modes.
func (t *Task) Used() int64 {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.regions[OnHeap].held[t] + m.regions[OffHeap].held[t]
}

// Share is the execution memory that a task can count on when every core runs one.
func (t *Task) Share(mode Mode) int64 {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.maxExecution(mode, math.MaxInt64) / int64(m.config.Cores)
}

// Park runs wait, which blocks until some other task gets on. Meanwhile no task waits for
// this one's memory, so that the two cannot wait for each other.
func (t *Task) Park(wait func()) {
	t.setWaiting(true)
	defer t.setWaiting(false)
	wait()
}

func (t *Task) setWaiting(waiting bool) {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	t.waiting = waiting
	m.changed.Broadcast()
}

// AcquireUnroll takes n bytes of storage, or nothing, for a block whose size is not yet known.
func (t *Task) AcquireUnroll(claim Claim, n int64, mode Mode) (bool, error) {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	ok, err := m.acquireStorage(claim, n, mode, true)
	if ok {
		t.unrolling[mode] += n
		m.regions[mode].unrolling += n
	}
	return ok, err
}

// FinishUnroll ends a reservation in one step: keep bytes of it become the block's storage,
// for ReleaseStorage to give back, and the rest is released.
func (t *Task) FinishUnroll(reserved, keep int64, mode Mode) {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	m.releaseStorage(max(0, t.endUnroll(reserved, mode)-keep), mode)
}

// endUnroll stops counting n bytes as unroll memory. The manager's lock is held.
func (t *Task) endUnroll(n int64, mode Mode) int64 {
	n = t.manager.clampRelease(n, t.unrolling[mode], "unroll")
	t.unrolling[mode] -= n
	t.manager.regions[mode].unrolling -= n
	return n
}

// awaitChange sleeps until the pools change or the task is cancelled. The manager's lock is held.
func (t *Task) awaitChange() error {
	m := t.manager
	if t.ctx.Err() == nil {
		stop := context.AfterFunc(t.ctx, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.changed.Broadcast()
		})
		defer stop()
		t.waiting = true
		m.changed.Wait()
		t.waiting = false
	}
	return context.Cause(t.ctx)
}

func (t *Task) acquireExecution(n int64, mode Mode) (int64, error) {
	if n <= 0 {
		return 0, nil
	}
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.acquireExecution(t, n, mode)
}

func (t *Task) releaseExecution(n int64, mode Mode) {
	m := t.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	m.releaseExecution(t, n, mode)
}
