package interp

import (
	"context"
	"slices"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
)

// Step is one call in a dataset's lineage.
type Step struct {
	ID        int
	Operation string
	// Code is the call as it was typed, in the entry of that number.
	Code  string
	Entry int
	// Variable holds the dataset, if any does.
	Variable    string
	Type        string // of its records
	Partitions  int
	Partitioner string
	Inputs      []Input
	// Stage numbers the step's stage from 1: one more than that of any input that is shuffled.
	Stage int
	// Level is empty unless the dataset is persisted, and then Cached of its partitions are stored.
	Level  string
	Cached int
	// Checkpoint is empty, "pending" or "written".
	Checkpoint string
	// Skipped is true if the next action would not compute the step, because it or something after it is stored.
	Skipped bool
}

// Input is an edge of a lineage.
type Input struct {
	From int // the index of an earlier Step
	Wide bool
	// Kept is true if a wide edge's shuffle output is all there, for the next action to reuse.
	Kept bool
}

// Lineage returns the steps of the dataset that expr gives, or of the newest one, each after its inputs.
func (s *Session) Lineage(ctx context.Context, expr string) ([]Step, error) {
	d, err := s.dataset(ctx, expr)
	if err != nil {
		return nil, err
	}
	plan := s.engine.Plan(d, rdd.AllPartitions(d.Partitions))
	var steps []Step
	// The edges out of an operation's internal steps become those of the step that the user sees.
	index, inputs := map[*rdd.Dataset]int{}, map[*rdd.Dataset][]Input{}
	for _, dataset := range d.Lineage() {
		for _, dep := range dataset.Dependencies {
			through := inputs[dep.Parent]
			if !dep.Parent.Internal {
				through = []Input{{From: index[dep.Parent]}}
			}
			for _, input := range through {
				if dep.Shuffle != nil {
					input.Wide, input.Kept = true, s.engine.Complete(dep.Shuffle)
				}
				inputs[dataset] = addInput(inputs[dataset], input)
			}
		}
		if !dataset.Internal || dataset == d {
			index[dataset] = len(steps)
			steps = append(steps, s.describeStep(dataset, inputs[dataset], steps, plan))
		}
	}
	return steps, nil
}

// addInput keeps one edge from each step, the wide one if there is one.
func addInput(inputs []Input, input Input) []Input {
	i := slices.IndexFunc(inputs, func(other Input) bool { return other.From == input.From })
	if i < 0 {
		return append(inputs, input)
	}
	if input.Wide {
		inputs[i] = input
	}
	return inputs
}

func (s *Session) describeStep(d *rdd.Dataset, inputs []Input, earlier []Step, plan engine.Plan) Step {
	step := Step{
		ID: d.ID, Operation: d.Operation, Code: d.Site.Text, Entry: d.Site.Entry, Variable: s.nameOf(d.ID),
		Type: d.Type.Name, Partitions: d.Partitions, Inputs: inputs, Stage: 1, Skipped: !plan.Computed[d],
	}
	for _, input := range inputs {
		stage := earlier[input.From].Stage
		if input.Wide {
			stage++
		}
		step.Stage = max(step.Stage, stage)
	}
	if d.Partitioner != nil {
		step.Partitioner = d.Partitioner.String()
	}
	if level := d.Policy().Level; level != cache.None {
		step.Level, step.Cached = level.String(), s.cachedPartitions(d)
	}
	if d.Checkpointed() {
		step.Checkpoint = "written"
	} else if d.WantsCheckpoint() {
		step.Checkpoint = "pending"
	}
	return step
}

func (s *Session) cachedPartitions(d *rdd.Dataset) int {
	return len(s.blocksOf(d).Blocks)
}
