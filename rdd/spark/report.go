package spark

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/function"
)

// ledger adds up what a job's workers report.
type ledger struct {
	interpreted map[*function.Info]bool
	// Spark does not say whether it found a block: a hit is a partition that was opened and not computed.
	opened, computed map[int]int
}

func newLedger() ledger {
	return ledger{interpreted: map[*function.Info]bool{}, opened: map[int]int{}, computed: map[int]int{}}
}

// stage gathers the reports of a node that writes a shuffle or gives the result.
type stage struct {
	engine.StageReport
	id, of    int
	role      role
	started   time.Time
	durations map[int]time.Duration // by partition
}

// note takes in a report. A partition that Spark runs again counts once.
func (s *scanRun) note(encoded []byte) error {
	r, err := unpack[taskReport](encoded)
	if err != nil || r.Scan != s.id {
		return err
	}
	s.reports = append(s.reports, r)
	n := s.last
	if r.Role != givesResult {
		s.cluster.mu.Lock()
		n = cmp.Or(s.cluster.nodes[r.ID], n)
		s.cluster.mu.Unlock()
	}
	for _, info := range n.functions {
		if info.Interpreted() {
			s.interpreted[info] = true
		}
	}
	for _, id := range r.Opened {
		s.opened[id]++
	}
	s.report.BytesRead += r.BytesRead
	s.report.BytesShuffled += r.BytesShuffled
	s.report.BytesSpilled += r.BytesSpilled
	if r.Role == storesDataset {
		s.computed[r.ID]++
		return nil
	}

	i := slices.IndexFunc(s.stages, func(st *stage) bool { return st.id == r.ID && st.role == r.Role })
	if i < 0 {
		i = len(s.stages)
		st := &stage{id: r.ID, role: r.Role, of: n.grouping.Partitions, started: s.stageStarted, durations: map[int]time.Duration{}}
		if st.Name = n.name; r.Role == givesResult {
			st.of = len(s.partitions)
		}
		s.stages = append(s.stages, st)
	}
	st := s.stages[i]
	if _, again := st.durations[r.Partition]; !again {
		st.durations[r.Partition] = r.Elapsed
		st.Rows += r.Rows
		st.BytesShuffled += r.BytesShuffled
		st.BytesSpilled += r.BytesSpilled
	}
	s.stageStarted = time.Now()
	st.Elapsed = s.stageStarted.Sub(st.started)
	s.showProgress(st)
	return nil
}

// settle takes in the tasks' effects, in an order that does not depend on which finished first.
func (s *scanRun) settle() error {
	skipped := len(s.lineage.shuffles)
	for _, st := range s.stages {
		durations := slices.Sorted(maps.Values(st.durations))
		st.Tasks, st.MedianTask, st.LongestTask = len(durations), durations[len(durations)/2], durations[len(durations)-1]
		s.report.Stages = append(s.report.Stages, st.StageReport)
		if st.role == writesShuffle {
			skipped--
		}
	}
	if len(s.results) == 0 {
		s.report.SkippedStages = skipped
	}
	datasets := map[int]*rdd.Dataset{}
	for _, d := range s.lineage.datasets {
		datasets[d.ID] = d
	}
	order := func(a, b taskReport) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Partition, b.Partition))
	}
	slices.SortStableFunc(s.reports, order)
	for _, r := range slices.CompactFunc(s.reports, func(a, b taskReport) bool { return order(a, b) == 0 }) {
		if r.Role == givesResult && r.Partition > s.partitions[s.limit-1] {
			continue
		}
		for _, t := range r.Tallies {
			datasets[t.Dataset].AddTally(s.decodeTally(t))
		}
		if r.Effects != nil {
			if err := s.cluster.shipper.ApplyEffects(r.Effects); err != nil {
				return err
			}
		}
	}
	return nil
}

// End implements rdd.Job.
func (j *job) End(remarks rdd.Remarks, err error) {
	c, report := j.cluster, j.report
	remarks.Notes = append(remarks.Notes, report.Notes...)
	report.Remarks, report.Err, report.Elapsed = remarks, err, time.Since(j.started)
	report.Interpreted, report.Number = len(j.interpreted), int(c.jobs.Add(1))

	status, _ := c.Status(j.ctx) // without it, the report merely shows nothing cached
	c.mu.Lock()
	for _, id := range slices.Sorted(maps.Keys(j.opened)) {
		if n := c.nodes[id]; n != nil && n.level != cache.None {
			use := engine.CacheUse{
				Dataset: id, Name: n.name, Level: n.level, Partitions: n.grouping.Partitions, Cached: len(status.Stats(id).Blocks),
				Hits: max(0, j.opened[id]-j.computed[id]), Misses: j.computed[id],
			}
			n.hits += use.Hits
			c.known.Store(nil)
			report.Cache.Hits += use.Hits
			report.Cache.Misses += use.Misses
			report.Uses = append(report.Uses, use)
		}
	}
	c.mu.Unlock()
	// The status line shows the executors' storage, which is what caching draws on.
	report.Pools = c.driver.Pools()
	if len(status.Executors) > 0 {
		report.Pools[0] = status.storage()
	}
	if c.Finished != nil {
		c.Finished(&report)
	}
}

type progress struct {
	engine.Progress
	stageStarted, jobStarted time.Time
}

// showProgress publishes the stage that reported last. Spark does not tell beforehand which
// stages it will skip, so all are counted until the result's has begun.
func (s *scanRun) showProgress(st *stage) {
	p := &progress{engine.Progress{Name: s.report.Action, Stage: 1, Stages: len(s.lineage.shuffles) + 1, Tasks: len(s.partitions)}, s.stageStarted, s.started}
	if st != nil {
		p.Name, p.Stage, p.Done, p.Tasks, p.stageStarted = st.Name, slices.Index(s.stages, st)+1, len(st.durations), st.of, st.started
		if st.role == givesResult {
			p.Stages = p.Stage
		}
	}
	s.cluster.progress.Store(p)
}

// Progress may be called from any goroutine. It returns false if no scan is running.
func (c *Cluster) Progress() (engine.Progress, bool) {
	p := c.progress.Load()
	if p == nil {
		return engine.Progress{}, false
	}
	now := p.Progress
	now.Elapsed, now.JobElapsed = time.Since(p.stageStarted), time.Since(p.jobStarted)
	return now, true
}
