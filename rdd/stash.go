package rdd

import (
	"bytes"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

const stashChunkBytes = 1 << 20

// stash holds a partition while its task reads another: in execution memory, and past that on disk.
type stash struct {
	rows    int
	task    *Task
	typ     *column.Type
	memory  *memory.Consumer
	chunks  []column.Chunk
	spill   *cache.Spill
	reader  *cache.Reader
	decoder *column.Decoder
}

// stash reads a partition. The result must be closed, even after an error.
func (t *Task) stash(d *Dataset, partition int) (*stash, error) {
	s := &stash{task: t, typ: d.Type, memory: t.Memory.NewConsumer(t.operation, memory.OnHeap, nil)}
	encoder := column.NewEncoder(d.Type, false)
	err := t.Read(d, partition, column.All(d.Type), func(b *column.Batch) error {
		s.rows += b.Rows
		if encoder.Append(b, nil); encoder.Size() < stashChunkBytes {
			return nil
		}
		return s.add(encoder.Finish())
	})
	if err == nil && encoder.Rows() > 0 {
		err = s.add(encoder.Finish())
	}
	if err == nil && s.spill != nil {
		s.reader, err = s.spill.Reader()
	}
	return s, err
}

func (s *stash) add(chunk column.Chunk) error {
	size := int64(len(chunk.Bytes))
	if s.spill == nil {
		// Half of the task's share is left for the steps around this one.
		if s.memory.Used()+size <= s.task.Memory.Share(memory.OnHeap)/2 {
			if ok, err := s.memory.TryAcquire(size); ok || err != nil {
				s.chunks = append(s.chunks, column.Chunk{Bytes: bytes.Clone(chunk.Bytes), Refs: chunk.Refs})
				return err
			}
		}
		var err error
		if s.spill, err = s.task.Scratch.NewSpill(s.task.Memory); err != nil {
			return err
		}
	}
	s.task.BytesSpilled.Add(size)
	return s.spill.Append(chunk.Frame())
}

func (s *stash) chunkCount() int {
	if s.spill == nil {
		return len(s.chunks)
	}
	return len(s.chunks) + s.spill.Len()
}

// cursor returns a function that gives each batch in turn, and then nil. It ends any earlier
// cursor, with which it must agree on the needed leaves.
func (s *stash) cursor(need column.Mask) func() (*column.Batch, error) {
	if s.decoder == nil {
		s.decoder = column.NewDecoder(s.typ, need)
	}
	opened := 0
	return func() (*column.Batch, error) {
		if opened > 0 {
			if b := s.decoder.Next(); b != nil {
				return b, nil
			}
		}
		switch {
		case opened == s.chunkCount():
			return nil, nil
		case opened < len(s.chunks):
			s.decoder.Open(s.chunks[opened])
		default:
			frame, err := s.reader.Frame(opened - len(s.chunks))
			if err != nil {
				return nil, err
			}
			s.decoder.Open(column.ChunkOf(frame))
		}
		opened++
		return s.decoder.Next(), nil
	}
}

func (s *stash) close() {
	if s.reader != nil {
		s.reader.Close()
	}
	if s.spill != nil {
		s.spill.Remove()
	}
	s.memory.Close()
}
