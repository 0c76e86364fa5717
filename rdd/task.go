package rdd

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// Attempt is one run of a task, which a Backend sets up and all the task's steps share.
type Attempt struct {
	Context context.Context
	// Stop becomes true when Context ends, and is cheaper to look at.
	Stop     *atomic.Bool
	Memory   *memory.Task
	Scratch  *cache.Scratch
	Executor Executor
	// MayReplan is set if the Backend acts on a *ReplanError.
	MayReplan bool
	// Runners may be nil.
	Runners Runners
	// BytesRead counts the bytes of source files, and BytesSpilled those that sorts and tables wrote to disk.
	BytesRead, BytesSpilled *atomic.Int64

	depth    int // of the steps being computed, each inside the next
	batches  int
	turnEnds time.Time
}

// Task is a step's view of the task that computes one of its partitions.
type Task struct {
	*Attempt
	Partition int
	// Step is the ID of the dataset or shuffle being computed.
	Step int

	operation string
	site      Site
	started   []*runner
}

// Stopped returns function.ErrStopped if the task has been cancelled. Read and Fetch look
// for themselves, so only long work between batches need call it.
func (a *Attempt) Stopped() error {
	if a.Stop.Load() {
		return function.ErrStopped
	}
	return nil
}

// A task gives way after each turn, and looks at the clock after every batchesPerLook batches.
const (
	turn           = 500 * time.Microsecond
	batchesPerLook = 32
)

// giveWay lets other goroutines run, now and then. On few cores the collector has none of its own, and would
// wait for tasks to be preempted while they all pay for write barriers.
func (a *Attempt) giveWay() {
	if a.batches++; a.batches%batchesPerLook != 0 {
		return
	}
	if now := time.Now(); a.turnEnds.IsZero() {
		a.turnEnds = now.Add(turn)
	} else if now.After(a.turnEnds) {
		a.turnEnds = now.Add(turn)
		runtime.Gosched()
	}
}

// Read passes a partition of a parent to emit.
func (t *Task) Read(d *Dataset, partition int, need column.Mask, emit column.Emit) error {
	return t.Executor.Read(d, partition, need, func(b *column.Batch) error {
		if err := t.Stopped(); err != nil || b.Rows == 0 {
			return err
		}
		t.giveWay()
		return emit(b)
	})
}

// Fetch passes the chunks of any one partition of a shuffle to each, in the order of the map tasks.
// A chunk dies when each returns.
func (t *Task) Fetch(s *Shuffle, partition int, each func(mapTask int, chunk column.Chunk) error) error {
	return t.Executor.Fetch(s, partition, func(mapTask int, chunk column.Chunk) error {
		if err := t.Stopped(); err != nil {
			return err
		}
		t.giveWay()
		return each(mapTask, chunk)
	})
}

// maxFusedSteps keeps a task's stack far from Go's limit, which would end the process.
const maxFusedSteps = 20_000

// Compute computes a partition of d from its parents, whether or not it is stored.
func (a *Attempt) Compute(d *Dataset, partition int, need column.Mask, emit column.Emit) error {
	t := a.step(d.ID, partition, d.Operation, d.Site)
	if a.depth == maxFusedSteps {
		return t.fail(fmt.Errorf("more than %d steps follow one another with no shuffle: "+
			"Checkpoint the dataset and run an action on it every few thousand steps", maxFusedSteps))
	}
	a.depth++
	defer func() { a.depth-- }()
	return t.finish(d.compute(t, need, emit))
}

// WriteShuffle runs the map task of s for one partition of its parent.
func (a *Attempt) WriteShuffle(s *Shuffle, partition int, out ChunkWriter) error {
	t := a.step(s.ID, partition, s.Operation, s.Site)
	return t.finish(s.write(t, out))
}

// On returns a view of the same step for another attempt.
func (t *Task) On(a *Attempt) *Task { return a.step(t.Step, t.Partition, t.operation, t.site) }

func (a *Attempt) step(id, partition int, operation string, site Site) *Task {
	return &Task{Attempt: a, Partition: partition, Step: id, operation: operation, site: site}
}

// finish hands what the step's functions added to their accumulators, unless it failed.
func (t *Task) finish(err error) error {
	if err == nil || errors.Is(err, ErrEnough) {
		for _, added := range t.release() {
			added.To.Set(function.Share{Step: t.Step, Partition: t.Partition}, added, err == nil)
		}
	}
	return err
}

// Guard makes a panic in the engine's own code fail the job rather than end the process.
func Guard(body func() error) (err error) {
	defer func() {
		if p := recover(); p == any(column.ErrTooDeep) {
			err = column.ErrTooDeep
		} else if p != nil {
			err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
		}
	}()
	return body()
}
