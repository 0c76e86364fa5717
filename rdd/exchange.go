package rdd

import (
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// feed is how a wide step gets the rows of one parent: through a shuffle, or
// straight from the parent if they are already in the right partitions.
type feed struct {
	Dependency
	record *column.Type
}

// producer makes, from one partition of a parent, the rows that a shuffle carries.
type producer func(t *Task) shuffle.Input

// records is the producer of d's own records.
func (d *Dataset) records(t *Task) shuffle.Input {
	return func(emit column.Emit) error { return t.Read(d, t.Partition, column.All(d.Type), emit) }
}

// workspace is what package shuffle needs of a task.
func (t *Task) workspace() shuffle.Env {
	return shuffle.Env{Memory: t.Memory, Scratch: t.Scratch, Spilled: func(n int64) { t.BytesSpilled.Add(n) }}
}

// exchange shuffles the rows that produce makes of each partition of d. With one partition, route may be nil.
func (d *Dataset) exchange(operation string, record *column.Type, partitions int, produce producer,
	route func(*Task) (shuffle.Route, error), functions ...function.Func) feed {
	writer := shuffle.NewWriter(record, partitions)
	s := d.newShuffle(operation, partitions, func(t *Task, out ChunkWriter) (err error) {
		var by shuffle.Route
		if route != nil {
			if by, err = route(t); err != nil {
				return err
			}
		}
		return writer.Write(t.workspace(), produce(t), by, shuffle.Sink(out))
	}, functions...)
	return feed{wide(s), record}
}

// exchangeByKey is exchange for rows that start with the given number of key leaves.
func (d *Dataset) exchangeByKey(operation string, record *column.Type, keyLeaves int, p router, produce producer, functions ...function.Func) feed {
	route := func(t *Task) (shuffle.Route, error) { return p.route(t, keyLeaves), nil }
	return d.exchange(operation, record, p.count(), produce, route, slices.Concat(functions, p.functions())...)
}

// placed feeds d's pairs in the partitions that p gives them.
func (d *Dataset) placed(operation string, p Partitioner) feed {
	if d.placedBy(p) {
		return feed{narrow(d), d.Type}
	}
	return d.exchangeByKey(operation, d.Type, len(d.keyType().Leaves), p.(router), d.records)
}

// read passes the rows of one partition to emit.
func (f feed) read(t *Task, partition int, need column.Mask, emit column.Emit) error {
	if f.Shuffle == nil {
		return t.Read(f.Parent, partition, need, emit)
	}
	decoder := column.NewDecoder(f.record, need)
	return t.Fetch(f.Shuffle, partition, func(_ int, chunk column.Chunk) error { return decoder.Scan(chunk, emit) })
}

// input gives one partition as batches that have the needed leaves and no others.
func (f feed) input(t *Task, partition int, need column.Mask) shuffle.Input {
	return func(emit column.Emit) error {
		var out column.Batch
		return f.read(t, partition, need, func(b *column.Batch) error {
			out = column.Batch{Rows: b.Rows, Vectors: appendNeeded(out.Vectors[:0], b.Vectors, need), Origin: b.Origin}
			return emit(&out)
		})
	}
}

// whole gives every leaf of the task's own partition.
func (f feed) whole(t *Task) shuffle.Input {
	return func(emit column.Emit) error { return f.read(t, t.Partition, column.All(f.record), emit) }
}

// dataset returns the step whose records are the feed's rows.
func (f feed) dataset(operation string, partitions int) *Dataset {
	return wideStep(operation, f.record, partitions, func(t *Task, need column.Mask, emit column.Emit) error {
		return f.read(t, t.Partition, need, emit)
	}, f)
}

// wideStep returns a step that is computed from feeds, and is no larger than its parents together.
func wideStep(operation string, t *column.Type, partitions int, compute Compute, feeds ...feed) *Dataset {
	d := &Dataset{Operation: operation, Type: t, Partitions: partitions, compute: compute}
	for _, f := range feeds {
		d.Dependencies = append(d.Dependencies, f.Dependency)
		d.Bytes += f.Parent.Bytes
	}
	// An iteration that joins a dataset with itself doubles the estimate each time.
	if d.Bytes > 1<<60 || slices.ContainsFunc(feeds, func(f feed) bool { return f.Parent.Bytes == 0 }) {
		d.Bytes = 0
	}
	return feeds[0].Parent.context.add(d)
}

func appendNeeded[T any](dst, all []T, need column.Mask) []T {
	for leaf, needed := range need {
		if needed {
			dst = append(dst, all[leaf])
		}
	}
	return dst
}

// neededSchema returns the needed leaves of t.
func neededSchema(t *column.Type, need column.Mask) shuffle.Schema {
	return appendNeeded(nil, shuffle.SchemaOf(t), need)
}

// spread returns an Emit of batches that have only the present leaves, which puts each in its place.
func spread(present column.Mask, emit column.Emit) column.Emit {
	out := column.Batch{Vectors: make([]*column.Vector, len(present))}
	return func(b *column.Batch) error {
		next := 0
		for leaf, there := range present {
			if there {
				out.Vectors[leaf] = b.Vectors[next]
				next++
			}
		}
		out.Rows, out.Origin = b.Rows, b.Origin
		return emit(&out)
	}
}

// withKey returns the mask of a pair's whole key and the needed leaves of its value.
func (d *Dataset) withKey(values column.Mask) column.Mask {
	return slices.Concat(column.All(d.keyType()), values)
}

// through returns in with each batch changed by a function.
func through(in shuffle.Input, change func(*column.Batch) *column.Batch) shuffle.Input {
	return func(emit column.Emit) error {
		return in(func(b *column.Batch) error { return emit(change(b)) })
	}
}
