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
	idle       sync.Pool // of *directWriter
}

const (
	// directPartitions is the most partitions that get an encoder each. More go through the shuffle sorter.
	directPartitions = 200
	// directBytes is what those encoders hold together, if their chunks' size allows.
	directBytes                  = 1 << 20
	minChunkBytes, maxChunkBytes = 32 << 10, 256 << 10
)

// NewWriter returns a writer of records to a number of partitions.
func NewWriter(record *column.Type, partitions int) *Writer {
	return &Writer{record: record, partitions: partitions}
}

// Write runs one map task. Each partition's rows keep their order.
func (w *Writer) Write(env Env, in Input, route Route, sink Sink) error {
	if w.partitions > directPartitions {
		return w.writeSorted(env, in, route, sink)
	}
	d, _ := w.idle.Get().(*directWriter)
	if d == nil {
		d = &directWriter{record: w.record, chunkers: make([]*chunker, w.partitions)}
	}
	a := newAccount(env, "shuffle writer", nil)
	defer a.close()
	if err := d.write(a, in, route, sink); err != nil {
		return err
	}
	w.idle.Put(d)
	return a.err
}

// directWriter encodes each partition's rows as they come.
type directWriter struct {
	record     *column.Type
	chunkers   []*chunker // nil until a partition has a row
	partitions []int32
	scatter    scatter
}

func (d *directWriter) write(a *account, in Input, route Route, sink Sink) error {
	var buffers charge
	var placeless column.Batch // chunks keep no origins, and picking rows of one allocates
	err := in(func(b *column.Batch) error {
		if len(d.chunkers) == 1 {
			return d.add(0, b, nil, sink)
		}
		d.partitions = column.Scratch(d.partitions, b.Rows)
		if err := route(b, d.partitions); err != nil {
			return err
		}
		placeless.Rows, placeless.Vectors = b.Rows, b.Vectors
		var held int64
		err := d.scatter.each(d.partitions, len(d.chunkers), func(partition int, rows []int32) error {
			err := d.add(partition, &placeless, rows, sink)
			held += d.chunkers[partition].encoder.Size()
			return err
		})
		if held > buffers.granted+buffers.overdrawn {
			a.settle(&buffers, held+held/2, true)
		}
		return err
	})
	for partition, c := range d.chunkers {
		if c != nil && err == nil {
			err = c.flush(func(chunk column.Chunk) error { return sink(partition, chunk) })
		}
	}
	return err
}

func (d *directWriter) add(partition int, b *column.Batch, rows []int32, sink Sink) error {
	if d.chunkers[partition] == nil {
		d.chunkers[partition] = newChunker(d.record, int64(min(max(directBytes/len(d.chunkers), minChunkBytes), maxChunkBytes)))
	}
	return d.chunkers[partition].add(b, rows, func(chunk column.Chunk) error { return sink(partition, chunk) })
}
