package shell

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"
)

type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func runShell(t *testing.T, stdin string, arguments ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := Main(Process{Arguments: arguments, Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr})
	return outcome{t, status, stdout.String(), stderr.String()}
}

// is checks the status, all of standard output, and pieces of standard error.
func (o outcome) is(status int, stdout string, messages ...string) outcome {
	o.t.Helper()
	if o.status != status || o.stdout != stdout {
		o.t.Errorf("got status %d and output %q, want %d and %q; standard error:\n%s", o.status, o.stdout, status, stdout, o.stderr)
	}
	for _, message := range messages {
		if !strings.Contains(o.stderr, message) {
			o.t.Errorf("standard error lacks %q:\n%s", message, o.stderr)
		}
	}
	return o
}

func (o outcome) shows(pieces ...string) {
	o.t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(o.stdout, piece) {
			o.t.Errorf("the output lacks %q:\n%s\nstandard error:\n%s", piece, o.stdout, o.stderr)
		}
	}
}

// inDirectory moves to a new directory that holds the given names and contents.
func inDirectory(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		writeFile(t, files[i], files[i+1])
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const appLog = "ERROR billing 12\nINFO search 3\nERROR search 40\n"

func TestBadUsage(t *testing.T) {
	for message, arguments := range map[string][]string{
		"unknown flag --memroy; did you mean --memory?": {"--memroy", "1g"},
		"-e needs a value":              {"-e"},
		`--memory: "lots" is not a`:     {"--memory=lots"},
		"below the minimum":             {"--memory", "1m"},
		`--cores: "0"`:                  {"--cores", "0"},
		`unknown configuration key "x"`: {"--conf", "x=1"},
		`unknown format "xml"`:          {"--format", "xml"},
		`unknown time zone "Mars"`:      {"--tz", "Mars"},
		"is not NAME=VALUE":             {"--var", "a-b=1"},
		"is no master":                  {"--master", "mesos"},
		"--update needs --check":        {"--update"},
	} {
		runShell(t, "", arguments...).is(statusUsage, "", message)
	}
}

func TestUsageNamesEveryFlagAndHelpEveryCommand(t *testing.T) {
	runShell(t, "", "--help").shows(strings.Fields(`-e -f -i --keep-going --var --check --update --resume --memory --cores
		--split-size --conf --master --format --tz --overwrite --strict --interpret --quiet --version`)...)
	help := runShell(t, ":help")
	manual := fileText(t, "../../docs/commands.md")
	for _, c := range new(shell).commands() {
		if help.shows(c.usage()); !strings.Contains(manual, "`:"+c.name) {
			t.Errorf("the manual lacks :%s", c.name)
		}
	}
	if o := runShell(t, examples); o.status != 0 {
		t.Errorf("the examples of :help fail:\n%s", o.stderr)
	}
}

func TestManual(t *testing.T) {
	t.Chdir("../..")
	runShell(t, "", "--check", "docs/commands.md").is(0, "", "ok, ")
}

func TestWhereCodeAndDataComeFrom(t *testing.T) {
	inDirectory(t, "app.log", appLog, "-odd name", "x\n", "count.gos", "#!/usr/bin/env gospark-shell\nlines.Grep(level).Count()\n")
	runShell(t, "", "app.log", "-e", "lines.Count()", "-e", "args[0]").is(0, "3\napp.log\n", "read 47 B", "storage 0 B of")
	runShell(t, appLog, "-e", `lines.Grep("ERROR").Count()`+"\nlines.Count()").is(0, "2\n3\n")
	runShell(t, "n := lines.Count()\nn *\n2", "app.log").is(0, "6\n")
	runShell(t, "", "-f", "count.gos", "--var", "level=INFO", "app.log").is(0, "1\n")
	runShell(t, "", "count.gos", "--var", "level=ERROR", "app.log").is(0, "2\n")
	runShell(t, "res1 + 10", "-i", "count.gos", "--var=level=.", "--master", "local[1]", "--", "-odd name").is(0, "1\n11\n")
	if o := runShell(t, "x := lines.Cache()\nx.Count()", "--quiet", "app.log").is(0, "3\n"); o.stderr != "" {
		t.Errorf("--quiet says %q", o.stderr)
	}
}

func TestScriptsAsEditorsSaveThem(t *testing.T) {
	script := "s := `é\n`\n\n:format json\ns\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(script)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{script, "\ufeff" + script, strings.ReplaceAll(script, "\n", "\r\n"), strings.ReplaceAll(script, "\n", "\r"), string(wide)} {
		inDirectory(t, "s.gos", text)
		runShell(t, "", "-f", "s.gos").is(0, `"é\n"`+"\n")
		runShell(t, text).is(0, `"é\n"`+"\n")
	}
}

