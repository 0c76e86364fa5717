package source

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// MaxRecord is the most bytes that a line, or a record of many lines, may have.
const MaxRecord = 64 << 20

// batchLines leaves room over column.BatchRows, so that one read seldom makes a full batch and a scrap.
const batchLines = column.BatchRows * 3 / 2

// window is the reusable memory of a lineReader.
type window struct {
	buffer []byte
	lines  []string
}

// lineReader cuts a stream into batches of lines.
type lineReader struct {
	*window
	extent *Extent
	stream *Stream
	ended  bool   // the stream has nothing more
	text   []byte // read, and not yet returned
	offset int64  // of text in the file
	// to is the offset from which lines belong to another extent.
	to          int64
	atFileStart bool // the first line is that of the file
	inLine      bool // text starts within a line that is this extent's, whose leading NULs are gone
	count       int  // the lines returned so far
}

// withLines calls use with a reader at the extent's first line, unless no line starts in it.
func (e *Extent) withLines(ctx context.Context, report *column.Report, use func(*lineReader) error) (err error) {
	c, err := e.file.coding(ctx)
	if err != nil {
		return err
	}
	r := &lineReader{extent: e, offset: max(e.From, int64(c.bom)), to: e.To}
	midLine := e.From > int64(c.bom)
	r.atFileStart = !midLine
	switch {
	case !c.plain() && e.From > 0:
		e.lines.Store(1)
		return nil
	case !c.plain():
		r.to = math.MaxInt64
	case midLine:
		r.offset-- // the byte before says whether a line starts here
	}
	stream, err := e.file.Stream(ctx, e.From, e.To, report)
	if err != nil {
		return err
	}
	if midLine {
		stream.stored.offset--
	}
	pool := &e.file.opener.windows
	r.stream, r.window = stream, pooled[window](pool)
	defer func() {
		if closeErr := stream.Close(); err == nil {
			err = closeErr
		}
		if len(r.buffer) <= 4*readSize {
			pool.Put(r.window)
		}
	}()
	if midLine {
		if err := r.skipLine(); err != nil {
			return err
		}
	}
	return use(r)
}

func (r *lineReader) drop(n int) {
	r.text = r.text[n:]
	r.offset += int64(n)
}

// skipLine drops the rest of a line that an earlier extent owns.
func (r *lineReader) skipLine() error {
	for r.offset < r.to {
		if _, used, _ := scan.Lines(r.lines[:0], view(r.text), 1); used > 0 {
			r.drop(used)
			return nil
		}
		if r.ended {
			r.drop(len(r.text))
			return nil
		}
		r.drop(len(bytes.TrimSuffix(r.text, []byte("\r"))))
		if err := r.read(); err != nil {
			return err
		}
	}
	return nil
}

// next returns some lines, and the text of which they are slices. Both last until the next call. No lines means the end, or an error.
func (r *lineReader) next() (lines []string, text string, err error) {
	for r.offset < r.to || r.inLine {
		text = view(r.text)
		lines, used, afterNULs := scan.Lines(r.lines[:0], text, batchLines)
		if len(lines) == 0 && r.ended {
			if strings.TrimLeft(text, "\x00") == "" {
				break
			}
			lines, used, afterNULs = append(lines, strings.TrimSuffix(text, "\r")), len(text), true
		}
		if r.lines = lines; len(lines) > 0 {
			return r.take(lines, text[:used], afterNULs)
		}
		if err := r.readLine(); err != nil {
			return nil, "", err
		}
	}
	// Only the first end counts: a caller may then move it, to read on into the next extent.
	r.extent.lines.CompareAndSwap(0, int64(r.count)+1)
	return nil, "", nil
}

// take consumes those of lines, which make up text, that start within the extent.
func (r *lineReader) take(lines []string, text string, afterNULs bool) ([]string, string, error) {
	if r.offset+int64(len(text)) > r.to {
		n, end := 0, 0
		for ; n == 0 || r.offset+int64(end) < r.to; n++ {
			if end += len(lines[n]); strings.HasPrefix(text[end:], "\r\n") {
				end++
			}
			end = min(end+1, len(text))
		}
		lines, text = lines[:n], text[:end]
	}
	if afterNULs {
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\x00")
		}
	}
	if len(lines[0]) > MaxRecord {
		return nil, "", r.tooLong()
	}
	r.drop(len(text))
	r.count += len(lines)
	r.inLine = false
	return lines, text, nil
}

// readLine reads until text, which holds no whole line, may hold one.
func (r *lineReader) readLine() error {
	for {
		// Truncation under a writer leaves a hole of NULs, of any length, before the next line.
		if hole := leadingNULs(r.text); hole > 0 {
			r.drop(hole)
			r.inLine = true
		}
		searched := max(len(r.text)-1, 0)
		if searched > MaxRecord {
			return r.tooLong()
		}
		if err := r.read(); err != nil {
			return err
		}
		fresh := r.text[searched:]
		if r.ended || bytes.IndexByte(fresh[:min(len(fresh), 1024)], '\n') >= 0 || bytes.IndexByte(fresh, '\r') >= 0 || bytes.IndexByte(fresh, '\n') >= 0 {
			return nil
		}
	}
}

func leadingNULs(text []byte) int {
	if len(text) == 0 || text[0] != 0 {
		return 0
	}
	if bytes.Count(text, []byte{0}) == len(text) {
		return len(text)
	}
	return len(text) - len(bytes.TrimLeft(text, "\x00"))
}

func (r *lineReader) tooLong() error {
	if r.extent.From > 0 { // counting the lines before it could take long
		return fmt.Errorf("%s: the line at byte %d is longer than the limit of %d MiB", r.extent.File(), r.offset, MaxRecord>>20)
	}
	return fmt.Errorf("%s:%d: the line is longer than the limit of %d MiB", r.extent.File(), r.count+1, MaxRecord>>20)
}

// read appends to text what the stream gives next.
func (r *lineReader) read() (err error) {
	r.text, r.ended, err = r.stream.ReadMore(&r.buffer, r.text)
	return err
}

// view returns the bytes as a string, which dies when they change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
