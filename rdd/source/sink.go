package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// SaveOptions describe one save.
type SaveOptions struct {
	// Partitions is how many parts there are. Each must be written and closed before Commit.
	Partitions int
	// Header starts the one file, or each file of a directory.
	Header []byte
	// Extension ends the names of a directory's parts: ".csv".
	Extension string
	// Overwrite allows replacing a file, or a directory of parts, unless that is or holds one of Inputs.
	Overwrite bool
	Inputs    []string
}

// A Sink writes a save under a hidden name beside its target, and renames it when it is whole.
type Sink struct {
	options      SaveOptions
	name         string // as the user wrote it
	target, temp string
	claim        *os.File                                // keeps other saves from removing temp
	compress     func(io.Writer) (io.WriteCloser, error) // nil if the name asks for none
	single       *orderedFile                            // nil for a directory
	closed       atomic.Int64                            // parts
	done         bool
}

// SavesOneFile reports whether a save to path makes one file, since its name has an extension, or else a directory of parts.
func SavesOneFile(path string) bool {
	_, base := filepath.Split(path)
	return len(filepath.Ext(strings.TrimLeft(base, "."))) > 1
}

// NewSink starts a save to path, or says why that may not be written. The caller must defer Abort.
func NewSink(path string, options SaveOptions) (*Sink, error) {
	target, err := expandHome(path)
	if err != nil {
		return nil, err
	}
	if target = strings.TrimRight(target, "/"); target == "" || target == stdinPath || strings.Contains(target, "://") {
		return nil, fmt.Errorf("cannot save to %q: it is not the name of a file or a directory", path)
	}
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	s := &Sink{options: options, name: path, target: target}
	existing, err := s.replaceable()
	if err != nil {
		return nil, err
	}
	if SavesOneFile(path) {
		if s.compress, err = compressorFor(path); err != nil {
			return nil, err
		}
	}
	dir, _ := filepath.Split(target)
	if dir == "" {
		dir = "./"
	}
	if err := s.start(dir, existing); err != nil {
		s.Abort()
		return nil, fileError(path, err)
	}
	return s, nil
}

func (s *Sink) start(dir string, existing fs.FileInfo) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	oneFile := SavesOneFile(s.name)
	if err := s.createHidden(dir, oneFile); err != nil {
		return err
	}
	if existing != nil && existing.IsDir() != oneFile { // what was private stays so
		if err := os.Chmod(s.temp, existing.Mode().Perm()); err != nil {
			return err
		}
	}
	if !oneFile {
		return nil
	}
	if s.compress == nil {
		_, err := s.single.file.Write(s.options.Header)
		return err
	}
	// Even with no header, this makes an empty save a valid archive.
	w, err := s.compress(s.single.file)
	if err != nil {
		return err
	}
	_, err = w.Write(s.options.Header)
	return errors.Join(err, w.Close())
}

func createNew(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Part returns the writer of one partition. Different parts may be written at once, and in any order.
func (s *Sink) Part(partition int) (io.WriteCloser, error) {
	if s.single != nil {
		return &part{sink: s, stored: s.single.part(partition)}, nil
	}
	digits := max(5, len(fmt.Sprint(s.options.Partitions-1))) // so that the names sort in order
	file, err := createNew(fmt.Sprintf("%s/part-%0*d%s", s.temp, digits, partition, s.options.Extension))
	if err != nil {
		return nil, fileError(s.name, err)
	}
	if _, err := file.Write(s.options.Header); err != nil {
		_ = file.Close() // the save has failed already
		return nil, fileError(s.name, err)
	}
	return &part{sink: s, stored: file}, nil
}

// part compresses a partition, if need be, and names the target in errors.
type part struct {
	sink       *Sink
	stored     io.WriteCloser
	compressor io.WriteCloser // made on the first write
	err        error
}

func (p *part) Write(data []byte) (n int, err error) {
	if p.err != nil || len(data) == 0 {
		return 0, p.err
	}
	w := p.stored
	if p.sink.compress != nil {
		if p.compressor == nil {
			p.compressor, err = p.sink.compress(p.stored)
		}
		w = p.compressor
	}
	if err == nil {
		n, err = w.Write(data)
	}
	return n, p.fail(err)
}

// fail keeps and returns the first error.
func (p *part) fail(err error) error {
	if p.err == nil && err != nil {
		p.err = fileError(p.sink.name, err)
	}
	return p.err
}

func (p *part) Close() error {
	if p.stored == nil {
		return p.err
	}
	if p.compressor != nil && p.err == nil {
		_ = p.fail(p.compressor.Close())
	}
	if file, ok := p.stored.(*os.File); ok && p.err == nil {
		_ = p.fail(p.sink.syncIfReplacing(file))
	}
	if p.fail(p.stored.Close()) == nil {
		p.sink.closed.Add(1)
	}
	p.stored = nil
	return p.err
}

// syncIfReplacing waits for the disk only where a power cut could otherwise lose what was there before.
func (s *Sink) syncIfReplacing(file *os.File) error {
	if _, err := os.Lstat(s.target); err != nil {
		return nil
	}
	return file.Sync()
}

// Commit puts the finished save at its target, in one step.
func (s *Sink) Commit() error {
	if closed := s.closed.Load(); closed != int64(s.options.Partitions) {
		return fmt.Errorf("%s: only %d of its %d parts were written", s.name, closed, s.options.Partitions)
	}
	existing, err := s.replaceable()
	if err != nil {
		return err
	}
	if s.single != nil {
		err = errors.Join(s.syncIfReplacing(s.single.file), s.single.close())
	} else {
		err = os.WriteFile(s.temp+"/"+successName, nil, 0o666)
	}
	switch {
	case err != nil:
	case existing == nil:
		err = renameToNew(s.temp, s.target)
	case s.single != nil && !existing.IsDir():
		err = os.Rename(s.temp, s.target)
	default:
		if err = swap(s.temp, s.target); err == nil {
			err = os.RemoveAll(s.temp)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return s.exists()
	} else if err != nil {
		return fileError(s.name, err)
	}
	s.done = true
	_ = s.claim.Close() // it holds only the lock
	return nil
}

// Abort removes what was written, unless Commit has succeeded. No part may still be being written.
func (s *Sink) Abort() {
	if s.done {
		return
	}
	s.done = true
	// The failure that led here is the one to report.
	if s.single != nil {
		_ = s.single.close()
	}
	if s.claim != nil {
		_ = os.RemoveAll(s.temp)
		_ = s.claim.Close()
	}
}
