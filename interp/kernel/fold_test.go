package kernel_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/gospark/gospark/rdd/function"
)

func TestReducersAreRecognised(t *testing.T) {
	const sum, least, most, first, last = function.Sum, function.Min, function.Max, function.First, function.Last
	s := newSession(t, "type T struct { N, Low int; High, Name string }")
	for source, want := range map[string][]function.Reduce{
		`func(a, b int) int { return b + a }`:                                                                                 {sum},
		`func(a, b int8) int8 { return a + b }`:                                                                               {sum},
		`func(a, b float64) float64 { return max(a, b) }`:                                                                     {most},
		`func(a, b uint) uint { if a >= b { return b }; return a }`:                                                           {least},
		`func(a, b int) int { return b }`:                                                                                     {last},
		`func(a, b int) int { return int(int8(a + b)) }`:                                                                      nil,
		`func(a, b int) int { if uint(a) < uint(b) { return a }; return b }`:                                                  nil,
		`func(a, b float64) float64 { if a > b { return a }; return b }`:                                                      nil,
		`func(a, b string) string { return a + b }`:                                                                           nil,
		`func(a, b T) T { if a.N > b.N { return a }; return b }`:                                                              nil,
		`func(a, b int) int { if b < 0 { panic("negative") }; return a + b }`:                                                 nil,
		`func(a, b T) T { a.N += b.N; if b.Low < a.Low { a.Low = b.Low }; if b.High > a.High { a.High = b.High }; return a }`: {sum, least, most, first},
	} {
		expect(t, source, s.compile(source, asItIs).Info().Reduction, want)
	}
}

// fold folds rows into two groups, in two batches, and returns the accumulators.
func fold[T any](f function.Func, start []T, rows ...T) string {
	acc, runner := deepCopy(batchOf(start, false)), f.Start(&function.Env{}, function.Fold, nil)
	for range 2 {
		if err := runner.Fold(acc, []int32{0, 1, -1, 0}[:len(rows)], deepCopy(batchOf(rows, false))); err != nil {
			return err.Error()
		}
	}
	results := f.Info().Results
	return fmt.Sprint(append(valuesAt(results, acc.Vectors, 0), valuesAt(results, acc.Vectors, 1)...))
}

func TestFoldAgreesWithTheInterpreter(t *testing.T) {
	s := newSession(t, "type V struct { X []float64; A [2]int; B [2]int; S string }; type W struct { X []float64; N int }")
	type V struct {
		X    []float64
		A, B [2]int
		S    string
	}
	type W struct {
		X []float64
		N int
	}
	both := func(source string, f func(function.Func) string) {
		expect(t, source, f(s.compile(source, asItIs)), f(s.compile(source, interpreted)))
	}
	for _, body := range []string{
		`for i := range a.X { a.X[i] += b.X[i] }; a.N += b.N; return a`,
		`s := make([]float64, len(a.X)); for i, x := range b.X { s[i] = x + a.X[i] }; return W{s, a.N + b.N}`,
		`s := slices.Clone(a.X); for i := len(s) - 1; i >= 0; i-- { s[i] += b.X[i] }; return W{s, a.N + b.N}`,
		`for i := range a.X[1:] { a.X[i] += b.X[i] }; a.N += b.N; return a`,
		`for i := range a.X { a.X[i] += b.X[0] }; a.N += b.N; return a`,
		`for i := range a.X { a.X[i] += b.X[i] + b.X[i] }; a.N += b.N; return a`,
		`for i := range a.X { a.X[i] += b.X[i] }; _ = a.X[2]; a.N += b.N; return a`,
		`return W{append(a.X, b.X...), a.N + b.N}`,
	} {
		for _, last := range [][]float64{{7, 8}, {7}} {
			both("func(a, b W) W { "+body+" }", func(f function.Func) string {
				return fold(f, []W{{[]float64{1, 2}, 1}, {[]float64{3, 4}, 2}}, W{[]float64{.5, 5}, 3}, W{[]float64{6, 9}, 4}, W{}, W{last, 5})
			})
		}
	}
	both(`func(a, b V) V { return V{append([]float64{1}, a.X...), a.B, [2]int{a.A[1], b.A[0]}, a.S + b.S} }`, func(f function.Func) string {
		return fold(f, []V{{S: "p"}, {A: [2]int{1, 2}}}, V{A: [2]int{3, 4}, S: "q"}, V{A: [2]int{5, 6}, S: "r"}, V{}, V{S: "s"})
	})
	s.run("type M struct { N int; X float64; S string; T time.Time }")
	type M struct {
		N int
		X float64
		S string
		T time.Time
	}
	for _, body := range []string{
		`a.N += b.N; if b.X > a.X { a.X = b.X }; if b.T.Before(a.T) { a.T = b.T }; a.S = b.S; return a`,
		`if a.X >= b.X { return a }; return b`,
		`if a.N < b.N { a.N, a.S = b.N, b.S }; a.X = math.Min(a.X, b.X); return a`,
		`if a.N <= b.N { a.S = b.S }; a.N = max(a.N, b.N); a.X = max(a.X, b.X); return a`,
		`if a.T.After(b.T) || a.S == b.S { return a }; return b`,
		`if a.S < b.S { a.N = b.N }; a.S = min(a.S, b.S); return a`,
	} {
		for _, x := range []float64{math.NaN(), 2} {
			both("func(a, b M) M { "+body+" }", func(f function.Func) string {
				return fold(f, []M{{1, 2, "b", cutoff}, {5, 0, "c", cutoff}}, M{3, x, "a", cutoff.Add(-1)}, M{5, 1, "d", cutoff.Add(1)}, M{}, M{3, 2, "c", cutoff})
			})
		}
	}
	both(`func(a, b [2]int) [2]int { for i := range a { a[i] += b[i] }; return a }`, func(f function.Func) string {
		return fold(f, [][2]int{{1, 2}, {3, 4}}, [2]int{5, 6}, [2]int{7, 8})
	})
}

func TestFoldBorrowsRowsThatItOnlyReads(t *testing.T) {
	s := newSession(t, "")
	for body, want := range map[string]bool{
		"for i := range a { a[i] += b[i] }; return a": true, "return append(a, b...)": true,
		"for i := range b { b[i] += a[i] }; return a": false, "if a == nil { return b }; return a": false, "return b[1:]": false,
	} {
		expect(t, body, s.compile("func(a, b []int) []int { "+body+" }", asItIs).Info().Borrows, want)
	}
}
