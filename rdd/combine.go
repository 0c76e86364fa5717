package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Union returns the records of d and then those of the others. Datasets that share a
// partitioner are merged partition by partition, and keep it.
func (d *Dataset) Union(others ...*Dataset) (*Dataset, error) {
	parents := append([]*Dataset{d}, others...)
	union := &Dataset{Operation: "Union", Type: d.Type}
	aligned := d.Partitioner != nil && !slices.ContainsFunc(others, func(other *Dataset) bool {
		return other.Partitioner == nil || !d.Partitioner.Equal(other.Partitioner)
	})
	for _, parent := range parents {
		first := union.Partitions
		dep := narrow(parent)
		if !aligned {
			union.Partitions += parent.Partitions
			dep.Reads = func(partition int) []int {
				if partition < first || partition >= first+parent.Partitions {
					return nil
				}
				return []int{partition - first}
			}
		}
		union.Dependencies = append(union.Dependencies, dep)
		union.Bytes += parent.Bytes
	}
	if aligned {
		union.Partitions, union.Partitioner = d.Partitions, d.Partitioner
	}
	if slices.ContainsFunc(parents, func(parent *Dataset) bool { return parent.Bytes == 0 }) {
		union.Bytes = 0
	}
	union.compute = concatenate(union.Dependencies)
	return d.context.add(union), checkPartitions(union.Partitions)
}

// concatenate computes a partition as all that its narrow dependencies give it, in order.
func concatenate(dependencies []Dependency) Compute {
	return func(t *Task, need column.Mask, emit column.Emit) error {
		for _, dep := range dependencies {
			for _, partition := range dep.ParentPartitions(t.Partition) {
				if err := t.Read(dep.Parent, partition, need, emit); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
