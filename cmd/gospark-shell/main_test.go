package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gospark/gospark/interp/render"
	"github.com/gospark/gospark/interp/shell/terminaltest"
)

// binary is the program, built once for all the tests.
var binary string

func TestMain(m *testing.M) {
	directory, err := os.MkdirTemp("", "gospark-shell-test")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(directory) }()
	binary = filepath.Join(directory, "gospark-shell")
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-o", binary, ".").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, output)
	}
	m.Run()
}

// home is a directory that holds a user's files, state and scratch.
type home string

func newHome(t *testing.T) home {
	t.Parallel()
	h := home(t.TempDir())
	h.write(t, "app.log", "ERROR billing 12\nINFO search 3\nERROR search 40\n")
	if err := os.Mkdir(h.path("tmp"), 0o700); err != nil {
		t.Fatal(err)
	}
	return h
}

func (h home) path(name string) string { return filepath.Join(string(h), name) }

func (h home) write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(h.path(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (h home) command(t *testing.T, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, arguments...)
	cmd.Dir = string(h)
	cmd.Env = []string{"TERM=xterm", "PATH=" + os.Getenv("PATH"), "XDG_STATE_HOME=" + h.path("state"), "TMPDIR=" + h.path("tmp")}
	return cmd
}

// session is the program on a terminal of its own.
type session struct {
	*terminaltest.Terminal
	t   *testing.T
	cmd *exec.Cmd
}

func attach(t *testing.T, cmd *exec.Cmd) *session {
	t.Helper()
	s := &session{terminaltest.New(t, 80, 24), t, cmd}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.TTY, s.TTY, s.TTY
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return s
}

func (h home) start(t *testing.T, arguments ...string) *session {
	t.Helper()
	s := attach(t, h.command(t, arguments...))
	s.Await("gospark> ‸")
	return s
}

// press sends keys that end an entry, and returns what the screen gains before the next prompt.
func (s *session) press(keys string) string {
	s.t.Helper()
	before := s.Screen()
	kept := strings.LastIndex(before, "gospark> ") + len("gospark> ")
	s.Type(keys)
	s.Until("the next prompt", func(screen string) bool {
		return len(screen) > kept && strings.HasSuffix(screen[kept:], "\ngospark> ‸")
	})
	return strings.TrimSuffix(s.Screen()[kept:], "gospark> ‸")
}

func (s *session) expect(keys string, pieces ...string) string {
	s.t.Helper()
	got := s.press(keys)
	for _, piece := range pieces {
		if !strings.Contains(got, piece) {
			s.t.Fatalf("after %q, %q is not in:\n%s", keys, piece, got)
		}
	}
	return got
}

func (s *session) ends(status int) {
	s.t.Helper()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("%v, want status %d; the screen is:\n%s", s.cmd.ProcessState, status, s.Screen())
	}
}

func TestCompletion(t *testing.T) {
	s := newHome(t).start(t, "app.log")
	s.expect("lin\t.filt\t(\tstrings.HasP\t(l, \"E\"\t\t.NumP\x17Count\t\x07()\r",
		`lines.Filter(func(l string) bool { return strings.HasPrefix(l, "E") })`, "\n2\n")
	s.expect("sc.TextFile(\"ap\t\").First()\r", "\nERROR billing 12\n")
	s.expect(":ty\tlin\t\r", ":type lines\nRDD[string]\n")
	s.Type("lines.Take\t")
	s.Await("TakeOrdered  func(n int) []string")
	s.expect("\x03", "^C")
	s.expect("lines.reduce(nil)\r", "did you mean", "Reduce?")
}

func TestPasteAndHistory(t *testing.T) {
	h := newHome(t)
	s := h.start(t)
	s.Paste("func double(n int) int {\n\treturn n *\n\t\t2\n}\n\ndouble(21)\n")
	s.expect("\r", "     ...     return n *\n", "\n42\n")
	s.expect("f(func() {\r\x03", "^C")
	s.expect("\"second\"\r")
	s.Type("\x04")
	s.ends(0)

	s = h.start(t)
	s.expect("\x1b[A\r", "\nsecond\n")
	s.expect("\x12double\r", "\n42\n")
	if info, err := os.Stat(h.path("state/gospark/history")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history file: %v, %v", info, err)
	}
}

