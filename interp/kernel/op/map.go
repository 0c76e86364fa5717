package op

import (
	"reflect"
	"time"
	"unsafe"
)

// MapOps holds the operations on one type of map. Each but Make takes the map
// first, then a key and an element if it needs them.
type MapOps struct {
	Make, Len, Lookup, Update, Delete, Clear *Op
	// Range gives an iterator, and Next takes one and gives whether there was an entry, its key and its element.
	Range, Next *Op
}

// ForMap returns the operations on maps of type t. Lookup gives the element and whether there is one.
func ForMap(t reflect.Type) MapOps {
	type values = []reflect.Value
	name, key, elem := t.String(), t.Key(), t.Elem()
	boolean, iterator := reflect.TypeFor[bool](), reflect.TypeFor[*reflect.MapIter]()
	hashing := Flags(0)
	for _, c := range CellsOf(key) {
		if c.Class == Interface || c.Indirect() {
			hashing = Panics
		}
	}
	types := func(ts ...reflect.Type) []reflect.Type { return ts }
	ops := MapOps{
		Make: plain("make "+name, Fresh, func(s *Site, sel []int32) {
			for _, i := range sel {
				set(s.r.lanes(), i, reflect.MakeMap(t).UnsafePointer())
			}
		}, Pointer),
		Len: apply1("mapLen", Reads, func(m map[int]int) int { return len(m) }), // all maps start alike
		Lookup: Reflect("lookup "+name, Reads|Costly|hashing, types(t, key), types(elem, boolean), func(v values) values {
			found := v[0].MapIndex(v[1])
			return values{found, reflect.ValueOf(found.IsValid())}
		}),
		Update: Reflect("update "+name, Writes|Panics, types(t, key, elem), nil, func(v values) values {
			v[0].SetMapIndex(v[1], v[2])
			return nil
		}),
		Delete: Reflect("delete "+name, Writes|hashing, types(t, key), nil, func(v values) values {
			v[0].SetMapIndex(v[1], reflect.Value{})
			return nil
		}),
		Clear: Reflect("clear "+name, Writes, types(t), nil, func(v values) values {
			v[0].Clear()
			return nil
		}),
		Range: Reflect("range "+name, Fresh, types(t), types(iterator), func(v values) values {
			return values{reflect.ValueOf(v[0].MapRange())}
		}),
		Next: nextEntry(t),
	}
	if specialise := specialisedMap(key, elem); specialise != nil {
		specialise(&ops)
	}
	return ops
}

func nextEntry(t reflect.Type) *Op {
	keys, elems := LayoutOf(t.Key()), LayoutOf(t.Elem())
	out := append([]Class{Bool}, Classes(t.Key(), t.Elem())...)
	return &Op{Name: "next " + t.String(), Flags: Reads | Writes, Out: out, Start: func(*Task) Kernel {
		key, elem := reflect.New(t.Key()), reflect.New(t.Elem())
		reusable := inRegisters([]reflect.Type{t.Key(), t.Elem()})
		return func(s *Site, sel []int32) {
			for _, i := range sel {
				entries := get[*reflect.MapIter](s.a.lanes(), i)
				more := entries.Next()
				if set(s.r.lanes(), i, more); !more {
					continue
				}
				if !reusable {
					key, elem = reflect.New(t.Key()), reflect.New(t.Elem())
				}
				key.Elem().SetIterKey(entries)
				elem.Elem().SetIterValue(entries)
				elems.Read(keys.Read(s.Out[1:], i, key.UnsafePointer()), i, elem.UnsafePointer())
			}
		}
	}}
}

// specialisedMap finds compiled code for a map whose keys hash as those of one of a few
// types do, and whose elements are laid out as a register is. Lanes are little-endian,
// so a narrow key is the start of its lane.
func specialisedMap(key, elem reflect.Type) func(*MapOps) {
	switch key.Kind() {
	case reflect.String:
		return specialisedElem[string](elem)
	case reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64:
		return specialisedElem[int](elem)
	case reflect.Int32, reflect.Uint32:
		return specialisedElem[int32](elem)
	case reflect.Int8, reflect.Uint8:
		return specialisedElem[uint8](elem)
	}
	return nil
}

func specialisedElem[K comparable](elem reflect.Type) func(*MapOps) {
	cells := CellsOf(elem)
	switch {
	case len(cells) == 0:
		return specialise[K, none]
	case len(cells) > 1 || !cells[0].Exact() || cells[0].Type.Size() != elem.Size():
		return nil
	}
	return [...]func(*MapOps){
		Bool: specialise[K, bool], Int: specialise[K, int], Float: specialise[K, int], String: specialise[K, string],
		Pointer: specialise[K, unsafe.Pointer], Slice: specialise[K, Header], Interface: specialise[K, Words], Time: specialise[K, time.Time],
	}[cells[0].Class]
}

func specialise[K comparable, V any](ops *MapOps) {
	var zero V
	ops.Lookup.Start, ops.Lookup.Run = nil, func(s *Site, sel []int32) {
		a, b, r := s.binary()
		found := s.Out[len(s.Out)-1].lanes()
		for _, i := range sel {
			v, ok := (*(*map[K]V)(a.at(i)))[*(*K)(b.at(i))]
			*(*V)(r.at(i)) = v
			set(found, i, ok)
		}
	}
	ops.Update.Start, ops.Update.Run = nil, func(s *Site, sel []int32) {
		a, b := s.a.lanes(), s.b.lanes()
		for _, i := range sel {
			v := zero
			if len(s.In) > 2 {
				v = *(*V)(s.In[2].At(i))
			}
			(*(*map[K]V)(a.at(i)))[*(*K)(b.at(i))] = v
		}
	}
}
