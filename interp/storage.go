package interp

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
)

// Memory is the state of the session's memory.
type Memory struct {
	Manager string // "unified" or "static"
	Config  memory.Config
	Pools   [4]memory.Pool
	// Datasets lists those that are persisted, oldest first.
	Datasets []Persisted
	// Shuffles and Checkpoints add up the blocks of those kinds.
	Shuffles, Checkpoints  cache.Usage
	Resident, PeakResident int64
	// Cluster is set on Spark, where Pools are only the shell's own.
	Cluster *ClusterMemory
}

// Persisted describes a persisted dataset and its blocks.
type Persisted struct {
	// Name is its variable or, if it has none, its operation and entry.
	Name       string
	Level      cache.Level
	Priority   int
	Partitions int
	cache.DatasetStats
}

// Memory reports on the pools and the persisted datasets.
func (s *Session) Memory() Memory {
	// A dataset that nothing can reach is found out by the collector.
	runtime.GC()
	manager, store := s.engine.Memory(), s.engine.Store()
	s.engine.Release()
	report := Memory{
		Manager: manager.Name(), Config: manager.Config(), Pools: manager.Pools(),
		Shuffles: store.Total(cache.Shuffle), Checkpoints: store.Total(cache.Checkpoint),
	}
	if s.cluster != nil {
		status, _ := s.cluster.Status(context.Background()) // a driver that has ended has no executors
		report.Cluster = &ClusterMemory{s.options.Cluster.Master, s.cluster.Version, s.cluster.Log, status.Executors}
	}
	report.Resident, report.PeakResident = memory.Resident()
	for _, d := range s.engine.PersistedDatasets() {
		report.Datasets = append(report.Datasets, s.persisted(d))
	}
	return report
}

// Blocks reports on the one dataset that expr gives.
func (s *Session) Blocks(ctx context.Context, expr string) (Persisted, error) {
	d, err := s.dataset(ctx, expr)
	if err != nil {
		return Persisted{}, err
	}
	if d.Policy().Level == cache.None {
		return Persisted{}, fmt.Errorf("%s is not persisted: call Cache or Persist on it", expr)
	}
	return s.persisted(d), nil
}

func (s *Session) persisted(d *rdd.Dataset) Persisted {
	policy := d.Policy()
	return Persisted{
		Name: cmp.Or(s.nameOf(d.ID), fmt.Sprintf("%s (entry %d)", d.Operation, d.Site.Entry)), Level: policy.Level, Priority: policy.Priority,
		Partitions: d.Partitions, DatasetStats: s.blocksOf(d),
	}
}

// Drop throws away some partitions, or all if none is listed, of the dataset that expr gives: its cached
// blocks if it is persisted, and else the output of those map tasks of the shuffles that made it.
func (s *Session) Drop(ctx context.Context, expr string, partitions []int) (blocks, mapOutputs int, err error) {
	d, err := s.dataset(ctx, expr)
	if err != nil {
		return 0, 0, err
	}
	shuffles, limit := d.OwnShuffles(), 0
	for _, shuffle := range shuffles {
		limit = max(limit, shuffle.Parent.Partitions)
	}
	persisted := d.Policy().Level != cache.None
	if persisted {
		limit = d.Partitions
	} else if len(shuffles) == 0 {
		return 0, 0, fmt.Errorf("%s has nothing to drop: it is not persisted, and no shuffle makes it", expr)
	}
	for _, partition := range partitions {
		if partition < 0 || partition >= limit {
			return 0, 0, fmt.Errorf("%s has no partition %d to drop: they run from 0 to %d", expr, partition, limit-1)
		}
	}
	if s.cluster != nil {
		return s.cluster.drop(ctx, d, partitions)
	}
	if persisted {
		return s.engine.Drop(d, partitions), 0, nil
	}
	for _, shuffle := range shuffles {
		mapOutputs += s.engine.DropShuffle(shuffle, partitions)
	}
	return 0, mapOutputs, nil
}
