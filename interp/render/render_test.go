package render

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/column"
)

type pair[K, V any] struct {
	Key   K
	Value V
}

func printed(t *testing.T, screen Screen, format Format, v any) string {
	t.Helper()
	var out strings.Builder
	if err := (Output{Writer: &out, Screen: screen, Format: format}).Print(t.Context(), column.TypeOf(reflect.TypeOf(v)), reflect.ValueOf(v)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func plotted(t *testing.T, screen Screen, v any) string {
	t.Helper()
	var out strings.Builder
	if err := (Output{Writer: &out, Screen: screen, Format: Table}).Plot(t.Context(), column.TypeOf(reflect.TypeOf(v)), reflect.ValueOf(v), 0); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

type request struct {
	StatusCode int
	P99_ms     float64
	Client     struct{ Name string }
	Retry      *int
	Tags       []string
}

func requests() []request {
	two := 2
	rs := []request{{StatusCode: 200, P99_ms: 1.5, Tags: []string{"a", "b"}}, {StatusCode: 5, P99_ms: 1e6, Retry: &two}}
	rs[0].Client.Name, rs[1].Client.Name = " a|b", "=日本\t"
	return rs
}

func TestTheLeastTellingColumnsAreLeftOut(t *testing.T) {
	type pkg struct {
		Channel      string
		Kind         int
		Build, Again string
		Dir, Name    string
	}
	rows := []pkg{{"main", 1, "h1", "h1", "/var/cache/packages/go", "go"}, {"main", 1, "h2", "h2", "/var/cache/packages/jq", "jq"}}
	expect(t, printed(t, Screen{Width: 20, Height: 20}, Table, rows), `
┌───────┬──────┐
│ Build │ Name │
├───────┼──────┤
│ h1    │ go   │
│ h2    │ jq   │
└───────┴──────┘
  4 more columns: C…
`)
}

func TestTextIsEscapedOnAScreen(t *testing.T) {
	expect(t, printed(t, Screen{Width: 20, Height: 20}, Text, []string{"a\x1b[2J", "b"}), `
a\x1b[2J
b
`)
}

func TestFormats(t *testing.T) {
	expect(t, printed(t, Screen{}, Table, requests()), `
┌────────────┬─────────┬─────────────┬───────┬────────┐
│ StatusCode │  P99_ms │ Client.Name │ Retry │ Tags   │
├────────────┼─────────┼─────────────┼───────┼────────┤
│        200 │     1.5 │  a|b        │       │ [a, b] │
│          5 │ 1000000 │ =日本\t     │     2 │        │
└────────────┴─────────┴─────────────┴───────┴────────┘
`)
	expect(t, printed(t, Screen{}, Markdown, requests()), `
| StatusCode | P99_ms | Client.Name | Retry | Tags |
|--:|--:|---|--:|---|
| 200 | 1.5 |  a\|b |  | \[a, b\] |
| 5 | 1000000 | =日本\\t | 2 |  |
`)
	counts := map[int]string{10: "x", 9: "=y"}
	expect(t, printed(t, Screen{}, CSV, counts), "Key,Value\n9,'=y\n10,x\n")
	expect(t, printed(t, Screen{}, TSV, []int{}), "Value\n")
	expect(t, printed(t, Screen{}, CSV, 7), "7\n")
	expect(t, printed(t, Screen{}, JSON, map[string]int{"b": 1, "a": 2}), `{"a":2,"b":1}`+"\n")
	expect(t, printed(t, Screen{}, JSON, []pair[string, int]{{"a", 1}, {"b", 2}}), `{"Key":"a","Value":1}`+"\n"+`{"Key":"b","Value":2}`+"\n")
	expect(t, printed(t, Screen{}, JSON, (*int)(nil)), "null\n")
	expect(t, printed(t, Screen{}, Table, errors.New("a\x1b[2J\nb")), `a\x1b[2J`+"\nb\n")
	expect(t, printed(t, Screen{}, Table, 90*time.Second), "1m30s\n")
	expect(t, printed(t, Screen{Width: 80}, CSV, "a\x1bb"), `a\x1bb`+"\n")
}

func TestTableIsFittedToTheScreen(t *testing.T) {
	type hit struct {
		Blank, Path, Agent string
		Bytes              int
	}
	hits := make([]hit, 1234)
	for i := range hits {
		hits[i] = hit{"", strings.Repeat("/p", 30), strings.Repeat("a", 30), i}
	}
	got := strings.SplitAfter(printed(t, Screen{Width: 40, Height: 20}, Table, hits), "\n")
	expect(t, strings.Join(append(got[:4:4], got[14:]...), ""), `
┌───────┬──────────────────────┬───────┐
│ Blank │ Path                 │ Bytes │
├───────┼──────────────────────┼───────┤
│       │ /p/p/p/p/p/p/p/p/p/… │     0 │
└───────┴──────────────────────┴───────┘
  11 of 1,234 rows; 1,223 more left out
  1 more column: Agent
`)
	expect(t, printed(t, Screen{Width: 30, Height: 20}, Table, hits[7]), `
┌───────┬────────────────────┐
│ Field │ Value              │
├───────┼────────────────────┤
│ Blank │                    │
│ Path  │ /p/p/p/p/p/p/p/p/  │
│       │ ↳ p/p/p/p/p/p/p/p  │
│       │ ↳ /p/p/p/p/p/p/p/  │
│       │ ↳ p/p/p/p/p/p/p    │
│ Agent │ aaaaaaaaaaaaaaaaa  │
│       │ ↳ aaaaaaaaaaaaa    │
│ Bytes │ 7                  │
└───────┴────────────────────┘
`)
}

func TestDecimalsLineUpOnAScreen(t *testing.T) {
	expect(t, printed(t, Screen{Width: 40}, Table, []float64{276048.55948553, 9370, 1.0 / 3, -0.5, math.NaN()}), `
┌───────────────┐
│         Value │
├───────────────┤
│ 276048.56     │
│   9370        │
│      0.333333 │
│     -0.5      │
│    NaN        │
└───────────────┘
`)
}

func TestLongTablesAreWholeOffTheScreen(t *testing.T) {
	rows := make([]pair[string, int], 3*libraryRows)
	for i := range rows {
		rows[i] = pair[string, int]{strings.Repeat("語", i%7), i * i}
	}
	lines := strings.Split(strings.TrimSuffix(printed(t, Screen{}, Table, rows), "\n"), "\n")
	if len(lines) != len(rows)+4 || !strings.HasPrefix(lines[len(lines)-1], "└") {
		t.Fatalf("got %d lines", len(lines))
	}
	for _, line := range lines {
		if Width(line) != Width(lines[0]) {
			t.Fatalf("%q is not as wide as %q", line, lines[0])
		}
	}
	huge := strings.Repeat("x", 5<<20)
	if got := printed(t, Screen{}, Table, []string{"a", huge, "b"}); !strings.Contains(got, huge) || len(got) > len(huge)+500 {
		t.Errorf("a huge cell gave %d bytes", len(got))
	}
}

func TestCoresDoNotChangeTheBytes(t *testing.T) {
	rows := make([]pair[int, time.Time], 5*pieceRows+7)
	for i := range rows {
		rows[i] = pair[int, time.Time]{i, time.Unix(int64(i), 0).UTC()}
	}
	for _, format := range []Format{CSV, JSON} {
		var out strings.Builder
		if err := Print(t.Context(), Output{Writer: &out, Format: format, Cores: 3}, rows); err != nil {
			t.Fatal(err)
		}
		if out.String() != printed(t, Screen{}, format, rows) || strings.Count(out.String(), "1970-") != len(rows) {
			t.Errorf("%s differs on three cores", format)
		}
	}
}

func TestHostileTextCannotDisturbTheScreen(t *testing.T) {
	pieces := []string{"a", " ", "\x1b[2J", "\x1b]0;title\a", "\r", "\n", "\t", "\b", "\x00", "\x7f", "\u009b", "\xff", "\xe6\x97",
		"日本語", "한", "ｱ", "🙂", "👨\u200d👩", "❤\ufe0f", "e\u0301", "\u202e", "\u2028", "│", strings.Repeat("\u0301", 3000)}
	random := rand.New(rand.NewPCG(5, 6))
	text := func() string {
		var s string
		for range random.IntN(12) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for round := range 100 {
		screen := Screen{Width: 20 + random.IntN(100), Height: 24}
		rows := []pair[string, string]{{text(), text()}, {text(), text()}}
		if round == 0 {
			rows[0].Value = strings.Repeat("語\x1b", 5<<18)
		}
		table := printed(t, screen, Table, rows)
		for name, output := range map[string]string{"table": table, "plot": plotted(t, screen, []pair[string, int]{{rows[0].Value, 1}, {text(), 9}})} {
			if !utf8.ValidString(output) || strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Fatalf("%s lets a control through: %q", name, output)
			}
			for line := range strings.Lines(output) {
				line = strings.TrimSuffix(line, "\n")
				if Width(line) > screen.Width || strings.HasPrefix(line, "│") && name == "table" && Width(line) != Width(table[:strings.Index(table, "\n")]) {
					t.Fatalf("%s is ragged at width %d:\n%s", name, screen.Width, output)
				}
			}
		}
	}
	if got := printed(t, Screen{Width: 80, Height: 24}, Table, strings.Repeat("x", 5<<20)); len(got) > 2000 || !strings.Contains(got, "left out") {
		t.Errorf("a huge string gave %d bytes", len(got))
	}
}

func TestBars(t *testing.T) {
	expect(t, plotted(t, Screen{Width: 30}, []pair[string, float64]{{"billing", 100}, {"tiny", 0.01}, {"none", 0}, {"loss", -50}, {"nan", math.NaN()}}), `
billing   100 ███████████████
tiny     0.01 ▏
none        0
loss      -50 ▒▒▒▒▒▒▒▒
nan       NaN
`)
	buckets := []bucket{{0, 7.5, 4}, {7.5, 15, 1}}
	expect(t, Screen{Width: 24}.bars(bucketBars(rowsOf(locate(column.TypeFor[[]bucket](), reflect.ValueOf(buckets))))), `
 0.0 –  7.5  4 ████████
 7.5 – 15.0  1 ██
`)
}

func TestTimeChartHidesNoSpike(t *testing.T) {
	start := time.Date(2024, 3, 4, 0, 0, 0, 0, time.UTC)
	points := make([]pair[time.Time, int], 600)
	for i := range points {
		points[i] = pair[time.Time, int]{start.Add(time.Duration(i) * time.Minute), 10}
	}
	points[301].Value = 80
	expect(t, plotted(t, Screen{Width: 45}, points), `
80 ┤                    █
   │                    █
   │                    █
   │                    █
   │                    █
   │                    █
   │                    █
 0 ┤████████████████████████████████████████
   └┬──────────────────┬────────────────────
    2024-03-04 00:00   2024-03-04 04:45
    peak 80 at 2024-03-04 05:01 UTC
    600 points · step 1m
    a column shows the largest of its points
`)
}

func TestPrintingStopsWhenInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range Formats() {
		if err := Print(ctx, Output{Writer: io.Discard, Format: format}, make([]int, 10)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestProgressLine(t *testing.T) {
	expect(t, Screen{Width: 80}.ProgressLine(Progress{Stage: 1, Stages: 2, Tasks: 8, TasksDone: 1, Bytes: 4 << 30, BytesDone: 1 << 30, Elapsed: 1500 * time.Millisecond}),
		"  ███░░░░░░░  25% · stage 1/2 · tasks 1/8 · 683 MiB/s · 5s left")
}

func TestCodeIsColouredAndEscaped(t *testing.T) {
	expect(t, Screen{Color: true}.Code(":type func(l string) \"\x1b"), "\x1b[1;36m:type\x1b[0m \x1b[35mfunc\x1b[0m(l \x1b[36mstring\x1b[0m) \x1b[32m\"\\x1b\x1b[0m")
}

func BenchmarkPrintMillionRows(b *testing.B) {
	type row struct {
		ID    int
		Path  string
		Score float64
		OK    bool
	}
	rows := make([]row, 1_000_000)
	for i := range rows {
		rows[i] = row{i, strings.Repeat("/path", 1+i%5), float64(i) / 8, i%3 == 0}
	}
	for _, format := range Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				if err := Print(b.Context(), Output{Writer: io.Discard, Format: format, Cores: runtime.GOMAXPROCS(0)}, rows); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkPrintSmallTable(b *testing.B) {
	rows := make([]pair[string, int], 10)
	for b.Loop() {
		if err := Print(b.Context(), Output{Writer: io.Discard, Format: Table}, rows); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheOneLongColumnGoesOnOverLines(t *testing.T) {
	lines := []pair[int, string]{{1, "short"}, {2, strings.Repeat("0123456789", 3) + "日本語"}}
	expect(t, printed(t, Screen{Width: 30, Height: 24}, Table, lines), `
┌─────┬──────────────────────┐
│ Key │ Value                │
├─────┼──────────────────────┤
│   1 │ short                │
│   2 │ 0123456789012345678  │
│     │ ↳ 90123456789日本語  │
└─────┴──────────────────────┘
`)
	for len(lines) < 10 {
		lines = append(lines, lines[1])
	}
	if got := printed(t, Screen{Width: 30, Height: 24}, Table, lines); strings.Count(got, "…") != 9 {
		t.Errorf("rows come before whole cells:\n%s", got)
	}
}

func TestMapsAreRows(t *testing.T) {
	objects := []map[string]any{{"b": 1, "a": "x,y"}, nil, {"": true, "b": []int{1}}}
	expect(t, printed(t, Screen{}, TSV, objects), "\"\"\ta\tb\n\tx,y\t1\n\t\t\ntrue\t\t[1]\n")
	expect(t, printed(t, Screen{}, Markdown, objects[:1]), "| a | b |\n|---|---|\n| x,y | 1 |\n")
}

func TestBytesAreTextIfTheyCanBe(t *testing.T) {
	expect(t, printed(t, Screen{}, Table, []byte(`{"é":1}`)), `{"é":1}`+"\n")
	expect(t, printed(t, Screen{}, Table, []byte{1, 200}), "[1, 200]\n")
}

func TestAPlotThatIsCutKeepsTheLargest(t *testing.T) {
	var unordered, ordered []pair[int, int]
	for i := range 100 {
		unordered, ordered = append(unordered, pair[int, int]{i * 37 % 100, i * 7 % 100}), append(ordered, pair[int, int]{i, i * 7 % 100})
	}
	screen := Screen{Width: 80, Height: 24}
	if got := plotted(t, screen, unordered); strings.Fields(got)[1] != "99" || !strings.Contains(got, "the largest 19 of 100") {
		t.Error(got)
	}
	if got := plotted(t, screen, ordered); strings.Fields(got)[0] != "0" || strings.Contains(got, "largest") {
		t.Error(got)
	}
}
