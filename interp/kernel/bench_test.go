package kernel_test

import (
	"math"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

func each[T, R any](rows []T, f func(T) R) func() {
	out := make([]R, len(rows))
	return func() {
		for i, row := range rows {
			out[i] = f(row)
		}
	}
}

func each2[T, R, S any](rows []T, f func(T) (R, S)) func() {
	first, second := make([]R, len(rows)), make([]S, len(rows))
	return func() {
		for i, row := range rows {
			first[i], second[i] = f(row)
		}
	}
}

// nativeLoop returns a loop of compiled Go over the sample, which keeps its results in slices.
func nativeLoop(s sample, f any) func() {
	switch f := f.(type) {
	case func(string) bool:
		return each(s.lines, f)
	case func(string) int:
		return each(s.lines, f)
	case func(string) string:
		return each(s.lines, f)
	case func(string) []string:
		return each(s.lines, f)
	case func(string) []Count:
		return each(s.lines, f)
	case func(string) (string, string):
		return each2(s.lines, f)
	case func(string) (string, int):
		return each2(s.lines, f)
	case func(string) (int, int):
		return each2(s.lines, f)
	case func(string) (Hit, error):
		return each2(s.lines, f)
	case func(string) (time.Time, int):
		return each2(s.lines, f)
	case func(Hit) bool:
		return each(s.hits, f)
	case func(Hit) int:
		return each(s.hits, f)
	case func(Hit) float64:
		return each(s.hits, f)
	case func(Hit) string:
		return each(s.hits, f)
	case func(Hit) Hit:
		return each(s.hits, f)
	case func(Hit) (string, int):
		return each2(s.hits, f)
	case func(Hit) (int, float64):
		return each2(s.hits, f)
	case func(Hit) (float64, error):
		return each2(s.hits, f)
	case func(Point) []Count:
		return each(s.points, f)
	case func(Point) (int, Point):
		return each2(s.points, f)
	case func(Point) ([]float64, int):
		return each2(s.points, f)
	}
	panic("no loop for " + reflect.TypeOf(f).String())
}

func kernelLoop(b testing.TB, f function.Func, in *column.Batch) func() {
	use, need := useOf(f)
	runner := f.Start(&function.Env{}, use, need)
	return func() {
		var err error
		switch use {
		case function.Select:
			_, err = runner.Select(in)
		case function.Expand:
			_, _, err = runner.Expand(in)
		default:
			_, err = runner.Map(in)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// perRow returns the least CPU time for a row, garbage collection included, over a few passes of several batches.
func perRow(loops []func()) float64 {
	best := math.Inf(1)
	for range 4 {
		start, rows := cpuTime(), 0
		for ; cpuTime()-start < 20*time.Millisecond; rows += len(loops) * column.BatchRows {
			for _, loop := range loops {
				loop()
			}
		}
		best = min(best, float64(cpuTime()-start)/float64(rows))
	}
	return best
}

// timedBatches is too many for the branch predictor to learn.
const timedBatches = 16

func BenchmarkAnalystClosures(b *testing.B) {
	compare(b, analystTrials(b, timedBatches, column.BatchRows))
}

func BenchmarkLogLineClosures(b *testing.B) {
	compare(b, logLineTrials(b, timedBatches, column.BatchRows))
}

func BenchmarkUnseenClosures(b *testing.B) {
	compare(b, unseenTrials(b, timedBatches, column.BatchRows))
}

// compare times each closure as a kernel and as compiled Go, on columns without dictionaries.
// Run it with -benchtime 1x -cpu 1. A speed over 1 is faster than compiled Go.
func compare(b *testing.B, trials []trial) {
	var logs, count float64
	for _, c := range trials {
		b.Run(strings.ReplaceAll(c.Name, " ", "-"), func(b *testing.B) {
			f := c.compile(asItIs)
			if f.Info().Interpreted() {
				b.Skip(f.Info().Why)
			}
			var batches []*column.Batch
			var natives, kernels []func()
			for _, data := range c.samples {
				_, batch := data.argumentsOf(c.F, false)
				batches, natives = append(batches, batch), append(natives, nativeLoop(data, c.F))
			}
			var in column.Batch
			run := kernelLoop(b, f, &in)
			for _, batch := range batches {
				kernels = append(kernels, func() { in = *batch; run() })
			}
			native, compiled := perRow(natives), perRow(kernels)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(native, "go-ns/row")
			b.ReportMetric(compiled, "kernel-ns/row")
			b.ReportMetric(native/compiled, "speed")
			logs, count = logs+math.Log(native/compiled), count+1
		})
	}
	b.Run("geometric-mean", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(math.Exp(logs/count), "speed")
	})
}
