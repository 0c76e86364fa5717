// Package parquetfile reads and writes Parquet, through parquet-go.
//
// A source reads only the columns that its record type declares and its reader needs.
// Each row group goes to the partition that holds its middle byte.
package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go"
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

// footer is a file's metadata, and the columns that it has for the fields.
type footer struct {
	sync.Mutex
	file    *parquet.File
	columns []*parquet.Column // by field, or nil
	implied map[int]string    // by field: what a folder's name says of every row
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

func (s *parquetSource) footer(e *source.Extent, stored io.ReaderAt) (*footer, error) {
	f, input := new(footer), e.Input()
	if e.From > 0 || e.To < input.Size() {
		known, _ := s.footers.LoadOrStore(input, f)
		f = known.(*footer)
	}
	f.Lock()
	defer f.Unlock()
	if f.file != nil {
		return f, nil
	}
	file, err := openFile(input, stored)
	if err != nil {
		return nil, err
	}
	names, nodes := addressable(file.Root())
	keys, values := folderKeys(input.Name())
	chosen := s.binding.Assign(slices.Concat(names, keys))
	if s.binding.Fields[0].Name == "" { // the record is one value
		if len(file.Root().Columns()) != 1 {
			return nil, fmt.Errorf("%s has %d columns, so its records must be structs, not %s", input.Name(), len(file.Root().Columns()), s.binding.Type.Name)
		}
		chosen[0] = 0
	}
	if slices.Max(chosen) < 0 {
		return nil, fmt.Errorf("%s: no column names a field of %s; the columns are %.400q", input.Name(), s.binding.Type.Name, strings.Join(names, ", "))
	}
	f.columns, f.implied = make([]*parquet.Column, len(chosen)), map[int]string{}
	for i, c := range chosen {
		if c >= len(nodes) {
			f.implied[i] = values[c-len(nodes)]
		} else if c >= 0 && holdsVariant(nodes[c]) {
			return nil, fmt.Errorf("%s: the column %q holds Parquet's variants, which cannot be read; leave out the field that takes it", input.Name(), names[c])
		} else if c >= 0 {
			f.columns[i] = nodes[c]
		}
	}
	f.file = file
	return f, nil
}

func holdsVariant(c *parquet.Column) bool {
	if logical := c.Type().LogicalType(); logical != nil {
		if _, is := logical.Value.(*format.VariantType); is {
			return true
		}
	}
	return slices.ContainsFunc(c.Columns(), holdsVariant)
}

// folderKeys reads the folders named key=value, into which Spark and Hive move the columns that they partition by.
func folderKeys(path string) (keys, values []string) {
	for folder := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		key, value, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		} else if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values
}

func openFile(input *source.File, stored io.ReaderAt) (file *parquet.File, err error) {
	var magic [4]byte
	if _, err := stored.ReadAt(magic[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if m := string(magic[:]); m != "PAR1" && m != "PARE" {
		return nil, fmt.Errorf("%s is %w", input.Name(), ErrNotParquet)
	}
	err = guard(input.Name(), func() (err error) {
		file, err = parquet.OpenFile(stored, input.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	return file, err
}

// guard runs calls of the library, which panics on some damaged files, and names the file in their errors.
func guard(name string, calls func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if err == nil || errors.Is(err, context.Canceled) {
			return
		}
		if named := strings.HasPrefix(err.Error(), name+":") || strings.HasPrefix(err.Error(), name+" has "); !named {
			err = fmt.Errorf("%s is damaged, cut short or of a kind of Parquet that cannot be read: %w", name, err)
		}
	}()
	return calls()
}

// addressable lists the nodes that have one value in each row, by their dotted paths.
func addressable(parent *parquet.Column) (names []string, nodes []*parquet.Column) {
	for _, c := range parent.Columns() {
		if !c.Leaf() && len(c.Columns()) == 0 {
			continue
		}
		names, nodes = append(names, strings.Join(c.Path(), ".")), append(nodes, c)
		if shapeOf(c) == groupShape && !c.Repeated() {
			moreNames, moreNodes := addressable(c)
			names, nodes = append(names, moreNames...), append(nodes, moreNodes...)
		}
	}
	return names, nodes
}
