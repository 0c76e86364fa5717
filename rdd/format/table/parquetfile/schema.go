package parquetfile

import (
	"context"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/source"
)

// Column is a column of a Parquet file, or of a group in it.
type Column struct {
	Name string
	// Type is the Go source of a type that holds it. A number, time or boolean with nulls is a pointer.
	Type string
}

// Columns returns the columns of the first file that paths name, from its footer and folders. Its error may be ErrNotParquet.
// structOf writes the type of a group.
func Columns(ctx context.Context, opener *source.Opener, structOf func([]Column) string, paths ...string) (columns []Column, err error) {
	files, err := opener.Files(false, paths[:min(len(paths), 1)]...)
	if err == nil {
		err = files.Prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(files.List()) == 0 {
		return nil, ErrNotParquet
	}
	stored, err := files.List()[0].Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	file, err := openFile(files.List()[0], stored)
	if err != nil {
		return nil, err
	}
	columns = typeWriter{file, structOf}.members(file.Root())
	keys, _ := folderKeys(files.List()[0].Name())
	for _, key := range keys {
		if file.Root().Column(key) == nil {
			columns = append(columns, Column{key, "string"})
		}
	}
	return columns, nil
}

// typeWriter writes the Go types of a file's columns.
type typeWriter struct {
	file     *parquet.File
	structOf func([]Column) string
}

func (w typeWriter) members(group *parquet.Column) (columns []Column) {
	for _, c := range group.Columns() {
		columns = append(columns, Column{c.Name(), w.goType(c)})
	}
	return columns
}

func (w typeWriter) goType(c *parquet.Column) string {
	name := w.presentType(c)
	switch {
	case c.Repeated():
		return "[]" + name
	case !c.Leaf() || name == "string" || name == "any" || c.MaxRepetitionLevel() > 0 && c.Required():
		return name
	case slices.ContainsFunc(w.file.RowGroups(), func(g parquet.RowGroup) bool { return chunkOf(g, c).NullCount() > 0 }):
		return "*" + name
	}
	return name
}

func (w typeWriter) presentType(c *parquet.Column) string {
	switch shapeOf(c) {
	case leafShape:
		return leafOf(c.Type(), nil).goType()
	case listShape:
		return "[]" + w.goType(c.Columns()[0].Columns()[0])
	case bareListShape:
		return w.goType(c.Columns()[0])
	case mapShape:
		key, value := c.Columns()[0].Columns()[0], c.Columns()[0].Columns()[1]
		if name := w.presentType(key); name == "int" {
			return "map[int]" + w.goType(value)
		}
		return "map[string]" + w.goType(value)
	}
	return w.structOf(w.members(c))
}
