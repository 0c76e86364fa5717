package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/engine"
)

// twoJobs is the status of an entry that ran the same action twice.
func twoJobs() *Status {
	job := &engine.Report{Elapsed: time.Second, BytesRead: memory.MiB, BytesSpilled: memory.MiB}
	job.Rejected, job.Notes = 3, []string{"app.log has grown"}
	job.Uses = []engine.CacheUse{{Name: "hits\a", Hits: 1, Misses: 3, Cached: 4, Partitions: 4}}
	job.Pools[0], job.Pools[1] = memory.Pool{Name: "storage", Limit: memory.GiB}, memory.Pool{Name: "execution"}
	var s Status
	s.Add(job)
	s.Add(job)
	return &s
}

func TestStatusAddsUpWorkButNotRejects(t *testing.T) {
	s := twoJobs()
	for _, figure := range []string{"2.00 s · 2 jobs · read 2.0 MiB · cache hits 2/8", `spilled 2.0 MiB · cached hits\a 4/4 · storage`} {
		if line := s.Lines(0)[0]; !strings.Contains(line, figure) {
			t.Errorf("%q lacks %q", line, figure)
		}
	}
	if notes, _ := s.Notes(); len(notes) != 1 || !strings.HasPrefix(s.Rejects(), "3 lines rejected") || len(s.Advice()) != 1 {
		t.Errorf("got %q, %q and %q", notes, s.Rejects(), s.Advice())
	}
	if lines := new(Status).Lines(0); lines != nil {
		t.Errorf("no job gives %q", lines)
	}
}

func TestStatusFitsAnyScreenAndAlwaysTellsOfSpills(t *testing.T) {
	for width := 30; width < 200; width++ {
		lines := twoJobs().Lines(width)
		tooWide := slices.ContainsFunc(lines, func(line string) bool { return render.Width(line) > width })
		if tooWide || !strings.Contains(strings.Join(lines, " "), "spilled") {
			t.Errorf("at width %d: %q", width, lines)
		}
	}
}
