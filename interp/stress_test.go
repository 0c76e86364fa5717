package interp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/memory"
)

// Each of these entries panics unless its answer is right. # stands for the entry's number.
var mixedEntries = []string{
	`is(hits.Count(), total)`,
	`is(hits.Filter(func(a Access) bool { return a.Bytes > -# }).Count(), total)`,
	`is(hits.CountBy(func(a Access) string { return a.IP }).Values().Sum(), total)`,
	`is(lines.SortBy(func(l string) string { return l }).Count(), total)`,
	`is(len(lines.GroupBy(func(l string) int { return len(l) }).FlatMap(func(_ int, ls []string) []string { return ls }).Collect()), total)`,
	`upper := lines.Map(strings.ToUpper).Persist(MemoryAndDisk); is(upper.Count(), total)`,
	`packed := lines.Map(strings.ToLower).Persist(DiskOnly); is(packed.Count(), total)`,
	`saved := hits.Map(func(a Access) int { return a.Bytes + # }).Checkpoint(); is(saved.Count(), total)`,
	`numbered := lines.ZipWithIndex(); is(numbered.Join(numbered).Count(), total)`,
	`hits.SaveAsJSON(out + "/#.jsonl"); is(sc.TextFile(out+"/#.jsonl").Count(), total)`,
	`{ n := 0; for range hits.All() { n++ }; is(n, total) }`,
	`type Row struct{ N# int }; is(sc.Parallelize([]Row{{1}, {1}}).Distinct().Count(), 1)`,
	`text := strings.Repeat("x", 1<<20); is(len(text), 1<<20)`,
	`func twice(n int) int { return 2*n + # }`,
	`{ defer func() { _ = recover() }(); hits.Foreach(func(Access) { panic(#) }) }`,
}

func TestFiveHundredEntriesWithRandomInterrupts(t *testing.T) {
	path, _ := accessLog(t, 2000)
	out := t.TempDir()
	s := newTestSession(t, Options{Memory: tightMemory(false), SplitSize: 128 << 10, Files: []string{path}, Vars: map[string]string{"out": out}})
	s.must(`func is(got, want int) { if got != want { panic(fmt.Sprint(got, " is not ", want)) } }
hits := lines.ParseAccess().Cache()
total := hits.Count()`)
	if _, err := s.context.ScratchDir(); err != nil { // it stays open, for its lock
		t.Fatal(err)
	}
	goroutines, descriptors := runtime.NumGoroutine(), openDescriptors()
	const entries, warmUp, bytesPerEntry = 500, 100, 48 << 10
	random, interrupted := rand.New(rand.NewPCG(1, 2)), 0
	var heap int64
	for i := range entries {
		code := strings.ReplaceAll(mixedEntries[random.IntN(len(mixedEntries))], "#", fmt.Sprint(i+1))
		ctx, interrupt := context.WithCancel(t.Context())
		if random.IntN(3) == 0 {
			time.AfterFunc(time.Duration(random.IntN(4000))*time.Microsecond, interrupt)
		}
		_, err := s.Run(ctx, check.Source{Text: code})
		if errors.Is(err, eval.ErrInterrupted) {
			interrupted++
		} else if err != nil {
			t.Fatalf("%s: %v", code, err)
		}
		if interrupt(); i == warmUp {
			s.Memory()
			heap = liveHeap()
		}
	}
	held := s.holdings(goroutines, descriptors)
	for tries := 0; len(held) > 0 && tries < 200; tries++ {
		time.Sleep(20 * time.Millisecond)
		held = s.holdings(goroutines, descriptors)
	}
	if unfinished, _ := filepath.Glob(filepath.Join(out, ".*")); len(held)+len(unfinished) > 0 || interrupted == 0 {
		t.Errorf("%d interruptions left %v and %v", interrupted, held, unfinished)
	}
	// An entry's code stays, as later ones may use it. Its data must not.
	if each := (liveHeap() - heap) / (entries - warmUp); each > bytesPerEntry {
		t.Errorf("the heap grows by %d bytes an entry", each)
	}
}

// onWrite is standard output that lets a test act in the middle of a job, when a function prints.
type onWrite struct{ once func() }

func (w *onWrite) Write(p []byte) (int, error) {
	if act := w.once; act != nil {
		w.once = nil
		act()
	}
	return len(p), nil
}

