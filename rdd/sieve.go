package rdd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gospark/gospark/rdd/column"
)

// sieve is a step that may set records aside: a source, a parser or TryMap. It remembers what each
// partition reported, so that jobs which find the step's output cached can still tell of it.
type sieve struct {
	run siftFunc
	// parses is true if rejecting everything means that the wrong format was asked for.
	parses       bool
	dependencies []Dependency // a checkpoint may cut the dataset's own

	mu      sync.Mutex
	tallies map[int]*tally
	// The partitions up to lastShown hold shown rejects. Once those are enough, later ones keep only their first.
	shown, lastShown int
	// refresh numbers the latest change to a source that the tallies are known to follow.
	refresh int64
}

type siftFunc func(t *Task, need column.Mask, report *column.Report, emit column.Emit) error

type tally struct {
	column.Report
	kept     int
	complete bool
}

// sift makes run the way to compute d.
func (d *Dataset) sift(parses bool, run siftFunc) *Dataset {
	s := &sieve{run: run, parses: parses, dependencies: d.Dependencies, tallies: map[int]*tally{}}
	strict := d.context.Strict
	d.sieve = s
	d.compute = func(t *Task, need column.Mask, emit column.Emit) error {
		counts := &tally{Report: column.Report{Progress: t.BytesRead}}
		refuse := func() error {
			if !strict || counts.Rejected == 0 {
				return nil
			}
			return t.failOn(counts.Rejects[0], "a line was rejected under --strict")
		}
		err := run(t, need, &counts.Report, func(b *column.Batch) error {
			if err := refuse(); err != nil {
				return err
			}
			if counts.kept += b.Rows; parses {
				counts.KeptFrom.AddBatch(b)
			}
			return emit(b)
		})
		if counts.complete = err == nil; counts.complete || errors.Is(err, ErrEnough) {
			s.record(t.Partition, counts)
		}
		if err != nil {
			return err
		}
		return refuse()
	}
	return d
}

func (t *Task) failOn(r column.Reject, what string) error {
	failure := t.fail(fmt.Errorf("%s: %s", what, r.Reason))
	failure.Record, failure.Place = quote(r.Text), r.Place
	return failure
}

func (s *sieve) record(partition int, counts *tally) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.tallies[partition]
	if old != nil && old.complete && !counts.complete {
		return
	}
	s.tallies[partition] = counts
	if partition > s.lastShown && s.shown >= column.KeptRejects {
		counts.Rejects = slices.Clone(counts.Rejects[:min(1, len(counts.Rejects))])
		return
	}
	if old != nil {
		s.shown -= len(old.Rejects)
	}
	s.shown, s.lastShown = s.shown+len(counts.Rejects), max(s.lastShown, partition)
}

// forgetBefore drops the tallies if they are older than a refresh, and returns the refresh that they now follow.
func (s *sieve) forgetBefore(refresh int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh < refresh {
		s.tallies, s.shown, s.lastShown, s.refresh = map[int]*tally{}, 0, 0, refresh
	}
	return s.refresh
}

// forgetStaleTallies passes the refreshes of sources down d's lineage.
func (d *Dataset) forgetStaleTallies() {
	if d.context.refreshes.Load() == 0 {
		return
	}
	latest := map[*Dataset]int64{}
	for _, step := range d.Lineage() {
		for _, dep := range step.Dependencies {
			latest[step] = max(latest[step], latest[dep.Parent])
		}
		if step.sieve != nil {
			latest[step] = step.sieve.forgetBefore(latest[step])
		}
	}
}

// total adds up the partitions' tallies. It is complete if all of the given number are.
func (s *sieve) total(partitions int) tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	sum := tally{complete: len(s.tallies) == partitions}
	for _, partition := range slices.Sorted(maps.Keys(s.tallies)) {
		counts := s.tallies[partition]
		sum.kept += counts.kept
		sum.Rejected += counts.Rejected
		sum.complete = sum.complete && counts.complete
		sum.Rejects = append(sum.Rejects, counts.Rejects[:min(len(counts.Rejects), column.KeptRejects-len(sum.Rejects))]...)
		for name, count := range counts.Fields {
			sum.CountField(name, count)
		}
		for remark, n := range counts.Notes {
			sum.NoteAt(counts.FirstNoted[remark], remark, n)
		}
	}
	return sum
}

// barrenFiles names the files that gave rejects and no record.
func (s *sieve) barrenFiles() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	barren := map[string]bool{}
	for _, counts := range s.tallies {
		for _, file := range counts.RejectedFrom {
			barren[file] = true
		}
	}
	for _, counts := range s.tallies {
		for _, file := range counts.KeptFrom {
			if delete(barren, file); file == "" {
				return nil // these records may be any file's
			}
		}
	}
	delete(barren, "")
	return slices.Sorted(maps.Keys(barren))
}

