package parquetfile

import (
	"encoding/base64"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/jsonlex"
	"github.com/gospark/gospark/rdd/format/table"
)

// A column that does not simply fit its field is spelled out as text, lists, maps and groups as JSON.
// Package field then converts or rejects it as it would the same value in any other format.

// spelledNode reads one node of the schema, a row at a time. With no column, every row is its scratch.
type spelledNode struct {
	column   *parquet.Column
	children []*spelledNode
	cursors  []*cursor // of its leaves
	scratch  []byte
	binary   bool // it is a leaf that fills a []byte, which JSON holds in base64
}

func newSpelledNode(c *parquet.Column, open func(*parquet.Column) *cursor) *spelledNode {
	n := &spelledNode{column: c}
	if c.Leaf() {
		n.cursors = []*cursor{open(c)}
	}
	for _, child := range c.Columns() {
		if node := newSpelledNode(child, open); len(node.cursors) > 0 {
			n.children, n.cursors = append(n.children, node), append(n.cursors, node.cursors...)
		}
	}
	return n
}

// markBinary finds the leaves that fill a []byte, given that the node fills a value of type t.
func (n *spelledNode) markBinary(t *column.Type) {
	t = innermost(t)
	switch shape := shapeOf(n.column); {
	case shape == leafShape:
		n.binary = t.Kind == column.Slice
	case shape == listShape:
		n.children[0].children[0].markBinary(t)
	case shape == bareListShape:
		n.children[0].markBinary(t)
	case shape == mapShape && t.Kind == column.Map:
		n.children[0].children[1].markBinary(t.Elem)
	case t.Kind == column.Map:
		for _, child := range n.children {
			child.markBinary(t.Elem)
		}
	case t.Kind == column.Struct:
		if b, err := field.Bind(t, "parquet"); err == nil { // or else it has no fields to fill
			n.markMembers(b, b.Root)
		}
	}
}

func (n *spelledNode) markMembers(b *field.Binding, o *field.Object) {
	for _, child := range n.children {
		if m, ok := o.Match(child.column.Name()); ok && m.Object != nil {
			child.markMembers(b, m.Object)
		} else if ok {
			child.markBinary(b.Fields[m.Field].Type)
		}
	}
}

// innermost follows pointers, arrays and slices, other than []byte, to what they hold.
func innermost(t *column.Type) *column.Type {
	const deepest = 32 // a type may hold itself
	for range deepest {
		if t.Kind == column.Pointer || t.Kind == column.Array || t.Kind == column.Slice && t.Elem.Kind != column.Uint8 {
			t = t.Elem
		}
	}
	return t
}

// appendRow spells the node's next value. Text is not quoted unless it is inside a composite.
func (n *spelledNode) appendRow(dst []byte) ([]byte, field.Kind) {
	switch {
	case n.column == nil:
		return append(dst, n.scratch...), field.Text
	case n.column.Repeated():
		return n.appendRepeated(dst, '[', ']', n.appendPresent), field.Composite
	case n.skipMissing():
		return dst, field.Absent
	case n.column.Leaf() && n.cursors[0].leaf.meaning == document:
		return appendDocument(dst, asString(n.cursors[0].take().ByteArray()))
	case n.column.Leaf():
		return n.cursors[0].leaf.appendValue(dst, n.cursors[0].take())
	}
	return n.appendPresent(dst), field.Composite
}

// appendDocument spells the value that some JSON stands for.
func appendDocument(dst []byte, json string) ([]byte, field.Kind) {
	if json = strings.TrimSpace(json); !jsonlex.Valid(json) {
		return append(dst, json...), field.Text
	}
	switch json[0] {
	case 'n':
		return dst, field.Absent
	case '"':
		return jsonlex.AppendUnescaped(dst, json[1:len(json)-1]), field.Text
	case 't', 'f':
		return append(dst, json...), field.Boolean
	case '{', '[':
		return append(dst, json...), field.Composite
	}
	return append(dst, json...), field.Number
}

// skipMissing passes over the node's next value if that is null, or an empty repetition.
func (n *spelledNode) skipMissing() bool {
	first := n.cursors[0]
	if next := first.peek(); next.DefinitionLevel() >= n.column.MaxDefinitionLevel() && (!n.column.Leaf() || !next.IsNull()) {
		return false
	}
	for _, c := range n.cursors {
		c.take()
	}
	return true
}

func (n *spelledNode) appendJSON(dst []byte) []byte {
	switch {
	case n.column.Repeated():
		return n.appendRepeated(dst, '[', ']', n.appendPresent)
	case n.skipMissing():
		return append(dst, "null"...)
	}
	return n.appendPresent(dst)
}

func (n *spelledNode) appendRepeated(dst []byte, opening, closing byte, element func([]byte) []byte) []byte {
	dst = append(dst, opening)
	if !n.skipMissing() {
		dst = element(dst)
		for n.cursors[0].peek().RepetitionLevel() >= n.column.MaxRepetitionLevel() {
			dst = element(append(dst, ','))
		}
	}
	return append(dst, closing)
}

func (n *spelledNode) appendPresent(dst []byte) []byte {
	switch shapeOf(n.column) {
	case leafShape:
		var kind field.Kind
		c := n.cursors[0]
		n.scratch, kind = c.leaf.appendValue(n.scratch[:0], c.take())
		switch {
		case kind != field.Text, c.leaf.meaning == document && jsonlex.Valid(asString(n.scratch)):
			return append(dst, n.scratch...)
		case n.binary:
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), n.scratch), '"')
		}
		return appendQuoted(dst, asString(n.scratch))
	case listShape:
		return n.children[0].appendRepeated(dst, '[', ']', n.children[0].children[0].appendJSON)
	case bareListShape:
		return n.children[0].appendJSON(dst)
	case mapShape:
		return n.children[0].appendRepeated(dst, '{', '}', n.children[0].appendEntry)
	}
	dst = append(dst, '{')
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = child.appendJSON(append(appendQuoted(dst, child.column.Name()), ':'))
	}
	return append(dst, '}')
}

func (n *spelledNode) appendEntry(dst []byte) []byte {
	n.scratch, _ = n.children[0].appendRow(n.scratch[:0])
	return n.children[1].appendJSON(append(appendQuoted(dst, asString(n.scratch)), ':'))
}

func appendQuoted(dst []byte, s string) []byte {
	return (&table.Printer{KeepBytes: true}).AppendJSONString(dst, s)
}
