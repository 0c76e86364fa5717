package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/rdd"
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
	workers     []*worker
	done        []bool
	failure     error // of the task before limit
	durations   []time.Duration
	rows        int64
	shared      map[int]*sharedValue
}

func (j *job) newStage(name string, last *rdd.Dataset, plan Plan, index int, partitions []int) *stageRun {
	return &stageRun{
		job: j, name: name, index: index, of: len(plan.Stages) + 1, partitions: partitions,
		inputBytes: inputBytes(last, plan), started: time.Now(), readBefore: j.bytesRead.Load(),
		limit: len(partitions), done: make([]bool, len(partitions)),
		shared: map[int]*sharedValue{},
	}
}

// all runs the stage's tasks, and returns the partitions that are still to do after a failure.
func (s *stageRun) all(run func(*task) error) (left []int, err error) {
	j := s.job
	j.engine.progress.Store(s)
	spilled, shuffled := j.bytesSpilled.Load(), j.bytesShuffled.Load()
	idle := s.start(run)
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

// start sets the workers going, and returns a channel that is closed once they have all ended.
func (s *stageRun) start(run func(*task) error) <-chan struct{} {
	for range max(1, min(s.job.cores, len(s.partitions))) {
		s.workers = append(s.workers, newWorker(s))
	}
	idle := make(chan struct{})
	var ended atomic.Int64
	for _, w := range s.workers {
		go func() {
			if w.work(run); int(ended.Add(1)) == len(s.workers) {
				s.releaseShared()
				close(idle)
			}
		}()
	}
	return idle
}

// claim gives a worker the next task, if one is wanted.
func (s *stageRun) claim(w *worker) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next >= s.limit || s.job.ctx.Err() != nil {
		return false
	}
	w.index = s.next
	s.next++
	return true
}

// settle records a task's outcome. A failure cancels only later tasks, so that the
// error reported is the first partition's whatever the number of cores.
func (s *stageRun) settle(index int, rows int64, took time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	for _, w := range s.workers {
		if w.index > index {
			w.cancel()
		}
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
