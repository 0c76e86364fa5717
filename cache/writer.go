package cache

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/gospark/gospark/memory"
)

const (
	// The reservation is checked every unrollPeriod frames, and whenever unrollStride bytes have come.
	unrollPeriod = 16
	unrollStride = 64 << 10
	unrollGrowth = 1.5

	// A shuffle compresses what it writes beyond this, which the page cache is unlikely to absorb.
	compressOverflow = 512 * memory.MiB
	// It stops if this much of a block has not shrunk to half.
	compressionTrial = memory.MiB
)

var errWriterClosed = errors.New("a block was written to after its commit or abort")

// destination is where a writer puts its next frame.
type destination uint8

const (
	toMemory destination = iota
	toDisk
	nowhere // the block did not fit, and its level has no disk
	closed
)

// Writer unrolls a block of unknown size, reserving storage as frames arrive. When storage is
// refused it streams the block to disk, or gives it up if the level has no disk.
type Writer struct {
	store     *Store
	task      *memory.Task
	block     *block
	policy    Policy
	claim     memory.Claim
	cancelEnd func()

	to          destination
	compress    bool
	given       int64 // bytes, before compression
	frames      []storedFrame
	file        *frameFile
	bytes       int64 // as stored
	checked     int64 // the value of bytes at the last check of the reservation
	reserved    int64
	attachments []any
	attached    *memory.Tracker // the size of attachments, from the first on
}

func newWriter(s *Store, task *memory.Task, b *block, policy Policy) *Writer {
	s.mu.Lock()
	claim, overflow := b.dataset.claim(), b.dataset.overflow
	s.mu.Unlock()
	w := &Writer{store: s, task: task, block: b, policy: policy, claim: claim, compress: policy.Level.compresses() || overflow > compressOverflow}
	// Once a shuffle has overflowed, gathering its output in memory first would only be one more copy.
	if !policy.Level.usesMemory() || overflow > 0 {
		w.to = toDisk
	}
	w.cancelEnd = task.OnEnd(w.Abort)
	return w
}

// Len is the number of frames appended so far, and so the index of the next.
func (w *Writer) Len() int { return len(w.frames) }

// GaveUp reports that the block did not fit and will not be stored. Further frames are ignored,
// so the caller need not encode them.
func (w *Writer) GaveUp() bool { return w.to == nowhere }

// Append adds a frame, copying its bytes. After an error the writer has aborted.
func (w *Writer) Append(frame Frame) error {
	if w.to == toMemory && len(w.frames) == 0 {
		if err := w.reserve(w.store.manager.Config().UnrollThreshold); err != nil {
			return w.fail(err)
		}
	}
	if err := w.add(frame); err != nil {
		return w.fail(err)
	}
	if w.to != toMemory || len(w.frames)%unrollPeriod != 1 && w.bytes-w.checked < unrollStride {
		return nil
	}
	w.checked = w.bytes
	size := w.bytes
	if w.attached != nil {
		size += w.attached.Estimate()
	}
	if size >= w.reserved {
		return w.fail(w.reserve(int64(float64(size)*unrollGrowth - float64(w.reserved))))
	}
	return nil
}

// Commit appends the last frames, if any, and publishes the block. Frames given here are
// reserved for exactly, with no room to grow. After an error the writer has aborted.
func (w *Writer) Commit(last ...Frame) error {
	if w.to == closed {
		return errWriterClosed
	}
	for _, frame := range last {
		if err := w.add(frame); err != nil {
			return w.fail(err)
		}
	}
	size := w.bytes + w.measureAttachments()
	if w.to == toMemory && size > w.reserved {
		if err := w.reserve(size - w.reserved); err != nil {
			return w.fail(err)
		}
	}
	switch w.to {
	case nowhere:
		return nil
	case toDisk:
		if err := w.finishFile(); err != nil {
			return w.fail(err)
		}
	default:
		w.task.FinishUnroll(w.reserved, size, w.policy.Level.mode())
	}
	s, b := w.store, w.block
	s.unlock(b, func() {
		b.contents = contents{frames: w.frames, file: w.file, inMemory: w.to == toMemory, size: size}
		b.committed = true
		if w.file != nil {
			s.counters.countStreamed(b, w.file.size)
			if b.id.Kind == Shuffle {
				b.dataset.overflow += w.given
			}
		}
		s.touch(b)
		b.unlockForWriting()
	})
	w.to = closed
	w.cancelEnd()
	return nil
}

