package format

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// BenchmarkParse reads the first lines of the files that gospark-bench generates, from the folder $GOSPARK_BENCH_DATA.
func BenchmarkParse(b *testing.B) {
	type event struct {
		Time                time.Time
		Level, Service, Msg string
		Status, LatencyMs   int
	}
	for _, c := range []struct {
		file   string
		parser *Parser
		few    []string
	}{
		{"access.log", accessLines.parser(b), []string{"IP", "Bytes"}},
		{"syslog.log", syslogLines.parser(b), []string{"App"}},
		{"events.jsonl", format[event](JSON).parser(b), []string{"Level", "Service", "LatencyMs"}},
		{"events.logfmt", format[event](Logfmt).parser(b), []string{"Level", "Service", "LatencyMs"}},
	} {
		text, err := os.ReadFile(filepath.Join(os.Getenv("GOSPARK_BENCH_DATA"), c.file))
		if err != nil {
			b.Skip(err)
		}
		// Enough lines that the CPU cannot learn their branches.
		var batches []*column.Batch
		size, t := 0, c.parser.Type()
		for lines := range slices.Chunk(strings.SplitN(string(text), "\n", 32<<10+1)[:32<<10], column.BatchRows) {
			batches = append(batches, batchOf(lines...))
			size += len(batches[len(batches)-1].Vectors[0].Text)
		}
		few := column.None(t)
		for i, leaf := range t.Leaves {
			few[i] = slices.Contains(c.few, leaf.Name)
		}
		for name, need := range map[string]column.Mask{"all": column.All(t), "few": few} {
			b.Run(c.file+"/"+name, func(b *testing.B) {
				reader := c.parser.Start(need, &column.Report{})
				b.SetBytes(int64(size))
				for b.Loop() {
					for _, batch := range batches {
						reader.Parse(batch)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*32<<10), "ns/line")
			})
		}
	}
}

func BenchmarkUnmarshaler(b *testing.B) {
	u, _ := NewUnmarshaler(column.TypeFor[struct{ Job, User string }]())
	lines := slices.Repeat([]string{strings.Replace(jsonRows[0].line, `\n`, "", 1)}, column.BatchRows)
	var dst struct{ Job, User string }
	b.Run("one", func(b *testing.B) {
		for b.Loop() {
			u.Load(lines[:1], "")
			u.Store(0, unsafe.Pointer(&dst))
		}
	})
	b.Run("batch", func(b *testing.B) {
		for row := 0; b.Loop(); row = (row + 1) % len(lines) {
			if row == 0 {
				u.Load(lines, "")
			}
			u.Store(row, unsafe.Pointer(&dst))
		}
	})
}
