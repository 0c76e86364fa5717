package parquetfile

import (
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// storage is the way in which a Go type is kept in Parquet.
type storage uint8

const (
	asNative    storage = iota // a boolean, a number or a string
	asMicros                   // a time, which must have no finer digits
	asTruncated                // a time in microseconds, whatever its digits
	asNanos
	asBytes
	asText // what MarshalText or String gives
	asJSON
	asGroup
	asList
	asMap
)

// part says how one part of a record is split into Parquet's columns.
type part struct {
	name     string
	t        *column.Type // with its pointers followed
	storage  storage
	offset   uintptr
	pointers int
	optional bool
	depth    int // how many lists and maps hold its elements
	parts    []*part
	from, to int // its columns
}

// planner works out the parts of a record type.
type planner struct {
	nanos   *NanoColumns
	columns int // so far
	within  []*column.Type
}

// planRecord returns how records of type t are split, and their schema, which is nil if they have no columns.
func planRecord(t *column.Type, nanos *NanoColumns) (*part, *parquet.Schema) {
	root, node := (&planner{nanos: nanos}).plan(t, "Value", nil, 0)
	if node == nil {
		return nil, nil
	}
	if root.storage != asGroup || root.optional {
		node = group{fields: []parquet.Field{member{node, "Value"}}}
	}
	return root, parquet.NewSchema("record", node)
}

func (pl *planner) plan(t *column.Type, name string, options []string, depth int) (*part, parquet.Node) {
	p := &part{name: name, from: pl.columns}
	for t.Kind == column.Pointer && p.pointers < 8 { // a pointer type may point to itself
		t, p.pointers = t.Elem, p.pointers+1
	}
	p.t, p.storage = t, pl.storageOf(t, options)
	p.optional = p.pointers > 0 || t.Kind == column.Time || t.Kind >= column.Slice
	pl.within = append(pl.within, t)
	defer func() { pl.within = pl.within[:len(pl.within)-1] }()

	var node parquet.Node
	switch p.storage {
	case asGroup:
		node = pl.planGroup(p, depth)
	case asList:
		elem, of := pl.plan(t.Elem, name, options, depth+1)
		p.parts, p.depth, node = []*part{elem}, depth+1, parquet.List(of)
	case asMap:
		key, keys := pl.plan(t.Key, name, nil, depth+1)
		elem, elems := pl.plan(t.Elem, name, options, depth+1)
		p.parts, p.depth, node = []*part{key, elem}, depth+1, parquet.Map(keys, elems)
	default:
		node = leafNode(p)
		pl.columns++
	}
	if p.to = pl.columns; p.optional && node != nil {
		node = parquet.Optional(node)
	}
	return p, node
}

func (pl *planner) planGroup(p *part, depth int) parquet.Node {
	var g group
	for _, f := range p.t.Fields {
		name, options, _ := table.FieldName(f, "parquet")
		if name == "" {
			continue
		}
		child, node := pl.plan(f.Type, name, options, depth)
		child.offset = f.Offset
		p.parts, g.fields = append(p.parts, child), append(g.fields, member{node, name})
	}
	if len(g.fields) == 0 {
		return nil
	}
	return g
}

func (pl *planner) storageOf(t *column.Type, options []string) storage {
	isRecord := len(pl.within) == 0
	switch {
	case t.Kind == column.Time && slices.Contains(options, "micros"):
		return asTruncated
	case t.Kind == column.Time && pl.nanos.has(pl.columns):
		return asNanos
	case t.Kind == column.Time:
		return asMicros
	case t.Kind == column.Struct && isRecord && !table.Opaque(t):
		return asGroup
	case t.Methods.MarshalText != nil, t.Kind == column.Other, t.Kind == column.Struct && table.Opaque(t):
		return asText
	case t.Kind < column.Time:
		return asNative
	case t.Kind == column.Interface && t.Go.Implements(reflect.TypeFor[error]()):
		return asText
	case t.Methods.MarshalJSON != nil, slices.Contains(pl.within, t):
	case t.Kind == column.Struct && len(table.TaggedColumns(t, "parquet")) > 0:
		return asGroup
	case t.Kind == column.Slice && t.Elem.Kind == column.Uint8:
		return asBytes
	case t.Kind == column.Slice || t.Kind == column.Array:
		return asList
	case t.Kind == column.Map && t.Key.Kind != column.Other && t.Key.Kind < column.Time: // a key cannot be null
		return asMap
	}
	return asJSON
}

func leafNode(p *part) parquet.Node {
	switch kind := p.t.Kind; {
	case p.storage == asNanos:
		return parquet.Timestamp(parquet.Nanosecond)
	case p.storage == asMicros, p.storage == asTruncated:
		return parquet.Timestamp(parquet.Microsecond)
	case p.storage == asBytes:
		return parquet.Leaf(parquet.ByteArrayType)
	case p.storage == asJSON:
		return parquet.Encoded(parquet.JSON(), &parquet.Plain)
	case p.storage == asText || kind == column.String:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case kind.Signed():
		return parquet.Int(8 * int(p.t.Size))
	case kind.Unsigned():
		return parquet.Uint(8 * int(p.t.Size))
	case kind == column.Float32:
		return parquet.Leaf(parquet.FloatType)
	case kind == column.Float64:
		return parquet.Leaf(parquet.DoubleType)
	}
	return parquet.Leaf(parquet.BooleanType)
}

// group is a parquet.Group that keeps its fields in the order given, and not in that of their names.
type group struct {
	parquet.Group
	fields []parquet.Field
}

func (g group) Fields() []parquet.Field { return g.fields }

type member struct {
	parquet.Node
	name string
}

func (m member) Name() string { return m.name }

// Value serves the library's writing by reflection, which is not used.
func (m member) Value(reflect.Value) reflect.Value { return reflect.Value{} }
