package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/pattern"
)

// textSource reads each extent of a partition with read.
type textSource struct {
	*Files
	records *column.Type
	read    func(ctx context.Context, e *Extent, batch *column.Batch, report *column.Report, emit column.Emit) error
}

func (o *Opener) textSource(s *textSource, splittable bool, paths []string) (Source, error) {
	var err error
	if s.Files, err = o.Files(splittable, paths...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *textSource) Type() *column.Type { return s.records }

// Prepare does not wait for pipes: their lines are read as they come.
func (s *textSource) Prepare(ctx context.Context) error { return s.fixOnce(ctx) }

func (s *textSource) Read(ctx context.Context, partition int, need column.Mask, report *column.Report, emit column.Emit) error {
	if err := s.fixOnce(ctx); err != nil {
		return err
	}
	batch := column.NewBatch(s.records, need)
	for _, e := range s.Extents(partition) {
		if err := s.read(ctx, e, batch, report, emit); err != nil {
			return err
		}
	}
	return nil
}

// wrapText makes v, unless it is nil, a view of strings that are slices of text.
func wrapText(v *column.Vector, strings []string, text string) {
	if v != nil {
		column.Wrap(v, strings)
		v.Text = text
	}
}

// TextFile is a source of lines.
func (o *Opener) TextFile(paths ...string) (Source, error) {
	return o.textSource(&textSource{records: column.TypeFor[string](), read: readLines}, true, paths)
}

func readLines(ctx context.Context, e *Extent, batch *column.Batch, report *column.Report, emit column.Emit) error {
	origin := &column.Lines{Piece: e}
	batch.Origin, batch.Rows = origin, 0
	return e.eachBatch(ctx, report, func(lines []string, text string) error {
		origin.First += batch.Rows
		batch.Rows = len(lines)
		wrapText(batch.Vectors[len(batch.Vectors)-1], lines, text)
		return emit(batch)
	})
}

// NumberedLines is a source of struct{File string; Number int; Text string}, with lines numbered from 1 in each file.
func (o *Opener) NumberedLines(paths ...string) (Source, error) {
	text := column.TypeFor[string]()
	line := column.StructOf("Line", column.Field{Name: "File", Type: text},
		column.Field{Name: "Number", Type: column.TypeFor[int]()}, column.Field{Name: "Text", Type: text})
	return o.textSource(&textSource{records: line, read: readNumbered}, true, paths)
}

func readNumbered(ctx context.Context, e *Extent, batch *column.Batch, report *column.Report, emit column.Emit) error {
	files, numbers := batch.Vectors[0], batch.Vectors[1]
	name := &column.Dictionary{Entries: column.NewVector(column.TypeFor[string]())}
	column.Wrap(name.Entries, []string{e.File()})
	var codes []uint16
	number := 0
	return readLines(ctx, e, batch, report, func(batch *column.Batch) (err error) {
		if files != nil {
			codes = slices.Grow(codes[:0], batch.Rows)[:batch.Rows]
			files.WrapCodes(name, codes)
		}
		if numbers != nil {
			if number == 0 {
				if number, err = e.countBefore(ctx); err != nil {
					return err
				}
			}
			values := column.Resize[int](numbers, batch.Rows)
			for i := range values {
				values[i] = number + i
			}
			number += batch.Rows
		}
		return emit(batch)
	})
}

// maxWholeFile is the most text that WholeTextFiles makes one record of.
const maxWholeFile = 256 << 20

// WholeTextFiles is a source of pairs: each file's name, and all of its text.
func (o *Opener) WholeTextFiles(paths ...string) (Source, error) {
	text := column.TypeFor[string]()
	return o.textSource(&textSource{records: column.PairOf(text, text), read: readWhole}, false, paths)
}

func readWhole(ctx context.Context, e *Extent, batch *column.Batch, report *column.Report, emit column.Emit) error {
	tooLarge := func() error {
		return fmt.Errorf("%s is over WholeTextFiles' limit of %d MiB; read it by lines", e.File(), maxWholeFile>>20)
	}
	if e.file.size > maxWholeFile {
		return tooLarge()
	}
	stream, err := e.file.Stream(ctx, 0, math.MaxInt64, report)
	if err != nil {
		return err
	}
	text := make([]byte, 0, e.file.size+1)
	for n := 0; err == nil; text = text[:len(text)+n] {
		if len(text) > maxWholeFile {
			n, err = 0, tooLarge()
			continue
		}
		if len(text) == cap(text) {
			text = slices.Grow(text, min(len(text)+edgeSize, maxWholeFile+1-len(text)))
		}
		n, err = stream.Read(text[len(text):cap(text)])
	}
	if closeErr := stream.Close(); errors.Is(err, io.EOF) {
		err = closeErr
	}
	if err != nil {
		return err
	}
	batch.Rows, batch.Origin = 1, &column.Lines{Piece: e}
	wrapText(batch.Vectors[0], []string{e.File()}, "")
	wrapText(batch.Vectors[1], []string{view(text)}, "")
	return emit(batch)
}

// MultilineFile is a source of records that each run from a line matching the
// regular expression start up to the next, their lines joined by LF. The lines
// before a file's first match make a record too.
func (o *Opener) MultilineFile(start string, paths ...string) (Source, error) {
	compiled, err := pattern.Compile(start)
	if err != nil {
		return nil, err
	}
	read := func(ctx context.Context, e *Extent, batch *column.Batch, report *column.Report, emit column.Emit) error {
		j := &joiner{extent: e, start: compiled.Matcher(), batch: batch, emit: emit}
		return e.withLines(ctx, report, j.run)
	}
	return o.textSource(&textSource{records: column.TypeFor[string](), read: read}, true, paths)
}
