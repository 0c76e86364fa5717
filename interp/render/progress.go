package render

import (
	"fmt"
	"time"

	"github.com/gospark/gospark/memory"
)

// Progress is how far the running stage of a job has come.
type Progress struct {
	Stage, Stages    int // Stage counts from 1
	Tasks, TasksDone int
	Bytes, BytesDone int64 // of source files; Bytes is 0 when the stage reads none, or their size is unknown
	Elapsed          time.Duration
}

// ProgressLine is one row that says how a stage is doing, and how long it should still take.
func (s Screen) ProgressLine(p Progress) string {
	const steps = 1000
	done := float64(p.TasksDone) / float64(max(p.Tasks, 1))
	if p.Bytes > 0 {
		done = max(done, min(float64(p.BytesDone)/float64(p.Bytes), 1))
	}
	line := fmt.Sprintf("  %s %3.0f%% · stage %d/%d", Gauge(int64(done*steps), steps, min(max(s.Width-70, 8), 30)), 100*done, p.Stage, p.Stages)
	line += fmt.Sprintf(" · tasks %d/%d", p.TasksDone, p.Tasks)
	if p.BytesDone > 0 && p.Elapsed > 0 {
		line += " · " + memory.FormatSize(int64(float64(p.BytesDone)/p.Elapsed.Seconds())) + "/s"
	}
	if done >= 0.01 && done < 1 {
		left := time.Duration(float64(p.Elapsed) * (1 - done) / done)
		line += " · " + (left.Truncate(time.Second) + time.Second).String() + " left"
	} else {
		line += " · " + Seconds(p.Elapsed)
	}
	return s.Paint(Dim, Clip(line, s.Width-1))
}
