package engine

import (
	"cmp"
	"errors"
	"slices"
	"weak"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

type shuffleOutput struct {
	shuffle weak.Pointer[rdd.Shuffle]
	maps    []mapOutput
}

// mapOutput is the index of one map task's block, sorted by partition. It is nil until the task has run.
type mapOutput []frameEntry

type frameEntry struct {
	partition, frame int32
	bytes            int64
}

func (o mapOutput) of(partition int) mapOutput {
	from, _ := slices.BinarySearchFunc(o, int32(partition), func(e frameEntry, p int32) int { return cmp.Compare(e.partition, p) })
	to := from
	for to < len(o) && int(o[to].partition) == partition {
		to++
	}
	return o[from:to]
}

func (t *task) writeShuffle(s *rdd.Shuffle) error {
	j := t.stage.job
	e := j.engine
	id := cache.BlockID{Kind: cache.Shuffle, Dataset: s.ID, Partition: t.partition}
	existing, writer, err := e.store.Open(t.Memory, id, cache.Policy{})
	if err != nil || existing != nil {
		return err
	}
	index := mapOutput{}
	err = t.WriteShuffle(s, t.partition, func(partition int, chunk column.Chunk) error {
		index = append(index, frameEntry{int32(partition), int32(writer.Len()), int64(len(chunk.Bytes))})
		t.rows += int64(chunk.Rows())
		j.bytesShuffled.Add(int64(len(chunk.Bytes)))
		return writer.Append(chunk.Frame())
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(index, func(a, b frameEntry) int { return cmp.Compare(a.partition, b.partition) })
	e.register(s, t.partition, index)
	return writer.Commit()
}

func (e *Engine) register(s *rdd.Shuffle, mapTask int, index mapOutput) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.outputs[s.ID] == nil {
		e.outputs[s.ID] = &shuffleOutput{weak.Make(s), make([]mapOutput, s.Parent.Partitions)}
	}
	e.outputs[s.ID].maps[mapTask] = index
}

func (e *Engine) outputsOf(s *rdd.Shuffle) []mapOutput {
	e.mu.Lock()
	defer e.mu.Unlock()
	if output := e.outputs[s.ID]; output != nil {
		return slices.Clone(output.maps)
	}
	return nil
}

// Fetch implements rdd.Executor.
func (t *task) Fetch(s *rdd.Shuffle, partition int, each func(int, column.Chunk) error) error {
	outputs := t.stage.job.engine.outputsOf(s)
	for mapTask := range s.Parent.Partitions {
		id := cache.BlockID{Kind: cache.Shuffle, Dataset: s.ID, Partition: mapTask}
		if outputs == nil || outputs[mapTask] == nil {
			return &cache.LostError{ID: id, Cause: errors.New("it has not been written")}
		}
		entries := outputs[mapTask].of(partition)
		if len(entries) == 0 {
			continue
		}
		err := t.readFrames(id, entries, each)
		if lost, ok := errors.AsType[*cache.LostError](err); ok && lost.ID == id {
			t.findOtherLosses(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *task) readFrames(id cache.BlockID, entries mapOutput, each func(int, column.Chunk) error) error {
	block, err := t.stage.job.engine.store.Read(t.Memory, id)
	if err != nil {
		return err
	}
	defer block.Close()
	for _, entry := range entries {
		frame, err := block.Frame(int(entry.frame))
		if err != nil {
			return err
		}
		if err := each(id.Partition, column.ChunkOf(frame)); err != nil {
			return err
		}
	}
	return nil
}

// findOtherLosses opens all of a shuffle's output, which makes the store forget what
// is gone. Files tend to be lost together, and one plan can then rebuild them all.
func (t *task) findOtherLosses(s *rdd.Shuffle) {
	for mapTask := range s.Parent.Partitions {
		if block, err := t.stage.job.engine.store.Read(t.Memory, cache.BlockID{Kind: cache.Shuffle, Dataset: s.ID, Partition: mapTask}); err == nil {
			block.Close()
		}
	}
}

// Sizes implements rdd.Executor.
func (t *task) Sizes(s *rdd.Shuffle) []int64 {
	sizes := make([]int64, s.Partitions)
	for _, output := range t.stage.job.engine.outputsOf(s) {
		for _, entry := range output {
			sizes[entry.partition] += entry.bytes
		}
	}
	return sizes
}
