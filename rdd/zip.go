package rdd

import (
	"cmp"
	"fmt"

	"github.com/gospark/gospark/rdd/column"
)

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
			{Parent: d, reads: func(child Span) Span { return Span{child.From / across, (child.To-1)/across + 1} }},
			{Parent: other, reads: func(child Span) Span {
				if child.From/across != (child.To-1)/across {
					return Span{0, across} // a span cannot wrap around
				}
				return Span{child.From % across, (child.To-1)%across + 1}
			}},
		},
	}), checkPartitions(d.Partitions * across)
}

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
			starts, err := shared(t, func(t *Task) ([]int, error) {
				all, err := fetchRows[int](t, counts, intType)
				return startsOf(all), err
			})
			if err != nil {
				return err
			}
			next = starts[t.Partition]
		}
		index := column.NewBatch(intType, column.All(intType))
		var out column.Batch
		return t.Read(d, t.Partition, need[1:], func(in *column.Batch) error {
			index.Rows, index.Origin = in.Rows, in.Origin
			countFrom(column.Resize[int](index.Vectors[0], in.Rows), next)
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
