// Package parquetfile reads and writes Parquet, through parquet-go.
//
// A source reads only the columns that its record type declares and its reader needs.
// Each row group goes to the partition that holds its middle byte.
package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/source"
)

// ErrNotParquet is the error for a file of some other format.
var ErrNotParquet = errors.New("not a Parquet file")

type parquetSource struct {
	*source.Files
	binding *field.Binding
	options field.Options
	footers sync.Map // from *source.File to *footer, for the files that partitions share
	// scratches holds, for each field, what its readers are done with.
	scratches []sync.Pool
}

// Open returns a source of the struct type t. Of options, only Zone and Now count.
func Open(opener *source.Opener, t *column.Type, options field.Options, paths ...string) (source.Source, error) {
	bind := field.Bind
	if t.Kind != column.Struct || table.Opaque(t) {
		bind = field.Whole
	}
	binding, err := bind(t, "parquet")
	if err != nil {
		return nil, err
	}
	s := &parquetSource{binding: binding, options: field.Options{Zone: cmp.Or(options.Zone, time.Local), Now: options.Now, Decimal: '.', MemberTag: "parquet"}}
	s.scratches = make([]sync.Pool, len(binding.Fields))
	if s.Files, err = opener.Files(true, paths...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *parquetSource) Type() *column.Type { return s.binding.Type }

func (s *parquetSource) Refresh(ctx context.Context) (bool, error) {
	s.footers.Clear()
	return s.Files.Refresh(ctx)
}

func (s *parquetSource) Read(ctx context.Context, partition int, need column.Mask, report *column.Report, emit column.Emit) error {
	for _, e := range s.Extents(partition) {
		stored, err := e.Input().Open(ctx)
		if err != nil {
			return err
		}
		err = s.readExtent(ctx, e, counted{stored, report}, need, emit)
		if closeErr := stored.Close(); err == nil {
			err = closeErr
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// counted reports the bytes that are read through it.
type counted struct {
	io.ReaderAt
	report *column.Report
}

func (c counted) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.ReaderAt.ReadAt(p, offset)
	c.report.Read(int64(n))
	return n, err
}

func (s *parquetSource) readExtent(ctx context.Context, e *source.Extent, stored counted, need column.Mask, emit column.Emit) error {
	f, err := s.footer(e, stored)
	if err != nil {
		return err
	}
	r := newGroupReader(s, f, e, stored, need)
	for i, group := range f.file.RowGroups() {
		if at := min(middle(&f.file.Metadata().RowGroups[i]), e.Input().Size()-1); at < e.From || at >= e.To {
			continue
		}
		if err := r.read(ctx, group, emit); err != nil {
			return err
		}
	}
	return nil
}

func middle(group *format.RowGroup) int64 {
	if len(group.Columns) == 0 {
		return 0
	}
	var size int64
	for i := range group.Columns {
		size += group.Columns[i].MetaData.TotalCompressedSize
	}
	return max(group.Columns[0].MetaData.DataPageOffset+size/2, 0)
}
