package shuffle

import (
	"sync"

	"github.com/gospark/gospark/rdd/column"
)

// Route sets the reduce partition of each row of b.
type Route func(b *column.Batch, partitions []int32) error

// ByHash routes rows by the hash of their first keyLeaves leaves, for one task.
func ByHash(keyLeaves, n int) Route {
	var hasher Hasher
	return func(b *column.Batch, partitions []int32) error {
		for i, hash := range hasher.Hash(b.Vectors[:keyLeaves], b.Rows) {
			partitions[i] = int32(partitionOf(hash, n))
		}
		return nil
	}
}

// Sink takes a chunk of one reduce partition, and copies it. A partition's chunks come in order.
type Sink func(partition int, chunk column.Chunk) error

// Writer turns the rows of map tasks into chunks of reduce partitions. It serves all the
// tasks of one shuffle, and keeps buffers from one for the next.
type Writer struct {
	record     *column.Type
	partitions int
	chunkers   sync.Pool
}

const (
	// bypassPartitions is the most partitions that get an encoder each. More go through the shuffle sorter.
	bypassPartitions = 200
	// bypassBytes is what those encoders hold together, if their chunks' size allows.
	bypassBytes                  = 1 << 20
	minChunkBytes, maxChunkBytes = 32 << 10, 256 << 10
)

// NewWriter returns a writer of records to a number of partitions.
func NewWriter(record *column.Type, partitions int) *Writer {
	return &Writer{record: record, partitions: partitions}
}

// Write runs one map task. Each partition's rows keep their order.
func (w *Writer) Write(env Env, in Input, route Route, sink Sink) error {
	if w.partitions > bypassPartitions {
		return w.writeSorted(env, in, route, sink)
	}
	limit := int64(min(max(bypassBytes/w.partitions, minChunkBytes), maxChunkBytes))
	chunkers, _ := w.chunkers.Get().(*[]*chunker)
	if chunkers == nil {
		chunkers = new(make([]*chunker, w.partitions))
	}
	a := newAccount(env, "shuffle writer", nil)
	defer a.close()
	var (
		buffers    charge
		partitions []int32
		scatter    scatter
		current    int
		placeless  column.Batch // chunks keep no origins, and picking rows of one allocates
	)
	write := func(c column.Chunk) error { return sink(current, c) }
	add := func(b *column.Batch, partition int, rows []int32) error {
		if (*chunkers)[partition] == nil {
			(*chunkers)[partition] = newChunker(w.record, limit)
		}
		current = partition
		return (*chunkers)[partition].add(b, rows, write)
	}
	err := in(func(b *column.Batch) error {
		if w.partitions == 1 {
			return add(b, 0, nil)
		}
		partitions = resized(partitions, b.Rows)
		if err := route(b, partitions); err != nil {
			return err
		}
		placeless.Rows, placeless.Vectors = b.Rows, b.Vectors
		var held int64
		err := scatter.each(partitions, w.partitions, func(partition int, rows []int32) error {
			err := add(&placeless, partition, rows)
			held += (*chunkers)[partition].encoder.Size()
			return err
		})
		if held > buffers.granted+buffers.overdrawn {
			a.settle(&buffers, held+held/2, true)
		}
		return err
	})
	for current = 0; current < w.partitions && err == nil; current++ {
		if c := (*chunkers)[current]; c != nil {
			err = c.flush(write)
		}
	}
	if err != nil {
		return err
	}
	w.chunkers.Put(chunkers)
	return a.err
}
