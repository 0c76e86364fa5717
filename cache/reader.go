package cache

import (
	"errors"
	"os"

	"github.com/klauspost/compress/s2"

	"github.com/gospark/gospark/memory"
)

// A cached block on disk up to this size is checked whole before any of it is handed out.
const verifyUpTo = 4 << 20

// Reader reads the frames of a block or a spill, in any order, for one goroutine.
// The block cannot be evicted until the reader is closed.
type Reader struct {
	contents
	scratch   *Scratch
	cancelEnd func() // nil once closed
	// These are nil for a spill.
	store *Store
	block *block

	source         *os.File // open if the frames are not in memory
	read, unpacked *buffer
}

// Len is the number of frames.
func (r *Reader) Len() int { return len(r.frames) }

// InMemory reports whether the frames are read from memory rather than from disk.
func (r *Reader) InMemory() bool { return r.inMemory }

// Frame returns frame i, or a *LostError. Its bytes die at the next call and at Close; only those
// of an uncompressed block in memory, which are not copied, outlive the next call.
func (r *Reader) Frame(i int) (Frame, error) {
	stored := &r.frames[i]
	data := stored.bytes
	if !r.inMemory {
		data = r.buffer(&r.read).resize(r.file.extents[i].length)
		if err := r.file.readFrame(r.source, i, data); err != nil {
			return Frame{}, r.lost(err)
		}
	}
	if stored.compressed {
		size, err := s2.DecodedLen(data)
		if err == nil {
			data, err = s2.Decode(r.buffer(&r.unpacked).resize(size), data)
		}
		if err != nil {
			return Frame{}, r.lost(err)
		}
	}
	return Frame{data[:len(data):len(data)], stored.attachment}, nil
}

func (r *Reader) buffer(slot **buffer) *buffer {
	if *slot == nil {
		*slot = r.scratch.borrowBuffer()
	}
	return *slot
}

// Close unpins the block. It may repeat.
func (r *Reader) Close() {
	if r.cancelEnd == nil {
		return
	}
	r.cancelEnd()
	if r.source != nil {
		_ = r.source.Close() // it was only read
	}
	r.scratch.returnBuffer(r.read)
	r.scratch.returnBuffer(r.unpacked)
	if b := r.block; b != nil {
		r.store.unlock(b, func() { b.readers-- })
	}
	*r = Reader{}
}

// lost forgets a damaged block, unless it is a checkpoint, which nothing can replace.
func (r *Reader) lost(cause error) error {
	s, b := r.store, r.block
	if b == nil {
		return &LostError{BlockID{Kind: Spilled}, cause}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.id.Kind != Checkpoint && !b.removed {
		s.counters.Lost++
		s.unlink(b)
	}
	return &LostError{b.id, cause}
}

// start opens the reader's file, if it needs one, and ties the reader to the task.
func (r *Reader) start(task *memory.Task) (err error) {
	r.cancelEnd = task.OnEnd(r.Close)
	if r.inMemory {
		return nil
	}
	r.source, err = r.file.open()
	if errors.Is(err, errDamaged) || errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return r.lost(err)
	}
	return err
}

// read returns a reader of a block whose read lock the task holds, and passes that lock to it.
func (s *Store) read(task *memory.Task, b *block) (*Reader, error) {
	r := &Reader{contents: b.contents, scratch: s.scratch, store: s, block: b}
	err := r.start(task)
	if err == nil && b.id.Kind == Cached && !r.inMemory {
		err = s.promote(b, r)
		if err == nil && !r.inMemory && r.file.size <= verifyUpTo {
			for i := 0; i < r.Len() && err == nil; i++ {
				_, err = r.Frame(i)
			}
		}
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	if b.id.Kind == Cached {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counters.Hits++
		b.dataset.hits[b.id.Partition]++
	}
	return r, nil
}

// promote brings a block back from disk if r is its only reader and storage can be had.
func (s *Store) promote(b *block, r *Reader) error {
	s.mu.Lock()
	if !b.level.usesMemory() || b.readers > 1 {
		s.mu.Unlock()
		return nil
	}
	claim := b.dataset.claim()
	b.lockForWriting()
	s.mu.Unlock()
	defer s.unlock(b, func() {
		b.inMemory = r.inMemory
		b.unlockForWriting()
	})

	mode := b.level.mode()
	if ok, err := s.manager.AcquireStorage(claim, b.size, mode); !ok {
		return err
	}
	if err := s.load(b, r); err != nil {
		s.freeBytes(b.frames, b.level)
		s.manager.ReleaseStorage(b.size, mode)
		return err
	}
	r.inMemory = true
	return nil
}

func (s *Store) load(b *block, r *Reader) (err error) {
	for i, extent := range b.file.extents {
		frame := &b.frames[i]
		if frame.bytes, err = s.manager.Allocate(extent.length, b.level.mode()); err != nil {
			return err
		}
		if err := b.file.readFrame(r.source, i, frame.bytes); err != nil {
			return r.lost(err)
		}
	}
	return nil
}
