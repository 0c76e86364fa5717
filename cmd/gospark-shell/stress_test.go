package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// A session must come through each ordeal with its variables and its cache.
const (
	beforeOrdeal = "kept := sc.Range(0, 1000).Cache()\nsum := kept.Sum()\n"
	afterOrdeal  = "\nfmt.Println(\"survived\", kept.Sum() == sum)"
	stressBudget = 512 << 20
)

// endure runs a script under the budget, after the given commands of the system's shell.
// It checks that the output has each piece, and returns the peak resident size.
func (h home) endure(t *testing.T, limits, script string, pieces ...string) (peak int64) {
	t.Helper()
	cmd := h.command(t, "--quiet", "--keep-going", "--cores", "2", "--memory", fmt.Sprint(stressBudget>>20, "m"), "-e", beforeOrdeal+script+afterOrdeal)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", limits + "\nexec \"$0\" \"$@\""}, cmd.Args...)
	output, err := cmd.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); err != nil && !failed {
		t.Fatal(err)
	}
	for _, piece := range append(pieces, "survived true") {
		if !strings.Contains(string(output), piece) {
			t.Errorf("%s\ngives no %q in:\n%.2000s", script, piece, output)
		}
	}
	if peak = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" {
		peak <<= 10
	}
	return peak
}

// enduresWithinBudget runs each script, whose output must have the text beside it.
func (h home) enduresWithinBudget(t *testing.T, cases map[string]string) {
	t.Helper()
	for script, want := range cases {
		// Linux starts a child's peak at its parent's, which is over the budget under the race detector. That run is -short.
		if peak := h.endure(t, "", script, want); peak > stressBudget && !testing.Short() {
			t.Errorf("%s takes %d MiB", script, peak>>20)
		}
	}
}

// gzipOfGiB returns an archive that inflates to some GiB of one byte.
func gzipOfGiB(t *testing.T, n int, fill byte) string {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, err := w.Write(bytes.Repeat([]byte{fill}, 16<<20))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return strings.Repeat(member.String(), n*64)
}

func TestHugeInputsAreRefusedWithinTheBudget(t *testing.T) {
	h := newHome(t)
	h.write(t, "bomb.gz", gzipOfGiB(t, 100, 0))
	h.write(t, "line.gz", gzipOfGiB(t, 1, 'a'))
	h.write(t, "line.csv", "a,b\n1,\"")
	if err := os.Truncate(h.path("line.csv"), 1<<30); err != nil { // sparse
		t.Fatal(err)
	}
	h.write(t, "deep.json", "{\"a\":1}\n{\"a\":"+strings.Repeat("[", 100_000)+strings.Repeat("]", 100_000)+"}\n")
	h.enduresWithinBudget(t, map[string]string{
		`sc.TextFile("bomb.gz").Count()`:                               "as a compression bomb does",
		`sc.TextFile("line.gz").Count()`:                               "line.gz:1: the line is longer than the limit",
		`:open line.csv`:                                               "line.csv:2: the line is longer than the limit",
		`sc.CSVFile[struct{ A, B string }]("line.csv").Count()`:        "line.csv:2: the row is longer than the limit",
		`sc.WholeTextFiles("line.csv").Collect()`:                      "line.csv is over WholeTextFiles' limit",
		`sc.TextFile("deep.json").ParseJSON[map[string]any]().Count()`: "JSON nested more than 1000 deep",
	})
}

func TestHugeResultsAreRefusedWithinTheBudget(t *testing.T) {
	const (
		endless = `sc.Range(0, 1<<40)`
		keyed   = `.MapToPair(func(i int) (int, [8]int) { return i, [8]int{} })`
		refusal = "the memory budget cannot hold"
	)
	newHome(t).enduresWithinBudget(t, map[string]string{
		`sc.Range(0, 1e6).Cartesian(sc.Range(0, 1e6)).Collect()`: refusal,
		endless + `.Take(1 << 39)`:                               refusal,
		endless + `.Top(1 << 39)`:                                "raise --memory",
		endless + `.KeyBy(func(i int) int { return i }).Plot()`:  refusal,
		// The pairs fit, and their map does not.
		`_ = sc.Range(0, 2_500_000)` + keyed + `.CollectAsMap()`: refusal,
	})
}

func TestExplodingFunctionsStayWithinTheBudget(t *testing.T) {
	newHome(t).enduresWithinBudget(t, map[string]string{
		`sc.Range(0, 100).FlatMap(func(i int) []int { s := make([]int, 1e6); s[i] = i; return s }).Sum()`:                     "4950",
		`sc.Range(0, 700).Map(func(i int) string { return strings.Repeat("x", 1e6+i) }).GrepV("y").Count()`:                   "700",
		`sc.Range(0, 600).Cartesian(sc.Parallelize([]string{strings.Repeat("x", 1e6)})).SaveAsTextFile("out.txt.zst"); 6 * 7`: "42",
		`sc.Range(0, 9000).Cartesian(sc.Range(0, 9000)).Count()`:                                                              "81000000",
		`sc.Range(0, 1).FlatMap(func(int) []int { return make([]int, 1<<36) }).Sum()`:                                         "out of memory",
	})
}

func TestValuesThatGrowWithoutEndFailTheEntry(t *testing.T) {
	script := `{ var held [][]byte; for range 2000 { held = append(held, make([]byte, 1<<20)); time.Sleep(100 * time.Microsecond) } }`
	newHome(t).endure(t, "", script, "out of memory: stopped with")
}

// A limit on files' size stands in for a full disk, which takes privileges to make.
func TestAFullDiskLeavesNothingHalfWritten(t *testing.T) {
	h := newHome(t)
	h.endure(t, "ulimit -f 128", `big := sc.Range(0, 200_000, 2).Map(func(i int) int { return i * i * i * i })
big.SaveAsTextFile("out/one.txt")
big.SaveAsCSV("out/parts")
big.SaveAsJSON("out/one.jsonl.gz")
big.SaveAsParquet("out/one.parquet")
big.Map(func(i int) int { return i }).Checkpoint().Count()
big.Persist(DiskOnly).Count()
big.Unpersist().Count()
sc.Range(0, 9).SaveAsTextFile("out/small.txt")`,
		"out/one.txt: file too large", "out/parts: file too large", "out/one.jsonl.gz: file too large", "-e:7:", "-e:8:", "-e:9:", "\n200000\n")
	saved, _ := filepath.Glob(h.path("out/*"))
	scratch, _ := filepath.Glob(h.path("tmp/*"))
	if len(saved) != 1 || filepath.Base(saved[0]) != "small.txt" || len(scratch) > 0 {
		t.Errorf("left behind: %v and %v", saved, scratch)
	}
}

func TestManyMoreFilesThanDescriptors(t *testing.T) {
	h := newHome(t)
	const files = 2000
	if err := os.Mkdir(h.path("logs"), 0o700); err != nil {
		t.Fatal(err)
	}
	for i := range files {
		if err := os.Link(h.path("app.log"), h.path(fmt.Sprint("logs/", i))); err != nil {
			t.Fatal(err)
		}
	}
	h.endure(t, "ulimit -n 32", `fmt.Println(sc.TextFile("logs").Count(), sc.WholeTextFiles("logs/*").Count())`, fmt.Sprint(3*files, files))
}
