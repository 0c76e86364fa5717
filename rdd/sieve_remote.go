package rdd

import "github.com/gospark/gospark/rdd/column"

// Tally is what one partition of a step reported, on its way from a cluster's worker to the driver.
type Tally struct {
	Partition int
	Report    column.Report
	Kept      int
	Complete  bool
}

// TakeTallies returns what d's partitions have reported since the last call.
func (d *Dataset) TakeTallies() (taken []Tally) {
	if s := d.sieve; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for partition, counts := range s.tallies {
			taken = append(taken, Tally{partition, counts.Report, counts.kept, counts.complete})
		}
		clear(s.tallies)
	}
	return taken
}

// AddTally records what TakeTallies gave for the same step in another process.
func (d *Dataset) AddTally(t Tally) {
	d.sieve.record(t.Partition, &tally{Report: t.Report, kept: t.Kept, complete: t.Complete})
}
