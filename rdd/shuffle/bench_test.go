package shuffle

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/scan"
)

const benchmarkRows = 160_000

// benchmarkTexts returns skewed keys that lie end to end, as those of a file do.
func benchmarkTexts(keys uint64, format string) []string {
	skewed := rand.NewZipf(rand.New(rand.NewPCG(1, 0)), 1.01, 10, keys-1)
	var arena column.Arena
	texts := make([]string, benchmarkRows)
	for i := range texts {
		k := skewed.Uint64() * scan.Golden
		texts[i] = arena.Clone(fmt.Sprintf(format, byte(k>>56), byte(k>>48), byte(k>>40)))
	}
	return texts
}

// fastest reports the best time for a row, which other work on the machine disturbs least.
func fastest(b *testing.B, run func(Env, column.Emit) error) {
	env, _ := newEnv(b, b.Context(), ample, false)
	best := time.Hour
	for b.Loop() {
		start := time.Now()
		if err := run(env, func(*column.Batch) error { return nil }); err != nil {
			b.Fatal(err)
		}
		best = min(best, time.Since(start))
	}
	b.ReportMetric(float64(best)/benchmarkRows, "best-ns/row")
}

func BenchmarkOneTask(b *testing.B) {
	const address, line = "10.%d.%d.%d", "2024-03-04T10:%03d:%03d.%03dZ GET /api/v1/orders/search?page=2 HTTP/1.1 200 Mozilla/5.0 (X11; Linux x86_64)"
	for _, keys := range []struct {
		name   string
		n      uint64
		format string
	}{{"few", 30, address}, {"some", 10_000, address}, {"many", 1 << 24, address}, {"lines", 1 << 24, line}} {
		var rows []row[string, int]
		for _, text := range benchmarkTexts(keys.n, keys.format) {
			rows = append(rows, row[string, int]{text, 1})
		}
		in, record := inputOf(rows), column.TypeFor[row[string, int]]()
		sum := Aggregation{Key: schemaFor[string](), Accumulators: []Accumulator{Reduction(function.Sum, column.TypeFor[int](), false)}, Keys: new(atomic.Int64)}
		writer := NewWriter(record, 32)
		b.Run(keys.name+"/sum", func(b *testing.B) {
			fastest(b, func(env Env, emit column.Emit) error { return sum.Run(env, in, emit) })
		})
		b.Run(keys.name+"/sort", func(b *testing.B) {
			fastest(b, func(env Env, emit column.Emit) error { return Sort(env, SchemaOf(record), SortKey{{}}, in, emit) })
		})
		b.Run(keys.name+"/write", func(b *testing.B) {
			fastest(b, func(env Env, _ column.Emit) error {
				return writer.Write(env, in, ByHash(1, 32), func(int, column.Chunk) error { return nil })
			})
		})
	}
}
