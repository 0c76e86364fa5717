package eval

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gospark/gospark/interp/check"
)

// output is a buffer that goroutines may write to while a test reads it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

func newMachine(t testing.TB, options Options) *Machine {
	t.Helper()
	m, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

// runCases runs a file of scripts, each "=== name", entries, "--- want" and what they print. With
// showErrors, a failed entry prints "error LINE:COLUMN: message".
func runCases(t *testing.T, text string, showErrors bool) {
	for _, test := range strings.Split(text, "\n=== ")[1:] {
		name, rest, _ := strings.Cut(test, "\n")
		script, want, _ := strings.Cut(rest, "--- want\n")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out output
			m := newMachine(t, Options{Stdout: &out})
			for _, source := range check.Split("s", script) {
				if _, err := m.Run(context.Background(), source); err != nil && showErrors {
					fmt.Fprintln(&out, "error", strings.TrimPrefix(err.Error(), "s:"))
				} else if err != nil {
					t.Log(err)
				}
			}
			if got := out.String(); strings.TrimRight(got, "\n") != strings.TrimRight(want, "\n") {
				t.Errorf("got:\n%swant:\n%s", got, want)
			}
		})
	}
}

func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		runCases(t, fileText(t, file), true)
	}
}

func fileText(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestProgramsThatPlainYaegiGetsWrong(t *testing.T) {
	runCases(t, fileText(t, "testdata/yaegi.cases"), false)
}
