package cache

import (
	"maps"
	"slices"
)

// Counters say what has happened since ResetCounters. All but the last two count cached blocks.
type Counters struct {
	Hits, Misses int
	Evictions    int // left memory to make room
	Dropped      int // the evictions that left no copy on disk
	SentToDisk   int // did not fit in memory, and were written to disk instead
	DidNotFit    int // did not fit in memory, and were not stored

	ShuffleBytesToDisk int64 // shuffle output that was evicted or did not fit
	Lost               int   // blocks whose files were missing or corrupt
}

// countStreamed counts a block that its writer put on disk.
func (c *Counters) countStreamed(b *block, size int64) {
	switch {
	case b.id.Kind == Shuffle:
		c.ShuffleBytesToDisk += size
	case b.level.usesMemory():
		c.SentToDisk++
	}
}

// Counters returns the counts since ResetCounters.
func (s *Store) Counters() Counters {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counters
}

// ResetCounters sets the counters to zero, as at the start of a job.
func (s *Store) ResetCounters() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counters = Counters{}
}

// Usage is what a block or a dataset takes now, and how it has fared since it was first stored.
type Usage struct {
	MemoryBytes, DiskBytes int64
	Hits, Evictions        int
}

// BlockStats describes a stored block.
type BlockStats struct {
	Usage
	Partition        int
	InMemory, OnDisk bool
}

// DatasetStats describes a dataset's blocks. Its hits and evictions include those of dropped blocks.
type DatasetStats struct {
	Usage
	Blocks []BlockStats // by partition
}

// Stats describes one dataset, which need not have any blocks.
func (s *Store) Stats(kind Kind, datasetID int) DatasetStats {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.datasets[datasetKey{kind, datasetID}]; d != nil {
		return d.stats()
	}
	return DatasetStats{}
}

// Count is the number of a dataset's stored blocks.
func (s *Store) Count(kind Kind, datasetID int) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.datasets[datasetKey{kind, datasetID}]; d != nil {
		for _, b := range d.blocks {
			if b.committed {
				n++
			}
		}
	}
	return n
}

// Total adds up the datasets of one kind.
func (s *Store) Total(kind Kind) (total Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, d := range s.datasets {
		if key.kind == kind {
			usage := d.stats().Usage
			total.MemoryBytes += usage.MemoryBytes
			total.DiskBytes += usage.DiskBytes
			total.Hits += usage.Hits
			total.Evictions += usage.Evictions
		}
	}
	return total
}

func (d *dataset) stats() (stats DatasetStats) {
	for _, n := range d.hits {
		stats.Hits += n
	}
	for _, n := range d.evictions {
		stats.Evictions += n
	}
	for _, b := range d.sortedBlocks() {
		if !b.committed {
			continue
		}
		partition := b.id.Partition
		one := BlockStats{Partition: partition, InMemory: b.inMemory, OnDisk: b.file != nil}
		one.Hits, one.Evictions = d.hits[partition], d.evictions[partition]
		if one.InMemory {
			one.MemoryBytes = b.size
		}
		if one.OnDisk {
			one.DiskBytes = b.file.size
		}
		stats.MemoryBytes += one.MemoryBytes
		stats.DiskBytes += one.DiskBytes
		stats.Blocks = append(stats.Blocks, one)
	}
	return stats
}

func (d *dataset) sortedBlocks() []*block {
	return slices.SortedFunc(maps.Values(d.blocks), func(a, b *block) int { return a.id.Partition - b.id.Partition })
}