func TestFailures(t *testing.T) {
	inDirectory(t, "app.log", appLog, "bad.gos", "1\n\nif true {\n\tlines.fitler(nil)\n}\n2\n", "loop.gos", ":load loop.gos\n")
	runShell(t, "", "-f", "bad.gos", "app.log").is(1, "1\n", "error: bad.gos:4:8: RDD[string] has no field or method fitler; did you mean Filter?\n    lines.fitler(nil)\n          ^\n")
	runShell(t, "", "-f", "bad.gos", "--keep-going", "app.log").is(1, "1\n2\n")
	runShell(t, "", "-f", "none.gos").is(1, "", "error: none.gos: no such file")
	runShell(t, "", "-f", "loop.gos").is(1, "", "loop.gos:1: loop.gos loads itself")
	runShell(t, "1\n:linage").is(1, "1\n", "stdin:2: unknown command :linage; did you mean :lineage?")
	runShell(t, ":re").is(1, "", "could be any of")
	runShell(t, ":save").is(1, "", "usage: :save FILE")
	runShell(t, "f(").is(1, "", "ends before it is complete")
	runShell(t, "1\nos.Exit(7)\n2", "--keep-going").is(7, "1\n")
	runShell(t, "1\n:quit\n2").is(0, "1\n")
	runShell(t, "x\n:quit", "--keep-going").is(1, "")
	runShell(t, "\nlines.Map(func(l string) byte { return l[14] }).Collect()", "app.log").is(1, "", "stdin:2", "INFO search 3", "app.log:2")
	runShell(t, `panic("\x1b[2J")`).is(1, "", `\x1b[2J`)
	runShell(t, "type T int\nfunc (T) String() string { panic(1) }\nT(0)\n2", "--keep-going").is(1, "2\n", "panic")
}

func TestLookingThingsUp(t *testing.T) {
	for command, want := range map[string]string{
		":type sc.Range(0, 1).Glom()": "RDD[[]int]\n",
		":type sc.Parallelize":        "func (Context) Parallelize[T any](",
		":doc":                        " ReduceByKey ",
		":doc Join":                   "func (PairRDD[K, V]) Join[W any](",
		":doc sc.TextFile":            "func (Context) TextFile(",
		":doc strings.Cut":            "https://pkg.go.dev/strings#Cut",
		":doc Access.Status":          "Status int",
		":help :jobs":                 "Skew is",
		"x := 1\n:history":            "   1  x := 1\n",
		"const c = 2\n:vars":          "│ c    │ const untyped int │ 2 ",
	} {
		runShell(t, command).shows(want)
	}
	runShell(t, ":doc reduceByKey").is(1, "", "did you mean ReduceByKey?")
	runShell(t, ":lineage scc").is(1, "", "error: stdin:1: undefined: scc; did you mean sc?\n    scc\n    ^\n")
}

func TestClosedOrFullOutput(t *testing.T) {
	for failure, want := range map[error]int{syscall.EPIPE: 0, syscall.ENOSPC: 1} {
		var stderr strings.Builder
		broken := writerFunc(func([]byte) (int, error) { return 0, failure })
		status := Main(Process{Arguments: []string{"-e", "for { fmt.Println(1) }"}, Stdout: broken, Stderr: &stderr})
		if status != want || (stderr.Len() == 0) != (want == 0) {
			t.Errorf("%v: status %d, and %q", failure, status, stderr.String())
		}
	}
}