func TestInterruptLosesNothing(t *testing.T) {
	s := newHome(t).start(t, "app.log")
	s.expect("kept := lines.Cache(); n := kept.Count()\r", "n: int = 3")
	s.Type("fmt.Println(\"spin\" + \"ning\"); for {}\r")
	s.Await("spinning")
	s.expect("\x03", "interrupted")

	s.Type("sc.Range(0, 1<<50, 4).Filter(func(n int) bool { return n*n%7 == 3 }).Count()\r")
	s.Await("stage 1/1 · tasks 0/4")
	if got := s.expect("\x03", "interrupted"); strings.Contains(got, "stage 1/1") {
		t.Errorf("the progress bar stays:\n%s", got)
	}
	s.expect("log.Fatal(\"fatal\")\r", "fatal")
	s.expect("kept.Count() + n\r", "\n6\n", "cache hits 1/1")
}

func TestSignalsEndAScript(t *testing.T) {
	h := newHome(t)
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		s := attach(t, h.command(t, "--keep-going", "-e", "lines.Persist(DiskOnly).Count()\nfor {}\n\"unreachable\"", "app.log"))
		s.Await("cached lines 1/1")
		if err := s.cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		s.ends(status)
	}
	if left, _ := filepath.Glob(h.path("tmp/*/*")); len(left) > 0 {
		t.Errorf("scratch files are left: %v", left)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	cmd := newHome(t).command(t, "-e", "for { fmt.Println(1) }")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start(), stdout.Close(), cmd.Wait()); err != nil || stderr.Len() > 0 {
		t.Errorf("%v, and %q", err, stderr.String())
	}
}

func TestPipedDataAtThePrompt(t *testing.T) {
	cmd := newHome(t).command(t)
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", `cat app.log | "$0" -`, cmd.Path}
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	s := attach(t, cmd)
	s.Await("gospark> ‸")
	s.expect("lines.Count()\r", "\n3\n")
	s.expect("lines.Take(1)\r", "ERROR billing 12")
	if s.Coloured() {
		t.Error("NO_COLOR is not honoured")
	}
	s.Type("\x04")
	s.ends(0)
}

func TestResize(t *testing.T) {
	s := newHome(t).start(t)
	const entry = "[]string{strings.Repeat(\"x\", 300)}\r"
	for _, width := range []int{80, 120, 50} {
		s.Resize(width, 24)
		s.expect(entry, "\n│ "+strings.Repeat("x", width-5)+"  │\n│ ↳ x")
	}
}

func TestSuspendWithoutJobControlGoesOn(t *testing.T) {
	s := newHome(t).start(t)
	s.Type("40 +\x1a")
	s.Await("^Z\ngospark> 40 +‸")
	s.expect(" 2\r", "\n42\n")
}

func TestResumeAfterKill(t *testing.T) {
	h := newHome(t)
	h.write(t, "victim", "")
	s := h.start(t, "app.log", "--var", "level=ERROR")
	for _, entry := range []string{
		"hits := lines.Grep(level).Cache()", "n := 1", "nope", "n += 41", `fmt.Println("noi" + "se")`, "hits.Count()",
		"err := 0", `err := os.Remove("victim")`, "failed := err != nil", `hits.SaveAsTextFile("out.txt")`,
	} {
		s.press(entry + "\r")
	}
	if err := errors.Join(s.cmd.Process.Kill(), os.Remove(h.path("out.txt"))); err != nil {
		t.Fatal(err)
	}
	s.ends(-1)
	h.write(t, "victim", "")

	for range 2 { // a resumed session can be resumed
		cmd := h.command(t, "--resume")
		cmd.Dir = h.path("tmp")
		s = attach(t, cmd)
		s.Await("gospark> ‸")
		if screen := s.Screen(); !strings.Contains(screen, `os.Remove("victim")`) || !strings.Contains(screen, "SaveAsTextFile") || strings.Contains(screen, "noise") {
			t.Fatalf("the screen is:\n%s", screen)
		}
		s.expect("fmt.Println(n, res1, hits.Count())\r", "\n42 2 2\n")
		s.expect("err\r", "undefined: err")
		s.Type("\x04")
		s.ends(0)
	}
	_, victim := os.Stat(h.path("victim"))
	if _, saved := os.Stat(h.path("out.txt")); victim != nil || saved == nil {
		t.Error("an entry that writes was run again")
	}
}

func TestResumeAfterAFatalError(t *testing.T) {
	h := newHome(t)
	s := h.start(t)
	s.press("total, counts := 41, map[int]int{}\r")
	s.expect("counts[0] = 1; panic(0)\r", "panic")
	s.press("total++\r")
	if err := s.cmd.Process.Signal(syscall.SIGABRT); err != nil {
		t.Fatal(err)
	}
	s.ends(2)

	s = h.start(t, "--resume")
	s.Await("entry 2 stopped part way; what it did to counts is not restored")
	s.expect("total\r", "\n42\n")
}

