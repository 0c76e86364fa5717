package pattern

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// checkAgainstRegexp compares every method, with the DFA and without, on rows that share one buffer.
func checkAgainstRegexp(t *testing.T, expr string, samples []string) {
	re, err := regexp.Compile(expr)
	p, ourErr := Compile(expr)
	if (err == nil) != (ourErr == nil) {
		t.Fatalf("%#q: got error %v, want %v", expr, ourErr, err)
	} else if err != nil {
		return
	}
	m, text := p.Matcher(), strings.Join(samples, "")
	var rows []string
	var wantRows []int32
	var wantIndexes []int
	for rest := text; len(rows) < len(samples); {
		row := rest[:len(samples[len(rows)])]
		want := re.FindStringSubmatchIndex(row)
		if got := m.Submatch(row); !slices.Equal(got, want) || m.Match(row) != (want != nil) {
			t.Fatalf("%#q in %q: got %d, want %d", expr, row, got, want)
		}
		for _, n := range []int{-1, 2} {
			if got, want := m.AppendAll(nil, row, n), slices.Concat(re.FindAllStringSubmatchIndex(row, n)...); !slices.Equal(got, want) {
				t.Fatalf("%d of %#q in %q: got %d, want %d", n, expr, row, got, want)
			}
		}
		if want != nil {
			wantRows, wantIndexes = append(wantRows, int32(len(rows))), append(wantIndexes, want...)
		}
		rows, rest = append(rows, row), rest[len(row):]
	}
	for _, buffer := range []string{text, "", text} {
		m.unfiltered = 0
		gotRows, gotIndexes := m.SelectSubmatch(nil, nil, rows, buffer)
		if selected := m.Select(nil, rows, buffer); !slices.Equal(selected, wantRows) || !slices.Equal(gotRows, wantRows) || !slices.Equal(gotIndexes, wantIndexes) {
			t.Fatalf("%#q in %q: selected %d and %d, want %d", expr, rows, selected, gotRows, wantRows)
		}
		if m.dfa == nil {
			m.dfa = newDFA(p.tree)
		}
	}
}

func randomExpr(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	var expr strings.Builder
	for range 1 + r.IntN(4) {
		switch kind := r.IntN(12); {
		case kind == 0:
			expr.WriteString(pick("^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)", "|", "|", "(?i)", "(?s)"))
			continue
		case kind < 4 && depth > 0:
			expr.WriteString(pick("(", "(", "(?:", "(?i:") + randomExpr(r, depth-1) + pick(")", ")", "|"+randomExpr(r, depth-1)+")"))
		case kind < 8:
			expr.WriteString(pick("a", "b", "ab", "ba", " ", "k", "1", "é", "a b", `\x{fffd}`, "B"))
		default:
			expr.WriteString(pick(".", `\S`, `\w`, `\d`, `\s`, "[ab]", "[^a]", `\pL`, "[aé]", "[^é]", "[a-z]"))
		}
		if r.IntN(2) == 0 {
			expr.WriteString(pick("*", "+", "+", "?", "{2}", "{2,}", "{1,3}", "{0,5}", "{0}") + pick("", "", "?"))
		}
	}
	return expr.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	pieces := []string{"a", "b", " ", "ab", "1", "A", "B", "k", "\n", "é", "É", "\xa9", "\xc3", "\u212a", "\ufffd", "😀"}
	for round := range 8000 {
		samples := make([]string, 14)
		for i := range samples {
			alphabet := pieces[:2+r.IntN(len(pieces)-1)]
			for range r.IntN(1 << r.IntN(6)) {
				samples[i] += alphabet[r.IntN(len(alphabet))]
			}
		}
		if round%8 == 0 {
			samples = slices.Repeat(samples, fairSample/len(samples)+1) // so that rival literals are tried
		}
		checkAgainstRegexp(t, randomExpr(r, r.IntN(3)), samples)
	}
}

