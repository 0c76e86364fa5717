package source

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	blockSize = 64 << 10 // the unit of reading, and of noticing rewritten bytes
	edgeSize  = 4096     // how much of each end of a file goes into its fingerprint
)

// A File is one input, as it was when it was fixed.
type File struct {
	opener *Opener
	name   string
	// The bytes are at path, in held (standard input, redirected), or in spool.
	path  string
	held  *os.File
	spool *spool

	stamp
	stored      coding // of a spool, see the method coding
	magic       string // the first bytes, from which stored was told
	fingerprint uint64
	// sums has each block's checksum, made odd, from when it was first read.
	sums []atomic.Uint64

	lineCounts sync.Mutex // held while the lines of extents are counted
}

// Name returns the file's name, as the user would write it.
func (f *File) Name() string { return f.name }

// Size returns the file's length, as stored.
func (f *File) Size() int64 {
	if f.spool != nil {
		return f.spool.length()
	}
	return f.size
}

// Modified returns when the file was last written.
func (f *File) Modified() time.Time {
	if f.spool != nil {
		return f.spool.created
	}
	return time.Unix(0, f.modified)
}

// Plain reports whether the file's bytes are its text, after a byte-order mark
// of bom bytes. If not, it is compressed or UTF-16, and has no offsets to seek to.
func (f *File) Plain() (bom int, plain bool) {
	c, _ := f.coding(context.Background()) // cannot wait or fail after Prepare
	return c.bom, c.plain()
}

func (f *File) coding(ctx context.Context) (coding, error) {
	if f.spool == nil {
		return f.stored, nil
	}
	var head [edgeSize]byte
	_, err := f.spool.await(ctx, longestMagic)
	n := 0
	if err == nil {
		n, err = f.spool.read(ctx, head[:], 0)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return coding{}, fileError(f.name, err)
	}
	return codingOf(head[:n]), nil
}

func (f *File) sameAs(other *File) bool {
	return f.name == other.name && f.stamp == other.stamp && f.fingerprint == other.fingerprint && f.spool == other.spool
}

// fix records what the file is now.
func (f *File) fix() error {
	if f.spool != nil {
		return nil
	}
	r := &Reader{file: f}
	now, err := r.open(f.path)
	if err != nil {
		return fileError(f.name, err)
	}
	defer r.release()
	f.stamp = now
	buffer := pooled[[readSize]byte](&f.opener.blocks)
	defer f.opener.blocks.Put(buffer)
	head := buffer[:edgeSize]
	n, err := r.handle.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return fileError(f.name, err)
	}
	if f.size == 0 && n > 0 || n < len(head) && int64(n) < f.size {
		// The files of /proc and /sys have no true size, and differ on every read.
		path := f.path
		f.spool, f.size = newSpool(f.opener.config.ScratchDir, func() (io.ReadCloser, error) { return os.Open(path) }), 0
		f.path = ""
		return nil
	}
	n = int(min(int64(n), f.size))
	f.stored, f.magic = codingOf(head[:n]), string(head[:min(n, longestMagic)])
	f.sums = make([]atomic.Uint64, f.size/blockSize+1)
	if f.fingerprint, err = r.fingerprint(head[:n]); err != nil {
		return fileError(f.name, err)
	}
	return nil
}
