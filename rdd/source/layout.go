package source

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
)

// Layout is a source's fixed files and partitions, with which another process reads the same bytes.
type Layout struct {
	Files      []FileLayout
	Partitions [][]ExtentLayout
	// Size is what a source that follows the layout gives as its own.
	Size int64
}

// FileLayout is a File as it was when it was fixed.
type FileLayout struct {
	Name, Path         string
	Size, Modified     int64
	Inode, Fingerprint uint64
	Magic, Container   string
}

// ExtentLayout is an Extent of the file with this index.
type ExtentLayout struct {
	File     int
	From, To int64
}

// Layout describes the files, which must have been prepared. Pipes cannot be described.
func (f *Files) Layout() (Layout, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var layout Layout
	index := map[*File]int{}
	for i, file := range f.files {
		if file.path == "" {
			return Layout{}, fmt.Errorf("%s cannot be read by a cluster: save it to a file that the executors can reach", file.name)
		}
		index[file] = i
		layout.Files = append(layout.Files, FileLayout{
			Name: file.name, Path: file.path, Size: file.size, Modified: file.modified,
			Inode: file.identity.inode, Fingerprint: file.fingerprint, Magic: file.magic, Container: file.stored.container,
		})
	}
	for _, extents := range f.extents {
		var partition []ExtentLayout
		for _, e := range extents {
			partition = append(partition, ExtentLayout{index[e.file], e.From, e.To})
		}
		layout.Partitions = append(layout.Partitions, partition)
	}
	return layout, nil
}

// Follow makes the sources that are defined from now on have this layout, whatever paths they name.
func (o *Opener) Follow(layout Layout) { o.followed = &layout }

func (l *Layout) files(o *Opener, splittable bool) *Files {
	f := &Files{opener: o, splittable: splittable, count: len(l.Partitions), followed: l, extents: make([][]*Extent, len(l.Partitions))}
	devices := map[string]uint64{} // each machine numbers a shared file system in its own way
	for _, described := range l.Files {
		dir := filepath.Dir(described.Path)
		if _, known := devices[dir]; !known {
			if info, err := os.Stat(dir); err == nil {
				devices[dir] = stampOf(info).identity.device
			}
		}
		file := &File{
			opener: o, name: described.Name, path: described.Path, fingerprint: described.Fingerprint,
			stamp:  stamp{identity{devices[dir], described.Inode}, described.Size, described.Modified},
			stored: codingOf([]byte(described.Magic)), sums: make([]atomic.Uint64, described.Size/blockSize+1),
		}
		file.stored.container = described.Container
		f.files = append(f.files, file)
	}
	last := make([]*Extent, len(f.files))
	for partition, extents := range l.Partitions {
		for _, e := range extents {
			last[e.File] = &Extent{From: e.From, To: e.To, file: f.files[e.File], previous: last[e.File]}
			f.extents[partition] = append(f.extents[partition], last[e.File])
		}
	}
	return f
}