// Abort throws the block away, for another task to compute. After Commit it does nothing.
func (w *Writer) Abort() {
	if w.to == closed || w.to == nowhere {
		return
	}
	w.to = closed
	w.cancelEnd()
	w.leaveMemory()
	w.frames, w.attachments = nil, nil
	if w.file != nil {
		w.file.remove()
	}
	s, b := w.store, w.block
	s.unlock(b, func() {
		s.unlink(b)
		b.unlockForWriting()
	})
}

// fail aborts if there is an error, and returns it.
func (w *Writer) fail(err error) error {
	if err != nil {
		w.Abort()
	}
	return err
}

func (w *Writer) add(frame Frame) (err error) {
	switch w.to {
	case closed:
		return errWriterClosed
	case nowhere:
		return nil
	}
	stored := storedFrame{attachment: frame.Attachment}
	data := frame.Bytes
	if w.compress {
		buffer := w.store.scratch.borrowBuffer()
		defer w.store.scratch.returnBuffer(buffer)
		//nolint:staticcheck // its successor would be one more library, and no frame outlives the session
		if packed := s2.Encode(buffer.resize(s2.MaxEncodedLen(len(data))), data); len(packed) < len(data) {
			data, stored.compressed = packed, true
		}
	}
	if w.to == toMemory {
		stored.bytes, err = w.store.keep(data, w.policy.Level)
	} else if err = w.createFile(); err == nil {
		err = w.file.append(data)
	}
	if err != nil {
		return err
	}
	w.frames = append(w.frames, stored)
	w.bytes += int64(len(data))
	w.given += int64(len(frame.Bytes))
	if w.block.id.Kind == Shuffle && w.given > compressionTrial && w.bytes > w.given/2 {
		w.compress = false
	}
	if frame.Attachment != nil {
		if w.attached == nil {
			w.attached = memory.NewTracker(w.measureAttachments)
		}
		w.attachments = append(w.attachments, frame.Attachment)
		if w.to == toMemory {
			w.attached.Update()
		}
	}
	return nil
}

// keep copies bytes into the level's kind of memory.
func (s *Store) keep(data []byte, level Level) ([]byte, error) {
	if level.mode() == memory.OnHeap {
		// Cloning does not clear the memory first, and Go's size classes are multiples of 8.
		return bytes.Clone(data), nil
	}
	kept, err := s.manager.Allocate(len(data), memory.OffHeap)
	copy(kept, data)
	return kept, err
}

// measureAttachments counts for on-heap blocks only: off-heap storage holds nothing but bytes.
func (w *Writer) measureAttachments() (size int64) {
	if w.policy.Level.mode() == memory.OffHeap {
		return 0
	}
	var sampled []any
	for _, attachment := range w.attachments {
		if sized, ok := attachment.(interface{ Size() int64 }); ok {
			size += sized.Size()
		} else {
			sampled = append(sampled, attachment)
		}
	}
	if len(sampled) > 0 {
		size += memory.SizeOf(sampled)
	}
	return size
}

// reserve takes n more bytes of unroll memory, or else takes the block out of memory.
func (w *Writer) reserve(n int64) error {
	ok, err := w.task.AcquireUnroll(w.claim, n, w.policy.Level.mode())
	switch {
	case err != nil:
		return err
	case ok:
		w.reserved += n
	case w.policy.Level.UsesDisk():
		if w.file, err = w.store.scratch.writeAll(w.frames); err != nil {
			return err
		}
		w.to = toDisk
		w.leaveMemory()
	default:
		w.Abort()
		w.to = nowhere
		w.store.mu.Lock()
		w.store.counters.DidNotFit++
		w.store.mu.Unlock()
	}
	return nil
}

func (w *Writer) leaveMemory() {
	w.store.freeBytes(w.frames, w.policy.Level)
	w.task.FinishUnroll(w.reserved, 0, w.policy.Level.mode())
	w.reserved = 0
}

func (w *Writer) createFile() (err error) {
	switch {
	case w.file != nil:
	case w.block.id.Kind == Checkpoint:
		w.file, err = w.store.scratch.createCheckpoint(w.policy.Dir, w.block.id)
	default:
		w.file, err = w.store.scratch.create()
	}
	return err
}

func (w *Writer) finishFile() error {
	if err := w.createFile(); err != nil {
		return err
	}
	return w.file.finish()
}