// logExprs are of the kinds that people write for logs.
var logExprs = []string{
	`POST`, `^192\.0\.2\.1`, `Mar/2024.*(DEL)ETE`, `(?i)googlebot`, `DELETE|PATCH|curl`, `" 5\d\d `, `\s5\d\d\s`, `(?i)\b(error|fail(ed|ure)|timeout)\b`, `POST.*/api/.*" 50[023]`,
	`^(\S+) \S+ (\S+) \[([^\]]+)\] "(\S+) (\S+) [^"]*" (\d{3}) (\d+|-) "([^"]*)" "([^"]*)"`,
	`^(.*?) - (.*?) \[(.*?)\] "(.*?)" (\d+) (.*)$`, `"(GET|POST) (\S+) HTTP`, `/users/(\d+)`, `" (\d{3}) (\d+)`, `(\d+\.\d+\.\d+\.\d+)`,
	`(\w+)/(\d+)\.(\d+)\.\d+`, `[\w.]+@[\w.]+`, `[0-9a-f]{12}`, `\d{4}-\d\d-\d\d`, `.*\[(.*)\].*" (\d+)`, `\b[A-Z]{5,}\b`, `\.(png|jpe?g|gif|css|js)\b`,
}

func logLines() []string {
	var lines []string
	for i := range 600 {
		lines = append(lines, fmt.Sprintf(`192.0.2.%d - - [04/Mar/2024:10:00:%02d +0000] "%s /api/users/%d HTTP/1.1" %d %d "-" "Slate/8.%d.1"`,
			i%250, i%60, []string{"GET", "POST", "GET", "DELETE"}[i%4], i*7919, []int{200, 200, 304, 503, 404}[i%5], i*31, i%9))
	}
	return lines
}

func TestLogExpressionsDoNotAllocate(t *testing.T) {
	lines := logLines()
	for _, expr := range logExprs {
		checkAgainstRegexp(t, expr, lines[:fairSample])
		p, _ := Compile(expr)
		m := p.Matcher()
		if n := testing.AllocsPerRun(5, func() { m.Submatch(lines[3]) }); n > 0 {
			t.Errorf("%#q allocates %v times", expr, n)
		}
	}
}

func TestWorkIsLinear(t *testing.T) {
	text := strings.Repeat("a", 2000)
	for _, expr := range []string{`(a+)+[bc]`, `(a|aa)*[bc]`, `a.*a.*a.*[bc]`, `a.*?a.*?[bc]`, `(?:a?){30}a{30}[bc]`, `\Ba+[bc]|[de]`, `a{900}[bc]`} {
		p, _ := Compile(expr)
		m := p.Matcher()
		if m.Match(text) || m.work > 20*len(text) {
			t.Errorf("%#q matched, or took %d steps", expr, m.work)
		}
	}
}

func FuzzAgainstRegexp(f *testing.F) {
	for _, expr := range logExprs {
		f.Add(expr, logLines()[3][:80])
	}
	f.Add(`(?i)(k|é+?)(a{2,3})*\b`, "\u212aaa,É\xc3,,a")
	f.Fuzz(func(t *testing.T, expr, text string) {
		if len(expr) < 100 && len(text) < 300 {
			checkAgainstRegexp(t, expr, slices.Repeat(append(strings.Split(text, ","), text), 4))
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for i := 0; b.Loop(); i++ {
		_, _ = Compile(logExprs[i%len(logExprs)])
	}
}

// BenchmarkLogExpressions runs over the first lines of the file that GOSPARK_BENCH_FILE names, or else over generated ones.
func BenchmarkLogExpressions(b *testing.B) {
	text := strings.Join(logLines(), "\n")
	if data, err := os.ReadFile(os.Getenv("GOSPARK_BENCH_FILE")); err == nil {
		text = string(data[:min(len(data), 4<<20)])
	}
	lines := strings.Split(text, "\n")
	for i, expr := range logExprs {
		p, _ := Compile(expr)
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			m := p.Matcher()
			var rows []int32
			var indexes []int
			for b.Loop() {
				for batch := range slices.Chunk(lines, 700) {
					if p.re.NumSubexp() == 0 {
						rows = m.Select(rows[:0], batch, text)
					} else {
						rows, indexes = m.SelectSubmatch(rows[:0], indexes[:0], batch, text)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(lines)), "ns/line")
		})
	}
}
