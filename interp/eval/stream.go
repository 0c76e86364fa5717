package eval

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/gospark/gospark/interp/value"
)

// stream is the user's standard output or standard error.
type stream struct {
	mu     sync.Mutex
	target io.Writer

	// Code that names os.Stdout needs a real file. Unless target is one, it gets a pipe that is emptied into target.
	file     *os.File // the user's variable
	original *os.File
	pipe     *os.File // the end to read
	buffer   []byte
}

func newStream(target io.Writer) *stream {
	if target == nil {
		target = io.Discard
	}
	return &stream{target: target}
}

// Flush returns once all that the user's code has printed has reached Stdout and Stderr.
func (m *Machine) Flush() {
	m.stdout.flush()
	m.stderr.flush()
}

func (s *stream) Write(p []byte) (int, error) {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != s.original { // the user has assigned to os.Stdout
		return s.file.Write(p)
	}
	return s.target.Write(p)
}

// asFile returns the session's os.Stdout or os.Stderr.
func (s *stream) asFile() **os.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.original != nil {
		return &s.file
	}
	if s.original, _ = s.target.(*os.File); s.original == nil {
		var err error
		if s.pipe, s.original, err = os.Pipe(); err != nil {
			panic(&value.LimitError{Reason: err.Error()})
		}
		s.buffer = make([]byte, 32<<10)
		if conn, err := s.pipe.SyscallConn(); err == nil {
			go conn.Read(s.drain) //nolint:errcheck // it ends, with an error, when the pipe is closed
		}
	}
	s.file = s.original
	return &s.file
}

// drain passes on what the pipe holds now, and reports whether it has ended.
func (s *stream) drain(fd uintptr) (ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		n, err := syscall.Read(int(fd), s.buffer)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			return !errors.Is(err, syscall.EAGAIN)
		}
		_, _ = s.target.Write(s.buffer[:n]) // whoever wrote this has already been told that it worked
	}
}

// flush returns once all that was written to the file has reached the target.
func (s *stream) flush() {
	s.mu.Lock()
	pipe := s.pipe
	s.mu.Unlock()
	if pipe == nil {
		return
	}
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { s.drain(fd) }) // fails only once the pipe is closed
	}
}

func (s *stream) close() {
	s.mu.Lock()
	pipe, original := s.pipe, s.original
	s.mu.Unlock()
	if pipe != nil {
		_, _ = original.Close(), pipe.Close() // nothing is left to lose
	}
}
