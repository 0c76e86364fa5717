// Package cache keeps blocks: partitions of persisted datasets, shuffle output and checkpoints.
//
// A block is a sequence of frames, whose bytes mean nothing to this package. The first task to
// Open a block gets a Writer, and later ones get a Reader, which pins it. Blocks in memory are
// paid for from the memory manager's storage pools, and evicted when it asks. Blocks on disk
// and tasks' spills are checksummed files in a private scratch directory.
package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gospark/gospark/memory"
)

var errNotStored = errors.New("it is not in the store")

// Store holds a session's blocks. It is safe for concurrent use.
type Store struct {
	manager *memory.Manager
	scratch *Scratch

	// The manager calls Evict under its own lock, so it is never called under this one.
	mu       sync.Mutex
	datasets map[datasetKey]*dataset
	clock    uint64
	counters Counters
	// expendable counts the bytes of shuffle output that could be evicted now, by mode.
	expendable [2]int64
}

// NewStore returns an empty store and makes it the manager's evictor. Close must follow.
func NewStore(manager *memory.Manager) *Store {
	s := &Store{
		manager:  manager,
		scratch:  newScratch(manager.Config().LocalDir),
		datasets: map[datasetKey]*dataset{},
	}
	manager.SetEvictor(evictor{s})
	return s
}

// Scratch returns the store's scratch directory.
func (s *Store) Scratch() *Scratch { return s.scratch }

// Close removes every block and the scratch directory.
func (s *Store) Close() error {
	s.mu.Lock()
	var idle []*block
	for _, d := range s.datasets {
		idle = append(idle, s.unlinkDataset(d)...)
	}
	s.mu.Unlock()
	s.free(idle...)
	return s.scratch.close()
}

// Open returns a reader of the block or, if the task has to compute it, its writer. It waits
// while another task writes the block. Whichever it returns is closed when the task ends.
func (s *Store) Open(task *memory.Task, id BlockID, policy Policy) (*Reader, *Writer, error) {
	policy = policy.forKind(id.Kind)
	if !policy.Level.Valid() {
		return nil, nil, fmt.Errorf("cannot store a block at %v", policy.Level)
	}
	for {
		b, created, err := s.lock(task, id, &policy)
		if err != nil {
			return nil, nil, err
		}
		if created {
			return nil, newWriter(s, task, b, policy), nil
		}
		r, err := s.read(task, b)
		if _, lost := errors.AsType[*LostError](err); !lost || id.Kind == Checkpoint {
			return r, nil, err
		}
	}
}

// Read is Open for a block that should be there: its absence is a *LostError.
func (s *Store) Read(task *memory.Task, id BlockID) (*Reader, error) {
	b, _, err := s.lock(task, id, nil)
	if err != nil {
		return nil, err
	}
	return s.read(task, b)
}

// Has reports whether the block is stored. It touches neither the disk nor the LRU order.
func (s *Store) Has(id BlockID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.find(id)
	return b != nil && b.committed
}

// SetPriority changes the priority of a cached dataset's blocks.
func (s *Store) SetPriority(datasetID, priority int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.datasets[datasetKey{Cached, datasetID}]; d != nil {
		d.policy.Priority = priority
		d.policy = d.policy.forKind(Cached)
	}
}

// Drop removes one block and reports whether it was there. It does not wait: tasks that are
// reading the block finish undisturbed, and the last of them frees it.
func (s *Store) Drop(id BlockID) bool {
	s.mu.Lock()
	b := s.find(id)
	idle := b != nil && s.unlink(b)
	s.mu.Unlock()
	if idle {
		s.free(b)
	}
	return b != nil
}

// Remove drops all of a dataset's blocks and forgets its policy and statistics.
func (s *Store) Remove(kind Kind, datasetID int) {
	var idle []*block
	s.mu.Lock()
	if d := s.datasets[datasetKey{kind, datasetID}]; d != nil {
		idle = s.unlinkDataset(d)
	}
	s.mu.Unlock()
	s.free(idle...)
}

// lock takes the block's read lock. Given a policy, it creates a missing block, write-locked.
func (s *Store) lock(task *memory.Task, id BlockID, policy *Policy) (b *block, created bool, err error) {
	for {
		s.mu.Lock()
		b = s.find(id)
		if b == nil || b.unlocked == nil {
			break
		}
		unlocked := b.unlocked
		s.mu.Unlock()
		ctx := task.Context()
		task.Park(func() {
			select {
			case <-unlocked:
			case <-ctx.Done():
			}
		})
		if err := context.Cause(ctx); err != nil {
			return nil, false, err
		}
	}
	defer s.mu.Unlock()
	switch {
	case b != nil:
		b.readers++
		s.touch(b)
		s.requeue(b)
		return b, false, nil
	case policy != nil:
		return s.create(id, *policy), true, nil
	default:
		return nil, false, &LostError{id, errNotStored}
	}
}

// unlock runs change, which gives up one of the block's locks, and frees the block if it has
// been removed and that lock was the last.
func (s *Store) unlock(b *block, change func()) {
	s.mu.Lock()
	change()
	s.requeue(b)
	last := b.removed && b.idle()
	s.mu.Unlock()
	if last {
		s.free(b)
	}
}

// free gives back the memory and files of blocks that nobody can reach.
func (s *Store) free(blocks ...*block) {
	for _, b := range blocks {
		if b.inMemory {
			s.freeBytes(b.frames, b.level)
			s.manager.ReleaseStorage(b.size, b.level.mode())
		}
		if b.file != nil {
			b.file.remove()
		}
	}
}

// freeBytes lets go of the frames' bytes. Those on the heap are left to the collector and never
// reused, so a stale reference to them is harmless.
func (s *Store) freeBytes(frames []storedFrame, level Level) {
	for i := range frames {
		if level.mode() == memory.OffHeap {
			s.manager.Free(frames[i].bytes, memory.OffHeap)
		}
		frames[i].bytes = nil
	}
}

// The methods below expect the store's lock to be held.

func (s *Store) find(id BlockID) *block {
	if d := s.datasets[datasetKey{id.Kind, id.Dataset}]; d != nil {
		return d.blocks[id.Partition]
	}
	return nil
}

func (s *Store) create(id BlockID, policy Policy) *block {
	key := datasetKey{id.Kind, id.Dataset}
	d := s.datasets[key]
	if d == nil {
		d = &dataset{key: key, blocks: map[int]*block{}, hits: map[int]int{}, evictions: map[int]int{}}
		s.datasets[key] = d
	}
	d.policy = policy
	b := &block{id: id, dataset: d, level: policy.Level}
	b.lockForWriting()
	d.blocks[id.Partition] = b
	if id.Kind == Cached {
		s.counters.Misses++
	}
	return b
}

func (b *block) lockForWriting() { b.unlocked = make(chan struct{}) }

func (b *block) unlockForWriting() {
	close(b.unlocked)
	b.unlocked = nil
}

func (s *Store) touch(b *block) {
	s.clock++
	b.lastUse = s.clock
}

// unlink takes a block out of the store, and reports whether nobody holds a lock on it.
func (s *Store) unlink(b *block) (idle bool) {
	if !b.removed {
		b.removed = true
		delete(b.dataset.blocks, b.id.Partition)
		s.requeue(b)
	}
	return b.idle()
}

func (s *Store) unlinkDataset(d *dataset) (idle []*block) {
	delete(s.datasets, d.key)
	return slices.DeleteFunc(d.sortedBlocks(), func(b *block) bool { return !s.unlink(b) })
}
