package spark

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// chunkBytes bounds what a task gathers before it hands a chunk to Spark.
const chunkBytes = 4 << 20

// task is one partition of one node, on a worker. It is its attempt's rdd.Executor.
// It is never told to stop: the executor kills the worker instead.
type task struct {
	rdd.Attempt
	*rebuilt
	worker    *Worker
	spec      taskSpec
	partition int

	report                  taskReport
	bytesRead, bytesSpilled atomic.Int64
	parcels                 int // sent so far
}

func (t *task) newAttempt() rdd.Attempt {
	w, ctx := t.worker, context.WithValue(context.Background(), taskKey{}, t)
	return rdd.Attempt{
		Context: ctx, Stop: new(atomic.Bool), Memory: w.host.Memory.NewTask(ctx), Scratch: w.host.Store.Scratch(),
		Executor: t, BytesRead: &t.bytesRead, BytesSpilled: &t.bytesSpilled,
	}
}

func (t *task) run() error {
	t.Attempt = t.newAttempt()
	defer t.Memory.End()
	defer func(started time.Time) { t.report.Elapsed = time.Since(started) }(time.Now())
	if t.spec.Role == writesShuffle {
		return t.writeShuffle(t.shuffles[t.spec.ID])
	}
	d := t.datasets[t.spec.ID]
	all := column.All(d.Type)
	if t.spec.Role == storesDataset {
		return t.sendRows(d, true, func(emit column.Emit) error { return t.Compute(d, t.partition, all, emit) })
	}
	root := rdd.Task{Attempt: &t.Attempt}
	return t.sendRows(d, false, func(emit column.Emit) error { return root.Read(d, t.partition, all, emit) })
}

// finish tells the executor how the partition ended. A result's failure travels as its last parcel, so that
// the shell gets the records before it, and can report the first partition's failure of several.
func (t *task) finish(err error) {
	w, r := t.worker, &t.report
	if t.rebuilt != nil {
		r.Effects = w.host.Replica.TakeEffects()
		for _, d := range t.lineage.datasets {
			for _, taken := range d.TakeTallies() {
				r.Tallies = append(r.Tallies, encodeTally(d, taken))
			}
		}
	}
	if err != nil && t.spec.Role != givesResult {
		return
	}
	if err != nil {
		w.send(tagOutput, 0, 0, encodeFailure(err), trailer(failedParcel, t.partition, t.parcels))
	}
	r.Scan, r.ID, r.Role, r.Partition = w.scan, t.spec.ID, t.spec.Role, t.partition
	r.BytesRead, r.BytesSpilled = t.bytesRead.Load(), t.bytesSpilled.Load()
	w.send(tagReport, 0, 0, pack(r))
}

func (t *task) sendChunk(partition int, chunk column.Chunk) error {
	refs, err := t.encodeRefs(chunk.Refs)
	if err != nil {
		return err
	}
	t.worker.send(tagOutput, partition, 0, chunk.Bytes, refs, trailer(len(chunk.Bytes), t.partition, t.parcels))
	t.parcels++
	t.report.Rows += int64(chunk.Rows())
	return t.worker.broken
}

// sendRows sends what produce gives, also if it then fails.
func (t *task) sendRows(d *rdd.Dataset, compact bool, produce func(column.Emit) error) error {
	encoder := t.worker.encoders[d]
	if delete(t.worker.encoders, d); encoder == nil || !compact {
		encoder = column.NewEncoder(d.Type, compact)
	}
	err := produce(func(b *column.Batch) error {
		if encoder.Rows() > 0 && (encoder.Rows()+b.Rows > column.MaxChunkRows || encoder.Size() > chunkBytes) {
			if err := t.sendChunk(0, encoder.Finish()); err != nil {
				return err
			}
		}
		encoder.Append(b, nil)
		return nil
	})
	if encoder.Rows() > 0 {
		err = cmp.Or(t.sendChunk(0, encoder.Finish()), err)
	}
	if compact {
		t.worker.encoders[d] = encoder
	}
	return err
}

