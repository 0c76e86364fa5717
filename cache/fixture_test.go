package cache

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"unsafe"

	"github.com/gospark/gospark/memory"
)

// unified is a manager of total bytes, of which region is protected storage.
func unified(total, region int64) memory.Config {
	c := memory.NewConfig(total, 2)
	c.Reserved, c.Fraction, c.StorageFraction = 0, 1, float64(region)/float64(total)
	c.UnrollThreshold = 100
	return c
}

// static is a static manager with pools of these sizes.
func static(storage, execution int64) memory.Config {
	c := memory.NewConfig(32*memory.MiB, 2)
	c.Static, c.StaticStorageSafety, c.StaticExecutionSafety = true, 1, 1
	c.StaticStorageFraction = float64(storage) / float64(c.Budget)
	c.StaticExecutionFraction = float64(execution) / float64(c.Budget)
	return c
}

func withOffHeap(c memory.Config, size int64) memory.Config {
	c.OffHeapEnabled, c.OffHeapSize = true, size
	return c
}

type fixture struct {
	*testing.T
	manager *memory.Manager
	store   *Store
	dir     string
}

func newFixture(t *testing.T, config memory.Config) *fixture {
	if config.LocalDir == "" {
		config.LocalDir = t.TempDir()
	}
	manager, err := memory.NewManager(config)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t, manager, NewStore(manager), config.LocalDir}
	t.Cleanup(func() { f.must(f.store.Close()) })
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) task() *memory.Task {
	task := f.manager.NewTask(f.Context())
	f.Cleanup(func() { task.End() })
	return task
}

// create opens a block that must be missing.
func (f *fixture) create(id BlockID, policy Policy) *Writer {
	f.Helper()
	_, w, err := f.store.Open(f.task(), id, policy)
	if w == nil {
		f.Fatalf("%v: no writer; error %v", id, err)
	}
	return w
}

func (f *fixture) put(id BlockID, policy Policy, frames ...[]byte) {
	f.Helper()
	w := f.create(id, policy)
	for _, frame := range frames {
		f.must(w.Append(Frame{Bytes: frame}))
	}
	f.must(w.Commit())
}

// expect reads a block, which must consist of these frames.
func (f *fixture) expect(id BlockID, frames ...[]byte) {
	f.Helper()
	r, err := f.store.Read(f.task(), id)
	f.must(err)
	defer r.Close()
	f.must(compareFrames(r, frames))
}

func compareFrames(r *Reader, want [][]byte) error {
	if r.Len() != len(want) {
		return errors.New("wrong number of frames")
	}
	for i := range want {
		frame, err := r.Frame(i)
		switch {
		case err != nil:
			return err
		case !bytes.Equal(frame.Bytes, want[i]):
			return errors.New("wrong bytes")
		case len(frame.Bytes) > 0 && uintptr(unsafe.Pointer(&frame.Bytes[0]))%8 != 0:
			return errors.New("misaligned bytes")
		}
	}
	return nil
}

// files lists the files under the fixture's local directory.
func (f *fixture) files() (paths []string) {
	f.must(filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// expectEmpty checks that no memory and no file is held.
func (f *fixture) expectEmpty() {
	f.Helper()
	for _, pool := range f.manager.Pools() {
		if pool.Used != 0 {
			f.Errorf("%s still holds %d bytes", pool.Name, pool.Used)
		}
	}
	if files := f.files(); len(files) > 0 {
		f.Errorf("files are left: %v", files)
	}
}

// noise returns bytes that do not compress.
func noise(seed, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}
