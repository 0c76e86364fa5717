package shell_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gospark/gospark/interp/pipelinetest"
	"github.com/gospark/gospark/interp/shell"
)

// output runs the shell, which must succeed, and returns its standard output and error.
func output(t *testing.T, arguments ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	arguments = append([]string{"--conf", "spark.local.dir=" + t.TempDir()}, arguments...)
	if status := shell.Main(shell.Process{Arguments: arguments, Stdout: &out, Stderr: &errs}); status != 0 {
		t.Fatalf("exit status %d from %q:\n%s", status, arguments, errs.String())
	}
	return out.String(), errs.String()
}

func TestSamplesPrintWhatIsRecordedBesideThem(t *testing.T) {
	t.Chdir("../..")
	scripts, _ := filepath.Glob("samples/*.out")
	if len(scripts) == 0 {
		t.Fatal("no samples")
	}
	for _, recorded := range scripts {
		script := strings.TrimSuffix(recorded, ".out") + ".gos"
		t.Run(filepath.Base(script), func(t *testing.T) {
			want, err := os.ReadFile(recorded)
			if err != nil {
				t.Fatal(err)
			}
			got, status := output(t, "-f", script)
			if got != string(want) {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if strings.Contains(status, "interpreted") {
				t.Errorf("a function did not compile:\n%s", status)
			}
		})
	}
}

// TestRandomPipelinesGiveTheModelsAnswers holds that no setting changes an answer. GOSPARK_PIPELINES says how many to run.
func TestRandomPipelinesGiveTheModelsAnswers(t *testing.T) {
	count := uint64(60)
	if testing.Short() {
		count = 15
	}
	_, _ = fmt.Sscan(os.Getenv("GOSPARK_PIPELINES"), &count)
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			pipeline, r := pipelinetest.Generate(seed, true), rand.New(rand.NewPCG(seed, 1))
			input := filepath.Join(t.TempDir(), "pairs.txt")
			if err := os.WriteFile(input, []byte(pipeline.Input), 0o600); err != nil {
				t.Fatal(err)
			}
			oneOf := func(choices ...string) string { return choices[r.IntN(len(choices))] }
			flags := strings.Fields(strings.Join([]string{
				"--cores", oneOf("1", "2", "5"), "--split-size", oneOf("3k", "20k", "1m"), oneOf("", "", "", "--interpret"),
				oneOf("", "--conf spark.memory.offHeap.enabled=true --conf spark.memory.offHeap.size=4m"),
				oneOf("", "--memory 450m --conf spark.memory.fraction=0.02 --conf spark.storage.unrollMemoryThreshold=1k",
					"--memory 450m --conf spark.memory.useLegacyMode=true --conf spark.storage.memoryFraction=0.0001 --conf spark.shuffle.memoryFraction=0.01"),
			}, " "))
			if slices.Contains(flags, "spark.memory.useLegacyMode=true") {
				// The static manager has no off-heap storage.
				pipeline.Script = strings.ReplaceAll(pipeline.Script, "OffHeap", "DiskOnly")
			}
			defer func() {
				if t.Failed() {
					t.Logf("flags: %s\nscript:\n%s", flags, pipeline.Script)
				}
			}()
			got, status := output(t, append(flags, "-e", pipeline.Script, input)...)
			if got != pipeline.Want || strings.Contains(status, "leaked") {
				t.Errorf("got\n%.600s\nwant\n%.600s\n%s", got, pipeline.Want, status)
			}
		})
	}
}

func TestTheManualsTranscriptsHold(t *testing.T) {
	t.Chdir("../..")
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		// The cluster's page needs a cluster.
		if strings.Contains(string(text), "\n$ gospark-shell") && !strings.Contains(string(text), "$ gospark-shell --master") {
			t.Run(page, func(t *testing.T) { output(t, "--check", page) })
		}
	}
}
