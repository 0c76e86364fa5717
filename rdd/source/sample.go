package source

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// A Run is some consecutive lines of a file.
type Run struct {
	File     string
	Modified time.Time
	// Head says that the lines are the file's first.
	Head  bool
	Lines []string
}

// Sample returns about size bytes of whole lines from across the files that
// paths name, in order, in a time that does not depend on their length. Small
// input is returned whole. Of a pipe or a compressed file, only the start is seen.
func (o *Opener) Sample(ctx context.Context, size int, paths ...string) ([]Run, error) {
	const fewFiles, manyFiles, runsPerFile = 8, 128, 32
	files, err := o.Spread(fewFiles, paths...)
	if len(files) == fewFiles && !slices.ContainsFunc(files, func(f *File) bool { return f.size > int64(size/manyFiles) || !f.stored.plain() }) {
		files, err = o.Spread(manyFiles, paths...)
	}
	if err != nil {
		return nil, err
	}
	var runs []Run
	for _, file := range files {
		share := int64(size / len(files))
		extents := []*Extent{{file: file, To: math.MaxInt64}}
		if file.stored.plain() && file.size > share {
			// A quarter comes from the head, where a header and the first rows to show are; the last run ends the file.
			head, length := share/4, max(share*3/4/runsPerFile, 1)
			extents[0].To = head
			for run := range int64(runsPerFile) {
				to := head + (file.size-head)*(run+1)/runsPerFile
				extents = append(extents, &Extent{file: file, From: max(to-length, extents[run].To), To: to})
			}
		}
		for _, e := range extents {
			lines, err := e.sample(ctx, share)
			if err != nil {
				return nil, err
			}
			if len(lines) > 0 {
				runs = append(runs, Run{File: file.name, Modified: file.Modified(), Head: e.From == 0, Lines: lines})
			}
		}
	}
	return runs, nil
}

// Spread returns up to most of the files that paths name, leaving out empty ones. An eighth
// are the first files, which give the first records, and the rest are from across the list.
func (o *Opener) Spread(most int, paths ...string) (files []*File, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	all, err := o.list(dir, paths, false)
	if err != nil {
		return nil, err
	}
	for i, next := 0, 0; i < most; i++ {
		if i >= most/8 {
			next = max(next, i*(len(all)-1)/(most-1))
		}
		for ; next < len(all) && len(files) <= i; next++ {
			if err := all[next].fix(); err != nil {
				return nil, err
			}
			if all[next].size > 0 || all[next].spool != nil {
				files = append(files, all[next])
			}
		}
	}
	return files, nil
}

// sample returns copies of the extent's lines, until they take size bytes.
func (e *Extent) sample(ctx context.Context, size int64) (sample []string, err error) {
	err = e.withLines(ctx, nil, func(r *lineReader) error {
		for size > 0 {
			lines, _, err := r.next()
			if len(lines) == 0 {
				return err
			}
			for i := 0; i < len(lines) && size > 0; i++ {
				sample = append(sample, strings.Clone(lines[i]))
				size -= int64(len(lines[i])) + 1
			}
		}
		return nil
	})
	return sample, err
}