func newHookedSession(t *testing.T, options Options) (testSession, *onWrite) {
	hook := &onWrite{}
	options.Stdout, options.Memory.LocalDir = hook, t.TempDir()
	session, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return testSession{session, t, nil}, hook
}

func flipBytes(path string) error {
	data, err := os.ReadFile(path)
	for i := 50; i < len(data)-500; i += 100 {
		data[i] ^= 1
	}
	return errors.Join(err, os.WriteFile(path, data, 0o600))
}

func TestScratchDamagedMidJobChangesNoAnswer(t *testing.T) {
	damages := map[string]func(string) error{
		"deleted":   func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"truncated": func(path string) error { return os.Truncate(path, 10) },
		"corrupted": flipBytes,
	}
	// Each job passes a record that rings when it has files in scratch.
	jobs := map[string]string{
		"map side":    `ring(rows, n*7/8).Repartition(3)`,
		"reduce side": `ring(rows.SortBy(self), n/3)`,
		"spills":      `ring(rows, n*7/8).Coalesce(1).Distinct()`,
		"merge":       `ring(rows.Coalesce(1).SortBy(self), n/3)`,
		"cache":       `ring(onDisk(rows), n/3)`,
		"save":        `reread(ring(rows, n*7/8))`,
	}
	config := tightMemory(false)
	config.Fraction /= 3
	s, hook := newHookedSession(t, Options{Memory: config, Overwrite: true, Vars: map[string]string{"out": t.TempDir() + "/out.parquet"}})
	s.must(`const n = 24000
type Row struct{ N int; Text string }
func self(r Row) Row { return r }
rows := sc.Range(0, n, 4).Map(func(i int) Row { return Row{i, fmt.Sprintf("%x", sha512.Sum512([]byte(strconv.Itoa(i))))} })
func ring(d RDD[Row], at int) RDD[Row] { return d.Filter(func(r Row) bool { if r.N == at { fmt.Println() }; return true }) }
func onDisk(d RDD[Row]) RDD[Row] { d = d.Map(self).Persist(DiskOnly); d.Count(); return d }
func reread(d RDD[Row]) RDD[Row] { d.SaveAsParquet(out); return sc.ParquetFile[Row](out) }
func digest(d RDD[Row]) int { return d.Map(func(r Row) int { return r.N + int(crc32.ChecksumIEEE([]byte(r.Text))) }).Sum() }
want := digest(rows)`)
	for how, damage := range damages {
		for name, job := range jobs {
			s.Memory() // releases the files of the last job
			damaged := 0
			hook.once = func() {
				_ = filepath.WalkDir(s.options.Memory.LocalDir, func(path string, entry fs.DirEntry, err error) error {
					if err == nil && !entry.IsDir() && damage(path) == nil {
						damaged++
					}
					return nil
				})
			}
			if _, err := s.run(`if digest(` + job + `) != want { panic("a wrong answer") }`); err != nil || damaged == 0 {
				t.Errorf("%s, with %d files %s: %v", name, damaged, how, err)
			}
		}
	}
}

func TestAnInputChangedMidJobGivesItsOldLinesOrAnError(t *testing.T) {
	const lines = 100_000
	old, replaced := strings.Repeat("old line\n", lines), []byte(strings.Repeat("new line\n", lines))
	for name, c := range map[string]struct {
		change func(path string) error
		fails  bool
	}{
		"rotated":   {func(p string) error { return errors.Join(os.Rename(p, p+".1"), os.WriteFile(p, replaced, 0o600)) }, false},
		"truncated": {func(p string) error { return os.Truncate(p, 0) }, true},
		"rewritten": {func(p string) error { return os.WriteFile(p, replaced, 0o600) }, true},
		"removed":   {os.Remove, true},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, "app.log", "first\n"+old)
			s, hook := newHookedSession(t, Options{Memory: tightMemory(false), SplitSize: 128 << 10, Files: []string{path}})
			hook.once = func() {
				if err := c.change(path); err != nil {
					t.Error(err)
				}
			}
			job := fmt.Sprint(`if lines.Filter(func(l string) bool { if l == "first" { fmt.Println() }; return l == "old line" }).Count() != `,
				lines, ` { panic("a mix of old and new") }`)
			if c.fails {
				s.refuse(job, path)
			} else {
				s.must(job)
			}
		})
	}
}

