package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/kernel"
)

// pairLines returns lines of key=value pairs, most of whose keys nothing looks for.
func pairLines(r *rand.Rand, n int) (lines []string) {
	pieces := []string{"host=", "ms=", "xhost", "host", "=", "7", "\"", "\u00a0", "\t", ",", "é"}
	for range n {
		var line strings.Builder
		for range r.IntN(12) {
			line.WriteString([]string{" ", ", ", " , "}[r.IntN(3)])
			if r.IntN(4) > 0 {
				line.WriteString("other=1")
				continue
			}
			for range r.IntN(4) {
				line.WriteString(pieces[r.IntN(len(pieces))])
			}
		}
		lines = append(lines, line.String())
	}
	return lines
}

func TestLoopsOverFieldsSkipOnlyIdleTurns(t *testing.T) {
	r, s, narrowed := rand.New(rand.NewPCG(5, 6)), newSession(t, ""), 0
	lines := pairLines(r, 200)
	loops := []string{
		"for i, f := range strings.Fields(l)", `for i, f := range strings.Split(l, ", ")`, `for i, f := range strings.SplitN(l, " ", 5)`,
		`i := 0; for f := range strings.SplitSeq(l, " , ")`, "fs := strings.Fields(l); for i, f := range fs[len(fs)/2:]",
		"fs := strings.Fields(l); n = len(fs); for i, f := range fs", `fs := strings.Split(l, ","); for i := 0; i < len(fs); i++ { f := fs[i];`,
		"fs := strings.Fields(l); for i := 1; i < len(fs); i++ { f := fs[i];", "fs := strings.Fields(l); for i := 0; i < len(fs); i += 2 { f := fs[i];",
	}
	guards := []string{
		`k == "host"`, `"ms" == k`, `k != "host"`, `k == ""`, "ok", `!ok || k == "ms"`, `strings.HasPrefix(f, "ms=")`, `strings.HasSuffix(v, "7")`, `strings.Contains(f, "t=")`,
		`strings.TrimSpace(k) == "host"`, `strings.Split(f, "=")[0] == "ms"`, `strings.Split(f, "=")[1] == "7"`, `strings.ToUpper(k) == "MS"`, `out == "7"`, `k+"=" == "ms="`,
	}
	effects := []string{"out = v", "out += v", "n++", "n += i", "break", "continue", "return v, n", "m[k] = v", "n = 1 / len(v)"}
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	for range 250 {
		loop, body := pick(loops), ""
		for range 1 + r.IntN(2) {
			body += fmt.Sprintf("if %s { %s }; ", pick(guards), pick(effects))
		}
		if !strings.HasSuffix(loop, ";") {
			loop += " {"
		}
		source := fmt.Sprintf(`func(l string) (out string, n int) { m := map[string]string{}; %s k, v, ok := strings.Cut(f, "="); _, _, _, _ = i, k, v, ok; %s}; return out + m["host"], n%s }`,
			loop, body, pick([]string{"", "", " + len(m)"}))
		f := s.compile(source, asItIs)
		expect(t, source, run(f, lines...), run(s.compile(source, interpreted), lines...))
		if use, need := useOf(f); strings.Contains(kernel.Listing(f, use, need), " for [") {
			narrowed++
		}
	}
	if narrowed < 20 {
		t.Errorf("only %d loops had their splits narrowed", narrowed)
	}
}

func TestAffixesOfEveryLength(t *testing.T) {
	r, s := rand.New(rand.NewPCG(7, 8)), newSession(t, "")
	for size := range 35 {
		want := strings.Repeat("ab", size)[:size]
		var rows []string // enough to cross pages
		for range 600 {
			row := []byte(want + "xyz"[:r.IntN(4)] + want)
			if r.IntN(2) == 0 && size > 0 {
				row[r.IntN(len(row))] = '!'
			}
			rows = append(rows, string(row[:[]int{size, len(row), r.IntN(len(row) + 1)}[r.IntN(3)]]))
		}
		source := fmt.Sprintf("func(s string) (bool, [2]bool) { return s == %q, [2]bool{strings.HasPrefix(s, %[1]q), strings.HasSuffix(s, %[1]q)} }", want)
		expect(t, source, run(s.compile(source, asItIs), rows...), run(s.compile(source, interpreted), rows...))
	}
}
