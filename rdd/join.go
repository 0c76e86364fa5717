package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Join returns each pair of values that the two datasets have under one key.
func (d *Dataset) Join(other *Dataset) (*Dataset, error) {
	return join("Join", joinSide{d: d}, joinSide{d: other})
}

// LeftOuterJoin is Join that keeps d's unmatched pairs too, with a nil Right.
func (d *Dataset) LeftOuterJoin(other *Dataset) (*Dataset, error) {
	return join("LeftOuterJoin", joinSide{d: d}, joinSide{d: other, optional: true})
}

// RightOuterJoin is Join that keeps other's unmatched pairs too, with a nil Left.
func (d *Dataset) RightOuterJoin(other *Dataset) (*Dataset, error) {
	return join("RightOuterJoin", joinSide{d: d, optional: true}, joinSide{d: other})
}

// FullOuterJoin is Join that keeps the unmatched pairs of both.
func (d *Dataset) FullOuterJoin(other *Dataset) (*Dataset, error) {
	return join("FullOuterJoin", joinSide{d: d, optional: true}, joinSide{d: other, optional: true})
}

type joinSide struct {
	d        *Dataset
	optional bool
	feed     feed
}

// output is the type of the side's field of the joined value.
func (s joinSide) output() *column.Type {
	if s.optional {
		return column.PointerTo(s.d.valueType())
	}
	return s.d.valueType()
}

// holdsCollections reports whether t has slices or maps, which are slow to copy and can grow without bound.
func holdsCollections(t *column.Type) bool {
	return slices.ContainsFunc(t.Leaves, func(leaf column.Leaf) bool {
		return leaf.Type.Kind == column.Slice || leaf.Type.Kind == column.Map
	})
}

// plan describes the side, and returns the leaves to read of its pairs, given those needed of its output.
func (s joinSide) plan(need column.Mask) (shuffle.JoinSide, column.Mask) {
	value, side := s.d.valueType(), shuffle.JoinSide{Optional: s.optional}
	if s.optional && need[0] {
		side.Pointee, need = value, column.All(value)
	} else if s.optional {
		need = column.None(value)
	}
	side.Values = neededSchema(value, need)
	return side, s.d.withKey(need)
}

// A side is built once for all tasks if its estimated size is at most smallSideBytes, and
// the other is larger by sideRatio and worth the saving. Sizes depend on the input alone, so the choice never varies.
const (
	smallSideBytes = 32 << 20
	largeSideBytes = 1 << 20
	sideRatio      = 4
)

func muchSmaller(a, b *Dataset) bool {
	return a.Bytes > 0 && b.Bytes >= largeSideBytes && a.Bytes <= b.Bytes/sideRatio
}

func join(operation string, left, right joinSide) (*Dataset, error) {
	p, partitions, err := commonPartitioner(0, left.d, right.d)
	if err != nil {
		return nil, err
	}
	streamed, held := &left, &right
	swapped := muchSmaller(left.d, right.d) ||
		!muchSmaller(right.d, left.d) && right.d.Bytes >= largeSideBytes && holdsCollections(right.d.valueType()) && !holdsCollections(left.d.valueType())
	if swapped {
		streamed, held = held, streamed
	}
	once := muchSmaller(held.d, streamed.d) && held.d.Bytes <= smallSideBytes &&
		!streamed.optional && !streamed.d.placedBy(p) && streamed.d.Partitions == partitions
	if once {
		p = streamed.d.Partitioner
		streamed.feed = feed{narrow(streamed.d), streamed.d.Type}
		held.feed = held.d.exchange(operation, held.d.Type, 1, held.d.records, nil)
	} else {
		buckets := inBuckets(p, left.d, right.d)
		left.feed = left.d.placed(operation, p, buckets)
		if right.feed = left.feed; right.d != left.d {
			right.feed = right.d.placed(operation, p, buckets)
		}
	}
	key := left.d.keyType()
	split, middle := len(key.Leaves), len(key.Leaves)+len(left.output().Leaves)
	result := column.PairOf(key, column.JoinedOf(left.output(), right.output()))
	joined := wideStep(operation, result, partitions, func(t *Task, bucket int, need column.Mask, emit column.Emit) error {
		streamedNeed, heldNeed := need[split:middle], need[middle:]
		emit = spread(left.d.withKey(need[split:]), emit)
		if swapped {
			streamedNeed, heldNeed = heldNeed, streamedNeed
			emit = rotate(split, len(appendNeeded(nil, streamedNeed, streamedNeed)), emit)
		}
		j := shuffle.Join{Key: shuffle.SchemaOf(key)}
		j.Left, streamedNeed = streamed.plan(streamedNeed)
		j.Right, heldNeed = held.plan(heldNeed)
		stream := streamed.feed.input(t, bucket, streamedNeed)
		if !once {
			return j.Run(t.workspace(), stream, held.feed.input(t, bucket, heldNeed), emit)
		}
		return joinBuilt(t, j, stream, held, heldNeed, emit)
	}, left.feed, right.feed)
	joined.Partitioner = p
	return joined, nil
}

// builtSide is the small side of a join, with the leaves that the task which built it needed.
type builtSide struct {
	*shuffle.BuiltJoin
	need column.Mask
}

func joinBuilt(t *Task, j shuffle.Join, stream shuffle.Input, held *joinSide, need column.Mask, emit column.Emit) error {
	built, err := shared(t, func(t *Task) (builtSide, error) {
		built, err := j.Build(t.workspace(), held.feed.input(t, 0, need))
		return builtSide{built, need}, err
	})
	if err != nil {
		return err
	}
	// One stage may read a join along two paths that need different leaves.
	if slices.Equal(built.need, need) {
		return built.Run(t.workspace(), j, stream, held.feed.input(t, 0, need), emit)
	}
	return j.Run(t.workspace(), stream, held.feed.input(t, 0, need), emit)
}

// rotate returns an Emit that moves the n vectors from position at to the end.
func rotate(at, n int, emit column.Emit) column.Emit {
	var out column.Batch
	return func(b *column.Batch) error {
		out.Rows, out.Origin = b.Rows, b.Origin
		out.Vectors = append(append(append(out.Vectors[:0], b.Vectors[:at]...), b.Vectors[at+n:]...), b.Vectors[at:at+n]...)
		return emit(&out)
	}
}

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
