package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/gospark/gospark/rdd/source"
)

// input is what the extents of one file share.
type input struct {
	sync.Mutex
	layout     *layout // nil until it is known
	boundaries *boundaries
	totals     struct {
		sync.Mutex
		known, addUp bool
	}
}

// study works out a file's layout, the first time.
func (s *csvSource) study(ctx context.Context, file *source.File, space *workspace) (*input, error) {
	known, _ := s.inputs.LoadOrStore(file, new(input))
	in := known.(*input)
	in.Lock()
	defer in.Unlock()
	if in.layout != nil {
		return in, nil
	}
	head, err := readHead(ctx, file, space.buffer)
	if err != nil {
		return nil, err
	}
	choose := fit
	if len(s.binding.Fields) == 0 {
		choose = fitMap
	} else if s.headerless {
		choose = inOrder
	}
	l, err := choose(space.index, head, s.binding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	bom, plain := file.Plain()
	seen := newEvidence(s.binding, l.columns)
	seen.addRows(space.index, &l.Dialect, head[l.dataStart:])
	if seen.undecided() && plain && file.Size() > int64(len(head)) {
		if err := probe(ctx, file, space.buffer, func(text string) { seen.addRows(space.index, &l.Dialect, text) }); err != nil {
			return nil, err
		}
	}
	if l.Spelling = seen.verdict(); s.options.Decimal != 0 {
		l.Decimal = s.options.Decimal
	}
	in.layout, in.boundaries = l, newBoundaries(l.Separator, int64(bom), file.Size())
	return in, nil
}

// readHead returns the start of a file's text, in buffer if it fits: 64 KiB, or more where rows are long.
func readHead(ctx context.Context, file *source.File, buffer []byte) (string, error) {
	stream, err := file.Stream(ctx, 0, math.MaxInt64, nil)
	if err != nil {
		return "", err
	}
	head := buffer[:0]
	for size := 64 << 10; err == nil && size <= source.MaxRecord && !hasRows(view(head)); size *= 4 {
		head = slices.Grow(head, size+1-len(head))
		var n int
		n, err = io.ReadFull(stream, head[len(head):size])
		head = head[:len(head)+n]
	}
	if err == io.EOF || err == io.ErrUnexpectedEOF { //nolint:errorlint // a wrapped one is an archive cut short
		head, err = append(head, '\n'), nil
	}
	return view(head), errors.Join(err, stream.Close())
}

func hasRows(head string) bool {
	return countBreaks(strings.TrimSpace(head)) >= 16 || len(head) >= 1<<20 && strings.ContainsAny(head, "\r\n")
}

// probe shows visit runs of lines from across a plain file.
func probe(ctx context.Context, file *source.File, buffer []byte, visit func(string)) error {
	const runs, runSize = 64, 8 << 10
	stored, err := file.Open(ctx)
	if err != nil {
		return err
	}
	run := buffer[:min(runSize, file.Size())]
	for i := int64(1); i <= runs && err == nil; i++ {
		if _, err = stored.ReadAt(run, (file.Size()-int64(len(run)))*i/runs); err == nil {
			text := view(run)
			visit(text[strings.IndexAny(text, "\r\n")+1:])
		}
	}
	return errors.Join(err, stored.Close())
}
