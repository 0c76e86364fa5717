package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

const scratchPrefix = "gospark-scratch-"

var errScratchClosed = errors.New("the scratch directory has been closed")

// Scratch is a private directory, created when the first file is needed. Its owner
// claims it, so that a later process can remove the directory of a killed one.
type Scratch struct {
	parent  string
	sweep   sync.WaitGroup
	buffers sync.Pool

	mu          sync.Mutex
	dir         *os.File // nil until needed
	closed      bool
	checkpoints map[string]string // this store's own directory in each checkpoint directory
}

func newScratch(parent string) *Scratch {
	s := &Scratch{parent: cmp.Or(parent, os.TempDir()), checkpoints: map[string]string{}}
	if absolute, err := filepath.Abs(s.parent); err == nil {
		s.parent = absolute // the session may change its working directory
	}
	s.sweep.Go(func() { RemoveAbandoned(s.parent, isScratchName) })
	return s
}

func isScratchName(name string) bool {
	suffix, ours := strings.CutPrefix(name, scratchPrefix)
	_, err := strconv.ParseUint(suffix, 10, 64)
	return ours && err == nil
}

// Dir returns the scratch directory, making one if there is none or it has been deleted.
func (s *Scratch) Dir() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", errScratchClosed
	}
	if s.dir == nil || !stillThere(s.dir) {
		if s.dir != nil {
			_ = s.dir.Close()
			s.dir = nil
		}
		if err := os.MkdirAll(s.parent, 0o700); err != nil {
			return "", err
		}
		var err error
		if s.dir, err = ClaimDirectory(func() (string, error) { return os.MkdirTemp(s.parent, scratchPrefix) }); err != nil {
			return "", err
		}
	}
	return s.dir.Name(), nil
}

func stillThere(dir *os.File) bool {
	held, heldErr := dir.Stat()
	named, namedErr := os.Lstat(dir.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

func (s *Scratch) close() error {
	s.sweep.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	dir := s.dir
	s.dir, s.closed = nil, true
	if dir == nil {
		return nil
	}
	return errors.Join(os.RemoveAll(dir.Name()), dir.Close())
}

func (s *Scratch) create() (*frameFile, error) {
	dir, err := s.Dir()
	var out *os.File
	if err == nil {
		out, err = os.CreateTemp(dir, "frames-")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create a scratch file: %w; choose another place with --conf spark.local.dir=DIR", err)
	}
	return newFrameFile(out), nil
}

// writeAll starts a file with frames that are in memory.
func (s *Scratch) writeAll(frames []storedFrame) (*frameFile, error) {
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	for _, frame := range frames {
		if err := file.append(frame.bytes); err != nil {
			file.remove()
			return nil, err
		}
	}
	return file, nil
}

// createCheckpoint starts a file that is written in the background. In a directory of the
// user's it gets its final name only when it is complete.
func (s *Scratch) createCheckpoint(userDir string, id BlockID) (*frameFile, error) {
	if userDir == "" {
		file, err := s.create()
		if err == nil {
			file.behind = &writeBehind{}
		}
		return file, err
	}
	dir, err := s.checkpointDirectory(userDir, id.Dataset)
	var out *os.File
	if err == nil {
		out, err = os.CreateTemp(dir, ".attempt-")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write a checkpoint: %w", err)
	}
	file := newFrameFile(out)
	file.behind = &writeBehind{}
	file.publish = filepath.Join(dir, fmt.Sprintf("part-%05d", id.Partition))
	return file, nil
}

func (s *Scratch) checkpointDirectory(userDir string, datasetID int) (string, error) {
	userDir, err := filepath.Abs(userDir)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.checkpoints[userDir]
	if own == "" {
		if err := os.MkdirAll(userDir, 0o777); err != nil {
			return "", err
		}
		if own, err = os.MkdirTemp(userDir, "gospark-checkpoint-"); err != nil {
			return "", err
		}
		s.checkpoints[userDir] = own
	}
	dir := filepath.Join(own, fmt.Sprintf("rdd-%d", datasetID))
	return dir, os.MkdirAll(dir, 0o700)
}

// buffer holds one frame on its way from disk or through the compressor.
type buffer struct{ bytes []byte }

// resize returns n aligned bytes, with room to spare since a block's frames are of a size.
func (b *buffer) resize(n int) []byte {
	if cap(b.bytes) < n {
		b.bytes = make([]byte, (n+n/8+7)&^7)
	}
	return b.bytes[:n]
}

func (s *Scratch) borrowBuffer() *buffer {
	if b, ok := s.buffers.Get().(*buffer); ok {
		return b
	}
	return &buffer{}
}

func (s *Scratch) returnBuffer(b *buffer) {
	if b != nil {
		s.buffers.Put(b)
	}
}
