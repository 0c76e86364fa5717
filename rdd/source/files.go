package source

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/gospark/gospark/memory"
)

// watchedFiles is how many of the newest files Changed looks at.
const watchedFiles = 64

// Files is a set of files, shared out between a fixed number of partitions.
type Files struct {
	opener     *Opener
	dir        string // where relative paths start
	paths      []string
	splittable bool
	count      int
	followed   *Layout // on a cluster's worker

	mu      sync.Mutex
	files   []*File
	extents [][]*Extent // by partition; nil until the files are fixed
	newest  []*File
}

// Files finds the files that paths name: each is a file, a directory, a glob or
// "-". If splittable, a large plain file is cut into extents at any byte.
func (o *Opener) Files(splittable bool, paths ...string) (*Files, error) {
	if o.followed != nil {
		return o.followed.files(o, splittable), nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	f := &Files{opener: o, dir: dir, paths: slices.Clone(paths), splittable: splittable}
	if f.files, err = o.list(dir, paths, true); err != nil {
		return nil, err
	}
	for _, file := range f.files {
		// Whether a file is compressed matters to the count only if the file is large.
		if file.size > blockSize || file.size > o.config.SplitSize && o.config.SplitSize > 0 {
			if err := file.fix(); err != nil {
				return nil, err
			}
		}
	}
	f.count = len(f.share(f.files, f.splitSize(f.files)))
	return f, nil
}

// Partitions returns the number of partitions.
func (f *Files) Partitions() int { return f.count }

// List returns the files, in order. They can be read once Prepare has succeeded.
func (f *Files) List() []*File {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.files
}

// Extents returns the parts of files that make up a partition, in order. Prepare must have succeeded.
func (f *Files) Extents(partition int) []*Extent {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.extents[partition]
}

// Size returns the bytes of input, as stored. Pipes are left out.
func (f *Files) Size() int64 {
	if f.followed != nil {
		return f.followed.Size
	}
	var total int64
	for _, file := range f.List() {
		total += file.size
	}
	return total
}

// Paths returns the absolute paths of the files.
func (f *Files) Paths() []string {
	var paths []string
	for _, file := range f.List() {
		if file.held != nil {
			paths = append(paths, fmt.Sprint("/dev/fd/", file.held.Fd()))
		} else if file.path != "" {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// Prepare fixes the files, the first time, and reads any pipes to their ends, so that every file has a size.
func (f *Files) Prepare(ctx context.Context) error {
	if err := f.fixOnce(ctx); err != nil {
		return err
	}
	for _, file := range f.List() {
		if file.spool != nil {
			if _, err := file.spool.await(ctx, math.MaxInt64); err != nil {
				return fileError(file.name, err)
			}
		}
		if _, err := file.coding(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) fixOnce(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.extents != nil {
		return nil
	}
	files, err := f.fixAll(ctx)
	if err == nil {
		f.adopt(files)
	}
	return err
}

// Refresh fixes the files as they are now, if they have been fixed before, and reports whether they differ.
func (f *Files) Refresh(ctx context.Context) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.extents == nil {
		return false, nil
	}
	files, err := f.fixAll(ctx)
	if err != nil || slices.EqualFunc(files, f.files, (*File).sameAs) {
		return false, err
	}
	f.adopt(files)
	return true, nil
}

// fixAll lists the files anew, and fixes them.
func (f *Files) fixAll(ctx context.Context) ([]*File, error) {
	files, err := f.opener.list(f.dir, f.paths, false)
	if err != nil {
		return nil, err
	}
	const leastShare = 256 // files; fewer are not worth a goroutine
	errs := make([]error, min(runtime.GOMAXPROCS(0), len(files)/leastShare+1))
	fixShare := func(i int) {
		for _, file := range files[i*len(files)/len(errs) : (i+1)*len(files)/len(errs)] {
			if errs[i] = ctx.Err(); errs[i] == nil {
				errs[i] = file.fix()
			}
			if errs[i] != nil {
				return
			}
		}
	}
	var workers sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		workers.Go(func() { fixShare(i) })
	}
	fixShare(0)
	workers.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	return files, nil
}

// adopt shares fixed files out between the partitions, however they have changed since those were counted.
func (f *Files) adopt(files []*File) {
	split := f.splitSize(files)
	extents := f.share(files, split)
	for len(extents) > f.count && split < math.MaxInt64/2 {
		split += split/8 + 1
		extents = f.share(files, split)
	}
	if len(extents) > f.count { // a file has become a pipe
		extents[f.count-1] = slices.Concat(extents[f.count-1:]...)
	}
	f.files, f.extents = files, make([][]*Extent, f.count)
	copy(f.extents, extents)
	f.newest = slices.SortedStableFunc(slices.Values(files), func(a, b *File) int { return b.Modified().Compare(a.Modified()) })
	f.newest = slices.Clone(f.newest[:min(len(files), watchedFiles)])
}

// Changed says how the most recently written files differ from their fixed bytes, or returns "".
func (f *Files) Changed() string {
	f.mu.Lock()
	newest := f.newest
	f.mu.Unlock()
	for _, file := range newest {
		if file.path == "" {
			continue
		}
		info, err := os.Stat(file.path)
		if errors.Is(err, os.ErrNotExist) {
			return file.name + " has been moved or removed since it was first read"
		} else if err != nil {
			continue
		}
		switch now := stampOf(info); {
		case now.identity != file.identity:
			return file.name + " has been rotated since it was first read; :refresh reads the new file"
		case now.size > file.size:
			return fmt.Sprintf("%s has grown by %s since it was first read; :refresh takes that in", file.name, memory.FormatSize(now.size-file.size))
		case now != file.stamp && file.spool == nil:
			return file.name + " has changed since it was first read; :refresh reads it anew"
		}
	}
	return ""
}
