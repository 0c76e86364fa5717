package engine

import (
	"errors"
	"fmt"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// What is known of each piece of a shuffle stays in memory, even when the piece is on disk.
// After so many pieces, there must be room for those up to the next check and for the tasks.
const (
	piecesPerCheck = 1 << 16
	roomForPieces  = 32 << 20
)

func outputBlock(s *rdd.Shuffle, mapTask int) cache.BlockID {
	return cache.BlockID{Kind: cache.Shuffle, Dataset: s.ID, Partition: mapTask}
}

func (t *task) writeShuffle(s *rdd.Shuffle) error {
	j := t.stage.job
	e := j.engine
	id := outputBlock(s, t.partition)
	existing, writer, err := e.store.Open(t.Memory, id, cache.Policy{})
	if err != nil || existing != nil {
		return err
	}
	destinations := []int32{}
	err = t.WriteShuffle(s, t.partition, func(partition int, chunk column.Chunk) error {
		if n := j.pieces.Add(1); n%piecesPerCheck == 0 && !e.HasRoom(roomForPieces) {
			return fmt.Errorf("%s: shuffling %d partitions into %d makes over %d pieces, whose index the memory budget cannot hold: "+
				"use fewer partitions (Coalesce, --split-size), or raise --memory", s.Operation, s.Parent.Partitions, s.Partitions, n)
		}
		destinations = append(destinations, int32(partition))
		t.rows += int64(chunk.Rows())
		j.bytesShuffled.Add(int64(len(chunk.Bytes)))
		return writer.Append(chunk.Frame())
	})
	if err != nil {
		return err
	}
	e.register(s, t.partition, destinations)
	return writer.Commit()
}

// Fetch implements rdd.Executor.
func (t *task) Fetch(s *rdd.Shuffle, partition int, each func(int, column.Chunk) error) error {
	pieces, err := t.stage.job.engine.piecesOf(s, partition)
	for err == nil && len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].mapTask == pieces[0].mapTask {
			n++
		}
		id := outputBlock(s, int(pieces[0].mapTask))
		err = t.readFrames(id, pieces[:n], each)
		if lost, ok := errors.AsType[*cache.LostError](err); ok && lost.ID == id {
			t.findOtherLosses(s)
		}
		pieces = pieces[n:]
	}
	return err
}

func (t *task) readFrames(id cache.BlockID, pieces []piece, each func(int, column.Chunk) error) error {
	block, err := t.stage.job.engine.store.Read(t.Memory, id)
	if err != nil {
		return err
	}
	defer block.Close()
	for _, p := range pieces {
		frame, err := block.Frame(int(p.frame))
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
		if block, err := t.stage.job.engine.store.Read(t.Memory, outputBlock(s, mapTask)); err == nil {
			block.Close()
		}
	}
}
