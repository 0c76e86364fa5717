package cache

import (
	"container/list"
	"fmt"

	"github.com/gospark/gospark/memory"
)

// Level says where a cached block is kept. The values are those of the shell's StorageLevel.
type Level int

// The storage levels. The replicated ones keep one copy here.
const (
	None Level = iota
	MemoryOnly
	MemoryOnlySer
	MemoryAndDisk
	MemoryAndDiskSer
	DiskOnly
	OffHeap
	MemoryOnly2
	MemoryAndDisk2
)

// Valid reports whether a dataset can be persisted at this level.
func (l Level) Valid() bool { return l >= MemoryOnly && l <= MemoryAndDisk2 }

func (l Level) String() string {
	if l != None && !l.Valid() {
		return fmt.Sprintf("level %d", int(l))
	}
	return [...]string{
		"not persisted", "memory only", "memory only, compressed", "memory and disk", "memory and disk, compressed",
		"disk only", "off-heap", "memory only, 2 copies", "memory and disk, 2 copies",
	}[l]
}

// UsesDisk reports whether a block that does not fit in memory is kept on disk.
func (l Level) UsesDisk() bool { return l != MemoryOnly && l != MemoryOnlySer && l != MemoryOnly2 }

func (l Level) usesMemory() bool { return l != DiskOnly }
func (l Level) compresses() bool { return l == MemoryOnlySer || l == MemoryAndDiskSer }

func (l Level) mode() memory.Mode {
	if l == OffHeap {
		return memory.OffHeap
	}
	return memory.OnHeap
}

// Kind says what a block is for, and so how it is kept.
type Kind uint8

const (
	// Cached is a partition of a persisted dataset, kept as its Policy says.
	Cached Kind = iota
	// Shuffle is a map task's output. It stays in memory that no cached block wants, and else on disk.
	Shuffle
	// Checkpoint is a partition of a checkpointed dataset, kept on disk. Its loss is an error.
	Checkpoint
	// Spilled marks a task's own Spill in a LostError.
	Spilled
	kindCount
)

// BlockID names a block. Each kind numbers its datasets on its own.
type BlockID struct {
	Kind      Kind
	Dataset   int
	Partition int
}

// Policy says how a dataset's blocks are kept. Shuffle output needs none.
type Policy struct {
	Level    Level  // Cached only
	Priority int    // Cached only; lower priorities are evicted first
	Dir      string // Checkpoint only; files there outlive the store, and "" means scratch
}

func (p Policy) forKind(kind Kind) Policy {
	switch kind {
	case Shuffle:
		return Policy{Level: MemoryAndDisk, Priority: memory.Expendable}
	case Checkpoint:
		return Policy{Level: DiskOnly, Dir: p.Dir}
	default:
		return Policy{Level: p.Level, Priority: max(p.Priority, memory.Expendable+1)}
	}
}

// Frame is the unit in which blocks and spills are written and read.
type Frame struct {
	// Bytes come back 8-byte aligned and read-only.
	Bytes []byte
	// Attachment, if any, stays on the heap by reference wherever the bytes go, and must not
	// change. Its size is sampled by memory.SizeOf, unless it has a method Size() int64.
	Attachment any
}

// LostError says that a block or a spill is missing or corrupt. A cached block or shuffle output
// has been forgotten by then, and can be computed again.
type LostError struct {
	ID    BlockID
	Cause error
}

func (e *LostError) Error() string {
	what := [kindCount]string{"a cached block", "shuffle output", "a checkpoint", "a spill file"}[e.ID.Kind]
	return fmt.Sprintf("%s is lost: %v", what, e.Cause)
}

func (e *LostError) Unwrap() error { return e.Cause }

type storedFrame struct {
	bytes      []byte // nil unless the block is in memory
	attachment any
	compressed bool
}

// contents are a block's frames, in memory, on disk or both.
type contents struct {
	frames   []storedFrame
	file     *frameFile // nil without a disk copy
	inMemory bool
	size     int64 // the storage that they take when in memory
}

// block is guarded by the store's lock. Its contents change only under its write lock as well,
// so the holder of either block lock may read them freely.
type block struct {
	contents
	id      BlockID
	dataset *dataset
	level   Level

	readers   int
	unlocked  chan struct{} // non-nil while write-locked, and closed afterwards
	committed bool
	removed   bool // no longer in the store; its last lock holder frees it
	lastUse   uint64
	queued    *list.Element // its place among the dataset's evictable blocks, if it is one
}

func (b *block) idle() bool { return b.readers == 0 && b.unlocked == nil }

type datasetKey struct {
	kind Kind
	id   int
}

// dataset holds the blocks of one dataset, and counts that outlive them.
type dataset struct {
	key             datasetKey
	policy          Policy
	blocks          map[int]*block // by partition, as are the counts
	hits, evictions map[int]int
	evictable       [2]queue // by mode
	overflow        int64    // the bytes of shuffle output that storage has refused, before compression
}

func (d *dataset) claim() memory.Claim {
	return memory.Claim{Owner: int64(d.key.id)*int64(kindCount) + int64(d.key.kind), Priority: d.policy.Priority}
}
