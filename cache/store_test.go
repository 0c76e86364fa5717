package cache

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/gospark/gospark/memory"
)

func TestEveryLevelReturnsWhatWasWritten(t *testing.T) {
	frames := [][]byte{noise(1, 3), {}, bytes.Repeat([]byte("log line "), 20_000), noise(2, 70_001), noise(3, 13)}
	for level := MemoryOnly; level.Valid(); level++ {
		t.Run(level.String(), func(t *testing.T) {
			f := newFixture(t, withOffHeap(unified(1<<20, 0), 1<<20))
			id := BlockID{Dataset: 1}
			f.put(id, Policy{Level: level}, frames...)
			f.expect(id, frames...)
			stats := f.store.Stats(Cached, 1)
			if compressed := stats.MemoryBytes+stats.DiskBytes < 100_000; compressed != level.compresses() || stats.Hits != 1 {
				t.Errorf("stats are %+v", stats)
			}

			all := f.task().NewConsumer("all", level.mode(), nil)
			f.must(all.Require(1 << 20))
			if f.store.Has(id) != level.UsesDisk() {
				t.Fatalf("after eviction, Has is %v", f.store.Has(id))
			}
			if level.UsesDisk() {
				f.expect(id, frames...)
				all.Close()
				f.expect(id, frames...)
				if b := f.store.Stats(Cached, 1).Blocks[0]; b.InMemory != level.usesMemory() || !b.OnDisk {
					t.Errorf("after a read with room to spare: %+v", b)
				}
			}
			all.Close()
			f.store.Remove(Cached, 1)
			f.expectEmpty()
		})
	}
}

func TestAttachmentsAreKeptByReferenceAndPaidFor(t *testing.T) {
	f := newFixture(t, unified(1<<20, 0))
	table := &[]string{strings.Repeat("x", 50_000)}
	id := BlockID{Dataset: 1}
	w := f.create(id, Policy{Level: MemoryAndDisk})
	for range 3 {
		f.must(w.Append(Frame{noise(0, 8), table}))
	}
	f.must(w.Commit())
	if used := f.manager.Pools()[0].Used; used < 50_000 || used > 51_000 {
		t.Errorf("a shared table of 50,000 bytes takes %d", used)
	}
	f.must(f.task().NewConsumer("all", memory.OnHeap, nil).Require(1 << 20))
	r, err := f.store.Read(f.task(), id)
	f.must(err)
	if frame, err := r.Frame(2); err != nil || r.InMemory() || frame.Attachment != any(table) {
		t.Errorf("from disk: attachment %p, error %v", frame.Attachment, err)
	}
}

func TestALargeShuffleIsCompressedWhileThatPays(t *testing.T) {
	f := newFixture(t, unified(1000, 0))
	f.put(BlockID{Kind: Shuffle}, Policy{}, noise(0, 2000))
	f.store.datasets[datasetKey{kind: Shuffle}].overflow += compressOverflow
	text := bytes.Repeat([]byte("log line "), 200_000)
	for partition, frames := range [][][]byte{1: {text, text}, 2: {noise(0, len(text)), text}} {
		if id := (BlockID{Shuffle, 0, partition}); frames != nil {
			f.put(id, Policy{}, frames...)
			f.expect(id, frames...)
		}
	}
	if blocks := f.store.Stats(Shuffle, 0).Blocks; blocks[1].DiskBytes > 1000 || blocks[2].DiskBytes != 2*int64(len(text)) {
		t.Errorf("blocks are %+v", blocks)
	}
}

func TestOthersWaitForTheWriter(t *testing.T) {
	for _, ending := range []string{"commit", "task end", "cancel"} {
		t.Run(ending, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, unified(1000, 500))
				policy, first := Policy{Level: MemoryOnly}, f.task()
				_, w, err := f.store.Open(first, BlockID{}, policy)
				f.must(err)
				f.must(w.Append(Frame{Bytes: noise(0, 10)}))

				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				got := make(chan string, 1)
				go func() {
					second := f.manager.NewTask(ctx)
					defer second.End()
					switch r, w, err := f.store.Open(second, BlockID{}, policy); {
					case r != nil:
						got <- "commit"
					case w != nil:
						got <- "task end"
					case errors.Is(err, context.Canceled):
						got <- "cancel"
					}
				}()
				synctest.Wait()
				if len(got) > 0 || f.store.Has(BlockID{}) {
					t.Fatal("an unfinished block is visible")
				}
				switch ending {
				case "commit":
					f.must(w.Commit())
				case "task end":
					first.End()
				default:
					cancel()
				}
				if saw := <-got; saw != ending {
					t.Errorf("the second task saw %s", saw)
				}
			})
		})
	}
}

