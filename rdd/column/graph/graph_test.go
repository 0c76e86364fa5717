package graph

import (
	"reflect"
	"runtime/debug"
	"testing"
)

// typeTable keeps the types that interfaces hold, and takes no value itself.
type typeTable []reflect.Type

func (*typeTable) Encode(*Encoder, reflect.Value) bool { return false }
func (*typeTable) Decode(*Decoder, reflect.Value) bool { return false }

func (t *typeTable) EncodeType(e *Encoder, held reflect.Type) {
	e.Number(len(*t))
	*t = append(*t, held)
}

func (t *typeTable) DecodeType(d *Decoder) reflect.Type { return (*t)[d.Number()] }

func roundTrip[T any](t *testing.T, v T) T {
	hooks := &typeTable{}
	e := NewEncoder(hooks)
	e.Value(reflect.ValueOf(&v).Elem())
	d := NewDecoder(e.Bytes, hooks)
	copied := d.Value(reflect.TypeFor[T]()).Interface().(T)
	if len(d.Bytes) > 0 {
		t.Errorf("%d bytes are left", len(d.Bytes))
	}
	return copied
}

type node struct {
	name     string
	next     *node
	children []node
	byName   map[string]*node
	held     any
	numbers  [3]float64
}

func TestShapesSurvive(t *testing.T) {
	shared := &node{name: "shared", numbers: [3]float64{1, 2, 3}}
	root := &node{
		name: "root", next: shared, children: []node{{name: "a", children: []node{}}, {held: []any{1, "x", nil, [2]string{"y"}}}},
		byName: map[string]*node{"shared": shared, "none": nil},
	}
	shared.held = root
	copied := roundTrip(t, root)
	if !reflect.DeepEqual(copied, root) {
		t.Errorf("got %+v", copied)
	}
	if copied.next == shared || copied.next != copied.byName["shared"] || copied.next.held != any(copied) {
		t.Error("the copy does not share as the original does")
	}
}

func TestALongListNeedsNoDeepStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	var list *node
	for range 100_000 {
		list = &node{next: list}
	}
	length := 0
	for list = roundTrip(t, list); list != nil; list = list.next {
		length++
	}
	if length != 100_000 {
		t.Errorf("the copy has %d nodes", length)
	}
}
