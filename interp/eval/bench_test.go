package eval

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/gospark/gospark/rdd/function"
)

// typicalEntries returns four entries that build on those of the round before.
func typicalEntries(round int) string {
	return fmt.Sprintf(`type Hit%[1]d struct { Path string; N int }
		func (h Hit%[1]d) String() string { return fmt.Sprint(h.Path, h.N+total) }
		hits := []Hit%[1]d{{"a", total}, {"b", 2}}
		for _, h := range hits { total += len(strings.ToUpper(fmt.Sprint(h))) }`, round)
}

// BenchmarkEntry times single entries in a session that already has some. It starts
// a new session often enough for the number before each to stay near the one named.
func BenchmarkEntry(b *testing.B) {
	for _, earlier := range []int{5, 1000} {
		b.Run(fmt.Sprint("after", earlier), func(b *testing.B) {
			var m *Machine
			rounds := 0
			for b.Loop() {
				if rounds%(earlier/4+5) == 0 {
					b.StopTimer()
					m = newMachine(b, Options{})
					mustRun(b, m, "total := 0")
					for i := range earlier / 4 {
						mustRun(b, m, typicalEntries(i))
					}
					b.StartTimer()
				}
				rounds++
				mustRun(b, m, typicalEntries(earlier+rounds))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(4*rounds), "ms/entry")
		})
	}
}

// BenchmarkCall times one call of a function in yaegi.
func BenchmarkCall(b *testing.B) {
	for _, test := range [][2]string{
		{"arithmetic", `func(s string) int { return len(s)*3 + 1 }`},
		{"contains", `func(s string) bool { return strings.Contains(s, "GET") }`},
		{"parse", `func(s string) Hit { f := strings.Fields(s); n, _ := strconv.Atoi(f[3]); return Hit{f[2], n} }`},
		{"sprintf", `func(s string) string { return fmt.Sprintf("%s:%d", s[:2], len(s)) }`},
		{"map", `func(s string) int { m := map[string]int{}; for _, w := range strings.Fields(s) { m[w]++ }; return len(m) }`},
		{"loop100", `func(s string) (n int) { for i := range 100 { n += i * i % 7 }; return n }`},
		{"slice100", `func(s string) int { v := make([]int, 100); for i := 1; i < len(v); i++ { v[i] = v[i-1] + i }; return v[99] }`},
		{"sort100", `func(s string) int { v := make([]Hit, 100); for i := range v { v[i].N = i * 37 % 100 }; slices.SortFunc(v, func(a, b Hit) int { return cmp.Compare(a.N, b.N) }); return v[0].N }`},
		{"fib12", `func(s string) int { return fib(12) }`},
	} {
		b.Run(test[0], func(b *testing.B) {
			m := newMachine(b, Options{})
			mustRun(b, m, "type Hit struct { Path string; N int }\nfunc fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }")
			frozen, err := freeze(b, m, test[1])
			if err != nil {
				b.Fatal(err)
			}
			args := values{reflect.ValueOf("10.0.0.1 GET /index.html 200 5120 a b c")}
			b.ReportAllocs()
			err = m.Within(frozen, &function.Env{}, func() {
				for b.Loop() {
					frozen.Func.Call(args)
				}
			})
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkFreeze times what a transformation spends on a function that it has met before.
func BenchmarkFreeze(b *testing.B) {
	m := newMachine(b, Options{})
	f := mustRun(b, m, `weights := make([]float64, 10)
		func dot(v, w []float64) (sum float64) { for i := range v { sum += v[i] * w[i] }; return }
		func(v []float64) string { return fmt.Sprint(math.Exp(dot(v, weights))) }`).Values[0].Value
	for b.Loop() {
		if _, err := m.Freeze(f); err != nil {
			b.Fatal(err)
		}
	}
}
