package rdd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

// Union returns the records of d and then those of the others. Datasets that share a
// partitioner are merged partition by partition, and keep it.
func (d *Dataset) Union(others ...*Dataset) (*Dataset, error) {
	if len(others) == 0 {
		return d, nil
	}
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

// Coalesce merges neighbouring partitions, without a shuffle, until there are at most n.
func (d *Dataset) Coalesce(n int) (*Dataset, error) {
	if err := checkPartitions(n); err != nil {
		return nil, err
	}
	n = min(n, d.Partitions)
	dependencies := []Dependency{{Parent: d, Reads: func(partition int) []int {
		from, to := share(uint64(d.Partitions), partition, n)
		group := make([]int, to-from)
		count(group, int(from))
		return group
	}}}
	return d.context.add(&Dataset{
		Operation: "Coalesce", Type: d.Type, Partitions: n, Bytes: d.Bytes, Dependencies: dependencies, compute: concatenate(dependencies),
	}), nil
}

// Zip joins each record to the one in the same place of other.
func (d *Dataset) Zip(other *Dataset) (*Dataset, error) {
	const advice = "or use ZipWithIndex on both and Join them"
	if d.Partitions != other.Partitions {
		return nil, fmt.Errorf("the datasets have %d and %d partitions: derive both from one dataset with Map, %s", d.Partitions, other.Partitions, advice)
	}
	split := len(d.Type.Leaves)
	zipped := d.derive("Zip", column.JoinedOf(d.Type, other.Type), func(t *Task, need column.Mask, emit column.Emit) error {
		held, err := t.stash(other, t.Partition)
		defer held.close()
		if err != nil {
			return err
		}
		unequal := t.fail(fmt.Errorf("partition %d has a different number of records on each side: derive both from one dataset with Map, %s", t.Partition, advice))
		next := held.cursor(need[split:])
		left, right := column.NewBatch(d.Type, need[:split]), column.NewBatch(other.Type, need[split:])
		var out column.Batch
		current, used, total := &column.Batch{}, 0, 0
		err = t.Read(d, t.Partition, need[:split], func(in *column.Batch) (err error) {
			for from := 0; from < in.Rows; from += left.Rows {
				if used == current.Rows {
					if current, err = next(); current == nil {
						return cmp.Or[error](err, unequal)
					}
					used = 0
				}
				n := min(in.Rows-from, current.Rows-used)
				left.View(in, from, from+n)
				right.View(current, used, used+n)
				used, total = used+n, total+n
				if err := emit(beside(&out, left, right)); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil && total != held.rows {
			return unequal
		}
		return err
	})
	zipped.Dependencies = append(zipped.Dependencies, narrow(other))
	return zipped, nil
}

// Cartesian joins every record to every record of other.
func (d *Dataset) Cartesian(other *Dataset) (*Dataset, error) {
	split, across := len(d.Type.Leaves), other.Partitions
	compute := func(t *Task, need column.Mask, emit column.Emit) error {
		held, err := t.stash(other, t.Partition%across)
		defer held.close()
		if err != nil {
			return err
		}
		left, right := column.NewBatch(d.Type, need[:split]), column.NewBatch(other.Type, need[split:])
		var out column.Batch
		var lefts, rights []int32
		return t.Read(d, t.Partition/across, need[:split], func(in *column.Batch) error {
			// Several left rows go into one batch when the whole right side is a short one.
			group := max(1, column.BatchRows/max(held.rows, 1))
			if held.chunkCount() > 1 {
				group = 1
			}
			for from := 0; from < in.Rows; from += group {
				for next := held.cursor(need[split:]); ; {
					b, err := next()
					if err = cmp.Or(err, t.Stopped()); err != nil {
						return err
					}
					if b == nil {
						break
					}
					lefts, rights = lefts[:0], rights[:0]
					for i := from; i < min(from+group, in.Rows); i++ {
						for j := range b.Rows {
							lefts, rights = append(lefts, int32(i)), append(rights, int32(j))
						}
					}
					left.Gather(in, lefts)
					right.Gather(b, rights)
					if err := emit(beside(&out, left, right)); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return d.context.add(&Dataset{
		Operation: "Cartesian", Type: column.JoinedOf(d.Type, other.Type), Partitions: d.Partitions * across, compute: compute,
		Dependencies: []Dependency{
			{Parent: d, Reads: func(partition int) []int { return []int{partition / across} }},
			{Parent: other, Reads: func(partition int) []int { return []int{partition % across} }},
		},
	}), checkPartitions(d.Partitions * across)
}

// positions holds the number of records before each partition.
type positions struct{ starts []int }

func (*positions) SharedByReference() {}

// ZipWithIndex pairs each record's position with it.
func (d *Dataset) ZipWithIndex() *Dataset {
	intType := column.TypeFor[int]()
	counts := d.newShuffle("ZipWithIndex", 1, func(t *Task, out ChunkWriter) error {
		n, err := countRows(d.input(t, column.None(d.Type)))
		if err != nil {
			return err
		}
		return sendRows(intType, []int{n}, out)
	})
	indexed := d.derive("ZipWithIndex", column.PairOf(intType, d.Type), func(t *Task, need column.Mask, emit column.Emit) error {
		next := 0
		if d.Partitions > 1 {
			shared, err := t.Executor.Shared(t, func(t *Task) (SharedValue, error) {
				all, err := fetchRows[int](t, counts, intType)
				return &positions{startsOf(all)}, err
			})
			if err != nil {
				return err
			}
			next = shared.(*positions).starts[t.Partition]
		}
		index := column.NewBatch(intType, column.All(intType))
		var out column.Batch
		return t.Read(d, t.Partition, need[1:], func(in *column.Batch) error {
			index.Rows, index.Origin = in.Rows, in.Origin
			count(column.Resize[int](index.Vectors[0], in.Rows), next)
			next += in.Rows
			return emit(beside(&out, index, in))
		})
	})
	if d.Partitions > 1 {
		indexed.Dependencies = append(indexed.Dependencies, wide(counts))
	}
	indexed.Bytes = d.Bytes
	return indexed
}
