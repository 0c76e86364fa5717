// Package report lays out what a session says of its memory, lineages, plans and jobs.
package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/engine"
)

// Status sums up the jobs of one entry, so that a loop of a thousand jobs gets one status line.
type Status struct {
	jobs, stages, skipped, tasks, interpreted, rejected int
	elapsed                                             time.Duration
	read, shuffled, spilled                             int64
	hits, lookups                                       int
	blocks                                              cache.Counters
	filled                                              []engine.CacheUse // datasets of which partitions were computed
	pools                                               [4]memory.Pool
	firstReject                                         string
	notes                                               []string
}

// Add takes in a finished job.
func (s *Status) Add(job *engine.Report) {
	s.jobs++
	s.stages, s.skipped, s.tasks = s.stages+len(job.Stages), s.skipped+job.SkippedStages, s.tasks+job.Tasks()
	s.elapsed += job.Elapsed
	s.read, s.shuffled, s.spilled = s.read+job.BytesRead, s.shuffled+job.BytesShuffled, s.spilled+job.BytesSpilled
	s.interpreted = max(s.interpreted, job.Interpreted)
	s.blocks.Evictions += job.Cache.Evictions
	s.blocks.Dropped += job.Cache.Dropped
	s.blocks.SentToDisk += job.Cache.SentToDisk
	s.blocks.DidNotFit += job.Cache.DidNotFit
	s.blocks.ShuffleBytesToDisk += job.Cache.ShuffleBytesToDisk
	s.blocks.Lost += job.Cache.Lost
	for _, use := range job.Uses {
		s.hits, s.lookups = s.hits+use.Hits, s.lookups+use.Hits+use.Misses
		if use.Misses > 0 {
			s.filled = append(slices.DeleteFunc(s.filled, func(u engine.CacheUse) bool { return u.Name == use.Name }), use)
		}
	}
	for i, pool := range job.Pools {
		pool.JobPeak = max(pool.JobPeak, s.pools[i].JobPeak)
		s.pools[i] = pool
	}
	// Jobs on one dataset set the same lines aside, so their counts do not add up.
	if job.Rejected > s.rejected {
		if s.rejected = job.Rejected; len(job.Rejects) > 0 {
			s.firstReject = job.Rejects[0].Reason
		}
	}
	for _, note := range job.Notes {
		if !slices.Contains(s.notes, note) {
			s.notes = append(s.notes, note)
		}
	}
}

// Lines returns the status line, or nothing if no job ran. To fit a width it leaves out lesser figures, or else wraps.
func (s *Status) Lines(width int) []string {
	if s.jobs == 0 {
		return nil
	}
	for brevity := range 4 {
		if lines := render.Wrap(s.figures(brevity), " · ", width); len(lines) == 1 {
			return lines
		}
	}
	return render.Wrap(s.figures(0), " · ", width)
}

func (s *Status) figures(brevity int) []string {
	figures := []string{render.Seconds(s.elapsed)}
	add := func(shown bool, format string, args ...any) {
		if shown {
			figures = append(figures, fmt.Sprintf(format, args...))
		}
	}
	size := memory.FormatSize
	add(s.jobs > 1, "%s", render.Count(s.jobs, "job"))
	add(s.read > 0, "read %s", size(s.read))
	add(s.hits > 0, "cache hits %d/%d", s.hits, s.lookups)
	add(s.stages > s.jobs && brevity < 3, "%s", render.Count(s.stages, "stage"))
	add(s.skipped > 0, "%s skipped", render.Count(s.skipped, "stage"))
	add(brevity < 1, "%s", render.Count(s.tasks, "task"))
	add(s.shuffled >= memory.MiB, "shuffled %s", size(s.shuffled))
	add(s.spilled > 0, "spilled %s", size(s.spilled))
	for _, use := range s.filled[max(len(s.filled)-3, 0):] {
		add(true, "cached %s %d/%d", render.Escape(use.Name), use.Cached, use.Partitions)
	}
	add(s.blocks.Evictions > 0, "evicted %d", s.blocks.Evictions)
	add(s.interpreted > 0, "%s interpreted (:explain)", render.Count(s.interpreted, "function"))
	for i, pool := range s.pools {
		onHeap, isStorage := i < 2, i%2 == 0
		add(isStorage && (onHeap || pool.Used > 0) && brevity < 2, "%s %s of %s", pool.Name, size(pool.Used), size(pool.Limit))
		add(isStorage && (onHeap || pool.Used > 0) && brevity >= 2, "%s %s", pool.Name, size(pool.Used))
		add(!isStorage && (onHeap || pool.JobPeak > 0), "%s peak %s", pool.Name, size(pool.JobPeak))
	}
	return figures
}

// Advice says what memory cost the jobs, and what to do about it. The answers are right regardless.
func (s *Status) Advice() []string {
	var advice []string
	add := func(n int, text string) {
		if n > 0 {
			advice = append(advice, render.Count(n, "block")+" "+text)
		}
	}
	const keepMore = "Persist(MemoryAndDisk) or MemoryOnlySer, cache fewer fields, or raise --memory"
	add(s.blocks.DidNotFit, "did not fit in memory and will be recomputed when needed; "+keepMore)
	add(s.blocks.Dropped, "evicted to make room, to be recomputed when needed; Unpersist what you are done with, give what matters a Priority, or raise --memory")
	add(s.blocks.Evictions-s.blocks.Dropped, "evicted to disk to make room; Unpersist what you are done with, or raise --memory")
	add(s.blocks.SentToDisk, "did not fit in memory and went to disk; cache fewer fields, or raise --memory")
	add(s.blocks.Lost, "missing or corrupt on disk, and recomputed")
	if toDisk := s.spilled + s.blocks.ShuffleBytesToDisk; toDisk > 0 {
		advice = append(advice, memory.FormatSize(toDisk)+" of shuffle data spilled to disk; filter or drop fields before the shuffle, or raise --memory")
	}
	return advice
}

// Notes returns the jobs' remarks on what may make an answer differ from what the user expects, and whether any job ran.
func (s *Status) Notes() (notes []string, ran bool) { return s.notes, s.jobs > 0 }

// Rejects says how many lines were set aside, or nothing if none was.
func (s *Status) Rejects() string {
	if s.rejected == 0 {
		return ""
	}
	rejects := render.Count(s.rejected, "line") + " rejected"
	if s.firstReject != "" {
		rejects += " (first: " + render.Excerpt(s.firstReject, 160) + ")"
	}
	return rejects + "; see :rejects"
}
