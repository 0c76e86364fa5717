package shuffle

import (
	"slices"
	"strconv"

	"github.com/gospark/gospark/rdd/column"
)

// Schema lists the leaf types of a batch that has every one of its vectors.
type Schema []*column.Type

// SchemaOf returns the leaves of the types, one after another.
func SchemaOf(types ...*column.Type) Schema {
	var s Schema
	for _, t := range types {
		for _, leaf := range t.Leaves {
			s = append(s, leaf.Type)
		}
	}
	return s
}

// Type describes a struct whose leaves are s.
func (s Schema) Type() *column.Type {
	fields := make([]column.Field, len(s))
	for i, t := range s {
		fields[i] = column.Field{Name: "F" + strconv.Itoa(i), Type: t}
	}
	return column.StructOf("record", fields...)
}

// NewBatch returns an empty batch with vectors of its own.
func (s Schema) NewBatch() *column.Batch {
	b := &column.Batch{Vectors: make([]*column.Vector, len(s))}
	for i, t := range s {
		b.Vectors[i] = column.NewVector(t)
	}
	return b
}

// numbered adds the leaf that holds each row's place in the order.
func (s Schema) numbered() Schema { return slices.Concat(s, Schema{column.TypeFor[int64]()}) }

// Input pushes its rows to emit. Unless it says otherwise, an operator calls it at most once.
type Input func(emit column.Emit) error

// findPart returns the first of t and the types that it is made of that matches, or nil.
func findPart(t *column.Type, match func(*column.Type) bool) *column.Type {
	seen := map[*column.Type]bool{nil: true}
	for pending := []*column.Type{t}; len(pending) > 0; {
		t, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if seen[t] {
			continue
		}
		if seen[t] = true; match(t) {
			return t
		}
		pending = append(pending, t.Elem, t.Key)
		for _, f := range slices.Backward(t.Fields) {
			pending = append(pending, f.Type)
		}
	}
	return nil
}
