package rdd

import (
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// PartitionBy moves each pair to the partition of its key: by hash, or by route if that is not nil.
func (d *Dataset) PartitionBy(partitions int, route function.Func) (*Dataset, error) {
	if err := checkPartitions(partitions); err != nil {
		return nil, err
	}
	var p router = hashPartitioner(partitions)
	if route != nil {
		p = &customPartitioner{partitions, route}
	}
	placed := d.placed("PartitionBy", p, p).dataset("PartitionBy", partitions)
	placed.Partitioner = p
	return placed, nil
}

// Repartition deals the records out evenly, the same way whenever it is computed.
func (d *Dataset) Repartition(partitions int) (*Dataset, error) {
	if err := checkPartitions(partitions); err != nil {
		return nil, err
	}
	deal := func(t *Task) (shuffle.Route, error) {
		// Staggered starts keep small parents from all filling the first partitions.
		next := int32(t.Partition * partitions / d.Partitions)
		return func(_ *column.Batch, out []int32) error {
			for i := range out {
				out[i] = next
				if next++; int(next) == partitions {
					next = 0
				}
			}
			return nil
		}, nil
	}
	return d.exchange("Repartition", d.Type, partitions, d.records, deal).dataset("Repartition", partitions), nil
}

// Coalesce merges neighbouring partitions, without a shuffle, until there are at most n.
func (d *Dataset) Coalesce(n int) (*Dataset, error) {
	if err := checkPartitions(n); err != nil {
		return nil, err
	}
	return d.coalesce(min(n, d.Partitions)), nil
}

func (d *Dataset) coalesce(n int) *Dataset {
	merged := func(child Span) Span {
		from, _ := share(uint64(d.Partitions), child.From, n)
		to, _ := share(uint64(d.Partitions), child.To, n)
		return Span{int(from), int(to)}
	}
	return d.context.add(&Dataset{
		Operation: "Coalesce", Type: d.Type, Partitions: n, Bytes: d.Bytes, Dependencies: []Dependency{{Parent: d, reads: merged}},
		compute: func(t *Task, need column.Mask, emit column.Emit) (err error) {
			for group := merged(Only(t.Partition)); group.From < group.To && err == nil; group.From++ {
				err = t.Read(d, group.From, need, emit)
			}
			return err
		},
	})
}