func TestTwoShellsKeepTheirOwnJournals(t *testing.T) {
	h := newHome(t)
	shells := []*session{h.start(t), h.start(t)}
	for turn := range 6 {
		shells[turn%2].press(fmt.Sprintf("who := %d\r", turn))
	}
	shells[0].Type("\x04")
	shells[0].ends(0)
	resumed := h.start(t, "--resume")
	resumed.expect("who\r", "\n4\n")
	resumed.expect(":history who :=\r", "who := 0", "who := 5")
}

func TestSaveAsksBeforeReplacing(t *testing.T) {
	h := newHome(t)
	s := h.start(t)
	s.press("1\r")
	s.expect(":save app.log\r\r", "Replace it? [y/N]", "left as it is")
	s.expect(":save app.log\ry\r", "wrote 1 entry")
	s.expect("sc.Range(0, 50).Collect()\r", "35 more left out")
	s.expect(":record t.txt\r", "wrote 2 entries")
	if output, err := h.command(t, "--check", "t.txt").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

func TestASaveAtThePromptCanBeReplayed(t *testing.T) {
	s := newHome(t).start(t, "app.log")
	s.press(`lines.SaveAsTextFile("out.txt")` + "\r")
	s.expect(":replay\r", "already exists", ":overwrite on")
	s.expect(":overwrite on\r", "a save may replace")
	s.press(":replay\r")
	s.expect("sc.LastJob().Tasks\r", "\n1\n")
}

func TestResumeListsAnEntryThatRanOutOfMemory(t *testing.T) {
	h := newHome(t)
	s := h.start(t, "--memory", "512m")
	s.press("turns := 0\r")
	s.expect("{ var held [][]byte; for turns < 2000 { turns++; held = append(held, make([]byte, 1<<20)); time.Sleep(100 * time.Microsecond) } }\r", "out of memory")
	s.Type("\x04")
	s.ends(0)
	h.start(t, "--resume").Await("what it did to turns is not restored")
}

func TestEdit(t *testing.T) {
	h := newHome(t)
	h.write(t, "editor.sh", `sed s/1/41/ "$1" > edited && cat edited > "$1"`)
	cmd := h.command(t)
	cmd.Env = append(cmd.Env, "EDITOR=sh editor.sh")
	s := attach(t, cmd)
	s.Await("gospark> ‸")
	s.press("1 + 1\r")
	s.expect(":edit\r", "41 + 1\n42\n")
}

func TestDumbTerminalGetsNoEscapes(t *testing.T) {
	cmd := newHome(t).command(t)
	cmd.Env = append(cmd.Env, "TERM=dumb")
	s := attach(t, cmd)
	s.Await("gospark> ‸")
	s.expect("(1 +\r2)\r", "3\n")
	s.expect("x\r", "undefined: x")
	if s.Escapes() > 0 {
		t.Errorf("%d escape sequences were sent", s.Escapes())
	}
	s.Type("\x04")
	s.ends(0)
}

// The emulated terminal fails the test on any sequence or control that the shell does not mean to send.
func TestHostileLogs(t *testing.T) {
	h := newHome(t)
	h.write(t, "hostile.log", "\x1b]0;title\a\x1b[?1049h\x1bc\u009b2J\n"+strings.Repeat("長", 5<<20/3)+"\n日本語 🙂 한글\nRen\xe9\x00\x08\u202e\n")
	s := h.start(t, "hostile.log")
	for _, entry := range []string{
		"lines.Collect()", "lines.First()", "lines.Take(2)[1]", "x := lines.First()", ":vars", "lines.Show()",
		"lines.CountBy(func(l string) string { return l }).Plot()", "lines.Foreach(func(l string) { panic(l) })",
		"lines.TryMap(strconv.Atoi).Count()", ":rejects", ":jobs", "sc.TextFile(x)", ":format csv", "lines.Take(1)", ":format json", "lines.Take(1)",
	} {
		got := s.press(entry + "\r")
		rows := strings.Split(got, "\n")
		if len(rows) > 24 {
			t.Errorf("%s fills %d rows", entry, len(rows))
		}
		for _, row := range rows {
			if strings.HasPrefix(row, "│") && render.Width(row) != render.Width(rows[1]) {
				t.Errorf("%s gives a ragged table:\n%s", entry, got)
			}
		}
	}
}
