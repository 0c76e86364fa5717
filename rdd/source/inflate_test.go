package source

import (
	"bytes"
	"io"
	"os"
	"testing"

	"github.com/klauspost/compress/gzip"
)

// BenchmarkInflateAlone times the library on the gzip that GOSPARK_BENCH_FILE names: no job on that file can be faster.
func BenchmarkInflateAlone(b *testing.B) {
	stored, err := os.ReadFile(os.Getenv("GOSPARK_BENCH_FILE"))
	if err != nil {
		b.Skip("set GOSPARK_BENCH_FILE to a gzip")
	}
	for b.Loop() {
		r, err := gzip.NewReader(bytes.NewReader(stored))
		check(b, err)
		n, err := io.Copy(io.Discard, r)
		check(b, err)
		b.SetBytes(n)
	}
}
