package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/gospark/gospark/rdd/scan"
)

// A Reader reads a File's stored bytes, and fails if they are no longer the same.
type Reader struct {
	ctx    context.Context
	file   *File
	handle *os.File
	seen   stamp // when the fingerprint was last known to fit
}

// Open returns a Reader, which must be closed.
func (f *File) Open(ctx context.Context) (*Reader, error) {
	r := &Reader{ctx: ctx, file: f, seen: f.stamp}
	if f.spool != nil {
		return r, nil
	}
	now, err := r.open(f.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && now.identity != f.identity {
		if moved := f.opener.renames.find(f); moved != "" {
			r.release()
			now, err = r.open(moved)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, f.lost("removed")
	} else if err != nil {
		return nil, fileError(f.name, err)
	}
	if err := r.check(now); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func (r *Reader) open(path string) (stamp, error) {
	if r.handle = r.file.held; r.handle == nil {
		var err error
		// With O_NONBLOCK, a pipe that has taken the file's place cannot hang this.
		if r.handle, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
			return stamp{}, err
		}
	}
	info, err := r.handle.Stat()
	if err != nil {
		r.release()
		return stamp{}, err
	}
	return stampOf(info), nil
}

func (r *Reader) release() {
	if r.handle != nil && r.handle != r.file.held {
		_ = r.handle.Close() // nothing was written
	}
	r.handle = nil
}

func (f *File) lost(how string) error {
	return fmt.Errorf("%s has been %s since it was first read; :refresh reads the files as they are now", f.name, how)
}

// check fails unless the open file, whose stamp is now, still starts with the fixed bytes, as far as their ends show.
func (r *Reader) check(now stamp) error {
	f := r.file
	if now == r.seen {
		return nil
	}
	if now.size < f.size && now.identity == f.identity {
		return f.lost("truncated or rewritten")
	}
	head := make([]byte, min(edgeSize, f.size))
	_, err := r.handle.ReadAt(head, 0)
	var fingerprint uint64
	if err == nil {
		fingerprint, err = r.fingerprint(head)
	}
	if errors.Is(err, io.EOF) || err == nil && fingerprint != f.fingerprint {
		return f.lost("rewritten")
	} else if err != nil {
		return fileError(f.name, err)
	}
	r.seen = now
	return nil
}

// fingerprint returns the checksum of the file's head and of the bytes that end its fixed size.
func (r *Reader) fingerprint(head []byte) (uint64, error) {
	tail := make([]byte, min(edgeSize, r.file.size-int64(len(head))))
	_, err := r.handle.ReadAt(tail, r.file.size-int64(len(tail)))
	return scan.Checksum(head) + 3*scan.Checksum(tail), err
}

// ReadAt implements io.ReaderAt over the fixed bytes.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	n := 0
	for n < len(p) {
		more, err := r.readSome(p[n:], offset+int64(n))
		if n += more; err != nil {
			return n, err
		}
	}
	return n, nil
}

// readSome fills p, or stops at the end of the file or of what a pipe has given so far.
func (r *Reader) readSome(p []byte, offset int64) (int, error) {
	f := r.file
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	if f.spool != nil {
		n, err := f.spool.read(r.ctx, p, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			err = fileError(f.name, err)
		}
		return n, err
	}
	if offset >= f.size {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), f.size-offset)]
	if _, err := r.handle.ReadAt(p, offset); errors.Is(err, io.EOF) {
		return 0, f.lost("truncated or rewritten")
	} else if err != nil {
		return 0, fileError(f.name, err)
	}
	if !f.sameBlocks(p, offset) {
		return 0, f.lost("rewritten")
	}
	return len(p), nil
}

// sameBlocks reports whether the whole blocks in p, read at offset, are as they were on every earlier read.
func (f *File) sameBlocks(p []byte, offset int64) bool {
	for block := (offset + blockSize - 1) / blockSize; ; block++ {
		from, to := block*blockSize-offset, min((block+1)*blockSize, f.size)-offset
		if from >= to || to > int64(len(p)) {
			return true
		}
		sum := scan.Checksum(p[from:to]) | 1
		if !f.sums[block].CompareAndSwap(0, sum) && f.sums[block].Load() != sum {
			return false
		}
	}
}

// Close fails if the file was rewritten while it was being read.
func (r *Reader) Close() error {
	if r.handle == nil {
		return nil
	}
	defer r.release()
	info, err := r.handle.Stat()
	if err != nil {
		return fileError(r.file.name, err)
	}
	return r.check(stampOf(info))
}
