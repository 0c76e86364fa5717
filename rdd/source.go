package rdd

import (
	"context"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/source"
)

// FromSource returns the dataset of a source's records.
func (c *Context) FromSource(s source.Source) *Dataset {
	d := c.add(&Dataset{Operation: "Source", Type: s.Type(), Partitions: s.Partitions(), Source: s, Bytes: s.Size()})
	return d.sift(true, func(t *Task, need column.Mask, report *column.Report, emit column.Emit) error {
		return s.Read(t.Context, t.Partition, need, report, emit)
	})
}

// Refresh takes in the changes to a source's files, and reports whether there were any.
// What the Backend has stored from the source is then the caller's to throw away.
func (d *Dataset) Refresh(ctx context.Context) (changed bool, err error) {
	if changed, err = d.Source.Refresh(ctx); changed {
		d.sieve.forgetBefore(d.context.refreshes.Add(1))
	}
	return changed, err
}
