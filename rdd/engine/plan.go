package engine

import (
	"cmp"
	"slices"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
)

// Plan is the work that stands between what is stored and some partitions of a dataset.
type Plan struct {
	// Stages lists the shuffles that have map tasks to run, each after those that it needs.
	Stages []MapStage
	// Computed holds the datasets of which some partition is needed and is not stored.
	Computed map[*rdd.Dataset]bool
	// Skipped counts the lineage's other shuffles.
	Skipped int
}

// MapStage is the missing part of a shuffle's output.
type MapStage struct {
	Shuffle *rdd.Shuffle
	Tasks   []int
}

// Plan works out what a scan of the given partitions of d would run.
func (e *Engine) Plan(d *rdd.Dataset, partitions []int) Plan {
	plan := Plan{Computed: map[*rdd.Dataset]bool{}}
	wanted := map[*rdd.Dataset][]bool{}
	want := func(d *rdd.Dataset, partitions ...int) {
		if wanted[d] == nil {
			wanted[d] = make([]bool, d.Partitions)
		}
		for _, partition := range partitions {
			wanted[d][partition] = true
		}
	}
	// A shuffle is in this map once it has been met, and true once it is needed.
	needed := map[*rdd.Shuffle]bool{}
	var meet func(s *rdd.Shuffle, need bool)
	meet = func(s *rdd.Shuffle, need bool) {
		if needed[s] {
			return
		}
		needed[s] = need
		var missing []int
		if need {
			missing = e.missingOutput(s)
		}
		if len(missing) > 0 {
			plan.Stages = append(plan.Stages, MapStage{s, missing})
			want(s.Parent, missing...)
		}
		for _, earlier := range s.After {
			meet(earlier, len(missing) > 0)
		}
	}

	want(d, partitions...)
	for _, step := range slices.Backward(d.Lineage()) {
		for partition, isWanted := range wanted[step] {
			if !isWanted || e.stored(step, partition) {
				continue
			}
			plan.Computed[step] = true
			for _, dep := range step.Dependencies {
				if dep.Shuffle == nil {
					want(dep.Parent, dep.ParentPartitions(partition)...)
				}
			}
		}
		delete(wanted, step)
		for _, dep := range step.Dependencies {
			if dep.Shuffle != nil {
				meet(dep.Shuffle, plan.Computed[step])
			}
		}
	}
	// A shuffle is defined after all that it depends on.
	slices.SortFunc(plan.Stages, func(a, b MapStage) int { return cmp.Compare(a.Shuffle.ID, b.Shuffle.ID) })
	plan.Skipped = len(needed) - len(plan.Stages)
	return plan
}

func (e *Engine) stored(d *rdd.Dataset, partition int) bool {
	return d.Policy().Level != cache.None && e.has(cache.Cached, d.ID, partition) ||
		d.Checkpointed() || d.WantsCheckpoint() && e.has(cache.Checkpoint, d.ID, partition)
}

func (e *Engine) missingOutput(s *rdd.Shuffle) (mapTasks []int) {
	for task := range s.Parent.Partitions {
		if !e.has(cache.Shuffle, s.ID, task) {
			mapTasks = append(mapTasks, task)
		}
	}
	return mapTasks
}

// Complete reports whether all of a shuffle's output is there.
func (e *Engine) Complete(s *rdd.Shuffle) bool { return len(e.missingOutput(s)) == 0 }

// Fused returns the steps of the stage that ends at last, parents first. It starts at sources, shuffles and what is stored.
func (p Plan) Fused(last *rdd.Dataset) []*rdd.Dataset {
	return last.Walk(func(d *rdd.Dataset, dep rdd.Dependency) bool { return p.Computed[d] && dep.Shuffle == nil })
}