func TestConversationOverPipes(t *testing.T) {
	stdin, entries := io.Pipe()
	results, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- Main(Process{Stdin: stdin, Stdout: stdout, Stderr: io.Discard}) }()
	answers := bufio.NewReader(results)
	for i := range 3 {
		fmt.Fprintf(entries, "%d +\n", i)
		fmt.Fprint(entries, "1\n")
		if answer, err := answers.ReadString('\n'); answer != fmt.Sprintln(i+1) {
			t.Fatalf("got %q, %v", answer, err)
		}
	}
	if err := entries.Close(); err != nil || <-status != 0 {
		t.Error("the shell did not end well")
	}
}

func TestSaveLoadReplayReset(t *testing.T) {
	inDirectory(t, "app.log", appLog, "precious.gos", "keep me")
	runShell(t, "n := 1\nnope\n:vars\n:format json\nn++\n\"a\"\n:save my s.gos\n:save my s.gos", "--keep-going", "app.log")
	if got, want := fileText(t, "my s.gos"), "// $ gospark-shell -f 'my s.gos' app.log\nn := 1\n:format json\nn++\n\"a\"\n"; got != want {
		t.Errorf("saved %q, want %q", got, want)
	}
	runShell(t, ":load my s.gos\nn\n:replay\nn").is(0, "\"a\"\n2\n\"a\"\n2\n2\n")
	runShell(t, "n := 1\n:reset\nn").is(1, "", "undefined: n")
	runShell(t, "1\n:save precious.gos").is(1, "1\n", "precious.gos exists")
	if fileText(t, "precious.gos") != "keep me" {
		t.Error("the file was replaced")
	}
	runShell(t, "1\n:record precious.gos", "--overwrite").is(0, "1\n", "wrote 1 entry")
	runShell(t, ":save none/s.gos").is(1, "", "cannot write none/s.gos: no such file")
}

func TestRecordAndCheck(t *testing.T) {
	inDirectory(t, "app.log", appLog+"gospark> os.Remove(\"app.log\")\n", "other.log", appLog)
	session := "errs := lines.Filter(func(l string) bool {\n\treturn l[0] != 'I'\n})\n:memory\nerrs.Count()\nlines.Foreach(func(l string) { fmt.Println(l) })\n" +
		"strings.Repeat(\"padding\", 200_000)\n:record t.txt\n:record t.md"
	if o := runShell(t, session, "app.log"); o.status != 0 || !strings.Contains(o.stderr, "too long to record") {
		t.Fatal(o.stderr)
	}
	runShell(t, "", "--check", "t.txt", "--check", "t.md").is(0, "", "t.txt: ok", "t.md: ok")
	differing := runShell(t, "", "--check", "t.txt", "other.log")
	if differing.shows("t.txt:5\ngospark> errs.Count()\n-3\n+2\n"); differing.status != 1 {
		t.Errorf("status %d", differing.status)
	}
	runShell(t, "", "--check", "t.txt", "--update", "other.log").is(0, "", "2 results rewritten")
	runShell(t, "", "--check", "t.txt", "other.log").is(0, "")
	runShell(t, "", "--check", "other.log").is(1, "", "holds no transcript")
}

func TestCheckPassesOverWhatGoesToStandardError(t *testing.T) {
	text := "$ gospark-shell app.log\ngospark> x := lines.Cache()\nx: RDD[string], 99 partitions\ngospark> :refresh\nno source has changed\ngospark> x.Count()\n%d\n  0.09 s · read 452 MiB\n  execution peak 0 B\n" +
		"gospark> y\nerror: 1:1: undefined: y\n    y\n    ^\n\n$ gospark-shell -e 'lines.First()' app.log\nERROR billing 12\n"
	inDirectory(t, "app.log", appLog, "t.txt", fmt.Sprintf(text, 4))
	runShell(t, "", "--check", "t.txt", "--update").is(0, "", "1 result rewritten")
	if got := fileText(t, "t.txt"); got != fmt.Sprintf(text, 3) {
		t.Errorf("rewritten as:\n%s", got)
	}
}

