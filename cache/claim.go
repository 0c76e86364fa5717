package cache

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Claim calls create, which makes and opens a file or directory of a new name, and locks that
// for as long as it stays open. The lock is how RemoveAbandoned tells that its owner lives.
func Claim(create func() (*os.File, error)) (*os.File, error) {
	for {
		file, err := create()
		if err != nil {
			return nil, err
		}
		// Where locks do not work, nobody can take one to sweep either.
		_ = unix.Flock(int(file.Fd()), unix.LOCK_EX)
		if _, err := os.Lstat(file.Name()); !errors.Is(err, os.ErrNotExist) {
			return file, nil
		}
		_ = file.Close() // another process swept it away before it was locked
	}
}

// ClaimDirectory is Claim for a directory, which mkdir makes and names.
func ClaimDirectory(mkdir func() (string, error)) (*os.File, error) {
	return Claim(func() (*os.File, error) {
		for {
			path, err := mkdir()
			if err != nil {
				return nil, err
			}
			if dir, err := openToLock(path); !errors.Is(err, os.ErrNotExist) {
				return dir, err
			}
		}
	})
}

// RemoveAbandoned deletes this user's files and directories in parent that have one of our names and that no process has claimed.
func RemoveAbandoned(parent string, ours func(name string) bool) {
	dir, err := os.Open(parent)
	if err != nil {
		return // there is nothing to clean
	}
	names, _ := dir.Readdirnames(0)
	_ = dir.Close()
	for _, name := range names {
		if !ours(name) {
			continue
		}
		file, err := openToLock(parent + string(filepath.Separator) + name) // Join would misread "link/.."
		if err != nil {
			continue
		}
		var stat unix.Stat_t
		fd := int(file.Fd())
		if unix.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Getuid() && unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = os.RemoveAll(file.Name())
		}
		_ = file.Close()
	}
}

func openToLock(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}
