package report

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gospark/gospark/interp"
	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/rdd/function"
)

// Graph returns a lineage in the form that is drawn and exported.
func Graph(steps []interp.Step) render.Graph {
	g := make(render.Graph, len(steps))
	for i, step := range steps {
		node := render.Node{Name: step.Variable, Code: cmp.Or(step.Code, step.Operation)}
		if step.Entry > 0 {
			node.Facts = append(node.Facts, fmt.Sprintf("entry %d", step.Entry))
		}
		node.Facts = append(node.Facts, step.Type, render.Count(step.Partitions, "partition"))
		if step.Partitioner != "" {
			node.Facts = append(node.Facts, "by "+step.Partitioner)
		}
		node.Facts = append(node.Facts, fmt.Sprintf("stage %d", step.Stage))

		if step.Level != "" {
			node.State = append(node.State, fmt.Sprintf("cached %d/%d, %s", step.Cached, step.Partitions, step.Level))
		}
		switch step.Checkpoint {
		case "written":
			node.State = append(node.State, "checkpointed")
		case "pending":
			node.State = append(node.State, "to be checkpointed")
		}
		node.Stored = step.Cached > 0 || step.Checkpoint == "written"
		if node.Skipped = step.Skipped && !node.Stored; node.Skipped {
			node.State = append(node.State, "skipped by the next action")
		}

		for _, input := range step.Inputs {
			edge := render.Edge{From: input.From}
			if input.Kept {
				edge.Wide = "shuffle (wide), output kept"
			} else if input.Wide {
				edge.Wide = "shuffle (wide)"
			}
			node.Inputs = append(node.Inputs, edge)
		}
		g[i] = node
	}
	return g
}

// Lineage prints a tree, or for programs a record for each step, after those of its inputs.
func Lineage(ctx context.Context, o render.Output, steps []interp.Step) error {
	if o.Format == render.Table {
		return o.Write(o.Screen.Tree(Graph(steps)))
	}
	type record struct {
		ID                        int
		Variable, Operation, Code string
		Entry                     int
		Type                      string
		Partitions                int
		Partitioner               string
		Stage                     int
		Narrow, Wide              []int // the IDs of its inputs
		Level                     string
		Cached                    int
		Checkpoint                string
		Skipped                   bool
	}
	records := make([]record, len(steps))
	for i, s := range steps {
		r := record{i + 1, s.Variable, s.Operation, s.Code, s.Entry, s.Type, s.Partitions, s.Partitioner, s.Stage, []int{}, []int{}, s.Level, s.Cached, s.Checkpoint, s.Skipped}
		for _, input := range s.Inputs {
			if input.Wide {
				r.Wide = append(r.Wide, input.From+1)
			} else {
				r.Narrow = append(r.Narrow, input.From+1)
			}
		}
		records[i] = r
	}
	return render.Print(ctx, o, records)
}

// Plan prints the stages that an action would run.
func Plan(ctx context.Context, o render.Output, stages []interp.Stage) error {
	if o.Format != render.Table {
		type record struct {
			Stage, Tasks         int
			Variable, Code, From string
			Functions            []string
		}
		var records []record
		for i, stage := range stages {
			for _, step := range stage.Steps {
				r := record{i + 1, stage.Tasks, step.Variable, step.Code, step.From, []string{}}
				for _, f := range step.Functions {
					r.Functions = append(r.Functions, howItRuns(f))
				}
				records = append(records, r)
			}
		}
		return render.Print(ctx, o, records)
	}

	s := o.Screen
	var out strings.Builder
	for i, stage := range stages {
		facts := render.Count(stage.Tasks, "task")
		if len(stage.Steps) > 1 {
			facts += fmt.Sprintf(" · %d steps fused", len(stage.Steps))
		}
		fmt.Fprintf(&out, "%s · %s\n", s.Paint(render.Bold, fmt.Sprintf("stage %d", i+1)), facts)
		for _, step := range stage.Steps {
			code := step.Code
			if step.Variable != "" {
				code = step.Variable + " = " + code
			}
			out.WriteString("  " + s.CodeLine(code, 2) + "\n")
			if step.From != "" {
				out.WriteString("      " + s.Paint(render.Dim, "reads the "+step.From) + "\n")
			}
			for _, f := range step.Functions {
				style := render.Green
				if f.Interpreted() {
					style = render.Yellow
				}
				for _, line := range render.Wrap(strings.Split(render.Escape(howItRuns(f)), " "), " ", max(s.Width-7, 0)) {
					out.WriteString("      " + s.Paint(style, line) + "\n")
				}
			}
		}
		if stage.Shuffle != "" {
			operation, _, _ := strings.Cut(stage.Shuffle, "(")
			out.WriteString("  " + s.Paint(render.Yellow, "╪═ shuffle for "+render.Escape(operation)) + "\n")
		}
	}
	return o.Write(out.String())
}

func howItRuns(f *function.Info) string {
	var how string
	switch {
	case f.Interpreted():
		how = strings.TrimSuffix("interpreted: "+f.Why, ": ")
	case f.Reduction != nil:
		how = "compiled, as a built-in reducer"
	case f.Backend == "vector":
		how = "compiled, vectorized"
	default:
		how = "compiled, row at a time"
	}
	if f.Prints {
		how += "; it may print, so tasks run one at a time"
	}
	return how
}
