package engine

import (
	"cmp"
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
)

// Report describes a finished job. It keeps no dataset alive.
type Report struct {
	Number  int // counts from 1
	Action  string
	Err     error
	Elapsed time.Duration

	Stages        []StageReport
	SkippedStages int
	// Interpreted counts the functions that ran in yaegi.
	Interpreted                            int
	BytesRead, BytesShuffled, BytesSpilled int64

	// Cache counts what happened to blocks, and Uses says so for each persisted dataset that the job read.
	Cache cache.Counters
	Uses  []CacheUse
	// Pools is the state of memory at the job's end.
	Pools [4]memory.Pool
	rdd.Remarks
}

// Tasks counts the tasks of all stages.
func (r *Report) Tasks() (n int) {
	for _, stage := range r.Stages {
		n += stage.Tasks
	}
	return n
}

// StageReport describes one run of a stage.
type StageReport struct {
	Name                             string // the operation that shuffled, or the action
	Tasks                            int
	Rows                             int64 // written to the shuffle, or handed to the action
	Elapsed, MedianTask, LongestTask time.Duration
	BytesShuffled, BytesSpilled      int64
}

// CacheUse says how a job fared with one persisted dataset.
type CacheUse struct {
	Dataset int
	// Name is the dataset's operation, until a caller that knows a better one replaces it.
	Name         string
	Level        cache.Level
	Hits, Misses int
	// Cached of its Partitions are stored at the job's end.
	Cached, Partitions int
}

// Progress is the state of the stage that is running.
type Progress struct {
	Name          string
	Stage, Stages int // Stage counts from 1
	Done, Tasks   int
	// BytesRead of the stage's Bytes of input files have been read; both are 0 if it reads none.
	BytesRead, Bytes int64
	// Elapsed is the stage's time so far, and JobElapsed the job's.
	Elapsed, JobElapsed time.Duration
}

// Progress may be called from any goroutine. It returns false if no stage is running.
func (e *Engine) Progress() (Progress, bool) {
	s := e.progress.Load()
	if s == nil {
		return Progress{}, false
	}
	return Progress{
		Name: s.name, Stage: s.index + 1, Stages: s.of, Done: int(s.finished.Load()), Tasks: len(s.partitions),
		BytesRead: s.job.bytesRead.Load() - s.readBefore, Bytes: s.inputBytes,
		Elapsed: time.Since(s.started), JobElapsed: time.Since(s.job.started),
	}, true
}

func (j *job) noteUse(d *rdd.Dataset, hit bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	use := j.uses[d]
	if use == nil {
		use = &CacheUse{Dataset: d.ID, Name: d.Operation, Level: d.Policy().Level, Partitions: d.Partitions}
		j.uses[d] = use
	}
	if hit {
		use.Hits++
	} else {
		use.Misses++
	}
}

func (j *job) warn(message string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.report.Notes, message) {
		j.report.Notes = append(j.report.Notes, message)
	}
}

func (j *job) addStage(s *stageRun, shuffled, spilled int64) {
	stage := s.summary()
	stage.BytesShuffled, stage.BytesSpilled = shuffled, spilled
	j.report.Stages = append(j.report.Stages, stage)
}

// addCounters adds the store's counts for one scan to the job's.
func (j *job) addCounters() {
	sum, scan := &j.report.Cache, j.engine.store.Counters()
	sum.Hits += scan.Hits
	sum.Misses += scan.Misses
	sum.Evictions += scan.Evictions
	sum.Dropped += scan.Dropped
	sum.SentToDisk += scan.SentToDisk
	sum.DidNotFit += scan.DidNotFit
	sum.ShuffleBytesToDisk += scan.ShuffleBytesToDisk
	sum.Lost += scan.Lost
}

// End implements rdd.Job.
func (j *job) End(remarks rdd.Remarks, err error) {
	e := j.engine
	j.mu.Lock()
	report := j.report
	for d, use := range j.uses {
		use.Cached = e.store.Count(cache.Cached, d.ID)
		report.Uses = append(report.Uses, *use)
	}
	j.mu.Unlock()
	slices.SortFunc(report.Uses, func(a, b CacheUse) int { return cmp.Compare(a.Dataset, b.Dataset) })
	remarks.Notes = append(remarks.Notes, report.Notes...)
	report.Remarks, report.Err, report.Elapsed = remarks, err, time.Since(j.started)
	report.BytesRead, report.BytesShuffled, report.BytesSpilled = j.bytesRead.Load(), j.bytesShuffled.Load(), j.bytesSpilled.Load()
	report.Interpreted, report.Pools = len(j.interpreted), e.memory.Pools()
	e.usedDisk.Store(errors.Is(err, syscall.ENOSPC) || report.Cache.ShuffleBytesToDisk > 0 || report.Cache.SentToDisk > 0)

	e.mu.Lock()
	e.jobs++
	report.Number = e.jobs
	e.mu.Unlock()
	if e.Finished != nil {
		e.Finished(&report)
	}
}
