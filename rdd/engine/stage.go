package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// patience is how long a cancelled stage waits for tasks that are stuck in a call that cannot be interrupted.
const patience = 120 * time.Millisecond

// stageRun is one run of a stage's tasks.
type stageRun struct {
	job        *job
	name       string
	index, of  int
	partitions []int
	inputBytes int64
	started    time.Time
	readBefore int64
	finished   atomic.Int64

	mu sync.Mutex
	// Tasks start in order. Those from limit on are not wanted, since an earlier one failed or had enough.
	next, limit int
	running     map[int]context.CancelFunc
	done        []bool
	failure     error // of the task before limit
	durations   []time.Duration
	rows        int64
	shared      map[int]*sharedValue
}

// task is one attempt at one partition. It is the attempt's rdd.Executor.
type task struct {
	rdd.Attempt
	stage     *stageRun
	partition int
	rows      int64
	codecs
}

// codecs are kept from task to task by the goroutine that runs them, with the room that they have grown.
// One that is in use is taken out.
type codecs struct {
	encoders map[*rdd.Dataset]*column.Encoder
	decoders map[*rdd.Dataset]*column.Decoder
}

func (j *job) newStage(name string, last *rdd.Dataset, plan Plan, index int, partitions []int) *stageRun {
	return &stageRun{
		job: j, name: name, index: index, of: len(plan.Stages) + 1, partitions: partitions,
		inputBytes: inputBytes(last, plan), started: time.Now(), readBefore: j.bytesRead.Load(),
		limit: len(partitions), running: map[int]context.CancelFunc{}, done: make([]bool, len(partitions)),
		shared: map[int]*sharedValue{},
	}
}

// all runs the stage's tasks, and returns the partitions that are still to do after a failure.
func (s *stageRun) all(run func(*task) error) (left []int, err error) {
	j := s.job
	j.engine.progress.Store(s)
	spilled, shuffled := j.bytesSpilled.Load(), j.bytesShuffled.Load()
	var workers sync.WaitGroup
	for range min(j.cores, len(s.partitions)) {
		workers.Go(func() { s.work(run) })
	}
	idle := make(chan struct{})
	go func() {
		workers.Wait()
		s.releaseShared()
		close(idle)
	}()
	select {
	case <-idle:
	case <-j.ctx.Done():
		select {
		case <-idle:
		case <-time.After(patience):
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	j.addStage(s, j.bytesShuffled.Load()-shuffled, j.bytesSpilled.Load()-spilled)
	if j.ctx.Err() != nil {
		return nil, context.Cause(j.ctx)
	}
	for i, partition := range s.partitions {
		if !s.done[i] {
			left = append(left, partition)
		}
	}
	return left, s.failure
}

func (s *stageRun) work(run func(*task) error) {
	kept := codecs{map[*rdd.Dataset]*column.Encoder{}, map[*rdd.Dataset]*column.Decoder{}}
	// The flag is never cleared: once a task has been cancelled, no later one starts.
	runners, stop := rdd.Runners{}, new(atomic.Bool)
	for {
		index, ctx, ok := s.claim()
		if !ok {
			return
		}
		started := time.Now()
		t := s.newTask(ctx, stop, s.partitions[index])
		t.codecs, t.Runners = kept, runners
		err := t.run(run)
		s.settle(index, t.rows, time.Since(started), err)
	}
}

func (s *stageRun) claim() (index int, ctx context.Context, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next >= s.limit || s.job.ctx.Err() != nil {
		return 0, nil, false
	}
	index = s.next
	s.next++
	ctx, s.running[index] = context.WithCancel(s.job.ctx)
	return index, ctx, true
}

// settle records a task's outcome. A failure cancels only later tasks, so that the
// error reported is the first partition's whatever the number of cores.
func (s *stageRun) settle(index int, rows int64, took time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[index]()
	delete(s.running, index)
	s.finished.Add(1)
	s.done[index] = err == nil
	if index >= s.limit {
		return
	}
	s.rows += rows
	s.durations = append(s.durations, took)
	if err == nil {
		return
	}
	s.limit, s.failure = index+1, err
	if errors.Is(err, rdd.ErrEnough) {
		s.failure = nil
	}
	for later, cancel := range s.running {
		if later > index {
			cancel()
		}
	}
}

func (s *stageRun) newTask(ctx context.Context, stop *atomic.Bool, partition int) *task {
	j := s.job
	t := &task{stage: s, partition: partition}
	t.Attempt = rdd.Attempt{
		Context: ctx, Stop: stop, Memory: j.engine.memory.NewTask(ctx), Scratch: j.engine.store.Scratch(),
		Executor: t, MayReplan: true, BytesRead: &j.bytesRead, BytesSpilled: &j.bytesSpilled,
	}
	forget := context.AfterFunc(ctx, func() { t.Stop.Store(true) })
	t.Memory.OnEnd(func() { forget() })
	return t
}

// run runs a task and frees what it holds.
func (t *task) run(body func(*task) error) error {
	err := guard(func() error { return body(t) })
	if leaked := t.Memory.End(); leaked > 0 && err == nil {
		t.stage.job.warn(fmt.Sprintf("internal: a task of %s leaked %d bytes of memory, now freed", t.stage.name, leaked))
	}
	return err
}

// guard makes a panic in the engine's own code fail the job rather than end the session.
func guard(body func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("internal error: %v\n%s", p, debug.Stack())
		}
	}()
	return body()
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
			shared.builder = s.newTask(s.job.ctx, new(atomic.Bool), t.partition)
			shared.builder.codecs = t.codecs
			shared.err = guard(func() (err error) {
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

// inputBytes adds up the files that the stage ending at last has to read.
func inputBytes(last *rdd.Dataset, plan Plan) (total int64) {
	for _, d := range plan.Fused(last) {
		if d.Source != nil && plan.Computed[d] {
			total += d.Source.Size()
		}
	}
	return total
}

func (s *stageRun) summary() StageReport {
	report := StageReport{Name: s.name, Tasks: len(s.durations), Rows: s.rows, Elapsed: time.Since(s.started)}
	if sorted := slices.Sorted(slices.Values(s.durations)); len(sorted) > 0 {
		report.MedianTask, report.LongestTask = sorted[len(sorted)/2], sorted[len(sorted)-1]
	}
	return report
}