func (t *task) writeShuffle(s *rdd.Shuffle) error {
	return t.WriteShuffle(s, t.partition, func(partition int, chunk column.Chunk) error {
		t.report.BytesShuffled += int64(len(chunk.Bytes))
		return t.sendChunk(partition, chunk)
	})
}

// stream passes on the records of one partition of a node. Each dies when each returns.
func (t *task) stream(node, partition int, each func([]byte) error) error {
	w := t.worker
	w.lastID++
	id := w.lastID
	var buffer []byte
	if last := len(w.buffers) - 1; last >= 0 {
		buffer, w.buffers = w.buffers[last], w.buffers[:last]
	}
	defer func() { w.buffers = append(w.buffers, buffer) }()
	w.send(tagOpen, id, node, body{}.number(partition))
	for {
		w.send(tagNext, id, 0)
		reply := w.receive(buffer)
		if w.broken != nil || reply.tag != tagData {
			return w.broken
		}
		buffer = reply.body
		if err := each(reply.body); err != nil {
			return err
		}
	}
}

// Keeps implements rdd.Executor.
func (t *task) Keeps(d *rdd.Dataset) bool {
	_, isInput := slices.BinarySearch(t.spec.Inputs, d.ID)
	return isInput
}

// Read implements rdd.Executor.
func (t *task) Read(d *rdd.Dataset, partition int, need column.Mask, emit column.Emit) error {
	if !t.Keeps(d) {
		return t.Compute(d, partition, need, emit)
	}
	t.report.Opened = append(t.report.Opened, d.ID)
	decoder := column.NewDecoder(d.Type, need)
	return t.stream(d.ID, partition, func(p []byte) error {
		chunk, err := t.open(p)
		if err != nil {
			return err
		}
		return decoder.Scan(chunk, emit)
	})
}

// Fetch implements rdd.Executor. Spark gives parcels as they arrive, so they wait in the worker's
// store, in memory or on disk, to be taken in order.
func (t *task) Fetch(s *rdd.Shuffle, partition int, each func(int, column.Chunk) error) error {
	w := t.worker
	w.lastID++
	id := cache.BlockID{Kind: cache.Shuffle, Dataset: w.lastID}
	defer w.host.Store.Remove(id.Kind, id.Dataset)
	_, writer, err := w.host.Store.Open(t.Memory, id, cache.Policy{})
	if err != nil {
		return err
	}
	type arrival struct{ mapTask, number, frame int }
	var arrivals []arrival
	err = t.stream(s.ID, partition, func(p []byte) error {
		arrivals = append(arrivals, arrival{parcel(p).mapTask(), parcel(p).number(), writer.Len()})
		return writer.Append(cache.Frame{Bytes: p})
	})
	if err = cmp.Or(err, writer.Commit()); err != nil {
		return err
	}
	block, err := w.host.Store.Read(t.Memory, id)
	if err != nil {
		return err
	}
	defer block.Close()
	slices.SortFunc(arrivals, func(a, b arrival) int { return cmp.Or(a.mapTask-b.mapTask, a.number-b.number) })
	for _, a := range arrivals {
		frame, err := block.Frame(a.frame)
		if err != nil {
			return err
		}
		chunk, err := t.open(frame.Bytes)
		if err == nil {
			err = each(a.mapTask, chunk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Shared implements rdd.Executor. Each worker builds the value once in a scan.
func (t *task) Shared(step *rdd.Task, build func(*rdd.Task) (rdd.SharedValue, error)) (rdd.SharedValue, error) {
	if shared, ok := t.worker.shared[step.Step]; ok {
		return shared.value, nil
	}
	builder := t.newAttempt()
	value, err := build(step.On(&builder))
	if err != nil {
		builder.Memory.End()
		return nil, err
	}
	t.worker.shared[step.Step] = sharedValue{value, builder.Memory}
	return value, nil
}
