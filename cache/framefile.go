package cache

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"syscall"
)

const writeBufferSize = 32 << 10

var errDamaged = errors.New("damaged")

// extent locates a frame in its file.
type extent struct {
	offset int64
	length int
	sum    uint32
}

// frameFile is frames end to end. Their extents and checksums stay in memory, so nothing read
// from the file is trusted.
type frameFile struct {
	path    string
	extents []extent
	size    int64

	// While the file is being written.
	out      *os.File
	buffered *bufio.Writer
	behind   *writeBehind // nil if the caller does the writing
	publish  string       // the name to take once finished, after which the file is never removed
}

func newFrameFile(out *os.File) *frameFile {
	return &frameFile{path: out.Name(), out: out, buffered: bufio.NewWriterSize(out, writeBufferSize)}
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

func (f *frameFile) append(data []byte) (err error) {
	if f.out == nil {
		return errWriterClosed
	}
	f.extents = append(f.extents, extent{f.size, len(data), checksum(data)})
	f.size += int64(len(data))
	if f.behind != nil {
		err = f.behind.write(f.buffered, data)
	} else {
		_, err = f.buffered.Write(data)
	}
	return writeError(err)
}

// finish closes the file for writing. If that fails, the file is removed.
func (f *frameFile) finish() error {
	if f.out == nil {
		return nil
	}
	err := f.behind.wait()
	if err == nil {
		err = f.buffered.Flush()
	}
	if err == nil {
		err = f.out.Close()
	}
	if err == nil && f.publish != "" {
		if err = os.Rename(f.path, f.publish); err == nil {
			f.path = f.publish
		}
	}
	if err != nil {
		f.remove()
	}
	f.out, f.buffered, f.behind = nil, nil, nil
	return writeError(err)
}

// remove ignores errors: what it cannot delete goes with the scratch directory.
func (f *frameFile) remove() {
	if f.out != nil {
		_ = f.behind.wait()
		_ = f.out.Close()
		f.out, f.buffered, f.behind = nil, nil, nil
	}
	if f.path != f.publish {
		_ = os.Remove(f.path)
	}
}

func (f *frameFile) open() (*os.File, error) {
	source, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	size, err := source.Seek(0, io.SeekEnd)
	if err != nil || size != f.size {
		_ = source.Close()
		return nil, fmt.Errorf("%s is %w: it should have %d bytes", f.path, errDamaged, f.size)
	}
	return source, nil
}

func (f *frameFile) readFrame(source *os.File, i int, into []byte) error {
	at := f.extents[i]
	if _, err := source.ReadAt(into, at.offset); err != nil {
		return fmt.Errorf("%s is %w: %w", f.path, errDamaged, err)
	}
	if checksum(into) != at.sum {
		return fmt.Errorf("%s is %w: wrong checksum for the bytes from %d", f.path, errDamaged, at.offset)
	}
	return nil
}

func writeError(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w; free some space, or put scratch files elsewhere with --conf spark.local.dir=DIR", err)
	}
	return err
}

// writeBehind writes one frame in the background while the task computes the next.
type writeBehind struct {
	frame []byte
	done  chan error // non-nil while a write is under way
}

func (b *writeBehind) write(to io.Writer, data []byte) error {
	if err := b.wait(); err != nil {
		return err
	}
	b.frame = append(b.frame[:0], data...)
	frame, done := b.frame, make(chan error, 1)
	b.done = done
	go func() {
		_, err := to.Write(frame)
		done <- err
	}()
	return nil
}

func (b *writeBehind) wait() error {
	if b == nil || b.done == nil {
		return nil
	}
	err := <-b.done
	b.done = nil
	return err
}
