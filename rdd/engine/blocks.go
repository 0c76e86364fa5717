package engine

import (
	"errors"
	"fmt"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// chunkBytes bounds what a task gathers before it adds a chunk to a block.
const chunkBytes = 8 << 20

// producer passes a partition's needed leaves to emit.
type producer func(need column.Mask, emit column.Emit) error

// Read implements rdd.Executor.
func (t *task) Read(d *rdd.Dataset, partition int, need column.Mask, emit column.Emit) error {
	e := t.stage.job.engine
	produce := func(need column.Mask, emit column.Emit) error { return t.Compute(d, partition, need, emit) }
	if !d.WantsCheckpoint() {
		return t.cached(d, partition, produce)(need, emit)
	}
	id := cache.BlockID{Kind: cache.Checkpoint, Dataset: d.ID, Partition: partition}
	if d.Checkpointed() || e.store.Has(id) {
		return t.cached(d, partition, t.checkpoint(d, id))(need, emit)
	}
	e.track(d)
	_, err := t.readOrStore(d, id, cache.Policy{Dir: d.CheckpointDir()}, t.cached(d, partition, produce), need, emit)
	return err
}

// Keeps implements rdd.Executor.
func (*task) Keeps(d *rdd.Dataset) bool { return d.IsKept() }

// cached returns a producer that goes through the cache, if d is persisted.
func (t *task) cached(d *rdd.Dataset, partition int, produce producer) producer {
	policy := d.Policy()
	if policy.Level == cache.None {
		return produce
	}
	return func(need column.Mask, emit column.Emit) error {
		id := cache.BlockID{Kind: cache.Cached, Dataset: d.ID, Partition: partition}
		hit, err := t.readOrStore(d, id, policy, produce, need, emit)
		t.stage.job.noteUse(d, hit)
		return err
	}
}

// checkpoint returns a producer that reads a block which must be there.
func (t *task) checkpoint(d *rdd.Dataset, id cache.BlockID) producer {
	return func(need column.Mask, emit column.Emit) error {
		block, err := t.stage.job.engine.store.Read(t.Memory, id)
		if err == nil {
			err = t.scanBlock(block, d, need, emit)
		}
		if lost, ok := errors.AsType[*cache.LostError](err); ok && lost.ID == id && d.Checkpointed() {
			// Not wrapped: there is no lineage left to try again with.
			return fmt.Errorf("the checkpoint of %s (entry %d) is lost, and its lineage was cut, so define it again: %s", d.Operation, d.Site.Entry, lost.Error())
		}
		return err
	}
}

// readOrStore reads a block or, if it is not there, produces it and stores it on the way to emit.
func (t *task) readOrStore(d *rdd.Dataset, id cache.BlockID, policy cache.Policy, produce producer, need column.Mask, emit column.Emit) (hit bool, err error) {
	block, writer, err := t.stage.job.engine.store.Open(t.Memory, id, policy)
	if err != nil {
		return false, err
	}
	if block != nil {
		return true, t.scanBlock(block, d, need, emit)
	}
	defer writer.Abort()
	encoder := takeOut(t.encoders, d)
	if encoder == nil {
		encoder = column.NewEncoder(d.Type, true)
		if id.Kind == cache.Cached && !policy.Level.UsesDisk() && !d.WantsCheckpoint() {
			encoder.KeepValues()
		}
	}
	err = produce(column.All(d.Type), func(b *column.Batch) error {
		if encoder.Rows() > 0 && (encoder.Rows()+b.Rows > column.MaxChunkRows || encoder.Size() > chunkBytes) {
			if err := writer.Append(encoder.Finish().Frame()); err != nil {
				return err
			}
		}
		if !writer.GaveUp() {
			encoder.Append(b, nil)
		}
		return emit(b)
	})
	if err != nil {
		return false, err
	}
	t.encoders[d] = encoder
	return false, writer.Commit(encoder.Finish().Frame())
}

func (t *task) scanBlock(block *cache.Reader, d *rdd.Dataset, need column.Mask, emit column.Emit) error {
	defer block.Close()
	decoder := takeOut(t.decoders, d)
	if decoder == nil || !decoder.Reads(need) {
		decoder = column.NewDecoder(d.Type, need)
	}
	defer func() { t.decoders[d] = decoder }()
	for i := range block.Len() {
		frame, err := block.Frame(i)
		if err != nil {
			return err
		}
		if err := decoder.Scan(column.ChunkOf(frame), emit); err != nil {
			return err
		}
	}
	return nil
}
