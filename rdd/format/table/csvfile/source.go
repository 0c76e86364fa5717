// Package csvfile reads CSV files, and their relatives with semicolons, tabs or bars, as records.
//
// Each file's dialect and header are worked out from its first rows. Files are cut at any
// byte and read in parallel, and give the same records wherever they are cut.
package csvfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/source"
)

type csvSource struct {
	*source.Files
	binding    *field.Binding
	options    field.Options
	headerless bool
	workspaces sync.Pool
	inputs     sync.Map // from *source.File to *input
}

// Open returns a source of t, a struct or map[string]string. Of options, only Zone and Now count.
func Open(opener *source.Opener, t *column.Type, options field.Options, paths ...string) (source.Source, error) {
	var err error
	binding := &field.Binding{Type: t} // with no fields, which stands for a map
	if t.Kind == column.Struct {
		binding, err = field.Bind(t, "csv")
	} else if t.Go != reflect.TypeFor[map[string]string]() {
		err = fmt.Errorf("CSV rows are structs or map[string]string, not %s; :open writes the struct for you", t.Name)
	}
	if err != nil {
		return nil, err
	}
	s := &csvSource{binding: binding, options: field.Options{Zone: options.Zone, Now: options.Now, Unescape: appendUnescaped}}
	for _, f := range t.Fields {
		if header, ok := f.Tag.Lookup("header"); ok && header != "none" {
			return nil, fmt.Errorf(`%s.%s: the header tag takes only "none"; a heading goes in a csv tag`, t.Name, f.Name)
		} else if ok {
			s.headerless = true
		}
		if mark, ok := f.Tag.Lookup("decimal"); ok && mark != "." && mark != "," {
			return nil, fmt.Errorf(`%s.%s: the decimal mark %q is neither "." nor ","`, t.Name, f.Name, mark)
		} else if ok {
			s.options.Decimal = mark[0]
		}
	}
	if s.Files, err = opener.Files(true, paths...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *csvSource) Type() *column.Type { return s.binding.Type }

func (s *csvSource) Refresh(ctx context.Context) (bool, error) {
	s.inputs.Clear()
	return s.Files.Refresh(ctx)
}

func (s *csvSource) Read(ctx context.Context, partition int, need column.Mask, report *column.Report, emit column.Emit) error {
	space, _ := s.workspaces.Get().(*workspace)
	if space == nil {
		space = &workspace{index: new(index), buffer: make([]byte, readSize+16<<10)}
	}
	defer func() {
		if len(space.buffer) <= 4*readSize {
			s.workspaces.Put(space)
		}
	}()
	unread := make([]bool, len(s.binding.Fields))
	for i, f := range s.binding.Fields {
		unread[i] = f.Type.Kind == column.String && !need[f.Leaf] && f.Type.Methods.UnmarshalText == nil && f.Type.Methods.UnmarshalJSON == nil
	}
	builders := map[Spelling]*field.Builder{}
	for _, e := range s.Extents(partition) {
		if _, plain := e.Input().Plain(); e.From > 0 && !plain || e.From >= e.Input().Size() {
			continue
		}
		in, err := s.study(ctx, e.Input(), space)
		if err != nil {
			return err
		}
		spelling := in.layout.Spelling
		if builders[spelling] == nil {
			options := s.options
			options.Decimal, options.DateOrder = spelling.Decimal, spelling.DateOrder
			builders[spelling] = s.binding.Start(need, report, options)
		}
		r := &reader{workspace: space, layout: in.layout, builder: builders[spelling], unread: unread, emit: emit, extent: e}
		r.isTotals = func(last string) (bool, error) { return in.isTotals(ctx, e.Input(), last) }
		r.asMaps = len(s.binding.Fields) == 0 && need[0]
		if err := readExtent(ctx, r, e, in.boundaries, report); err != nil {
			return err
		}
		for _, remark := range in.layout.remarks {
			if r.records > 0 {
				report.Note(remark, r.records)
			}
		}
	}
	return nil
}

func readExtent(ctx context.Context, r *reader, e *source.Extent, b *boundaries, report *column.Report) (err error) {
	file := e.Input()
	r.offset, r.from, r.to = max(e.From, b.start), b.start+int64(r.dataStart), e.To
	if _, plain := file.Plain(); !plain {
		r.to = math.MaxInt64
	}
	stream, err := file.Stream(ctx, e.From, e.To, report)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := stream.Close(); err == nil {
			err = closeErr
		}
	}()
	if r.stream = stream; e.From > b.start {
		stored, err := file.Open(ctx)
		if err != nil {
			return err
		}
		s, previous, err := b.at(stored, e.From, r.buffer)
		if err = errors.Join(err, stored.Close()); err != nil {
			return err
		}
		if err := r.skipRow(s, previous); err != nil {
			return err
		}
	}
	return r.run()
}
