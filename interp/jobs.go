package interp

import (
	"cmp"
	"slices"

	"github.com/gospark/gospark/rdd/engine"
)

// keptJobs bounds the history of jobs, which a loop can make by the thousand.
const keptJobs = 1000

// Jobs returns the latest jobs, oldest first. The rejects of the last are those that :rejects shows.
func (s *Session) Jobs() []*engine.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.jobs)
}

func (s *Session) finished(report *engine.Report) {
	for i := range report.Uses {
		report.Uses[i].Name = cmp.Or(s.nameOf(report.Uses[i].Dataset), report.Uses[i].Name)
	}
	s.mu.Lock()
	if n := len(s.jobs); n > 0 {
		// Only the last job's rejects are shown, and they can be large.
		earlier := *s.jobs[n-1]
		earlier.Rejects = nil
		s.jobs[n-1] = &earlier
	}
	s.jobs = append(s.jobs[max(0, len(s.jobs)-keptJobs+1):], report)
	s.mu.Unlock()
	if s.options.Finished != nil {
		s.options.Finished(report)
	}
}

func (s *Session) lastJob() job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) == 0 {
		return job{}
	}
	r := s.jobs[len(s.jobs)-1]
	return job{
		Stages: len(r.Stages), SkippedStages: r.SkippedStages, Tasks: r.Tasks(), CacheHits: r.Cache.Hits, CacheMisses: r.Cache.Misses,
		Evictions: r.Cache.Evictions, Rejects: r.Rejected, Interpreted: r.Interpreted,
		BytesRead: r.BytesRead, BytesShuffled: r.BytesShuffled, BytesSpilled: r.BytesSpilled, Elapsed: r.Elapsed,
	}
}
