package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLookupsInMapsThatNeverChange(t *testing.T) {
	r, s := rand.New(rand.NewPCG(9, 10)), newSession(t, `func key(k int) string { return strings.Repeat("k\x00", 20)[:k%18] + strconv.Itoa(k)[:k%2] }`)
	var rows []Count
	for range 1500 {
		rows = append(rows, Count{"k\x00k\x00k\x00k\x00k\x00k\x00k\x00k\x00k"[:r.IntN(18)] + "123456789"[r.IntN(9):][:r.IntN(2)], r.IntN(300)})
	}
	for _, size := range []int{0, 1, 7, 200, 2000} {
		s.run(fmt.Sprintf(`limits, names, members := map[string]int{}, map[string]string{}, map[string]struct{}{}
			for k := range %d { limits[key(k)], names[key(k)], members[key(k)], limits[fmt.Sprint("other", k)] = k, fmt.Sprint(k), struct{}{}, k }`, size))
		for _, source := range []string{
			`func(s string, n int) (int, string) { return limits[s], names[s] }`,
			`func(s string, n int) bool { _, ok := members[s]; return ok }`,
			`func(s string, n int) bool { limit, ok := limits[s]; if !ok { limit = 150 }; return n > limit }`,
			`func(s string, n int) string { if name, ok := names[s]; ok { return name }; return "none" }`,
			`func(s string, n int) bool { return map[string]bool{"k": true, "": true, "k1": false}[s] }`,
		} {
			want := outcomes(s.compile(source, interpreted), batchOf(rows, false))
			for _, encoded := range []bool{false, true} {
				if !slices.Equal(outcomes(s.compile(source, asItIs), batchOf(rows, encoded)), want) {
					t.Errorf("%s differs from the interpreter, with %d keys and dictionaries %v", source, size, encoded)
				}
			}
		}
	}
}
