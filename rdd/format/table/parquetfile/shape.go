package parquetfile

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A column that does not simply fit its field is spelled out as text, lists, maps and groups as JSON.
// Package field then converts or rejects it as it would the same value in any other format.

type shape uint8

const (
	leafShape shape = iota
	groupShape
	listShape     // a repeated group around each element
	bareListShape // the older form, in which the elements themselves are repeated
	mapShape
)

// shapeOf follows the Parquet format's rules for lists and maps, with those for older writers.
func shapeOf(c *parquet.Column) shape {
	if c.Leaf() {
		return leafShape
	}
	if len(c.Columns()) != 1 || !c.Columns()[0].Repeated() || c.Type().LogicalType() == nil {
		return groupShape
	}
	inner := c.Columns()[0]
	switch c.Type().LogicalType().Value.(type) {
	case *format.MapType:
		if len(inner.Columns()) == 2 {
			return mapShape
		}
		return bareListShape
	case *format.ListType:
		if len(inner.Columns()) != 1 || inner.Columns()[0].Repeated() || inner.Name() == "array" || strings.HasSuffix(inner.Name(), "_tuple") {
			return bareListShape
		}
		return listShape
	}
	return groupShape
}
