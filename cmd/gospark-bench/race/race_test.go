package race

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
)

func TestBuiltInQuestions(t *testing.T) {
	questions, err := Load("", nil)
	if err != nil || len(questions) < 16 {
		t.Fatalf("%d questions, %v", len(questions), err)
	}
	for _, q := range questions {
		if q.Title == "" || len(q.inputs) == 0 || len(q.programs["duckdb"]) == 0 || len(q.programs["polars"]) == 0 {
			t.Errorf("%s lacks a title, an input or a main peer", q.Name)
		}
		for _, input := range q.inputs {
			if !slices.Contains(logs.Names(), input) && q.recipes[input] == "" {
				t.Errorf("%s: nothing writes %s", q.Name, input)
			}
		}
	}
	if _, err := Load("", []string{"cached-*", "nonesuch"}); err == nil {
		t.Error("an unknown question was accepted")
	}
}

func TestAgreement(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		agree bool
	}{
		{"a\t1\n", "a\t1.0\n", true},
		{"1234.56\n", "1234.5600000000004\n", true},
		{"2024-03-04T10:00:00Z\n", "2024-03-04 13:00:00+03\n", true},
		{"2024-03-04T10:00:00Z\n", "2024-03-04 10:00:00.0\n", true},
		{"1234.56\n", "1234.57\n", false},
		{"70000000000000001\n", "70000000000000002\n", false},
		{"a\nb\n", "b\na\n", false},
		{"+Inf\n", "1.5\n", false},
		{"", "", false},
	} {
		if err := parseAnswer(c.a).compare(parseAnswer(c.b)); (err == nil) != c.agree {
			t.Errorf("%q and %q: %v", c.a, c.b, err)
		}
	}
}

func TestReport(t *testing.T) {
	r := report{tools: []tool{{name: ours}, {name: "duckdb"}, {name: "spark"}}}
	took := func(ms time.Duration, printed string) result {
		return result{median: ms * time.Millisecond, answer: parseAnswer(printed)}
	}
	r.add(Question{Name: "a"}, map[string]result{ours: took(100, "1"), "duckdb": took(800, "1"), "spark": took(2000, "1")})
	r.add(Question{Name: "b"}, map[string]result{ours: took(200, "1"), "duckdb": took(10, "2"), "spark": took(100, "1")})
	var out strings.Builder
	r.write(&out)
	for _, want := range []string{
		"| a | 0.100 | 0.800 | 2.000 | duckdb | 8.00x |",
		"| b | 0.200 | differs | 0.100 | spark | 0.50x |",
		"over 2 questions is 2.00x and the lowest ratio is 0.50x (b)",
		`- b: gospark and duckdb disagree: row 1 is ["1"] against ["2"]`,
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}

// The shell here is a script that prints a table of its program, and the peers' programs are pipelines.
func TestRun(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"shell":     "#!/bin/sh\necho Value $4 | tr ' ' '\\n'\n",
		"mawk":      "#!/bin/sh\necho mawk 1.2.3\n",
		"lines.txt": "Count lines\ninputs: app.log\n-- gospark --\n20\n-- mawk --\ngrep -c '' app.log\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	questions, err := Load(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	for lines, want := range map[int]string{20: "geometric mean over 1 questions", 21: "gospark and mawk disagree"} {
		var out strings.Builder
		config := Config{Shell: "shell", Peers: []string{"mawk"}, Data: logs.Set{Dir: t.TempDir(), Lines: lines}, Runs: 2, Progress: io.Discard}
		err := Run(t.Context(), config, questions, &out)
		if (err == nil) != (lines == 20) || !strings.Contains(out.String(), want) || !strings.Contains(out.String(), "mawk 1.2.3") {
			t.Errorf("on %d lines: %v\n%s", lines, err, &out)
		}
	}
}
