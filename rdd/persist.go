package rdd

import (
	"fmt"
	"sync/atomic"

	"github.com/gospark/gospark/cache"
)

// Policy returns d's storage level, which is None unless d is persisted, and its priority.
func (d *Dataset) Policy() cache.Policy {
	if policy := d.state.policy.Load(); policy != nil {
		return *policy
	}
	return cache.Policy{}
}

// Persist keeps d's partitions at a storage level, as jobs come to compute them.
func (d *Dataset) Persist(level cache.Level) error {
	policy := d.Policy()
	if !level.Valid() {
		return fmt.Errorf("%d is not a storage level: use MemoryOnly, MemoryAndDisk or another of the named ones", level)
	}
	if policy.Level != cache.None && policy.Level != level {
		return fmt.Errorf("the dataset is already persisted as %s: call Unpersist before changing its level", policy.Level)
	}
	d.setPolicy(cache.Policy{Level: level, Priority: policy.Priority})
	return nil
}

// Unpersist throws away d's blocks, and stops keeping them.
func (d *Dataset) Unpersist() { d.setPolicy(cache.Policy{Priority: d.Policy().Priority}) }

// SetPriority sets the priority of d's blocks: lower ones are evicted first.
func (d *Dataset) SetPriority(priority int) {
	d.setPolicy(cache.Policy{Level: d.Policy().Level, Priority: priority})
}

func (d *Dataset) setPolicy(policy cache.Policy) {
	d.state.policy.Store(&policy)
	d.context.Backend.Persisted(d)
}

// Checkpoint asks for d to be written to disk as it is computed, and for its lineage to be cut after that.
func (d *Dataset) Checkpoint() { d.state.checkpoint.Store(true) }

// SetCheckpointDir says where later checkpoints go.
func (c *Context) SetCheckpointDir(dir string) { c.checkpointDir.Store(&dir) }

// CheckpointDir returns where d's checkpoint would go now, or "" to leave that to the Backend.
func (d *Dataset) CheckpointDir() string {
	if dir := d.context.checkpointDir.Load(); dir != nil {
		return *dir
	}
	return ""
}

// WantsCheckpoint reports whether Checkpoint was called.
func (d *Dataset) WantsCheckpoint() bool { return d.state.checkpoint.Load() }

// IsKept reports whether d is persisted or checkpointed, so that its partitions are stored as they are computed.
func (d *Dataset) IsKept() bool { return d.Policy().Level != cache.None || d.WantsCheckpoint() }

// Checkpointed reports whether d's lineage has been cut.
func (d *Dataset) Checkpointed() bool { return d.compute == nil }

// CutLineage lets go of all that d was computed from. The Backend calls it, while
// no job runs, once every partition is in the checkpoint.
func (d *Dataset) CutLineage() {
	if p, ok := d.Partitioner.(*rangePartitioner); ok {
		p.fixed.Store(true)
	}
	d.state.cutSieves = d.sieves()
	d.Dependencies, d.Functions, d.compute, d.sorts = nil, nil, nil, nil
}

// persistence is the part of a dataset that changes after its definition.
type persistence struct {
	policy     atomic.Pointer[cache.Policy]
	checkpoint atomic.Bool
	// cutSieves holds the sieves of the lineage that a checkpoint cut off.
	cutSieves []*Dataset
}
