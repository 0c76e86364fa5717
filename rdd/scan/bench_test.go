package scan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func BenchmarkBatch(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	var log strings.Builder
	for range 4000 { // too many for the branch predictor to learn
		fmt.Fprintf(&log, "192.0.2.%d - - [04/Mar/2024:10:00:00 +0000] \"GET /%s HTTP/1.1\" 200 %d \"-\" \"Slate/8%s\"\n",
			r.IntN(256), strings.Repeat("p", r.IntN(40)), r.IntN(1<<r.IntN(20)), strings.Repeat(" (like Gecko)", r.IntN(10)))
	}
	text := log.String()
	rows, _, _ := Lines(nil, text, math.MaxInt)
	out, counts := [][]string{make([]string, len(rows)), make([]string, len(rows))}, make([]int, len(rows))
	var words []string
	var kept []int32
	pick := func(p *Picker) func() { return func() { p.Pick(rows, out, counts) } }
	find := func(f *Finder, text string) func() { return func() { kept = f.Select(kept[:0], rows, text) } }
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"Lines", func() { words, _, _ = Lines(words[:0], text, math.MaxInt) }},
		{"Split[0]", pick(NewPicker(By(" ", -1), []int{0}, 0))},
		{"Split[6,9]", pick(NewPicker(By(" ", -1), []int{6, 9}, 0))},
		{"Split[last]", pick(NewPicker(By(" ", -1), []int{-1}, 0))},
		{"SplitByTwoBytes[1]", pick(NewPicker(By("\" ", -1), []int{1}, 0))},
		{"Fields[6,9]", pick(NewPicker(Spaces(), []int{6, 9}, 0))},
		{"Fields[last]", pick(NewPicker(Spaces(), []int{-1}, 0))},
		{"Fields[6,9]+len", pick(NewPicker(Spaces(), []int{6, 9}, math.MaxInt))},
		{"Field", func() {
			for i, row := range rows {
				out[0][i], _ = Spaces().Field(row, 8)
			}
		}},
		{"Words", func() { words = Spaces().AppendAll(words[:0], counts, rows) }},
		{"SplitAll", func() { words = By(" ", -1).AppendAll(words[:0], counts, rows) }},
		{"Contains", find(NewFinder(".2.77 "), text)},
		{"ContainsByRow", find(NewFinder(".2.77 "), "")},
		{"ContainsMost", find(NewFinder("Gecko"), text)},
		{"ContainsLower", find(NewLowerFinder("timeout"), text)},
		{"ContainsLowerByRow", find(NewLowerFinder("timeout"), "")},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)), "ns/line")
		})
	}
}
