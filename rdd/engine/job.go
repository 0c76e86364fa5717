package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// maxLosses is how often one block may be lost before the job gives up.
const maxLosses = 4

type job struct {
	engine  *Engine
	ctx     context.Context
	started time.Time

	bytesRead, bytesSpilled, bytesShuffled atomic.Int64
	pieces                                 atomic.Int64 // written to shuffles
	interpreted                            map[*function.Info]bool
	cores                                  int

	mu     sync.Mutex
	report Report
	uses   map[*rdd.Dataset]*CacheUse
}

// Begin implements rdd.Backend.
func (e *Engine) Begin(ctx context.Context, action string) rdd.Job {
	if e.usedDisk.Swap(false) {
		runtime.GC() // files do not hurry the collector
	}
	e.Release()
	e.memory.ResetJobPeaks()
	return &job{
		engine: e, ctx: ctx, started: time.Now(), report: Report{Action: action},
		interpreted: map[*function.Info]bool{}, uses: map[*rdd.Dataset]*CacheUse{},
	}
}

// Scan implements rdd.Job.
func (j *job) Scan(d *rdd.Dataset, partitions []int, need column.Mask, sink rdd.Sink) error {
	e := j.engine
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-j.ctx.Done():
		return context.Cause(j.ctx)
	}
	e.store.ResetCounters()
	defer j.addCounters()
	defer e.progress.Store(nil)

	losses := map[cache.BlockID]int{}
	for {
		plan := e.Plan(d, partitions)
		left, err := j.attempt(plan, d, partitions, need, sink)
		partitions = left
		if errors.Is(err, syscall.ENOSPC) && e.releaseDisk() {
			continue
		}
		if replan, ok := errors.AsType[*rdd.ReplanError](err); ok {
			replan.Apply()
			continue
		}
		lost, ok := errors.AsType[*cache.LostError](err)
		if !ok {
			e.cutLineages(plan.lineage)
			return err
		}
		if losses[lost.ID]++; losses[lost.ID] >= maxLosses {
			return fmt.Errorf("gave up after computing it %d times: %w", maxLosses, err)
		}
	}
}

// attempt runs what is missing, and returns the partitions of d that are still to do.
func (j *job) attempt(plan Plan, d *rdd.Dataset, partitions []int, need column.Mask, sink rdd.Sink) ([]int, error) {
	if len(j.report.Stages) == 0 {
		j.report.SkippedStages = plan.Skipped
	}
	if err := j.prepare(plan); err != nil {
		return partitions, err
	}
	for i, stage := range plan.Stages {
		s := stage.Shuffle
		run := j.newStage(s.Operation, s.Parent, plan, i, stage.Tasks)
		if _, err := run.all(func(t *task) error { return t.writeShuffle(s) }); err != nil {
			return partitions, err
		}
	}
	return j.newStage(j.report.Action, d, plan, len(plan.Stages), partitions).all(func(t *task) error {
		return sink(t.partition, func(emit column.Emit) error {
			root := rdd.Task{Attempt: &t.Attempt}
			return root.Read(d, t.partition, need, func(b *column.Batch) error {
				t.rows += int64(b.Rows)
				return emit(b)
			})
		})
	})
}

// prepare fixes the sources that the plan reads, and takes note of its functions.
func (j *job) prepare(plan Plan) error {
	var sources []*rdd.Dataset
	j.cores = j.engine.memory.Config().Cores
	for d := range plan.Computed {
		j.noteFunctions(d.Functions)
		if d.Source != nil {
			sources = append(sources, d)
		}
	}
	for _, stage := range plan.Stages {
		j.noteFunctions(stage.Shuffle.Functions)
	}
	slices.SortFunc(sources, func(a, b *rdd.Dataset) int { return a.ID - b.ID })
	for _, d := range sources {
		if err := d.Source.Prepare(j.ctx); err != nil {
			return err
		}
	}
	return nil
}

// cutLineages finishes each checkpoint in a lineage that now has all its partitions.
func (e *Engine) cutLineages(lineage []*rdd.Dataset) {
	for _, step := range lineage {
		if step.WantsCheckpoint() && !step.Checkpointed() && e.store.Count(cache.Checkpoint, step.ID) == step.Partitions {
			step.CutLineage()
		}
	}
}

// noteFunctions counts those that are interpreted, and makes tasks take turns if any prints.
func (j *job) noteFunctions(functions []function.Func) {
	for _, f := range functions {
		if f.Info().Interpreted() {
			j.interpreted[f.Info()] = true
		}
		if f.Info().Prints {
			j.cores = 1
		}
	}
}
