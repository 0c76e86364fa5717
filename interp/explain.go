package interp

import (
	"cmp"
	"context"
	"slices"

	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/function"
)

// Stage is a stage as the next action would run it.
type Stage struct {
	Tasks int
	// Steps run fused, in this order.
	Steps []FusedStep
	// Shuffle is the call for which the stage's output is shuffled. It is empty for the last stage.
	Shuffle string
}

// FusedStep is one step of a Stage.
type FusedStep struct {
	Code     string
	Entry    int
	Variable string
	// From is "files", "shuffle", "cache" or "checkpoint" if the step's records come from there, and else empty.
	From string
	// Functions says how each of the step's functions runs.
	Functions []*function.Info
}

// Explain returns the stages that an action on the dataset that expr gives would run.
func (s *Session) Explain(ctx context.Context, expr string) ([]Stage, error) {
	d, err := s.dataset(ctx, expr)
	if err != nil {
		return nil, err
	}
	plan := s.engine.Plan(d, rdd.AllPartitions(d.Partitions))
	var stages []Stage
	for _, stage := range plan.Stages {
		shuffle := stage.Shuffle
		steps := s.fusedSteps(shuffle.Parent, plan)
		if len(shuffle.Functions) > 0 {
			steps = fuse(steps, FusedStep{Code: shuffle.Site.Text, Entry: shuffle.Site.Entry, Functions: infos(shuffle.Functions)})
		}
		stages = append(stages, Stage{Tasks: len(stage.Tasks), Steps: steps, Shuffle: shuffle.Site.Text})
	}
	return append(stages, Stage{Tasks: d.Partitions, Steps: s.fusedSteps(d, plan)}), nil
}

func (s *Session) fusedSteps(last *rdd.Dataset, plan engine.Plan) (steps []FusedStep) {
	for _, d := range plan.Fused(last) {
		step := FusedStep{Code: d.Site.Text, Entry: d.Site.Entry, Variable: s.nameOf(d.ID), Functions: infos(d.Functions)}
		switch {
		case !plan.Computed[d] && s.cachedPartitions(d) > 0:
			step.From, step.Functions = "cache", nil
		case !plan.Computed[d]:
			step.From, step.Functions = "checkpoint", nil
		case d.Source != nil:
			step.From = "files"
		case slices.ContainsFunc(d.Dependencies, func(dep rdd.Dependency) bool { return dep.Shuffle != nil }):
			step.From = "shuffle"
		}
		steps = fuse(steps, step)
	}
	return steps
}

// fuse appends a step, or merges it into the last if both are parts of one call.
func fuse(steps []FusedStep, step FusedStep) []FusedStep {
	if len(steps) == 0 {
		return append(steps, step)
	}
	last := &steps[len(steps)-1]
	if last.Code != step.Code || last.Entry != step.Entry || last.Variable != "" {
		return append(steps, step)
	}
	last.Variable, last.From = step.Variable, cmp.Or(last.From, step.From)
	last.Functions = append(last.Functions, step.Functions...)
	return steps
}

func infos(functions []function.Func) (all []*function.Info) {
	for _, f := range functions {
		all = append(all, f.Info())
	}
	return all
}
