package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/shuffle"
)

// builtSide is the small side of a join, with the leaves that the task which built it needed.
type builtSide struct {
	table *shuffle.BuiltJoin // nil if it did not fit
	need  column.Mask
}

// broadcast builds the held side once, and streams the other past it in its own partitions.
// A function or a decompressor may make the held side far larger than its input. If it then
// does not fit, the join changes to a plan that gives the same records in the same places.
func (j joinPlan) broadcast() (joined *Dataset) {
	large, small := j.streamed.d, j.held.d
	j.streamed.feed = feed{narrow(large), large.Type}
	j.held.feed = small.exchange(j.operation, small.Type, 1, small.records, nil)
	roundTrip := j.roundTrip()
	joined = j.step(large.Partitions, func(t *Task, _ int, join shuffle.Join, stream shuffle.Input, need column.Mask, emit column.Emit) error {
		built, err := shared(t, func(t *Task) (builtSide, error) {
			table, err := join.Build(t.workspace(), j.held.feed.input(t, 0, need))
			return builtSide{table, need}, err
		})
		switch {
		case err != nil:
			return err
		case built.table == nil && t.MayReplan:
			return &ReplanError{joined, roundTrip}
		case built.table == nil || !slices.Equal(built.need, need): // one stage may read a join along two paths
			return join.Run(t.workspace(), stream, j.held.feed.input(t, 0, need), emit)
		}
		return built.table.Run(t.workspace(), join, stream, emit)
	})
	joined.Partitioner = large.Partitioner
	return joined
}

// roundTrip shuffles both sides, and then sends each result back to the place of its streamed record.
func (j joinPlan) roundTrip() *Dataset {
	partitions, key := j.streamed.d.Partitions, j.streamed.d.keyType()
	left, right := j.sides()
	result := column.PairOf(key, column.JoinedOf(left.output(), right.output()))
	placeLeaf := len(key.Leaves)
	if j.swapped {
		placeLeaf += len(left.output().Leaves)
	}
	j.streamed.d = j.streamed.d.withPlaces()
	scattered := j.shuffled(hashPartitioner(partitions), partitions)
	home := func(b *column.Batch, out []int32) error {
		for i, place := range column.Values[int64](b.Vectors[placeLeaf])[:len(out)] {
			out[i] = int32(place >> rowBits)
		}
		return nil
	}
	back := scattered.exchange(j.operation, scattered.Type, partitions, scattered.records, func(*Task) (shuffle.Route, error) { return home, nil })
	return wideStep(j.operation, result, partitions, func(t *Task, partition int, _ column.Mask, emit column.Emit) error {
		var out column.Batch
		byPlace := shuffle.SortKey{{Leaf: placeLeaf}}
		return shuffle.Sort(t.workspace(), shuffle.SchemaOf(back.record), byPlace, back.whole(t, partition), func(b *column.Batch) error {
			before, _ := halves(b, placeLeaf)
			_, after := halves(b, placeLeaf+1)
			return emit(beside(&out, &before, &after))
		})
	}, back)
}

// A record's place is its partition, and then its row in rowBits.
const rowBits = 44

// withPlaces puts each pair's place before its value.
func (d *Dataset) withPlaces() *Dataset {
	placeType, split := column.TypeFor[int](), len(d.keyType().Leaves)
	record := column.PairOf(d.keyType(), column.JoinedOf(placeType, d.valueType()))
	placed := d.derive("Places", record, func(t *Task, _ column.Mask, emit column.Emit) error {
		next, places := t.Partition<<rowBits, column.NewBatch(placeType, column.All(placeType))
		var out column.Batch
		return d.records(t)(func(b *column.Batch) error {
			countFrom(column.Resize[int](places.Vectors[0], b.Rows), next)
			next += b.Rows
			keys, values := halves(b, split)
			return emit(beside(&out, beside(&out, &keys, places), &values))
		})
	})
	placed.Bytes = d.Bytes
	return placed
}
