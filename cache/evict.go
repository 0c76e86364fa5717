package cache

import (
	"cmp"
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

func (s evictor) Expendable(mode memory.Mode) (bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, d := range s.datasets {
		if key.kind != Shuffle {
			continue
		}
		for _, b := range d.blocks {
			if b.evictable(mode) {
				bytes += b.size
			}
		}
	}
	return bytes
}

func (b *block) evictable(mode memory.Mode) bool {
	return b.inMemory && b.size > 0 && b.idle() && b.level.mode() == mode
}

// lockVictims write-locks blocks that add up to need, lowest priority and least recently used
// first, or none if there are too few.
func (s *Store) lockVictims(need int64, mode memory.Mode, claim *memory.Claim) []*block {
	s.mu.Lock()
	defer s.mu.Unlock()
	var candidates []*block
	for _, d := range s.datasets {
		if own := d.claim(); claim != nil && (own.Owner == claim.Owner || own.Priority > claim.Priority) {
			continue
		}
		for _, b := range d.blocks {
			if b.evictable(mode) {
				candidates = append(candidates, b)
			}
		}
	}
	slices.SortFunc(candidates, func(a, b *block) int {
		return cmp.Or(cmp.Compare(a.dataset.policy.Priority, b.dataset.policy.Priority), cmp.Compare(a.lastUse, b.lastUse))
	})
	for i, b := range candidates {
		if need -= b.size; need <= 0 {
			victims := candidates[:i+1]
			for _, victim := range victims {
				victim.lockForWriting()
			}
			return victims
		}
	}
	return nil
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
