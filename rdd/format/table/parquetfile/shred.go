package parquetfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// storage is the way in which a Go type is kept in Parquet.
type storage uint8

const (
	asNative storage = iota // a boolean, a number or a string
	asNanos
	asMicros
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

// shredder splits records into columns of values with their repetition and definition levels.
type shredder struct {
	root    *part
	values  [][]parquet.Value
	within  []*column.Type
	printer table.Printer
	text    []byte
	bytes   int
}

// start prepares for records of type t, and returns their schema, or nil if they have no columns.
func (s *shredder) start(t *column.Type) *parquet.Schema {
	root, node := s.plan(t, "Value", nil, 0)
	if node == nil {
		return nil
	}
	if s.root = root; root.storage != asGroup || root.optional {
		node = group{fields: []parquet.Field{member{node, "Value"}}}
	}
	return parquet.NewSchema("record", node)
}

func (s *shredder) plan(t *column.Type, name string, options []string, depth int) (*part, parquet.Node) {
	p := &part{name: name, from: len(s.values)}
	for t.Kind == column.Pointer && p.pointers < 8 { // a pointer type may point to itself
		t, p.pointers = t.Elem, p.pointers+1
	}
	p.t, p.storage = t, s.storageOf(t, options)
	p.optional = p.pointers > 0 || t.Kind == column.Time || t.Kind >= column.Slice
	s.within = append(s.within, t)
	defer func() { s.within = s.within[:len(s.within)-1] }()

	var node parquet.Node
	switch p.storage {
	case asGroup:
		node = s.planGroup(p, depth)
	case asList:
		elem, of := s.plan(t.Elem, name, options, depth+1)
		p.parts, p.depth, node = []*part{elem}, depth+1, parquet.List(of)
	case asMap:
		key, keys := s.plan(t.Key, name, nil, depth+1)
		elem, elems := s.plan(t.Elem, name, options, depth+1)
		p.parts, p.depth, node = []*part{key, elem}, depth+1, parquet.Map(keys, elems)
	default:
		node = leafNode(p)
		s.values = append(s.values, nil)
	}
	if p.to = len(s.values); p.optional && node != nil {
		node = parquet.Optional(node)
	}
	return p, node
}

func (s *shredder) planGroup(p *part, depth int) parquet.Node {
	var g group
	for _, f := range p.t.Fields {
		name, options, _ := table.FieldName(f, "parquet")
		if name == "" {
			continue
		}
		child, node := s.plan(f.Type, name, options, depth)
		child.offset = f.Offset
		p.parts, g.fields = append(p.parts, child), append(g.fields, member{node, name})
	}
	if len(g.fields) == 0 {
		return nil
	}
	return g
}

func (s *shredder) storageOf(t *column.Type, options []string) storage {
	isRecord := len(s.within) == 0
	switch {
	case t.Kind == column.Time && slices.Contains(options, "micros"):
		return asMicros
	case t.Kind == column.Time:
		return asNanos
	case t.Kind == column.Struct && isRecord && !table.Opaque(t):
		return asGroup
	case t.Methods.MarshalText != nil, t.Kind == column.Other, t.Kind == column.Struct && table.Opaque(t):
		return asText
	case t.Kind < column.Time:
		return asNative
	case t.Kind == column.Interface && t.Go.Implements(reflect.TypeFor[error]()):
		return asText
	case t.Methods.MarshalJSON != nil, slices.Contains(s.within, t):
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
	case p.storage == asMicros:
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

func (s *shredder) reset() {
	for i := range s.values {
		s.values[i] = s.values[i][:0]
	}
	s.text = s.text[:0]
}

// shredAll shreds n values that are stride bytes apart and in no list, a column at a time where it can.
func (s *shredder) shredAll(p *part, first unsafe.Pointer, stride uintptr, n int) error {
	switch {
	case p.storage == asGroup && !p.optional:
		for _, child := range p.parts {
			if err := s.shredAll(child, unsafe.Add(first, child.offset), stride, n); err != nil {
				return err
			}
		}
	case p.storage == asNative && !p.optional && (p.t.Size == 8 || p.t.Kind == column.String):
		out := slices.Grow(s.values[p.from], n)[:n]
		for row := range out {
			if value := unsafe.Add(first, uintptr(row)*stride); p.t.Kind == column.String {
				out[row] = s.stringValue(*(*string)(value))
			} else if p.t.Kind == column.Float64 {
				out[row] = parquet.DoubleValue(*(*float64)(value))
			} else {
				out[row] = parquet.Int64Value(*(*int64)(value))
			}
		}
		s.values[p.from], s.bytes = out, s.bytes+8*n
	default:
		for row := range uintptr(n) {
			if err := s.shred(p, unsafe.Add(first, row*stride), 0, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *shredder) shred(p *part, value unsafe.Pointer, repeated, defined int) error {
	for i := 0; i < p.pointers && value != nil; i++ {
		value = *(*unsafe.Pointer)(value)
	}
	if p.optional {
		if value == nil || table.IsNil(p.t, value) || p.t.Kind == column.Time && (*time.Time)(value).IsZero() {
			s.addNull(p, repeated, defined)
			return nil
		}
		defined++
	}
	switch p.storage {
	case asGroup:
		for _, child := range p.parts {
			if err := s.shred(child, unsafe.Add(value, child.offset), repeated, defined); err != nil {
				return err
			}
		}
		return nil
	case asList, asMap:
		return s.shredElements(p, value, repeated, defined)
	}
	v, err := s.leafValue(p, value)
	s.values[p.from] = append(s.values[p.from], v.Level(repeated, defined, p.from))
	s.bytes += 8
	return err
}

func (s *shredder) shredElements(p *part, value unsafe.Pointer, repeated, defined int) error {
	var entries []table.Entry
	var first unsafe.Pointer
	var n int
	if p.storage == asMap {
		entries = s.printer.Entries(p.t, value)
		n = len(entries)
	} else {
		first, n = table.Elements(p.t, value)
	}
	if n == 0 {
		s.addNull(p, repeated, defined)
	}
	for i := range n {
		var members [2]unsafe.Pointer
		if p.storage == asMap {
			members[0], members[1] = entries[i].Key, entries[i].Value
		} else {
			members[0] = unsafe.Add(first, uintptr(i)*p.t.Elem.Size)
		}
		for m, child := range p.parts {
			if err := s.shred(child, members[m], repeated, defined+1); err != nil {
				return err
			}
		}
		repeated = p.depth
	}
	return nil
}

func (s *shredder) addNull(p *part, repeated, defined int) {
	for c := p.from; c < p.to; c++ {
		s.values[c] = append(s.values[c], parquet.NullValue().Level(repeated, defined, c))
	}
}

func (s *shredder) leafValue(p *part, value unsafe.Pointer) (_ parquet.Value, err error) {
	start := len(s.text)
	switch kind := p.t.Kind; {
	case p.storage == asNanos:
		t := *(*time.Time)(value)
		if seconds := t.Unix(); seconds <= math.MinInt64/int64(time.Second) || seconds >= math.MaxInt64/int64(time.Second) {
			err = fmt.Errorf("%s is %s, outside the years 1678 to 2261 that Parquet's nanoseconds cover; tag the field `parquet:\",micros\"`", p.name, t.Format(time.RFC3339))
		}
		return parquet.Int64Value(t.UnixNano()), err
	case p.storage == asMicros:
		return parquet.Int64Value((*time.Time)(value).UnixMicro()), nil
	case p.storage == asBytes:
		s.bytes += len(*(*[]byte)(value))
		return parquet.ByteArrayValue(*(*[]byte)(value)), nil
	case p.storage == asJSON:
		s.text, err = s.printer.AppendJSON(s.text, p.t, value)
	case p.storage == asText && p.t.Methods.MarshalText != nil:
		text, err := p.t.Methods.MarshalText(value)
		return s.stringValue(string(text)), err
	case p.storage == asText:
		s.text = s.printer.AppendText(s.text, p.t, value)
	case kind == column.String:
		return s.stringValue(*(*string)(value)), nil
	case kind == column.Bool:
		return parquet.BooleanValue(*(*bool)(value)), nil
	case kind == column.Float32:
		return parquet.FloatValue(*(*float32)(value)), nil
	case kind == column.Float64:
		return parquet.DoubleValue(*(*float64)(value)), nil
	case p.t.Size == 8:
		return parquet.Int64Value(*(*int64)(value)), nil
	default:
		return parquet.Int32Value(int32(table.Integer(kind, value))), nil
	}
	return s.stringValue(asString(s.text[start:])), err
}

// stringValue mends invalid UTF-8, for which other readers refuse the whole file.
func (s *shredder) stringValue(text string) parquet.Value {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	s.bytes += len(text)
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text)))
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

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
