package table

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// maxSpread is how many distinct keys maps may have, and still be spread into a column for each.
const maxSpread = 1000

// Spreads reports whether records of type t are maps whose keys can head columns.
func Spreads(t *column.Type) bool {
	return t.Kind == column.Map && t.Key.Kind == column.String && !printsItself(t)
}

// KeySet gathers the keys of maps that spread. It stops growing once it has more than maxSpread.
type KeySet map[string]bool

// Add takes in the keys of n consecutive maps of type t. It copies them, so the maps may be borrowed.
func (s KeySet) Add(t *column.Type, first unsafe.Pointer, n int) {
	key := reflect.New(t.Key.Go).Elem()
	records := reflect.SliceAt(t.Go, first, n)
	for i := range n {
		for entries := records.Index(i).MapRange(); len(s) <= maxSpread && entries.Next(); {
			if key.SetIterKey(entries); !s[key.String()] {
				s[strings.Clone(key.String())] = true
			}
		}
	}
}

// Spreader turns maps into structs that have a field for each key, in the keys' order.
type Spreader struct {
	// Type describes the structs. A field is nil where a map lacks its key.
	Type *column.Type

	from   *column.Type
	fields map[string]int
}

// NewSpreader returns the Spreader of maps of type t, or nil if they have no keys or too many.
func NewSpreader(t *column.Type, keys KeySet) *Spreader {
	if len(keys) == 0 || len(keys) > maxSpread {
		return nil
	}
	s := &Spreader{from: t, fields: map[string]int{}}
	fields := make([]column.Field, len(keys))
	for i := range fields {
		fields[i] = column.Field{Name: "Key" + strconv.Itoa(i), Type: column.PointerTo(t.Elem)}
	}
	s.Type = column.StructOf(t.Name, fields...) // whose names must be Go's
	for i, key := range slices.Sorted(maps.Keys(keys)) {
		if s.fields[key] = i; key == "" || key == "_" { // fields so named are not written
			key = strconv.Quote(key)
		}
		s.Type.Fields[i].Name = key
	}
	s.Type.Flatten()
	return s
}

// Spread returns the first of n structs made of n consecutive maps.
func (s *Spreader) Spread(first unsafe.Pointer, n int) (unsafe.Pointer, error) {
	records, width := reflect.SliceAt(s.from.Go, first, n), len(s.fields)
	cells := make([]unsafe.Pointer, n*width) // the structs are nothing but pointers
	key := reflect.New(s.from.Key.Go).Elem()
	for i := range n {
		m := records.Index(i)
		values := reflect.MakeSlice(reflect.SliceOf(s.from.Elem.Go), m.Len(), m.Len())
		for j, entries := 0, m.MapRange(); entries.Next(); j++ {
			key.SetIterKey(entries)
			field, known := s.fields[key.String()]
			if !known {
				return nil, fmt.Errorf("the key %q has no column, since it was not there when the keys were gathered; Cache the dataset first", key.String())
			}
			values.Index(j).SetIterValue(entries)
			cells[i*width+field] = values.Index(j).Addr().UnsafePointer()
		}
	}
	return unsafe.Pointer(unsafe.SliceData(cells)), nil
}