// someOf lists the first few of some files.
func someOf(files []string) string {
	const most = 3
	if len(files) > most+1 {
		return fmt.Sprintf("%s or %d other files", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, " or ")
}

// sieves returns the steps of d's lineage that may set records aside, upstream ones first.
func (d *Dataset) sieves() []*Dataset {
	var found []*Dataset
	seen := map[*Dataset]bool{}
	for _, step := range d.Lineage() {
		for _, candidate := range append(slices.Clip(step.state.cutSieves), step) {
			if candidate.sieve != nil && !seen[candidate] {
				seen[candidate] = true
				found = append(found, candidate)
			}
		}
	}
	return found
}

// Remarks is what a job's lineage has to say beside its records.
type Remarks struct {
	// Rejected counts the lines set aside, and Rejects holds the first of them for each step.
	Rejected int
	Rejects  []column.Reject
	// Notes are whole warnings, such as that a field matched nothing.
	Notes []string
}

// remarks sums up d's lineage. It is an error if some parser accepted none of its lines.
func (d *Dataset) remarks() (remarks Remarks, err error) {
	for _, step := range d.sieves() {
		sum := step.sieve.total(step.Partitions)
		remarks.Rejected += sum.Rejected
		remarks.Rejects = append(remarks.Rejects, sum.Rejects...)
		if step.sieve.parses && sum.complete && sum.kept == 0 && sum.Rejected > 0 && err == nil {
			t := Task{operation: step.Operation, site: step.Site}
			err = t.failOn(sum.Rejects[0], fmt.Sprintf("no line parses, of %d; the first", sum.Rejected))
		}
		if step.sieve.parses && sum.complete && sum.kept > 0 && sum.Rejected > 0 {
			if files := step.sieve.barrenFiles(); len(files) > 0 {
				remarks.Notes = append(remarks.Notes, step.Operation+": no record came from "+someOf(files))
			}
		}
		if step.Source != nil {
			if change := step.Source.Changed(); change != "" && !slices.Contains(remarks.Notes, change) {
				remarks.Notes = append(remarks.Notes, change)
			}
		}
		for _, note := range sum.notes() {
			remarks.Notes = append(remarks.Notes, step.Operation+": "+note)
		}
	}
	return remarks, err
}

// notes words what a step found of its fields and records.
func (t *tally) notes() (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		switch count := t.Fields[name]; {
		case count.Present == 0 && count.Absent > 0 && t.complete:
			notes = append(notes, fmt.Sprintf("field %s matched nothing in the input", name))
		case count.Absent > 0 && count.Skews:
			notes = append(notes, fmt.Sprintf("field %s is absent, and so zero, in %s", name, recordCount(count.Absent)))
		}
	}
	for _, remark := range slices.Sorted(maps.Keys(t.Notes)) {
		note := remark + " in " + recordCount(t.Notes[remark])
		if first, known := t.FirstNoted[remark]; known {
			note += ", first at " + first.String()
		}
		notes = append(notes, note)
	}
	return notes
}

func recordCount(n int) string {
	if n == 1 {
		return "1 record"
	}
	return fmt.Sprintf("%d records", n)
}

// Reject is a record of the dataset that Rejects returns.
type Reject struct {
	File         string
	Number       int
	Text, Reason string
}

// Rejects returns all that d's lineage sets aside.
func (d *Dataset) Rejects() (*Dataset, error) {
	rejectType := column.TypeFor[Reject]()
	rejectType.Name = "Reject"
	var parts []*Dataset
	for _, step := range d.sieves() {
		parts = append(parts, d.context.add(&Dataset{
			Operation: "Rejects", Type: rejectType, Partitions: step.Partitions, Dependencies: step.sieve.dependencies,
			Functions: step.Functions, Source: step.Source, compute: step.rejects(rejectType),
		}))
	}
	if len(parts) == 0 {
		return d.context.empty(rejectType), nil
	}
	return parts[0].Union(parts[1:]...)
}

func (d *Dataset) rejects(rejectType *column.Type) Compute {
	return func(t *Task, need column.Mask, emit column.Emit) error {
		var failure error
		out := newRowWriter[Reject](rejectType, need, emit)
		report := column.Report{Progress: t.BytesRead, OnReject: func(r column.Reject) {
			if failure == nil {
				file, line := r.Place.Position()
				failure = out.write(Reject{file, line, out.keep(r.Text), out.keep(r.Reason)})
			}
		}}
		// The sieve's own view of the task, so that its accumulators do not count again.
		again := t.step(d.ID, t.Partition, d.Operation, d.Site)
		if err := d.sieve.run(again, column.None(d.Type), &report, func(*column.Batch) error { return failure }); err != nil {
			return err
		}
		if failure != nil {
			return failure
		}
		return out.flush()
	}
}
