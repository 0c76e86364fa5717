// Package engine runs datasets on this machine's cores.
//
// A job is cut into stages at its shuffles. Stages run one after another, and a
// stage's tasks run in parallel, each pushing one partition through the stage's
// fused steps. Whatever turns out to be lost is planned and computed again.
package engine

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
)

// Engine is an rdd.Backend. It is safe for concurrent use, and runs one scan at a time.
type Engine struct {
	// Finished, if set, is told of each job as it ends.
	Finished func(*Report)
	// Elsewhere, if set, says which blocks another backend holds, so that the engine can plan for it.
	Elsewhere func(cache.BlockID) bool

	memory   *memory.Manager
	store    *cache.Store
	turn     chan struct{} // holds a token while a scan runs
	progress atomic.Pointer[stageRun]
	usedDisk atomic.Bool // the last job may have left files

	mu        sync.Mutex
	persisted map[int]weak.Pointer[rdd.Dataset]
	outputs   map[int]*shuffleOutput
	jobs      int
}

// New returns an engine with the given memory and cores. Close must follow.
func New(config memory.Config) (*Engine, error) {
	manager, err := memory.NewManager(config)
	if err != nil {
		return nil, err
	}
	return &Engine{
		memory: manager, store: cache.NewStore(manager), turn: make(chan struct{}, 1),
		persisted: map[int]weak.Pointer[rdd.Dataset]{}, outputs: map[int]*shuffleOutput{},
	}, nil
}

// Close frees all blocks and removes the scratch directory.
func (e *Engine) Close() error { return e.store.Close() }

// Memory returns the engine's memory manager.
func (e *Engine) Memory() *memory.Manager { return e.memory }

// Store returns the engine's blocks.
func (e *Engine) Store() *cache.Store { return e.store }

// HasRoom implements rdd.Backend.
func (e *Engine) HasRoom(n int64) bool { return e.memory.HasRoom(n) }

// Persisted implements rdd.Backend.
func (e *Engine) Persisted(d *rdd.Dataset) {
	e.track(d)
	if policy := d.Policy(); policy.Level == cache.None {
		e.store.Remove(cache.Cached, d.ID)
	} else {
		e.store.SetPriority(d.ID, policy.Priority)
	}
}

// track notes that d may have blocks.
func (e *Engine) track(d *rdd.Dataset) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.persisted[d.ID] = weak.Make(d)
}

// Release removes the blocks of the datasets and shuffles that the collector has found unreachable.
// Every job starts with it.
func (e *Engine) Release() { e.discard(func(*rdd.Dataset) bool { return false }) }

// releaseDisk is Release without waiting for the collector, which files do not hurry. It reports whether any went.
func (e *Engine) releaseDisk() bool {
	onDisk := func() int64 {
		return e.store.Total(cache.Cached).DiskBytes + e.store.Total(cache.Shuffle).DiskBytes + e.store.Total(cache.Checkpoint).DiskBytes
	}
	before := onDisk()
	runtime.GC()
	e.Release()
	return onDisk() < before
}

// Invalidate removes all that was computed from a source, short of finished checkpoints.
func (e *Engine) Invalidate(source *rdd.Dataset) {
	stale := map[*rdd.Dataset]bool{source: true}
	e.discard(func(d *rdd.Dataset) bool {
		// Lineages overlap, so each step is judged once.
		for _, step := range d.Walk(func(step *rdd.Dataset, _ rdd.Dependency) bool { _, judged := stale[step]; return !judged }) {
			if _, judged := stale[step]; !judged {
				stale[step] = slices.ContainsFunc(step.Dependencies, func(dep rdd.Dependency) bool { return stale[dep.Parent] })
			}
		}
		return stale[d]
	})
}

// discard removes the blocks of what is unreachable or stale, and the shuffle output that is made from it.
func (e *Engine) discard(stale func(*rdd.Dataset) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, pointer := range e.persisted {
		d := pointer.Value()
		if d == nil {
			delete(e.persisted, id)
		}
		if d == nil || stale(d) && !d.Checkpointed() {
			e.store.Remove(cache.Cached, id)
			e.store.Remove(cache.Checkpoint, id)
		}
	}
	for id, output := range e.outputs {
		if s := output.shuffle.Value(); s == nil || stale(s.Parent) {
			delete(e.outputs, id)
			e.store.Remove(cache.Shuffle, id)
		}
	}
}

// PersistedDatasets returns the reachable datasets that have a storage level, oldest first.
func (e *Engine) PersistedDatasets() []*rdd.Dataset {
	e.mu.Lock()
	defer e.mu.Unlock()
	var datasets []*rdd.Dataset
	for pointer := range maps.Values(e.persisted) {
		if d := pointer.Value(); d != nil && d.Policy().Level != cache.None {
			datasets = append(datasets, d)
		}
	}
	slices.SortFunc(datasets, func(a, b *rdd.Dataset) int { return cmp.Compare(a.ID, b.ID) })
	return datasets
}

// Drop throws away cached partitions of d, or all of them if none is listed, and returns how many there were.
func (e *Engine) Drop(d *rdd.Dataset, partitions []int) int {
	return e.drop(cache.Cached, d.ID, d.Partitions, partitions)
}

// DropShuffle is Drop for the output of a shuffle's map tasks.
func (e *Engine) DropShuffle(s *rdd.Shuffle, mapTasks []int) int {
	return e.drop(cache.Shuffle, s.ID, s.Parent.Partitions, mapTasks)
}

func (e *Engine) drop(kind cache.Kind, id, count int, partitions []int) (dropped int) {
	if len(partitions) == 0 {
		partitions = rdd.AllPartitions(count)
	}
	for _, partition := range partitions {
		if e.store.Drop(cache.BlockID{Kind: kind, Dataset: id, Partition: partition}) {
			dropped++
		}
	}
	return dropped
}

func (e *Engine) has(kind cache.Kind, id, partition int) bool {
	block := cache.BlockID{Kind: kind, Dataset: id, Partition: partition}
	return e.store.Has(block) || e.Elsewhere != nil && e.Elsewhere(block)
}
