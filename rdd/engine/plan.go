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

	lineage []*rdd.Dataset
}

// MapStage is the missing part of a shuffle's output.
type MapStage struct {
	Shuffle *rdd.Shuffle
	Tasks   []int
}

// Plan works out what a scan of some partitions of d, which ascend, would run.
func (e *Engine) Plan(d *rdd.Dataset, partitions []int) Plan {
	p := planner{engine: e, wanted: map[*rdd.Dataset][]rdd.Span{d: spansOf(partitions)}, needed: map[*rdd.Shuffle]bool{}}
	p.Plan = Plan{Computed: map[*rdd.Dataset]bool{}, lineage: d.Lineage()}
	for _, step := range slices.Backward(p.lineage) {
		p.visit(step)
	}
	// A shuffle is defined after all that it depends on.
	slices.SortFunc(p.Stages, func(a, b MapStage) int { return cmp.Compare(a.Shuffle.ID, b.Shuffle.ID) })
	p.Skipped = len(p.needed) - len(p.Stages)
	return p.Plan
}

// planner walks a lineage from children to parents. It deals in spans, so that a step costs the same however many partitions it has.
type planner struct {
	Plan
	engine *Engine
	// wanted holds what the steps visited so far read of the others.
	wanted map[*rdd.Dataset][]rdd.Span
	// A shuffle is in needed once it has been met, and true once something fetches from it.
	needed map[*rdd.Shuffle]bool
}

func (p *planner) visit(d *rdd.Dataset) {
	spans := p.engine.notStored(d, merge(p.wanted[d]))
	delete(p.wanted, d)
	if len(spans) > 0 {
		p.Computed[d] = true
	}
	for _, dep := range d.Dependencies {
		if dep.Shuffle != nil {
			p.meet(dep.Shuffle, len(spans) > 0)
			continue
		}
		for _, span := range spans {
			if read := dep.Reads(span); read.From < read.To {
				p.wanted[dep.Parent] = append(p.wanted[dep.Parent], read)
			}
		}
	}
}

func (p *planner) meet(s *rdd.Shuffle, fetched bool) {
	if p.needed[s] {
		return
	}
	p.needed[s] = fetched
	var missing []int
	if fetched {
		missing = p.engine.missingOutput(s)
	}
	if len(missing) > 0 {
		p.Stages = append(p.Stages, MapStage{s, missing})
		p.wanted[s.Parent] = append(p.wanted[s.Parent], spansOf(missing)...)
	}
	for _, earlier := range s.After {
		p.meet(earlier, len(missing) > 0)
	}
}

// extend adds a span that starts no earlier than the others, as part of the last if they touch.
func extend(spans []rdd.Span, next rdd.Span) []rdd.Span {
	if last := len(spans) - 1; last >= 0 && next.From <= spans[last].To {
		spans[last].To = max(spans[last].To, next.To)
		return spans
	}
	return append(spans, next)
}

func spansOf(ascending []int) (spans []rdd.Span) {
	for _, partition := range ascending {
		spans = extend(spans, rdd.Only(partition))
	}
	return spans
}

// merge sorts spans and joins those that touch, in place.
func merge(spans []rdd.Span) []rdd.Span {
	slices.SortFunc(spans, func(a, b rdd.Span) int { return a.From - b.From })
	merged := spans[:0]
	for _, span := range spans {
		merged = extend(merged, span)
	}
	return merged
}

func (e *Engine) notStored(d *rdd.Dataset, spans []rdd.Span) (missing []rdd.Span) {
	if !d.IsKept() {
		return spans
	}
	for _, span := range spans {
		for partition := span.From; partition < span.To; partition++ {
			if !e.stored(d, partition) {
				missing = extend(missing, rdd.Only(partition))
			}
		}
	}
	return missing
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
