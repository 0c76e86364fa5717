package source

import (
	"io/fs"
	"os"
	"syscall"
)

// stamp is what the file system says of a file.
type stamp struct {
	identity       identity
	size, modified int64
}

// identity stays with a file when it is renamed.
type identity struct{ device, inode uint64 }

func stampOf(info fs.FileInfo) stamp {
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
	if system, ok := info.Sys().(*syscall.Stat_t); ok {
		s.identity = identity{uint64(system.Dev), system.Ino} //nolint:unconvert // Dev is an int32 on macOS
	}
	return s
}

// stampAt returns the stamp of what is at path, or the zero stamp.
func stampAt(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stampOf(info)
}
