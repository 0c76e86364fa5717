package interp

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s testSession) drop(name string, partitions ...int) {
	s.t.Helper()
	if blocks, outputs, err := s.Drop(context.Background(), name, partitions); err != nil || blocks+outputs == 0 {
		s.t.Fatalf("dropped %d blocks and %d outputs of %s: %v", blocks, outputs, name, err)
	}
}

func (s testSession) deleteScratchFiles() {
	s.t.Helper()
	files, _ := filepath.Glob(filepath.Join(s.options.Memory.LocalDir, "*", "*"))
	if len(files) == 0 {
		s.t.Fatal("there are no scratch files")
	}
	for _, file := range files {
		if err := os.RemoveAll(file); err != nil {
			s.t.Fatal(err)
		}
	}
}

// Scenario 28 of the memory specification.
func TestShuffleOutputIsReusedAndRebuiltByPartition(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`sums := sc.Range(0, 100, 4).MapToPair(func(n int) (int, int) { return n % 10, n }).ReduceByKey(func(a, b int) int { return a + b }, 2)`)
	const count = `sums.Count(), sc.LastJob().Tasks, sc.LastJob().SkippedStages`
	s.expect(count, "10 6 0")
	s.expect(count, "10 2 1")
	s.drop("sums", 1)
	s.expect(count, "10 3 0")
}

func TestJoinOfCopartitionedInputsShufflesNothing(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`func keyed(n int) PairRDD[int, int] { return sc.Range(0, n, 3).KeyBy(func(n int) int { return n / 2 }).PartitionBy(4).Cache() }
a, b := keyed(1000), keyed(100)
a.Count() + b.Count()`)
	s.expect(`a.Join(b).Count(), sc.LastJob().BytesShuffled, sc.LastJob().Stages`, "200 0 1")
	s.expect(`a.Lookup(7), sc.LastJob().Tasks`, "[14 15] 1")
}

func TestOnlyADroppedBlockIsRebuiltAndAccumulatorsCountOnce(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`seen := sc.Accumulator[int]()
d := sc.Range(0, 4000, 4).Map(func(n int) int { seen.Add(1); return n }).Sample(true, 0.5, 7).Cache()
first := d.Collect()`)
	s.drop("d", 2)
	s.expect(`slices.Equal(d.Collect(), first), sc.LastJob().CacheHits, sc.LastJob().CacheMisses, seen.Value()`, "true 3 1 4000")
}

func TestLostFilesAreRecomputed(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 50000, 12).Persist(DiskOnly)
d.Count()`)
	s.deleteScratchFiles()
	s.expect(`d.Sum(), d.Count(), sc.LastJob().CacheHits`, "1249975000 50000 12")
}

func TestCheckpointComputesOnceAndCutsTheLineage(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 3, 2).Map(func(n int) int { fmt.Print(n); return n }).Checkpoint()`)
	s.expect(`d.Sum(), d.Sum()`, "0123 3")
	if steps, err := s.Lineage(context.Background(), "d"); err != nil || len(steps) != 1 || steps[0].Checkpoint != "written" {
		t.Errorf("lineage: %+v, %v", steps, err)
	}
	s.deleteScratchFiles()
	s.refuse(`d.Sum()`, "checkpoint", "lost")
}

func TestALineageOfTenThousandSteps(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 10, 2)
for i := range 10000 { d = d.Map(func(n int) int { return n + i%2 }) }`)
	s.expect(`d.Sum()`, "50045")
	if steps, err := s.Lineage(context.Background(), ""); err != nil || len(steps) != 10001 {
		t.Errorf("%d steps, %v", len(steps), err)
	}
}

func TestUnreachableDatasetsAreReleased(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 50000, 2).Distinct().Cache()
n := d.Count()`)
	if s.Memory().Pools[0].Used == 0 {
		t.Fatal("nothing is stored")
	}
	s.must(`d := sc.Range(0, 1)`)
	if report := s.Memory(); report.Pools[0].Used != 0 || len(report.Datasets) != 0 {
		t.Errorf("still stored: %+v", report)
	}
}

func TestRefreshTakesInGrowth(t *testing.T) {
	path := writeFile(t, "app.log", "a\nb\n")
	s := newTestSession(t, Options{Files: []string{path}})
	s.must(`kinds := lines.Cache().Distinct()`)
	s.expect(`kinds.Count()`, "2")
	if err := os.WriteFile(path, []byte("a\nb\nc\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.expect(`kinds.Count()`, "2")
	if jobs := s.Jobs(); len(jobs[len(jobs)-1].Notes) != 1 {
		t.Errorf("the growth was not mentioned: %q", jobs[len(jobs)-1].Notes)
	}
	if refreshed, err := s.Refresh(context.Background()); err != nil || len(refreshed) != 1 {
		t.Fatalf("refreshed %q: %v", refreshed, err)
	}
	s.expect(`kinds.Count()`, "3")
}

func TestACheckpointStaysPlacedWhenItsSortsInputChanges(t *testing.T) {
	path := writeFile(t, "app.log", numberedLog(2000))
	s := newTestSession(t, Options{Files: []string{path}, SplitSize: 8000})
	s.must(`sorted := lines.MapToPair(func(l string) (int, int) { n, _ := strconv.Atoi(Field(l, 2)); return n, n }).SortByKey()
kept := sorted.MapValues(func(n int) int { return -n }).Checkpoint()
kept.Count()`)
	if err := os.WriteFile(path, []byte(numberedLog(9000)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.expect(`sorted.Count(), kept.Lookup(1999), kept.Join(sorted).Count()`, "9000 [-1999] 2000")
}

func TestRefreshForgetsTheRejectsOfTheOldFile(t *testing.T) {
	path := writeFile(t, "app.log", "junk\nmore junk\n")
	s := newTestSession(t, Options{Files: []string{path}})
	s.must(`parsed := lines.ParseJSON[struct{ N int }]()`)
	s.refuse(`parsed.Count()`, "no line parses")
	if err := os.WriteFile(path, []byte(strings.Repeat(`{"N":1}`+"\n", 5000)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.expect(`parsed.First(), sc.LastJob().Rejects`, "{1} 0")
}

func TestALineageTooDeepForATaskIsRefused(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 3)
for range 20000 { d = d.Coalesce(1) }`)
	s.refuse(`d.Sum()`, "more than 20000 steps", "Checkpoint")
}
