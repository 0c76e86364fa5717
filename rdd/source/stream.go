package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gospark/gospark/rdd/column"
)

const (
	readSize = 2 * blockSize // small enough to be parsed while it is still in the second-level cache

	// A file is a compression bomb once it has inflated to more than bombSize, and to bombRatio times what was read of it.
	bombSize  = 1 << 30
	bombRatio = 1000
)

// A Stream is the text of a file: inflated, in UTF-8, and without a byte-order mark. Its errors name the file.
type Stream struct {
	io.Reader
	stored storedReader
	frees  []func()
}

// Stream returns the file's text from the offset from to its end; from must be
// 0 unless the file is Plain. The stored bytes that are read between from and
// to count towards report, which may be nil. It reads fastest into 128 KiB or more.
func (f *File) Stream(ctx context.Context, from, to int64, report *column.Report) (*Stream, error) {
	c, err := f.coding(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	s := &Stream{stored: storedReader{reader: reader, offset: max(from, int64(c.bom)), counted: from, to: to, report: report}}
	if s.Reader = &s.stored; !c.plain() {
		s.stored.to = math.MaxInt64
		if err := s.decode(c); err != nil {
			_ = s.Close()
			return nil, err
		}
	}
	return s, nil
}

// decode wraps the stream, which starts with the coding c, in whatever turns it into text.
func (s *Stream) decode(c coding) error {
	file := s.stored.reader.file
	const deepest = 2 // rotation sometimes compresses a file twice
	for depth := 0; c.compression != nil; depth++ {
		if depth == deepest {
			return fmt.Errorf("%s is compressed more than twice over", file.name)
		}
		inflater := &inflater{stored: &s.stored, format: c.compression.name}
		inflated, free, err := c.compression.open(file.opener, bufio.NewReaderSize(s.Reader, blockSize))
		if err != nil {
			return inflater.explain(err)
		}
		inflater.inflated, s.frees = inflated, append(s.frees, free)
		buffered := bufio.NewReader(inflater)
		head, _ := buffered.Peek(512) // the inflater keeps any error for the next read
		c = codingOf(head)
		_, _ = buffered.Discard(c.bom)
		s.Reader = buffered
	}
	if c.container != "" {
		return fmt.Errorf("%s is %s", file.name, c.container)
	}
	if c.charset != nil {
		s.Reader = c.charset.NewDecoder().Reader(s.Reader)
	}
	if file.spool != nil || file.size > blockSize {
		ctx, cancel := context.WithCancel(s.stored.reader.ctx)
		s.stored.reader.ctx = ctx
		ahead := readAhead(ctx, s.Reader, file.opener)
		s.Reader, s.frees = ahead, append(s.frees, ahead.wait, cancel)
	}
	return nil
}

// ReadMore appends the next read to text, which lies in buffer, and reports whether the stream has ended.
// To make room it moves text to the front of buffer, which it grows if need be.
func (s *Stream) ReadMore(buffer *[]byte, text []byte) (_ []byte, ended bool, err error) {
	if cap(text)-len(text) < readSize {
		const alignment = 4096 // the kernel copies fastest to an aligned address
		end := (len(text) + alignment - 1) / alignment * alignment
		if len(*buffer) < end+readSize {
			*buffer = make([]byte, max(end, min(2*end, MaxRecord))+readSize+2*alignment)
		}
		moved := (*buffer)[end-len(text) : end]
		copy(moved, text)
		text = moved
	}
	n, err := s.Read(text[len(text) : len(text)+readSize])
	if ended = errors.Is(err, io.EOF); ended {
		err = nil
	}
	return text[:len(text)+n], ended, err
}

// Close fails if the file was rewritten while it was being read.
func (s *Stream) Close() error {
	for _, free := range slices.Backward(s.frees) {
		free()
	}
	s.frees = nil
	if s.stored.block != nil {
		s.stored.reader.file.opener.blocks.Put(s.stored.block)
		s.stored.block = nil
	}
	return s.stored.reader.Close()
}

// storedReader reads a file's stored bytes in whole blocks, so that each is checked against earlier reads.
type storedReader struct {
	reader      *Reader
	offset      int64 // of the next byte to return
	counted, to int64 // the bytes before counted have been reported, and those from to on are not to be
	report      *column.Report
	block       *[readSize]byte
	spare       []byte // the part of block that starts at offset
	err         error
}

func (s *storedReader) Read(p []byte) (n int, err error) {
	switch {
	case len(s.spare) > 0:
	case s.offset%blockSize == 0 && len(p) >= blockSize:
		// Past to, little more is likely to be wanted.
		n, err = s.reader.readSome(p[:min(int64(len(p)), max(s.to-s.offset, blockSize))/blockSize*blockSize], s.offset)
	case s.reader.file.spool != nil:
		n, err = s.reader.readSome(p, s.offset)
	default:
		if s.block == nil {
			s.block = pooled[[readSize]byte](&s.reader.file.opener.blocks)
		}
		skip := int(s.offset % blockSize)
		if n, err = s.reader.readSome(s.block[:blockSize], s.offset-int64(skip)); n > skip {
			s.spare = s.block[skip:n]
		} else if n = 0; err == nil {
			err = io.EOF
		}
	}
	if len(s.spare) > 0 {
		n = copy(p, s.spare)
		s.spare = s.spare[n:]
	}
	s.offset += int64(n)
	if reached := min(s.offset, s.to); reached > s.counted && s.report != nil {
		s.report.Read(reached - s.counted)
		s.counted = reached
	}
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// inflater explains a decompressor's errors, and stops a bomb.
type inflater struct {
	inflated io.Reader
	stored   *storedReader
	format   string
	total    int64
	err      error
}

func (r *inflater) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.inflated.Read(p)
	r.total += int64(n)
	switch {
	case r.total > bombSize && r.total/bombRatio > r.stored.offset:
		r.err = fmt.Errorf("%s inflates to over 1 GiB and over %d times its size, as a compression bomb does; if it is sound, unpack it first",
			r.stored.reader.file.name, bombRatio)
	case err == io.EOF && r.stored.err == nil: //nolint:errorlint // a wrapped EOF is no clean end
		r.err = err
	case err != nil:
		r.err = r.explain(err)
	}
	return n, r.err
}

func (r *inflater) explain(err error) error {
	name := r.stored.reader.file.name
	switch {
	case r.stored.err != nil:
		return r.stored.err
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return fmt.Errorf("%s: the %s data is cut short", name, r.format)
	}
	return fmt.Errorf("%s: the %s data is damaged or cut short: %w", name, r.format, err)
}
