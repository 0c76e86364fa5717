package rdd

import (
	"cmp"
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

// A large partition is shuffled as several buckets, which its task works through one by one, so that
// each table or sort fits in little memory. Their number follows from the input's size alone.
const (
	largePartitionBytes = 48 << 20
	bucketBytes         = 10 << 20
	// maxShuffleBuckets bounds the buckets of a whole shuffle, since every map task writes to each.
	maxShuffleBuckets = 1024
)

// bucketsFor returns the number of buckets in all, for a shuffle of the parents into some partitions.
func bucketsFor(partitions int, parents ...*Dataset) int {
	var each int64
	for _, d := range parents {
		each = max(each, cmp.Or(d.Bytes, d.largestInput)/int64(partitions))
	}
	if each < largePartitionBytes {
		return partitions
	}
	return partitions * int(max(1, min(each/bucketBytes, int64(maxShuffleBuckets/partitions))))
}

// inBuckets returns what to shuffle the parents by, so that they end up where p puts them. Hash
// partitions nest: bucket i of n*k belongs to partition i/k of n.
func inBuckets(p Partitioner, parents ...*Dataset) Partitioner {
	hash, ok := p.(hashPartitioner)
	if !ok || slices.ContainsFunc(parents, func(d *Dataset) bool { return d.placedBy(p) }) {
		return p
	}
	return hashPartitioner(bucketsFor(int(hash), parents...))
}

// producer makes, from one partition of a parent, the rows that a shuffle carries.
type producer func(t *Task) shuffle.Input

// records is the producer of d's own records.
func (d *Dataset) records(t *Task) shuffle.Input { return d.input(t, column.All(d.Type)) }

// input gives the needed leaves of the task's own partition of d.
func (d *Dataset) input(t *Task, need column.Mask) shuffle.Input {
	return func(emit column.Emit) error { return t.Read(d, t.Partition, need, emit) }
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

// placed feeds d's pairs in the partitions that p gives them, shuffling them by buckets if need be.
func (d *Dataset) placed(operation string, p, buckets Partitioner) feed {
	if d.placedBy(p) {
		return feed{narrow(d), d.Type}
	}
	return d.exchangeByKey(operation, d.Type, len(d.keyType().Leaves), buckets.(router), d.records)
}

// read passes the rows of one bucket to emit. The buckets of a narrow feed are its parent's partitions.
func (f feed) read(t *Task, bucket int, need column.Mask, emit column.Emit) error {
	if f.Shuffle == nil {
		return t.Read(f.Parent, bucket, need, emit)
	}
	decoder := column.NewDecoder(f.record, need)
	return t.Fetch(f.Shuffle, bucket, func(_ int, chunk column.Chunk) error { return decoder.Scan(chunk, emit) })
}

// input gives one bucket as batches that have the needed leaves and no others.
func (f feed) input(t *Task, bucket int, need column.Mask) shuffle.Input {
	return func(emit column.Emit) error {
		var out column.Batch
		return f.read(t, bucket, need, func(b *column.Batch) error {
			out = column.Batch{Rows: b.Rows, Vectors: appendNeeded(out.Vectors[:0], b.Vectors, need), Origin: b.Origin}
			return emit(&out)
		})
	}
}

// whole gives every leaf of one bucket.
func (f feed) whole(t *Task, bucket int) shuffle.Input {
	return func(emit column.Emit) error { return f.read(t, bucket, column.All(f.record), emit) }
}

// dataset returns the step whose records are the feed's rows.
func (f feed) dataset(operation string, partitions int) *Dataset {
	return wideStep(operation, f.record, partitions, f.read, f)
}

// bucketCompute is Compute for one bucket of a step's feeds.
type bucketCompute func(t *Task, bucket int, need column.Mask, emit column.Emit) error

// wideStep returns a step that is computed from feeds. It has as many buckets as the first.
func wideStep(operation string, record *column.Type, partitions int, compute bucketCompute, feeds ...feed) *Dataset {
	d, each := &Dataset{Operation: operation, Type: record, Partitions: partitions}, 1
	if s := feeds[0].Shuffle; s != nil {
		each = max(1, s.Partitions/partitions)
	}
	d.compute = func(t *Task, need column.Mask, emit column.Emit) (err error) {
		for bucket := t.Partition * each; bucket < (t.Partition+1)*each && err == nil; bucket++ {
			err = compute(t, bucket, need, emit)
		}
		return err
	}
	for _, f := range feeds {
		d.Dependencies = append(d.Dependencies, f.Dependency)
		d.Bytes = max(d.Bytes, min(f.Parent.Bytes, f.Parent.largestInput))
	}
	if slices.ContainsFunc(feeds, func(f feed) bool { return f.Parent.Bytes == 0 }) {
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

func countNeeded(need column.Mask) int { return len(appendNeeded(nil, need, need)) }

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
