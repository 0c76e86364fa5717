package eval

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/stdlib"
)

var (
	goPrograms  = flag.Bool("goprograms", false, "run the programs in the installed Go's test folder")
	programTime = flag.Duration("programtime", 10*time.Second, "how much CPU time one of them may take")
)

// A program runs in a process of its own, which finds its name in this variable.
const programVariable = "GOSPARK_TEST_PROGRAM"

// The exit statuses of that process. Any other means that the program's own checks failed, or that it crashed.
const (
	exitRefused = 100 + iota
	exitTooSlow
)

func TestMain(m *testing.M) {
	flag.Parse()
	if file := os.Getenv(programVariable); file != "" {
		os.Exit(runProgram(file))
	}
	os.Exit(m.Run())
}

func runProgram(file string) int {
	text, err := os.ReadFile(file)
	if err != nil {
		panic(err)
	}
	m, err := New(Options{Stdout: os.Stdout, Stderr: os.Stderr})
	if err != nil {
		panic(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			var usage syscall.Rusage
			if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil && time.Duration(usage.Utime.Nano()+usage.Stime.Nano()) > *programTime {
				cancel()
			}
		}
	}()
	os.Args = os.Args[:1]
	_, err = m.Run(ctx, check.Source{Text: string(text), File: file})
	var exit *ExitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.Code
	case errors.Is(err, ErrInterrupted):
		return exitTooSlow
	}
	fmt.Println(err)
	if strings.Contains(err.Error(), "panic") {
		return 2
	}
	return exitRefused
}

// TestGoPrograms runs, in place, each single-file "// run" program of Go's own that imports only offered
// packages. Those that import os/exec are left out: they test the toolchain, by running it.
func TestGoPrograms(t *testing.T) {
	if !*goPrograms {
		t.Skip("takes minutes; run with -goprograms")
	}
	root := filepath.Join(build.Default.GOROOT, "test")
	outcomes := map[string]int{}
	total := 0
	err := filepath.WalkDir(root, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !isRunnable(file) {
			return err
		}
		t.Run(strings.ReplaceAll(file[len(root)+1:], "/", "-"), func(t *testing.T) {
			outcome, printed := tryProgram(t, file)
			outcomes[outcome]++
			total++
			if outcome == "wrong" {
				t.Errorf("wrong: %.500s", printed)
			} else if outcome != "pass" {
				t.Skipf("%s: %.300s", outcome, printed)
			}
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d programs: %v", total, outcomes)
	if outcomes["pass"]*100 < total*97 {
		t.Error("fewer than 97% pass")
	}
}

func isRunnable(file string) bool {
	if filepath.Ext(file) != ".go" || strings.Contains(file, ".dir/") {
		return false
	}
	text, err := os.ReadFile(file)
	if err != nil || !slices.Contains(strings.Split(string(text[:min(len(text), 600)]), "\n"), "// run") {
		return false
	}
	if match, err := build.Default.MatchFile(filepath.Split(file)); err != nil || !match {
		return false
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.ImportsOnly)
	if err != nil {
		return false
	}
	for _, spec := range parsed.Imports {
		if path := strings.Trim(spec.Path.Value, "\"`"); path == "os/exec" || !slices.Contains(stdlib.Paths(), path) {
			return false
		}
	}
	return true
}

func tryProgram(t *testing.T, file string) (outcome string, printed []byte) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, "-programtime", programTime.String())
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), programVariable+"="+file)
	printed, err = cmd.CombinedOutput()
	want, _ := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out") // most print nothing
	switch status := cmd.ProcessState.ExitCode(); {
	case status == exitRefused:
		return "refused", printed
	case status == exitTooSlow:
		return "too slow", printed
	case err != nil || !bytes.Equal(printed, want):
		return "wrong", printed
	}
	return "pass", printed
}
