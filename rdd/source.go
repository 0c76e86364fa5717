package rdd

import (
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
