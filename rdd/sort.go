package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// SortBy sorts the records stably by the natural order of a key.
func (d *Dataset) SortBy(key function.Func) (*Dataset, error) { return d.sortBy("SortBy", key, false) }

// SortByDesc is SortBy from the largest key down. Equal keys still keep their order.
func (d *Dataset) SortByDesc(key function.Func) (*Dataset, error) {
	return d.sortBy("SortByDesc", key, true)
}

// SortByKey sorts pairs stably by the natural order of their keys.
func (d *Dataset) SortByKey() (*Dataset, error) { return d.sortByKey("SortByKey", false) }

// SortByKeyDesc is SortByKey from the largest key down.
func (d *Dataset) SortByKeyDesc() (*Dataset, error) { return d.sortByKey("SortByKeyDesc", true) }

func (d *Dataset) sortBy(operation string, key function.Func, descending bool) (*Dataset, error) {
	r, err := d.rankBy(key, descending)
	if err != nil {
		return nil, err
	}
	// A key that is part of the record need not be carried beside it.
	rows, leaves := d, key.Info().Copies
	sameKind := func(leaf int, part column.Leaf) bool { return d.Type.Leaves[leaf].Type.Kind == part.Type.Kind }
	if leaves == nil || !slices.EqualFunc(leaves, resultType(key).Leaves, sameKind) {
		rows, leaves = r.dataset, sequence(len(resultType(key).Leaves))
	}
	sorted := rows.sorted(operation, d.Type, leaves, descending, &rangePartitioner{})
	sorted.sorts = r
	return sorted, nil
}

func (d *Dataset) sortByKey(operation string, descending bool) (*Dataset, error) {
	if err := shuffle.CheckOrder(d.keyType()); err != nil {
		return nil, err
	}
	p, split := &rangePartitioner{}, len(d.keyType().Leaves)
	sorted := d.sorted(operation, d.Type, sequence(split), descending, p)
	sorted.Partitioner, sorted.sorts = p, &ranking{dataset: d, by: []leafOrder{{0, split, descending}}}
	return sorted, nil
}

// sorted sorts d by some of its leaves. The records of the result are its last leaves.
func (d *Dataset) sorted(operation string, result *column.Type, key []int, descending bool, p *rangePartitioner) *Dataset {
	rows := d.inRanges(operation, key, descending, p)
	skipped := len(d.Type.Leaves) - len(result.Leaves)
	return wideStep(operation, result, d.Partitions, func(t *Task, bucket int, need column.Mask, emit column.Emit) error {
		present := slices.Concat(make(column.Mask, skipped), need)
		for _, leaf := range key {
			present[leaf] = true
		}
		var order shuffle.SortKey
		for _, leaf := range key {
			order = append(order, shuffle.SortLeaf{Leaf: countNeeded(present[:leaf]), Descending: descending})
		}
		var out column.Batch
		return shuffle.Sort(t.workspace(), neededSchema(d.Type, present), order, rows.input(t, bucket, present),
			spread(present, func(b *column.Batch) error {
				_, out = halves(b, skipped)
				return emit(&out)
			}))
	}, rows)
}

// inRanges shuffles d's records into consecutive ranges of a key, which an earlier shuffle samples.
func (d *Dataset) inRanges(operation string, key []int, descending bool, p *rangePartitioner) feed {
	p.partitions, p.buckets = d.Partitions, bucketsFor(d.Partitions, d)
	if p.buckets == 1 {
		return d.exchange(operation, d.Type, 1, d.records, nil)
	}
	ranges := shuffle.Ranges{Descending: descending, Partitions: p.buckets}
	for _, leaf := range key {
		ranges.Key = append(ranges.Key, d.Type.Leaves[leaf].Type)
	}
	samples := d.sampled(operation, ranges, key)
	records := func(t *Task) shuffle.Input {
		return func(emit column.Emit) error {
			kept := false
			err := t.Fetch(samples.Shuffle, keptPartition(t.Partition), func(_ int, chunk column.Chunk) error {
				kept = true
				return column.NewDecoder(d.Type, column.All(d.Type)).Scan(chunk, emit)
			})
			if kept || err != nil {
				return err
			}
			return d.records(t)(emit)
		}
	}
	rows := d.exchange(operation, d.Type, p.buckets, records, func(t *Task) (shuffle.Route, error) {
		bounds, err := shared(t, func(t *Task) (*shuffle.Bounds, error) {
			if earlier := p.bounds.Load(); earlier != nil && p.fixed.Load() {
				return earlier, nil
			}
			return ranges.Bounds(t.workspace(), samples.input(t, samplePartition, column.All(samples.record)))
		})
		if err != nil {
			return nil, err
		}
		p.bounds.Store(bounds)
		return bounds.Route(key), nil
	})
	rows.Shuffle.After = []*Shuffle{samples.Shuffle}
	return rows
}

// The sampling shuffle has the samples in one partition. A partition of the parent that ended while it
// was being sampled is kept whole in another, so that a small result of much work is not computed twice.
const (
	samplePartition = 0
	maxKeptBytes    = 4 << 20
)

func keptPartition(parent int) int { return samplePartition + 1 + parent }

func (d *Dataset) sampled(operation string, ranges shuffle.Ranges, key []int) feed {
	record, keyOnly := ranges.SampleSchema().Type(), column.None(d.Type)
	for _, leaf := range key {
		keyOnly[leaf] = true
	}
	s := d.newShuffle(operation, keptPartition(d.Partitions), func(t *Task, out ChunkWriter) error {
		var keys column.Batch
		keysOf := func(b *column.Batch) *column.Batch {
			keys.Rows, keys.Vectors = b.Rows, keys.Vectors[:0]
			for _, leaf := range key {
				keys.Vectors = append(keys.Vectors, b.Vectors[leaf])
			}
			return &keys
		}
		kept := column.NewEncoder(d.Type, false)
		head := through(d.records(t), func(b *column.Batch) *column.Batch {
			if kept != nil && kept.Rows()+b.Rows < shuffle.HeadRows && kept.Size() < maxKeptBytes {
				kept.Append(b, nil)
			} else {
				kept = nil
			}
			return keysOf(b)
		})
		whole := through(d.input(t, keyOnly), keysOf)
		err := ranges.Sample(head, whole, ErrEnough, func(b *column.Batch) error {
			sample := column.NewEncoder(record, false)
			sample.Append(b, nil)
			return out(samplePartition, sample.Finish())
		})
		if err != nil || kept == nil {
			return err
		}
		return out(keptPartition(t.Partition), kept.Finish())
	})
	return feed{wide(s), record}
}