func TestAWriterDoesNotWaitForItsReadersMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, unified(1000, 0))
		writing, reading := f.task(), f.task()
		_, w, err := f.store.Open(writing, BlockID{}, Policy{Level: DiskOnly})
		f.must(err)
		f.must(reading.NewConsumer("table", memory.OnHeap, nil).Require(1000))
		done := make(chan error)
		go func() {
			_, err := f.store.Read(reading, BlockID{})
			done <- err
		}()
		if got, err := writing.NewConsumer("sorter", memory.OnHeap, nil).Acquire(100); got != 0 || err != nil {
			t.Errorf("granted %d, error %v", got, err)
		}
		f.must(w.Commit())
		f.must(<-done)
	})
}

func TestABlockRemovedWhileBeingWrittenIsNotKept(t *testing.T) {
	for _, level := range []Level{MemoryOnly, DiskOnly} {
		f := newFixture(t, unified(1000, 500))
		w := f.create(BlockID{}, Policy{Level: level})
		f.must(w.Append(Frame{Bytes: noise(0, 10)}))
		f.store.Remove(Cached, 0)
		f.must(w.Commit())
		if f.store.Has(BlockID{}) {
			t.Error("the block is there")
		}
		f.expectEmpty()
	}
}

func damages() map[string]func(path string) error {
	return map[string]func(string) error{
		"deleted":           os.Remove,
		"directory deleted": func(path string) error { return os.RemoveAll(filepath.Dir(path)) },
		"truncated":         func(path string) error { return os.Truncate(path, 5) },
		"changed": func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			data[len(data)-1]++
			return os.WriteFile(path, data, 0o600)
		},
	}
}

func TestADamagedCachedBlockIsAMiss(t *testing.T) {
	for name, damage := range damages() {
		for _, level := range []Level{DiskOnly, MemoryAndDisk} {
			t.Run(name+", "+level.String(), func(t *testing.T) {
				f := newFixture(t, unified(1000, 0))
				all := f.task().NewConsumer("all", memory.OnHeap, nil)
				f.must(all.Require(1000))
				f.put(BlockID{}, Policy{Level: level}, noise(0, 100), noise(1, 100))
				all.Close()
				f.must(damage(f.files()[0]))
				f.put(BlockID{}, Policy{Level: DiskOnly}, noise(2, 50))
				f.expect(BlockID{}, noise(2, 50))
				if c := f.store.Counters(); c != (Counters{Hits: 1, Misses: 2, Lost: 1, SentToDisk: c.SentToDisk}) {
					t.Errorf("counters are %+v", c)
				}
				f.store.Remove(Cached, 0)
				f.expectEmpty()
			})
		}
	}
}

func TestOtherDamageIsALostError(t *testing.T) {
	frames := [][]byte{noise(0, 2000), noise(1, 2000)}
	for name, damage := range damages() {
		for _, kind := range []Kind{Shuffle, Checkpoint} {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, unified(1000, 0))
				id := BlockID{Kind: kind, Dataset: 3, Partition: 4}
				f.put(id, Policy{}, frames...)
				f.must(damage(f.files()[0]))
				r, err := f.store.Read(f.task(), id)
				if err == nil {
					err = compareFrames(r, frames)
				}
				if lost, ok := errors.AsType[*LostError](err); !ok || lost.ID != id {
					t.Fatalf("error is %v", err)
				}
				if f.store.Has(id) != (kind == Checkpoint) {
					t.Errorf("Has is %v", f.store.Has(id))
				}
			})
		}
	}
}

func TestCheckpointsInAGivenDirectoryAreWholeAndStay(t *testing.T) {
	f := newFixture(t, unified(1000, 0))
	policy := Policy{Dir: filepath.Join(f.dir, "kept")}
	frames := [][]byte{noise(0, 100_000), noise(1, 10), noise(2, 100_000)}
	f.put(BlockID{Checkpoint, 7, 2}, policy, frames...)
	f.expect(BlockID{Checkpoint, 7, 2}, frames...)
	w := f.create(BlockID{Checkpoint, 7, 3}, policy)
	f.must(w.Append(Frame{Bytes: frames[0]}))
	w.Abort()
	f.must(f.store.Close())
	if files := f.files(); len(files) != 1 || !strings.HasSuffix(files[0], "rdd-7/part-00002") {
		t.Errorf("files are %v", files)
	}
}
