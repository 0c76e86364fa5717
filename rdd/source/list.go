package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// stdinPath is the path that means standard input.
const stdinPath = "-"

// list returns the files, not yet fixed, that paths name from the directory
// dir. Unless sized, it spares a system call for each and leaves their stamps unknown.
func (o *Opener) list(dir string, paths []string, sized bool) ([]*File, error) {
	if len(paths) == 0 {
		return nil, errors.New("no file was named")
	}
	l := lister{opener: o, dir: dir, sized: sized}
	for _, path := range paths {
		before := len(l.files)
		if err := l.add(path); err != nil {
			return nil, err
		}
		found := l.files[before:]
		if len(found) == 0 {
			return nil, fmt.Errorf("no files match %s", path)
		}
		slices.SortFunc(found, func(a, b *File) int { return strings.Compare(a.name, b.name) })
		l.files = l.files[:before+len(slices.CompactFunc(found, func(a, b *File) bool { return a.name == b.name }))]
	}
	return l.files, nil
}

type lister struct {
	opener *Opener
	dir    string
	sized  bool
	files  []*File
}

func (l *lister) absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return l.dir + "/" + name // not cleaned: ".." after a symbolic link is not lexical
}

func (l *lister) add(path string) error {
	switch {
	case path == "":
		return errors.New("a path is empty")
	case path == stdinPath || path == "/dev/stdin" && l.opener.config.Stdin != nil:
		return l.addStdin()
	}
	name, err := expandHome(path)
	if err != nil {
		return err
	}
	// A name that exists is never a pattern, so brackets in it need no escaping.
	info, err := os.Stat(l.absolute(name))
	switch {
	case err != nil && strings.ContainsAny(name, "*?[{"):
		return l.addGlob(name)
	case err != nil:
		return fileError(path, err)
	case info.IsDir():
		return l.addDirectory(name)
	case info.Mode().IsRegular():
		l.addFile(name, stampOf(info))
	default:
		absolute := l.absolute(name)
		l.addPipe(name, absolute, func() (io.ReadCloser, error) { return os.Open(absolute) })
	}
	return nil
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fileError(path, err)
	}
	return home + path[1:], nil
}

func (l *lister) addFile(name string, stamp stamp) {
	l.files = append(l.files, &File{opener: l.opener, name: name, path: l.absolute(name), stamp: stamp})
}

func (l *lister) addPipe(name, key string, open func() (io.ReadCloser, error)) {
	l.files = append(l.files, &File{opener: l.opener, name: name, spool: l.opener.spoolOf(key, open)})
}

func (l *lister) addStdin() error {
	const name = "standard input"
	stdin := l.opener.config.Stdin
	if stdin == nil {
		return errors.New("standard input holds no data here: it is the terminal or the script")
	}
	// A redirected file needs no spool, unless some of it has been read.
	if file, ok := stdin.(*os.File); ok {
		info, err := file.Stat()
		if offset, seekErr := file.Seek(0, io.SeekCurrent); err == nil && seekErr == nil && offset == 0 && info.Mode().IsRegular() && info.Size() > 0 {
			l.files = append(l.files, &File{opener: l.opener, name: name, held: file, stamp: stampOf(info)})
			return nil
		}
	}
	l.addPipe(name, stdinPath, func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil })
	return nil
}

// isHidden reports whether listings pass over a name, as Spark's do.
func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

func (l *lister) addDirectory(name string) error {
	entries, err := os.ReadDir(l.absolute(name))
	if err != nil {
		return fileError(name, err)
	}
	prefix := strings.TrimRight(name, "/") + "/"
	for _, entry := range entries {
		if !isHidden(entry.Name()) {
			if err := l.addFound(prefix+entry.Name(), entry, entry.IsDir()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFound adds what a listing found, if it is a regular file, or a directory and descend is set.
func (l *lister) addFound(name string, entry fs.DirEntry, descend bool) error {
	if !l.sized && entry.Type().IsRegular() {
		l.addFile(name, stamp{})
		return nil
	}
	info, err := os.Stat(l.absolute(name))
	switch {
	case errors.Is(err, fs.ErrNotExist): // a dangling link
	case err != nil:
		return fileError(name, err)
	case info.IsDir() && descend:
		return l.addDirectory(name)
	case info.Mode().IsRegular():
		l.addFile(name, stampOf(info))
	}
	return nil
}

func (l *lister) addGlob(glob string) error {
	base, rest := "", glob
	for {
		first, after, ok := strings.Cut(rest, "/")
		if info, err := os.Stat(l.absolute(base + first + "/")); !ok || err != nil || !info.IsDir() {
			break
		}
		base, rest = base+first+"/", after
	}
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	if strings.Contains(rest, "**") { // a link to a parent would never end
		options = append(options, doublestar.WithNoFollow())
	}
	err := doublestar.GlobWalk(os.DirFS(l.absolute(base)), strings.TrimSuffix(rest, "/"), func(match string, entry fs.DirEntry) error {
		if match == "." || hidesUnasked(rest, match) {
			return nil
		}
		return l.addFound(base+match, entry, true)
	}, options...)
	if err != nil {
		return fmt.Errorf("%s: %w", glob, err)
	}
	return nil
}

// hidesUnasked reports whether a glob passes over match: like a shell's, it
// skips names that start with a dot, and a final "*" skips what a directory
// does, unless the glob itself has a part that starts that way.
func hidesUnasked(glob, match string) bool {
	listsAll := strings.Trim(filepath.Base(glob), "*") == ""
	for part := range strings.SplitSeq(match, "/") {
		if part != "" && isHidden(part) && (part[0] == '.' || listsAll) && !strings.Contains("/"+glob, "/"+part[:1]) {
			return true
		}
	}
	return false
}

// fileError names the file as the user does, in place of the system call and its path.
func fileError(name string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	} else if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkError.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}
