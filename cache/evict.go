package cache

import (
	"cmp"
	"container/list"
	"slices"

	"github.com/gospark/gospark/memory"
)

// evictor is the store as the memory manager sees it.
type evictor struct{ *Store }

func (s evictor) Evict(need int64, mode memory.Mode, claim *memory.Claim) (freed int64, err error) {
	for _, b := range s.lockVictims(need, mode, claim) {
		if err == nil {
			var n int64
			n, err = s.evict(b)
			freed += n
		}
		freed += s.unlockVictim(b)
	}
	return freed, err
}

func (s evictor) Expendable(mode memory.Mode) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.expendable[mode]
}

// queue holds the blocks that could be evicted now, of one dataset and mode, least recently used first.
type queue struct {
	blocks list.List
	bytes  int64
}

func (q *queue) oldest() *block { return q.blocks.Front().Value.(*block) }

// requeue must follow each change to a block's locks, under the store's lock.
func (s *Store) requeue(b *block) {
	mode := b.level.mode()
	q, change := &b.dataset.evictable[mode], int64(0)
	switch evictable := !b.removed && b.idle() && b.inMemory && b.size > 0; {
	case evictable && b.queued == nil:
		b.queued, change = q.blocks.PushBack(b), b.size
		for earlier := b.queued.Prev(); earlier != nil && earlier.Value.(*block).lastUse > b.lastUse; earlier = b.queued.Prev() {
			q.blocks.MoveBefore(b.queued, earlier)
		}
	case !evictable && b.queued != nil:
		q.blocks.Remove(b.queued)
		b.queued, change = nil, -b.size
	}
	if q.bytes += change; b.id.Kind == Shuffle {
		s.expendable[mode] += change
	}
}

// lockVictims write-locks blocks that add up to need, lowest priority and least recently used
// first, or none if there are too few.
func (s *Store) lockVictims(need int64, mode memory.Mode, claim *memory.Claim) (victims []*block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var owners []*dataset
	var available int64
	for _, d := range s.datasets {
		if own := d.claim(); d.evictable[mode].bytes > 0 && (claim == nil || own.Owner != claim.Owner && own.Priority <= claim.Priority) {
			owners, available = append(owners, d), available+d.evictable[mode].bytes
		}
	}
	for available >= need && need > 0 {
		owners = slices.DeleteFunc(owners, func(d *dataset) bool { return d.evictable[mode].bytes == 0 })
		victim := slices.MinFunc(owners, func(a, b *dataset) int {
			return cmp.Or(cmp.Compare(a.policy.Priority, b.policy.Priority), cmp.Compare(a.evictable[mode].oldest().lastUse, b.evictable[mode].oldest().lastUse))
		}).evictable[mode].oldest()
		victim.lockForWriting()
		s.requeue(victim)
		victims, need = append(victims, victim), need-victim.size
	}
	return victims
}

// evict moves a write-locked block to disk, or drops it if its level has no disk.
func (s *Store) evict(b *block) (freed int64, err error) {
	file := b.file
	if file == nil && b.level.UsesDisk() {
		if file, err = s.scratch.writeAll(b.frames); err == nil {
			err = file.finish()
		}
		if err != nil {
			return 0, err
		}
	}
	s.freeBytes(b.frames, b.level)

	s.mu.Lock()
	defer s.mu.Unlock()
	if b.id.Kind == Cached {
		s.counters.Evictions++
	} else if b.file == nil {
		s.counters.ShuffleBytesToDisk += file.size
	}
	b.dataset.evictions[b.id.Partition]++
	b.file, b.inMemory = file, false
	if file == nil {
		s.counters.Dropped++
		s.unlink(b)
	}
	return b.size, nil
}

// unlockVictim is Store.unlock for the evictor, which must not call the manager. It returns the
// storage of a block that was removed meanwhile and is still in memory.
func (s *Store) unlockVictim(b *block) (freed int64) {
	s.mu.Lock()
	b.unlockForWriting()
	s.requeue(b)
	removed := b.removed
	s.mu.Unlock()
	if !removed {
		return 0
	}
	if b.inMemory {
		s.freeBytes(b.frames, b.level)
		freed, b.inMemory = b.size, false
	}
	s.free(b)
	return freed
}
