package interp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gospark/gospark/cmd/gospark-bench/logs"
	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/memory"
)

func accessLog(t *testing.T, lines int) (path string, size int64) {
	set := logs.Set{Dir: t.TempDir(), Lines: lines, Seed: 1}
	err := set.Write("access.log")
	info, statErr := os.Stat(set.Path("access.log"))
	if err = errors.Join(err, statErr); err != nil {
		t.Fatal(err)
	}
	return set.Path("access.log"), info.Size()
}

// tightMemory gives storage and execution a few MiB between them.
func tightMemory(offHeap bool) memory.Config {
	config := memory.NewConfig(memory.GiB, 2)
	config.Fraction = 0.012
	if offHeap {
		config.OffHeapEnabled, config.OffHeapSize = true, 8*memory.MiB
	}
	return config
}

// holdings lists what a session has beyond its idle state. Stored blocks are allowed their files.
func (s testSession) holdings(goroutines, descriptors int) (held []string) {
	pools := s.engine.Memory().Pools()
	report := s.Memory()
	stored, storedOnDisk := report.Shuffles.MemoryBytes, report.Shuffles.DiskBytes+report.Checkpoints.DiskBytes
	for _, d := range report.Datasets {
		stored, storedOnDisk = stored+d.MemoryBytes, storedOnDisk+d.DiskBytes
	}
	var onDisk int64
	files, _ := filepath.Glob(filepath.Join(s.options.Memory.LocalDir, "*", "*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			onDisk += info.Size()
		}
	}
	for what, excess := range map[string]int64{
		"bytes of execution memory": pools[1].Used + pools[3].Used,
		"bytes of storage":          report.Pools[0].Used + report.Pools[2].Used - stored,
		"bytes of scratch files":    onDisk - storedOnDisk,
		"goroutines":                int64(runtime.NumGoroutine() - goroutines),
		"descriptors":               int64(openDescriptors() - descriptors),
	} {
		if excess > 0 {
			held = append(held, fmt.Sprint(excess, " ", what))
		}
	}
	return held
}

func openDescriptors() int {
	open, _ := os.ReadDir("/dev/fd")
	return len(open)
}

// cancelOnWrite interrupts an entry when its function prints.
type cancelOnWrite struct{ cancel context.CancelFunc }

func (c *cancelOnWrite) Write(p []byte) (int, error) {
	c.cancel()
	return len(p), nil
}

func TestJobsLeaveNothingBehindHoweverTheyEnd(t *testing.T) {
	path, _ := accessLog(t, 60_000)
	jobs := map[string]string{
		"sort":     `$(lines).SortBy(func(l string) string { return l })`,
		"distinct": `$(lines).Distinct()`,
		"group":    `$(lines).GroupBy(func(l string) string { return l[:45] }).Map(func(k string, ls []string) string { return ls[0] })`,
		"join":     `$(lines).KeyBy(func(l string) string { return l[:45] }).Join(lines.KeyBy(func(l string) string { return l[:45] })).Keys()`,
		"cache":    `$(lines).Map(strings.ToUpper).Persist(MemoryAndDisk)`,
	}
	for _, offHeap := range []bool{false, true} {
		interrupter := &cancelOnWrite{}
		config := tightMemory(offHeap)
		config.LocalDir = t.TempDir()
		session, err := New(Options{Memory: config, Files: []string{path}, Stdout: interrupter})
		if err != nil {
			t.Fatal(err)
		}
		s := testSession{session, t, nil}
		s.must(`func same(d RDD[string]) RDD[string] { return d }
func at(act func()) func(RDD[string]) RDD[string] {
	return func(d RDD[string]) RDD[string] {
		return d.Filter(func(l string) bool { if crc32.ChecksumIEEE([]byte(l))%5000 == 0 { act() }; return true })
	}
}
failing := at(func() { panic("bad record") })
interrupting := at(func() { fmt.Println(); for {} })`)
		if _, err := s.context.ScratchDir(); err != nil { // it stays open, for its lock
			t.Fatal(err)
		}
		goroutines, descriptors := runtime.NumGoroutine(), openDescriptors()
		for name, job := range jobs {
			for _, ending := range []struct{ mapSide, reduceSide string }{
				{"same", "same"}, {"failing", "same"}, {"same", "failing"}, {"interrupting", "same"}, {"same", "interrupting"},
			} {
				var ctx context.Context
				ctx, interrupter.cancel = context.WithCancel(t.Context())
				code := ending.reduceSide + "(" + strings.ReplaceAll(job, "$", ending.mapSide) + ").Map(strings.TrimSpace).Count()"
				_, err := s.Run(ctx, check.Source{Text: code})
				interrupter.cancel()
				if errors.Is(err, eval.ErrInterrupted) != strings.Contains(code, "interrupting") || (err == nil) != (ending.mapSide == ending.reduceSide) {
					t.Fatalf("%s: error is %v", code, err)
				}
				// Goroutines that have been told to end may take a moment to.
				held := s.holdings(goroutines, descriptors)
				for tries := 0; len(held) > 0 && tries < 200; tries++ {
					time.Sleep(20 * time.Millisecond)
					held = s.holdings(goroutines, descriptors)
				}
				if len(held) > 0 {
					t.Fatalf("%s %v, off-heap %v, left %v", name, ending, offHeap, held)
				}
				if last := s.Jobs()[len(s.Jobs())-1]; err == nil && last.BytesSpilled+last.Cache.ShuffleBytesToDisk+int64(last.Cache.SentToDisk) == 0 {
					t.Errorf("%s never needed the disk", name)
				} else if err == nil && len(last.Notes) > 0 {
					t.Errorf("%s: %v", name, last.Notes)
				}
			}
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		if left, _ := os.ReadDir(config.LocalDir); len(left) > 0 {
			t.Errorf("%v outlived the session", left)
		}
	}
}

func liveHeap() int64 {
	// The second collection empties the pools of buffers.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestACachedLogIsSmallAndHonestlyCounted(t *testing.T) {
	path, fileSize := accessLog(t, 200_000)
	s := newTestSession(t, Options{Files: []string{path}})
	s.must("hits := lines.ParseAccess()\n_ = hits.Count()")
	before := liveHeap()
	s.must("_ = hits.Cache().Count()")
	grown, reported := liveHeap()-before, s.Memory().Datasets[0].MemoryBytes
	t.Logf("file %d, reported %d, heap growth %d", fileSize, reported, grown)
	if reported >= fileSize/2 {
		t.Errorf("a file of %d bytes takes %d in the cache", fileSize, reported)
	}
	if ratio := float64(reported) / float64(grown); ratio < 0.9 || ratio > 1.1 {
		t.Errorf("%d bytes are reported, and the heap grew by %d", reported, grown)
	}
}

func TestASaveOutlastsJoinsThatChangeTheirPlans(t *testing.T) {
	config := memory.NewConfig(4*memory.MiB, 2)
	config.Reserved = 0
	s := newTestSession(t, Options{Memory: config, Vars: map[string]string{"out": t.TempDir() + "/out.txt"}})
	s.must(`small := sc.Range(0, 6000).MapToPair(func(i int) (int, string) { return i, strings.Repeat("x", 1000) })
large := sc.Range(0, 150000, 3).KeyBy(func(i int) int { return 100 * i })
all := large.Join(small)
for range 5 { all = all.Union(large.Join(small)) }
all.SaveAsTextFile(out)`)
	s.expect(`sc.TextFile(out).Count()`, "360")
}
