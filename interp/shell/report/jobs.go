package report

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/engine"
)

func outcome(job *engine.Report) string {
	switch {
	case job.Err == nil:
		return "ok"
	case errors.Is(job.Err, context.Canceled):
		return "interrupted"
	}
	return "failed"
}

// Jobs prints a row for each job. A screen gets the latest.
func Jobs(ctx context.Context, o render.Output, jobs []*engine.Report) error {
	if o.Format != render.Table {
		type record struct {
			Job                                                                      int
			Action, Outcome                                                          string
			Seconds                                                                  float64
			Stages, SkippedStages, Tasks, CacheHits, CacheMisses, Evictions, Rejects int
			BytesRead, BytesShuffled, BytesSpilled                                   int64
		}
		records := make([]record, len(jobs))
		for i, j := range jobs {
			records[i] = record{j.Number, j.Action, outcome(j), j.Elapsed.Seconds(), len(j.Stages), j.SkippedStages, j.Tasks(),
				j.Cache.Hits, j.Cache.Misses, j.Cache.Evictions, j.Rejected, j.BytesRead, j.BytesShuffled, j.BytesSpilled}
		}
		return render.Print(ctx, o, records)
	}
	if len(jobs) == 0 {
		return o.Write("no job has run yet\n")
	}
	if o.Screen.Height > 0 {
		jobs = jobs[max(len(jobs)-o.Screen.BodyRows(), 0):]
	}
	var rows [][]string
	for _, j := range jobs {
		action := j.Action
		if j.Err != nil {
			action += " (" + outcome(j) + ")"
		}
		rows = append(rows, []string{strconv.Itoa(j.Number), action, render.Seconds(j.Elapsed), strconv.Itoa(len(j.Stages)), strconv.Itoa(j.Tasks()),
			sizeOrBlank(j.BytesRead), sizeOrBlank(j.BytesShuffled), sizeOrBlank(j.BytesSpilled)})
	}
	return table(ctx, o, []render.Column{figure("Job"), label("Action"), figure("Time"), figure("Stages"), figure("Tasks"), figure("Read"), figure("Shuffle"), figure("Spill")}, rows)
}

// Stages prints the stages of one job.
func Stages(ctx context.Context, o render.Output, job *engine.Report) error {
	type record struct {
		Stage                       int
		Name                        string
		Tasks                       int
		Rows                        int64
		Seconds, Skew               float64
		BytesShuffled, BytesSpilled int64
	}
	records := make([]record, len(job.Stages))
	var rows [][]string
	for i, s := range job.Stages {
		skew := float64(max(s.LongestTask, 1)) / float64(max(s.MedianTask, 1))
		records[i] = record{i + 1, s.Name, s.Tasks, s.Rows, s.Elapsed.Seconds(), skew, s.BytesShuffled, s.BytesSpilled}
		rows = append(rows, []string{strconv.Itoa(i + 1), s.Name, strconv.Itoa(s.Tasks), render.Number(s.Rows), render.Seconds(s.Elapsed),
			sizeOrBlank(s.BytesShuffled), sizeOrBlank(s.BytesSpilled), fmt.Sprintf("%.1f×", skew)})
	}
	if o.Format != render.Table {
		return render.Print(ctx, o, records)
	}
	facts := []string{fmt.Sprintf("job %d", job.Number), job.Action, outcome(job), render.Seconds(job.Elapsed), "read " + memory.FormatSize(job.BytesRead)}
	if job.SkippedStages > 0 {
		facts = append(facts, render.Count(job.SkippedStages, "stage")+" skipped")
	}
	if job.Err != nil {
		cause, _, _ := strings.Cut(job.Err.Error(), "\n")
		facts = append(facts, render.Excerpt(cause, 200))
	}
	if err := headline(o, facts...); err != nil {
		return err
	}
	return table(ctx, o, []render.Column{figure("Stage"), label("For"), figure("Tasks"), figure("Rows"), figure("Time"), figure("Shuffle"), figure("Spill"), figure("Skew")}, rows)
}

// reasonWidth bounds a reason, which may quote the whole of its line.
const reasonWidth = 300

// Rejects prints the first of the lines that a job set aside.
func Rejects(ctx context.Context, o render.Output, job *engine.Report) error {
	rejects := job.Rejects
	if o.Format != render.Table {
		type record struct {
			File         string
			Number       int
			Text, Reason string
		}
		records := make([]record, len(rejects))
		for i, r := range rejects {
			file, line := r.Place.Position()
			records[i] = record{file, line, r.Text, r.Reason}
		}
		return render.Print(ctx, o, records)
	}

	// A line and its reason are both long, so each gets a row of its own.
	s := o.Screen
	var out strings.Builder
	rowsLeft, shown := s.BodyRows()+4, 0
	for _, r := range rejects {
		if s.Height > 0 && rowsLeft < 2 {
			break
		}
		heading, line := render.Excerpt(r.Reason, reasonWidth), render.Escape(r.Text)
		if shown += max(r.Lines, 1); r.Lines > 1 {
			heading += " (a record of " + render.Count(r.Lines, "line") + ")"
		}
		if place := r.Place.String(); place != "" {
			heading = s.Paint(render.Bold, render.Escape(place)) + ": " + heading
		}
		if s.Width > 0 {
			line = render.Clip(line, s.Width-4)
			rowsLeft -= 2 + render.Width(heading)/s.Width
		}
		out.WriteString(heading + "\n    " + s.Paint(render.Dim, line) + "\n")
	}
	if shown < job.Rejected {
		fmt.Fprintf(&out, "%s of %s; the dataset's Rejects() has them all\n", render.Number(shown), render.Count(job.Rejected, "line"))
	}
	return o.Write(out.String())
}
