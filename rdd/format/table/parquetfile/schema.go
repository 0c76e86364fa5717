package parquetfile

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/source"
)

// Column is a top-level column of a Parquet file.
type Column struct {
	Name string
	// Type is the Go source of a type that holds it. A number, time or boolean with nulls is a pointer.
	Type string
}

// Columns returns the columns of the first file that paths name, from its footer and folders. Its error may be ErrNotParquet.
func Columns(ctx context.Context, opener *source.Opener, paths ...string) (columns []Column, err error) {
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
	for _, c := range file.Root().Columns() {
		columns = append(columns, Column{c.Name(), goType(file, c)})
	}
	keys, _ := folderKeys(files.List()[0].Name())
	for _, key := range keys {
		if file.Root().Column(key) == nil {
			columns = append(columns, Column{key, "string"})
		}
	}
	return columns, nil
}

func goType(file *parquet.File, c *parquet.Column) string {
	name := presentType(file, c)
	switch {
	case c.Repeated():
		return "[]" + name
	case !c.Leaf() || name == "string" || name == "any" || c.MaxRepetitionLevel() > 0 && c.Required():
		return name
	case slices.ContainsFunc(file.RowGroups(), func(g parquet.RowGroup) bool { return chunkOf(g, c).NullCount() > 0 }):
		return "*" + name
	}
	return name
}

func presentType(file *parquet.File, c *parquet.Column) string {
	switch shapeOf(c) {
	case leafShape:
		return leafOf(c.Type(), nil).goType()
	case listShape:
		return "[]" + goType(file, c.Columns()[0].Columns()[0])
	case bareListShape:
		return goType(file, c.Columns()[0])
	case mapShape:
		key, value := c.Columns()[0].Columns()[0], c.Columns()[0].Columns()[1]
		if name := presentType(file, key); name == "int" {
			return "map[int]" + goType(file, value)
		}
		return "map[string]" + goType(file, value)
	}
	var fields, names []string
	for _, child := range c.Columns() {
		name := fieldName(child.Name())
		for slices.Contains(names, name) {
			name += "_"
		}
		names = append(names, name)
		declared := name + " " + goType(file, child)
		if !strings.EqualFold(name, strings.ReplaceAll(child.Name(), "_", "")) {
			declared += fmt.Sprintf(" %#q", fmt.Sprintf("json:%q", child.Name()))
		}
		fields = append(fields, declared)
	}
	return "struct{ " + strings.Join(fields, "; ") + " }"
}

// fieldName makes an exported Go name of a column's.
func fieldName(column string) string {
	var name []rune
	for _, word := range strings.FieldsFunc(column, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		letters := []rune(word)
		name = append(append(name, unicode.ToUpper(letters[0])), letters[1:]...)
	}
	if !token.IsExported(string(name)) {
		return "X" + string(name)
	}
	return string(name)
}
