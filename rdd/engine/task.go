package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// worker is a goroutine that runs a stage's tasks one after another, with what it keeps from one for the next.
// Its context serves them all: once a task has been cancelled, no later one is wanted.
type worker struct {
	stage   *stageRun
	ctx     context.Context
	cancel  context.CancelFunc
	stop    atomic.Bool
	index   int // of its latest task; guarded by the stage's lock
	runners rdd.Runners
	// These keep the room that they have grown. One that is in use is taken out.
	encoders map[*rdd.Dataset]*column.Encoder
	decoders map[*rdd.Dataset]*column.Decoder
}

func takeOut[T any](idle map[*rdd.Dataset]*T, d *rdd.Dataset) *T {
	defer delete(idle, d)
	return idle[d]
}

func newWorker(s *stageRun) *worker {
	w := &worker{stage: s, runners: rdd.Runners{}, encoders: map[*rdd.Dataset]*column.Encoder{}, decoders: map[*rdd.Dataset]*column.Decoder{}}
	w.ctx, w.cancel = context.WithCancel(s.job.ctx)
	return w
}

func (w *worker) work(run func(*task) error) {
	defer w.cancel()
	defer context.AfterFunc(w.ctx, func() { w.stop.Store(true) })()
	for s := w.stage; s.claim(w); {
		started := time.Now()
		t := w.newTask(w.ctx, &w.stop, s.partitions[w.index])
		t.Runners = w.runners
		err := rdd.Guard(func() error { return run(t) })
		if leaked := t.Memory.End(); leaked > 0 && err == nil {
			s.job.warn(fmt.Sprintf("internal: a task of %s leaked %d bytes of memory, now freed", s.name, leaked))
		}
		s.settle(w.index, t.rows, time.Since(started), err)
	}
}

// task is one attempt at one partition. It is the attempt's rdd.Executor.
type task struct {
	rdd.Attempt
	*worker
	partition int
	rows      int64
}

func (w *worker) newTask(ctx context.Context, stop *atomic.Bool, partition int) *task {
	j := w.stage.job
	t := &task{worker: w, partition: partition}
	t.Attempt = rdd.Attempt{
		Context: ctx, Stop: stop, Memory: j.engine.memory.NewTask(ctx), Scratch: j.engine.store.Scratch(),
		Executor: t, MayReplan: true, BytesRead: &j.bytesRead, BytesSpilled: &j.bytesSpilled,
	}
	return t
}

type sharedValue struct {
	once    sync.Once
	builder *task
	value   rdd.SharedValue
	err     error
}

// Shared implements rdd.Executor.
func (t *task) Shared(step *rdd.Task, build func(*rdd.Task) (rdd.SharedValue, error)) (rdd.SharedValue, error) {
	s := t.stage
	s.mu.Lock()
	shared := s.shared[step.Step]
	if shared == nil {
		shared = &sharedValue{}
		s.shared[step.Step] = shared
	}
	s.mu.Unlock()
	t.Memory.Park(func() {
		shared.once.Do(func() {
			// The builder answers to the job, since other tasks need its work even if this one is cancelled.
			stop := new(atomic.Bool)
			defer context.AfterFunc(s.job.ctx, func() { stop.Store(true) })()
			shared.builder = t.newTask(s.job.ctx, stop, t.partition)
			shared.err = rdd.Guard(func() (err error) {
				shared.value, err = build(step.On(&shared.builder.Attempt))
				return err
			})
		})
	})
	return shared.value, shared.err
}

func (s *stageRun) releaseShared() {
	for _, shared := range s.shared {
		shared.builder.Memory.End()
	}
}
