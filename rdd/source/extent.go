package source

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/rdd/column"
)

// An Extent is the stored bytes of a file from From up to To, which may lie
// past the file's end. It owns the lines that start in it. It is a column.Piece.
//
// A file that is not Plain is read whole by the extent that starts at 0; a
// pipe or a Parquet file has further extents even so, and those own no lines.
type Extent struct {
	From, To int64

	file      *File
	previous  *Extent      // in the same file
	lines     atomic.Int64 // one more than the number of its lines; 0 until they are counted
	firstLine int          // 0 until it is known; guarded by file.lineCounts
}

// Input returns the file that the extent is part of.
func (e *Extent) Input() *File { return e.file }

// File returns the name of the file.
func (e *Extent) File() string { return e.file.name }

// Modified returns when the file was last written.
func (e *Extent) Modified() time.Time { return e.file.Modified() }

// FirstLine returns the number of the extent's first line, or 0 if the file can no longer tell.
func (e *Extent) FirstLine() int {
	first, _ := e.countBefore(context.Background())
	return first
}

// countBefore returns the number of the extent's first line. It reads only the earlier extents that have never been read through.
func (e *Extent) countBefore(ctx context.Context) (int, error) {
	e.file.lineCounts.Lock()
	defer e.file.lineCounts.Unlock()
	var unknown []*Extent
	known := e
	for ; known.firstLine == 0 && known.previous != nil; known = known.previous {
		unknown = append(unknown, known)
	}
	known.firstLine = max(known.firstLine, 1)
	for i := len(unknown) - 1; i >= 0; known, i = unknown[i], i-1 {
		if known.lines.Load() == 0 {
			if err := known.eachBatch(ctx, nil, func([]string, string) error { return nil }); err != nil {
				return 0, err
			}
		}
		unknown[i].firstLine = known.firstLine + int(known.lines.Load()) - 1
	}
	return e.firstLine, nil
}

// eachBatch passes the extent's lines to use, with the text of which they are slices.
func (e *Extent) eachBatch(ctx context.Context, report *column.Report, use func(lines []string, text string) error) error {
	return e.withLines(ctx, report, func(r *lineReader) error {
		for {
			lines, text, err := r.next()
			if len(lines) == 0 {
				return err
			}
			if err := use(lines, text); err != nil {
				return err
			}
		}
	})
}