func TestOneKeyWithNineTenthsOfTheRecords(t *testing.T) {
	s := newTestSession(t, Options{Memory: tightMemory(false)})
	s.must(`const n = 1_000_000
skewed := sc.Range(0, n).MapToPair(func(i int) (int, int) { if i%10 > 0 { return 0, i }; return i, i })
names := sc.Range(0, n).KeyBy(func(i int) int { return i })`)
	const sum = "499999500000"
	s.expect(`skewed.ReduceByKey(func(a, b int) int { return a + b }).Values().Sum()`, sum)
	s.expect(`skewed.SortByKey().Values().Sum()`, sum)
	s.expect(`skewed.Join(names).Map(func(_ int, j Joined[int, int]) int { return j.Left }).Sum()`, sum)
	s.expect(`names.Join(skewed).Map(func(_ int, j Joined[int, int]) int { return j.Right }).Sum()`, sum)
	s.expect(`skewed.QuantilesByKey(1).Lookup(0)`, "[[999999]]")
	s.refuse(`skewed.GroupByKey().Values().Map(slices.Max[[]int]).Sum()`, "the group of key 0 is too large", "ReduceByKey")
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// Whatever is quadratic in the partitions shows in the bytes allocated, which unlike time do not depend on the machine's load.
func TestWorkGrowsNoFasterThanThePartitions(t *testing.T) {
	s := newTestSession(t, Options{Overwrite: true, Vars: map[string]string{"out": t.TempDir() + "/out"}})
	s.must(`func self(i int) int { return i }
func streamed(d RDD[int]) (sum int) { for i := range d.All() { sum += i }; return sum }
func saved(d RDD[int]) int { d.SaveAsJSON(out + ".jsonl"); return sc.TextFile(out + ".jsonl").TryMap(strconv.Atoi).Sum() }`)
	for _, job := range []string{
		`d.Cache().Sum()`, `d.Repartition(d.NumPartitions()).Sum()`, `d.CountBy(self).Keys().Sum()`, `d.SortBy(self).Sum()`,
		`d.KeyBy(self).Join(d.KeyBy(self)).Keys().Sum()`, `streamed(d)`, `saved(d)`,
	} {
		bytesFor := func(partitions int) uint64 {
			s.must(fmt.Sprintf("d := sc.Range(0, %d, %[1]d)", partitions))
			return allocatedBy(func() { s.expect(job, fmt.Sprint(partitions*(partitions-1)/2)) })
		}
		if few, many := bytesFor(500), bytesFor(4000); many > 16*few {
			t.Errorf("%s allocates %s in 500 partitions, and %s in 4000", job, memory.FormatSize(int64(few)), memory.FormatSize(int64(many)))
		}
	}
	s.must(`sc.Range(0, 40_000, 40_000).Map(func(i int) Pair[int, int] { return Pair[int, int]{i, 1} }).SaveAsParquet(out + ".parquet")`)
	s.expect(`sc.ParquetFile[Pair[int, int]](out + ".parquet").Count()`, "40000") // more partitions than a file may have row groups
	s.refuse(`sc.Range(0, 9, 1_000_000)`, "from 1 to 100000")
	s.refuse(`d.Repartition(1_000_000)`, "from 1 to 100000")
	s.refuse(`d.Cartesian(d)`, "from 1 to 100000")
}

func TestAllGivesTheRecordsBeforeAFailureInManyPartitions(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`seen := 0`)
	s.refuse(`for range sc.Range(0, 1000, 1000).Map(func(i int) int { return 1 / (i - 700) }).All() { seen++ }`, "divide by zero")
	s.expect(`seen`, "700")
}

func TestRejectsOfManyPartitionsTakeLittleMemory(t *testing.T) {
	s := newTestSession(t, Options{})
	s.must(`d := sc.Range(0, 20_000, 200).Map(func(i int) string { return fmt.Sprint(i, strings.Repeat("x", 1000)) }).TryMap(strconv.Atoi)`)
	before := liveHeap()
	s.expect(`d.Count()`, "0")
	job := s.Jobs()[len(s.Jobs())-1]
	if job.Rejected != 20_000 || len(job.Rejects) != 100 || !strings.HasPrefix(job.Rejects[99].Text, "99x") {
		t.Errorf("%d rejects, of which %d are kept", job.Rejected, len(job.Rejects))
	}
	if grown := liveHeap() - before; grown > 4*memory.MiB {
		t.Errorf("the rejects take %s", memory.FormatSize(grown))
	}
}
