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

// joinPlan says which side of a join is held in a table, and which streams past it.
type joinPlan struct {
	operation      string
	streamed, held joinSide
	// swapped is set if the streamed side is the right one.
	swapped bool
}

// Sizes are estimated from the input alone, so the choice of a plan never varies.
const (
	// A side is much smaller if the other is larger by sideRatio, and has largeSideBytes.
	largeSideBytes = 1 << 20
	sideRatio      = 4
	// Such a side is built once for all tasks if it has at most smallSideBytes.
	smallSideBytes = 32 << 20
)

func muchSmaller(a, b *Dataset) bool {
	return a.Bytes > 0 && b.Bytes >= largeSideBytes && a.Bytes <= b.Bytes/sideRatio
}

// betterHeld reports whether to hold the left side rather than the right.
func betterHeld(left, right *Dataset) bool {
	if muchSmaller(left, right) || muchSmaller(right, left) {
		return muchSmaller(left, right)
	}
	return right.Bytes >= largeSideBytes && holdsCollections(right.valueType()) && !holdsCollections(left.valueType())
}

func join(operation string, left, right joinSide) (*Dataset, error) {
	p, partitions, err := commonPartitioner(0, left.d, right.d)
	if err != nil {
		return nil, err
	}
	j := joinPlan{operation, left, right, false}
	if betterHeld(left.d, right.d) {
		j = joinPlan{operation, right, left, true}
	}
	large, small := j.streamed.d, j.held.d
	if muchSmaller(small, large) && small.Bytes <= smallSideBytes && !j.streamed.optional && !large.placedBy(p) && large.Partitions == partitions {
		return j.broadcast(), nil
	}
	return j.shuffled(p, partitions), nil
}

func (j *joinPlan) sides() (left, right *joinSide) {
	if j.swapped {
		return &j.held, &j.streamed
	}
	return &j.streamed, &j.held
}

// shuffled brings the keys of both sides to where p puts them.
func (j joinPlan) shuffled(p Partitioner, partitions int) *Dataset {
	left, right := j.sides()
	buckets := inBuckets(p, left.d, right.d)
	left.feed = left.d.placed(j.operation, p, buckets)
	if right.feed = left.feed; right.d != left.d {
		right.feed = right.d.placed(j.operation, p, buckets)
	}
	joined := j.step(partitions, func(t *Task, bucket int, join shuffle.Join, stream shuffle.Input, heldNeed column.Mask, emit column.Emit) error {
		return join.Run(t.workspace(), stream, j.held.feed.input(t, bucket, heldNeed), emit)
	})
	joined.Partitioner = p
	return joined
}

// joinFunc joins one bucket of the streamed side to the needed leaves of the held one.
type joinFunc func(t *Task, bucket int, join shuffle.Join, stream shuffle.Input, heldNeed column.Mask, emit column.Emit) error

// step returns the join of two sides that have their feeds.
func (j joinPlan) step(partitions int, run joinFunc) *Dataset {
	left, right := j.sides()
	key := left.d.keyType()
	split, middle := len(key.Leaves), len(key.Leaves)+len(left.output().Leaves)
	result := column.PairOf(key, column.JoinedOf(left.output(), right.output()))
	return wideStep(j.operation, result, partitions, func(t *Task, bucket int, need column.Mask, emit column.Emit) error {
		streamedNeed, heldNeed := need[split:middle], need[middle:]
		emit = spread(left.d.withKey(need[split:]), emit)
		if j.swapped {
			streamedNeed, heldNeed = heldNeed, streamedNeed
			emit = rotate(split, countNeeded(streamedNeed), emit)
		}
		join := shuffle.Join{Key: shuffle.SchemaOf(key)}
		join.Left, streamedNeed = j.streamed.plan(streamedNeed)
		join.Right, heldNeed = j.held.plan(heldNeed)
		return run(t, bucket, join, j.streamed.feed.input(t, bucket, streamedNeed), heldNeed, emit)
	}, left.feed, right.feed)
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
