package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gospark/gospark/rdd/source"
)

// footer is a file's metadata, and the columns that it has for the fields.
type footer struct {
	sync.Mutex
	file    *parquet.File
	columns []*parquet.Column // by field, or nil
	implied map[int]string    // by field: what a folder's name says of every row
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
