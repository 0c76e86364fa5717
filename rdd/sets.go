package rdd

import (
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// SubtractByKey returns the pairs of d whose key other does not have.
func (d *Dataset) SubtractByKey(other *Dataset) (*Dataset, error) {
	p, partitions, err := commonPartitioner(0, d)
	if err != nil {
		return nil, err
	}
	if _, routes := p.(router); !routes && !other.placedBy(p) {
		p = hashPartitioner(partitions)
	}
	key, buckets := d.keyType(), inBuckets(p, d, other)
	keys, keyNeed := feed{narrow(other), other.Type}, other.withKey(column.None(other.valueType()))
	if !other.placedBy(p) {
		keys, keyNeed = other.Keys().distinctFeed("SubtractByKey", buckets.(router)), column.All(key)
	}
	pairs := d.placed("SubtractByKey", p, buckets)
	kept := wideStep("SubtractByKey", d.Type, partitions, func(t *Task, bucket int, need column.Mask, emit column.Emit) error {
		values := need[len(key.Leaves):]
		return shuffle.Filter(t.workspace(), shuffle.SchemaOf(key), neededSchema(d.valueType(), values), true,
			pairs.input(t, bucket, d.withKey(values)), keys.input(t, bucket, keyNeed), spread(d.withKey(values), emit))
	}, pairs, keys)
	kept.Partitioner = p
	return kept, nil
}

// distinctFeed shuffles d's records as keys, leaving out the repeats that are cheap to find.
func (d *Dataset) distinctFeed(operation string, p router) feed {
	return d.exchangeByKey(operation, d.Type, len(d.Type.Leaves), p, func(t *Task) shuffle.Input {
		return func(emit column.Emit) error {
			return shuffle.Aggregation{Key: shuffle.SchemaOf(d.Type)}.Combine(t.workspace(), d.records(t), emit)
		}
	})
}

// Subtract returns the records of d, repeats and all, that other does not have.
func (d *Dataset) Subtract(other *Dataset) (*Dataset, error) {
	p := hashPartitioner(bucketsFor(d.Partitions, d, other))
	records := d.exchangeByKey("Subtract", d.Type, len(d.Type.Leaves), p, d.records)
	unwanted := other.distinctFeed("Subtract", p)
	return wideStep("Subtract", d.Type, d.Partitions, func(t *Task, bucket int, _ column.Mask, emit column.Emit) error {
		return shuffle.Filter(t.workspace(), shuffle.SchemaOf(d.Type), nil, true, records.whole(t, bucket), unwanted.whole(t, bucket), emit)
	}, records, unwanted), nil
}

// Intersection returns, once each, the records that both datasets have.
func (d *Dataset) Intersection(other *Dataset) (*Dataset, error) {
	partitions := mostPartitions(d, other)
	p, key := hashPartitioner(bucketsFor(partitions, d, other)), shuffle.SchemaOf(d.Type)
	left, right := d.distinctFeed("Intersection", p), other.distinctFeed("Intersection", p)
	return wideStep("Intersection", d.Type, partitions, func(t *Task, bucket int, _ column.Mask, emit column.Emit) error {
		return shuffle.Aggregation{Key: key}.Run(t.workspace(), func(emit column.Emit) error {
			return shuffle.Filter(t.workspace(), key, nil, false, left.whole(t, bucket), right.whole(t, bucket), emit)
		}, emit)
	}, left, right), nil
}
