package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// replaceable returns what is at the target, or nil, and fails if that must stay.
func (s *Sink) replaceable() (fs.FileInfo, error) {
	existing, err := os.Lstat(s.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fileError(s.name, err)
	case !existing.IsDir() && !existing.Mode().IsRegular():
		return nil, fmt.Errorf("%s exists, and is neither a file nor a directory", s.name)
	}
	doomed, foreign := map[identity]bool{stampOf(existing).identity: true}, ""
	if existing.IsDir() {
		entries, err := os.ReadDir(s.target)
		if err != nil {
			return nil, fileError(s.name, err)
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || !info.Mode().IsRegular() || !isPartName(entry.Name()) {
				foreign = entry.Name()
				continue
			}
			doomed[stampOf(info).identity] = true
		}
	}
	for _, input := range s.options.Inputs {
		if doomed[stampAt(input).identity] {
			return nil, fmt.Errorf("%s is an input of this job, so it is not replaced; save under another name", s.name)
		}
	}
	switch {
	case foreign != "":
		return nil, fmt.Errorf("%s already exists and holds %s, which no save wrote, so it is not replaced; save under another name", s.name, foreign)
	case !s.options.Overwrite:
		return nil, s.exists()
	}
	return existing, nil
}

// ErrExists is wrapped by the error of a save that SaveOptions.Overwrite would have allowed.
var ErrExists = errors.New("already exists")

func (s *Sink) exists() error { return fmt.Errorf("%s %w", s.name, ErrExists) }

const successName = "_SUCCESS"

// isPartName reports whether a save, ours or Spark's, gives its files such a name.
func isPartName(name string) bool {
	if checked, ok := strings.CutSuffix(name, ".crc"); ok {
		name = strings.TrimPrefix(checked, ".")
	}
	number, ok := strings.CutPrefix(name, "part-")
	return name == successName || ok && len(number)-len(strings.TrimLeft(number, "0123456789")) >= 5
}

// renameToNew renames from to a name that must not exist.
func renameToNew(from, to string) error {
	if err := renameAtomically(from, to, renameNoReplace); !unsupported(err) {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

const asideSuffix = ".old"

// swap exchanges two names: in one step, where the file system can.
func swap(a, b string) error {
	if err := renameAtomically(a, b, renameExchange); !unsupported(err) {
		return err
	}
	aside := a + asideSuffix
	if err := os.Rename(b, aside); err != nil {
		return err
	}
	if err := os.Rename(a, b); err != nil {
		return errors.Join(err, os.Rename(aside, b))
	}
	return os.Rename(aside, a)
}

func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}