func TestReportsFollowTheFormat(t *testing.T) {
	inDirectory(t, "app.log", appLog)
	setup := "counts := lines.Cache().CountBy(func(l string) string { return Field(l, 1) })\nn := counts.Count()\n"
	for _, command := range []string{":memory", ":memory lines", ":lineage", ":explain counts.Take(1)[0].Key", ":jobs", ":jobs 1", ":vars"} {
		o := runShell(t, setup+command, "--format=json", "app.log")
		for line := range strings.Lines(o.stdout) {
			var record map[string]any
			if err := json.Unmarshal([]byte(line), &record); err != nil {
				t.Errorf("%s: %v in %q", command, err, line)
			}
		}
		csv := runShell(t, setup+command, "--format=csv", "app.log")
		if o.status+csv.status != 0 || o.stdout == "" || strings.Count(csv.stdout, "\n") < 2 || strings.Contains(csv.stdout, "│") {
			t.Errorf("%s gives:\n%s%s%s", command, o.stdout, csv.stdout, o.stderr)
		}
	}
}

func TestMemoryPressureIsExplained(t *testing.T) {
	script := `
		text := func(n int) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(n)))) }
		a := sc.Range(0, 40_000, 10).Map(text).Cache()
		n := a.Count()
		:memory
		b := sc.Range(0, 100_000, 25).Map(text).Cache()
		n = b.Count()`
	o := runShell(t, script, "--memory=1g", "--cores=1", "--conf=spark.memory.fraction=0.006")
	o.shows("storage has borrowed", "│ a ")
	o.is(0, o.stdout, "cached a 10/10", "evicted to make room", "did not fit in memory", "raise --memory")
}

func TestRejectsAreNeverQuiet(t *testing.T) {
	inDirectory(t, "e.jsonl", "{\"n\":1}\nboot\a\n{\"n\":2}\n")
	o := runShell(t, ":open e.jsonl\ndata.Count()\n:rejects", "--quiet")
	o.shows("ParseJSON[", "e.jsonl:2: ", `boot\a`)
	o.is(0, o.stdout, "warning: 1 line rejected")
	runShell(t, ":open events", "--format=csv", "e.jsonl").is(0, "N\n1\n2\n", "events := ")
	runShell(t, ":open e.jsonl", "--strict", "--format=csv").is(1, "", "e.jsonl:2")
}

func TestANoteIsNotRepeated(t *testing.T) {
	inDirectory(t, "e.jsonl", "{\"n\":1}\n{}\nbad\n")
	o := runShell(t, "x := lines.ParseJSON[struct{ N int }]()\nx.Count()\n1\nx.Count()", "--quiet", "e.jsonl")
	if strings.Count(o.stderr, "rejected") != 2 || strings.Count(o.stderr, "absent") != 1 {
		t.Error(o.stderr)
	}
}

func TestParseOpen(t *testing.T) {
	inDirectory(t, "syslog", "")
	for argument, want := range map[string]string{
		"a.log 'b c'":          "data  [a.log b c]",
		"hits --as json a.log": "hits json [a.log]",
		"syslog":               "data  [syslog]",
		"hits":                 "hits  [given]",
		"--as=csv":             "data csv [given]",
	} {
		name, format, paths, err := parseOpen(argument, []string{"given"})
		if got := fmt.Sprint(name, " ", format, " ", paths); got != want || err != nil {
			t.Errorf("%s: got %s, %v", argument, got, err)
		}
	}
}

func TestReplaceFileKeepsLinkAndMode(t *testing.T) {
	inDirectory(t, "target", "old")
	if err := errors.Join(os.Symlink("target", "link"), replaceFile("link", "new")); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob("*")
	if info, _ := os.Stat("target"); fileText(t, "target") != "new" || info.Mode().Perm() != 0o600 || len(files) != 2 {
		t.Errorf("mode %v, files %v", info.Mode(), files)
	}
}
