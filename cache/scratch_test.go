package cache

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestScratchIsLazyPrivateAndRemoved(t *testing.T) {
	f := newFixture(t, unified(1000, 500))
	entries := func() int {
		list, err := os.ReadDir(f.dir)
		f.must(err)
		return len(list)
	}
	f.put(BlockID{Dataset: 1}, Policy{Level: MemoryAndDisk}, noise(0, 10))
	if entries() != 0 {
		t.Error("a directory was made before any file was needed")
	}
	f.put(BlockID{Dataset: 2}, Policy{Level: DiskOnly}, noise(0, 10))
	file := f.files()[0]
	for _, path := range []string{file, filepath.Dir(file)} {
		info, err := os.Stat(path)
		f.must(err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	f.must(f.store.Close())
	if entries() != 0 {
		t.Error("the directory outlived the store")
	}
}

func TestOnlyAbandonedScratchIsSweptAtStart(t *testing.T) {
	live := newFixture(t, unified(1000, 500))
	live.put(BlockID{}, Policy{Level: DiskOnly}, noise(0, 10))
	live.store.Scratch().sweep.Wait()
	abandoned, unrelated := filepath.Join(live.dir, scratchPrefix+"1"), filepath.Join(live.dir, scratchPrefix+"notes")
	for _, dir := range []string{abandoned, unrelated} {
		live.must(os.Mkdir(dir, 0o700))
		live.must(os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	}
	live.must(os.Symlink(unrelated, filepath.Join(live.dir, scratchPrefix+"2")))

	live.must(newFixture(t, live.manager.Config()).store.Close())
	if _, err := os.Stat(abandoned); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the abandoned directory: %v", err)
	}
	_, err := os.Stat(filepath.Join(unrelated, "file"))
	live.must(err)
	live.expect(BlockID{}, noise(0, 10))
}

func TestSpillsAreCheckedAndEndWithTheirTask(t *testing.T) {
	f := newFixture(t, unified(1000, 500))
	task := f.task()
	spill, err := f.store.Scratch().NewSpill(task)
	f.must(err)
	frames := [][]byte{noise(0, 5), noise(1, 100_000), noise(2, 77)}
	for _, frame := range frames {
		f.must(spill.Append(Frame{Bytes: frame}))
	}
	r, err := spill.Reader()
	f.must(err)
	f.must(compareFrames(r, frames))
	f.must(damages()["changed"](f.files()[0]))
	if lost, ok := errors.AsType[*LostError](compareFrames(r, frames)); !ok || lost.ID.Kind != Spilled {
		t.Errorf("a changed spill gives %v", lost)
	}
	task.End()
	f.expectEmpty()
}

// A limit on file size makes writes fail midway, as a full disk does.
func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	f := newFixture(t, unified(1000, 500))
	var limit syscall.Rlimit
	f.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	defer func() { f.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()

	for _, kind := range []Kind{Cached, Shuffle, Checkpoint} {
		w := f.create(BlockID{Kind: kind}, Policy{Level: MemoryAndDisk})
		err := w.Commit(Frame{Bytes: noise(0, 1<<19)}, Frame{Bytes: noise(1, 1<<20)})
		if !errors.Is(err, syscall.EFBIG) || f.store.Has(BlockID{Kind: kind}) {
			t.Errorf("kind %d: error is %v", kind, err)
		}
		f.expectEmpty()
	}
	if err := writeError(syscall.ENOSPC); !strings.Contains(err.Error(), "spark.local.dir") {
		t.Errorf("a full disk says %q", err)
	}
}
