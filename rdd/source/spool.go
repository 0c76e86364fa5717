package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// spoolAhead is how far a spool runs ahead of its readers, so that Take ends on a pipe that does not.
const spoolAhead = 16 << 20

// A spool keeps what a pipe has given, so that it can be read again. Its file
// has no name, so it can be neither lost nor left behind.
type spool struct {
	scratchDir func() (string, error)
	open       func() (io.ReadCloser, error)
	created    time.Time

	mu      sync.Mutex
	file    *os.File
	size    int64
	wanted  int64
	started bool
	err     error         // what ended the copying: io.EOF if all is well
	changed chan struct{} // closed and replaced when size, wanted or err changes
}

func newSpool(scratchDir func() (string, error), open func() (io.ReadCloser, error)) *spool {
	if scratchDir == nil {
		scratchDir = func() (string, error) { return os.TempDir(), nil }
	}
	return &spool{scratchDir: scratchDir, open: open, created: time.Now(), changed: make(chan struct{})}
}

func (o *Opener) spoolOf(path string, open func() (io.ReadCloser, error)) *spool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.spools[path] == nil {
		o.spools[path] = newSpool(o.config.ScratchDir, open)
	}
	return o.spools[path]
}

func (s *spool) length() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

func (s *spool) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait lets go of the lock until something changes.
func (s *spool) wait(ctx context.Context) error {
	changed := s.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await waits until the spool has n bytes or the pipe has ended, and returns the spool's size.
func (s *spool) await(ctx context.Context, n int64) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.started && s.err == nil {
		var err error
		if s.file, err = s.create(); err != nil {
			return 0, fmt.Errorf("cannot keep a copy of it: %w", err)
		}
		s.started = true
		go s.fill()
	}
	for s.err == nil {
		if n > s.wanted {
			s.wanted = n
			s.announce()
		}
		if s.size >= n {
			break
		}
		if err := s.wait(ctx); err != nil {
			s.wanted = s.size // an interrupted job must not go on filling the disk
			s.announce()
			return 0, err
		}
	}
	if s.size < n && !errors.Is(s.err, io.EOF) {
		return 0, s.err
	}
	return s.size, nil
}

func (s *spool) create() (*os.File, error) {
	dir, err := s.scratchDir()
	if err != nil {
		return nil, err
	}
	return createUnnamed(dir)
}

// createUnnamed makes a file in dir that vanishes when it is closed, or when the process dies.
func createUnnamed(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".gospark-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// fill copies the pipe to the file. It has its own goroutine because a read from a pipe cannot be interrupted.
func (s *spool) fill() {
	pipe, err := s.open()
	if err == nil {
		defer pipe.Close() //nolint:errcheck // only read
	}
	buffer := make([]byte, readSize)
	for n := 0; s.advance(n, err); {
		n, err = pipe.Read(buffer)
		if _, writeErr := s.file.Write(buffer[:n]); writeErr != nil {
			n, err = 0, fileError("cannot keep a copy of it", writeErr)
		}
	}
}

// advance publishes n more bytes and any error, waits until more are wanted, and reports whether to go on.
func (s *spool) advance(n int, err error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.size, s.err = s.size+int64(n), err
		s.announce()
	}
	for s.err == nil && s.size-spoolAhead >= s.wanted {
		_ = s.wait(context.Background())
	}
	return s.err == nil
}

// read reads what there is at offset, waiting for at least one byte.
func (s *spool) read(ctx context.Context, p []byte, offset int64) (int, error) {
	size, err := s.await(ctx, offset+1)
	if err != nil {
		return 0, err
	}
	if offset >= size {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(p[:min(int64(len(p)), size-offset)], offset)
	if errors.Is(err, io.EOF) {
		err = errSpoolLost
	}
	return n, err
}

var errSpoolLost = errors.New("the copy that was kept of it is gone")

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size, s.err = 0, errSpoolLost
	s.announce()
	if s.file != nil {
		_ = s.file.Close() // its bytes are no longer wanted
	}
}
