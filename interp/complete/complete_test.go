package complete

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/check"
)

func newChecker(t testing.TB) *check.Checker {
	t.Helper()
	checker, err := check.New()
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range check.Split("", `
		type Peer struct{ Addr string }
		type Hit struct { *Peer; Path string; size int; At time.Time }
		func (h *Hit) Slow() bool { return false }
		var sc Context
		lines := sc.TextFile("x")
		hits := lines.ParseJSON[Hit]()
		counts := lines.CountBy(Template)
		top := counts.Take(3)`) {
		entry, err := checker.Check(source)
		if err != nil {
			t.Fatal(err)
		}
		checker.Commit(entry, nil)
	}
	return checker
}

// outcomes returns what each candidate adds to, or makes of, the last word.
func outcomes(c Completion) string {
	var texts []string
	for _, candidate := range c.Candidates {
		texts = append(texts, candidate.Text)
	}
	return strings.Join(texts, "|")
}

func TestCode(t *testing.T) {
	checker := newChecker(t)
	for _, c := range [][2]string{
		{`lin`, `lines`},
		{`strco`, `strconv`},
		{`strings.HasP`, `HasPrefix`},
		{`lines.Grep("x").Cache().NumP`, `NumPartitions`},
		{"lines.Grep(\"x\").\n\tNumP", `NumPartitions`},
		{`lines.NumPartitions`, `NumPartitions()`},
		{`lines.Filter`, `Filter(`},
		{`counts.reduceby`, `ReduceByKey`},
		{`counts.byval`, `TopByValue`},
		{`hits.First().`, `Addr|At|Path|Peer|Slow|size`},
		{`top[0].`, `Key|Value`},
		{`lines.Map(func(l string) Hit { return Hit{} }).First().Pa`, `Path`},
		{`hits.Filter(func(h Hit) bool { return h.At.Week`, `Weekday`},
		{`hits.Filter(func(h Hit) bool { if h.Pa`, `Path`},
		{`hits.Filter(func(visit Hit) bool { return vis`, `visit`},
		{`for _, p := range counts.CollectA`, `CollectAsMap`},
		{`for _, p := range top { switch p.Ke`, `Key`},
		{`x := lines.ParseAccess().First(); x.Stat`, `Status`},
		{`lines.Filter(`, `func(l string) bool { return `},
		{`lines.Filter(fu`, `func(l string) bool { return `},
		{`hits.Foreach(`, `func(h Hit) { `},
		{`counts.Foreach(`, `func(k string, v int) { `},
		{`counts.Filter(`, `func(k string, v int) bool { return `},
		{`counts.ReduceByKey(`, `func(a, b int) int { return `},
		{`counts.Pairs().Filter(`, `func(p Pair[string, int]) bool { return `},
		{`hits.Aggregate(0.0, `, `func(acc float64, h Hit) float64 { return `},
		{`lines.Summarize(`, `func(l string) (string, Peer) { return |func(l string) (string, Hit) { return `},
		{`counts.Persist(`, `DiskOnly|MemoryAndDisk|MemoryAndDisk2|MemoryAndDiskSer|MemoryOnly|MemoryOnly2|MemoryOnlySer|OffHeap`},
		{`hits.Timeline(`, `func(h Hit) time.Time { return `},
		{`hits.Map(`, `func(h Hit) string { return |func(h Hit) int { return |func(h Hit) float64 { return `},
		{`slices.SortFunc(top, `, `func(a, b Pair[string, int]) int { return `},
		{`lines.Filter(func(l string) bool { return len(l) > 3`, ` })`},
		{`lines.Filter(func(l string) bool { return strings.Contains(l, "x"`, `)`},
		{`lines.Count() // lin`, ``},
		{`nothing.`, ``},
		{`)}].`, ``},
	} {
		if got := outcomes(Code(checker, c[0], len(c[0]))); got != c[1] {
			t.Errorf("%s\n got %q\nwant %q", c[0], got, c[1])
		}
	}
	if got := outcomes(Code(checker, "lines.SumBy(", 12)); !strings.HasPrefix(got, "func(l string) (string, int) { return |") {
		t.Errorf("SumBy: %q", got)
	}
	if got := outcomes(Code(checker, "lines.", 6)); !strings.Contains(got, "|Map|") || strings.Contains(got, "ref") {
		t.Errorf("methods: %q", got)
	}
}

func TestNoLiteralNamesARedeclaredType(t *testing.T) {
	checker := newChecker(t)
	entry, err := checker.Check(check.Source{Text: "type Hit struct{}"})
	if err != nil {
		t.Fatal(err)
	}
	checker.Commit(entry, nil)
	const typed = "hits.Filter("
	if got := Code(checker, typed, len(typed)).Candidates; len(got) != 1 || got[0].Text != "" || !strings.Contains(got[0].Detail, "Hit was redeclared") {
		t.Errorf("got %v", got)
	}
}

func TestEveryCursorOfAnEntryIsSafe(t *testing.T) {
	checker := newChecker(t)
	entry := "type T struct{ é int }; for i := range 3 { hits.Map[T](func(h Hit) T { return T{h.size /* c */} }).Take(i, 'x', `r`, \"s\\\"\") }"
	for cursor := range entry {
		if c := Code(checker, entry, cursor); c.Start > cursor {
			t.Errorf("at %d: starts at %d", cursor, c.Start)
		}
	}
}

func TestPathsInStrings(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"logs/a \"1\".log", "logs/.hidden", "logs/b.log"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	checker := newChecker(t)
	for entry, want := range map[string]string{
		`sc.TextFile("lo`:         `logs/`,
		`sc.TextFile("logs/`:      `logs/a \"1\".log|logs/b.log`,
		`sc.TextFile("logs/a \"`:  `logs/a \"1\".log`,
		"sc.TextFile(`logs/.":     `logs/.hidden`,
		`sc.TextFile("x", "none/`: ``,
	} {
		if got := outcomes(Code(checker, entry, len(entry))); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestMeant(t *testing.T) {
	checker := newChecker(t)
	for entry, want := range map[string]string{
		"counts.‸reduceByKey(f)":   "ReduceByKey",
		"counts.‸reduce_by_key(f)": "ReduceByKey",
		"lines.‸Fitler(f)":         "Filter",
		"lines.‸where(f)":          "Filter",
		"‸lnies.Count()":           "lines",
		"‸spark.TextFile()":        "sc",
		"strings.‸contains()":      "Contains",
		"hits.First().‸path":       "Path",
		"‸zebra":                   "",
		"‸y":                       "",
	} {
		if got := Meant(checker, strings.Replace(entry, "‸", "", 1), strings.Index(entry, "‸")); got != want {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func BenchmarkCode(b *testing.B) {
	for name, entry := range map[string]string{
		"name":    "s",
		"method":  `lines.Grep("x").ParseAccess().CountBy(func(a Access) string { return a.IP }).`,
		"field":   `hits.Filter(func(h Hit) bool { return h.At.`,
		"package": "slices.",
		"literal": "hits.SumBy(",
	} {
		b.Run(name, func(b *testing.B) {
			checker := newChecker(b)
			for b.Loop() {
				Code(checker, entry, len(entry))
			}
		})
		// The first Tab of a session may have to load a package.
		b.Run(name+"/first", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				checker := newChecker(b)
				b.StartTimer()
				Code(checker, entry, len(entry))
			}
		})
	}
}
