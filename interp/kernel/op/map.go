package op

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/interp/value/native"
)

// The run time keeps these for packages that reach maps without reflection, which would allocate at each access.

//go:linkname mapAccess runtime.mapaccess2
func mapAccess(t, m, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapAccessString runtime.mapaccess2_faststr
func mapAccessString(t, m unsafe.Pointer, key string) (unsafe.Pointer, bool)

//go:linkname mapAccessWord runtime.mapaccess2_fast64
func mapAccessWord(t, m unsafe.Pointer, key uint64) (unsafe.Pointer, bool)

//go:linkname mapAssign runtime.mapassign
func mapAssign(t, m, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapAssignString runtime.mapassign_faststr
func mapAssignString(t, m unsafe.Pointer, key string) unsafe.Pointer

// Map makes the operations on one type of map. Each but Make and Next
// takes the map first, then a key and an element if it needs them.
type Map struct {
	t           reflect.Type
	word        unsafe.Pointer
	keys, elems Layout
	// byString and byWord are true if the run time's functions for keys that are strings, or 64-bit integers, apply.
	byString, byWord bool
	// hashing is Panics if a key may be of a type that cannot be hashed.
	hashing Flags
}

// ForMap returns the operations on maps of type t.
func ForMap(t reflect.Type) *Map {
	const largestInline = 128
	m := &Map{t: t, word: native.Word(t), keys: LayoutOf(t.Key()), elems: LayoutOf(t.Elem())}
	m.byString = t.Key().Kind() == reflect.String && t.Elem().Size() <= largestInline
	m.byWord = len(m.keys.Cells) == 1 && m.keys.Cells[0].Class == Int && t.Key().Size() == 8 && m.keys.Cells[0].Exact() && t.Elem().Size() <= largestInline
	if slices.ContainsFunc(m.keys.Cells, func(c Cell) bool { return c.Class == Interface || c.Indirect() }) {
		m.hashing = Panics
	}
	return m
}

func (m *Map) op(name string, flags Flags, out []Class, start func(*Task) Kernel) *Op {
	return &Op{Name: name + " map", Type: m.t, Flags: flags, Out: out, Start: start}
}

// plainElem reports whether an element is laid out as one lane is.
func (m *Map) plainElem() bool {
	return len(m.elems.Cells) == 1 && m.elems.Cells[0].Exact() && m.elems.Cells[0].Offset == 0
}

func (m *Map) valueOf(table unsafe.Pointer) reflect.Value {
	return reflect.ValueOf(*(*any)(unsafe.Pointer(&Words{m.word, table})))
}

// Make gives an empty map.
//
//go:noinline
func (m *Map) Make() *Op {
	return plain("make map", Fresh, func(s *Site, sel []int32) {
		for _, i := range sel {
			set(s.r.lanes(), i, reflect.MakeMap(m.t).UnsafePointer())
		}
	}, Pointer)
}

// Len counts the entries. All maps start alike.
func (*Map) Len() *Op { return apply1("mapLen", Reads, func(m map[int]int) int { return len(m) }) }

// Lookup gives the element and whether there is one.
//
//go:noinline
func (m *Map) Lookup() *Op {
	hasArrays := slices.ContainsFunc(m.elems.Cells, Cell.Indirect)
	plainElem := m.plainElem()
	return m.op("lookup", Reads|Costly|m.hashing, append(Classes(m.t.Elem()), Bool), func(*Task) Kernel {
		key, zero := reflect.New(m.t.Key()).UnsafePointer(), reflect.New(m.t.Elem()).UnsafePointer()
		return func(s *Site, sel []int32) {
			maps, found := s.a.lanes(), s.Out[len(s.Out)-1].lanes()
			for _, i := range sel {
				var elem unsafe.Pointer
				var ok bool
				switch {
				case m.byString:
					elem, ok = mapAccessString(m.word, get[unsafe.Pointer](maps, i), get[string](s.b.lanes(), i))
				case m.byWord:
					elem, ok = mapAccessWord(m.word, get[unsafe.Pointer](maps, i), get[uint64](s.b.lanes(), i))
				default:
					m.keys.Write(key, s.In[1:], i)
					elem, ok = mapAccess(m.word, get[unsafe.Pointer](maps, i), key)
				}
				if set(found, i, ok); !ok {
					elem = zero
				} else if hasArrays {
					elem = addressOf(reflect.NewAt(m.t.Elem(), elem).Elem())
				}
				if plainElem {
					m.elems.Cells[0].Class.Move(s.r.At(i), elem)
				} else {
					m.elems.Read(s.Out, i, elem)
				}
			}
		}
	})
}

// Update sets an element.
//
//go:noinline
func (m *Map) Update() *Op {
	return m.op("update", Writes|Panics, nil, func(*Task) Kernel {
		key := reflect.New(m.t.Key()).UnsafePointer()
		return func(s *Site, sel []int32) {
			maps, elem := s.a.lanes(), s.In[1+len(m.keys.Cells):]
			for _, i := range sel {
				if m.byString {
					m.elems.Write(mapAssignString(m.word, get[unsafe.Pointer](maps, i), get[string](s.b.lanes(), i)), elem, i)
					continue
				}
				m.keys.Write(key, s.In[1:], i)
				m.elems.Write(mapAssign(m.word, get[unsafe.Pointer](maps, i), key), elem, i)
			}
		}
	})
}

// Delete is the built-in function.
func (m *Map) Delete() *Op {
	return Reflect("delete", Writes|m.hashing, []reflect.Type{m.t, m.t.Key()}, nil, func(v []reflect.Value) []reflect.Value {
		v[0].SetMapIndex(v[1], reflect.Value{})
		return nil
	})
}

// Clear is the built-in function.
func (m *Map) Clear() *Op {
	return Reflect("clear", Writes, []reflect.Type{m.t}, nil, func(v []reflect.Value) []reflect.Value {
		v[0].Clear()
		return nil
	})
}

// Range gives an iterator.
//
//go:noinline
func (m *Map) Range() *Op {
	return &Op{Name: "range map", Flags: Fresh, Out: []Class{Pointer}, Type: reflect.TypeFor[reflect.MapIter](), Run: func(s *Site, sel []int32) {
		for _, i := range sel {
			entries := (*reflect.MapIter)(s.pool.alloc(1))
			entries.Reset(m.valueOf(get[unsafe.Pointer](s.a.lanes(), i)))
			set(s.r.lanes(), i, entries)
		}
	}}
}

// Next takes an iterator, and gives whether there was an entry, its key and its element.
//
//go:noinline
func (m *Map) Next() *Op {
	hasArrays := slices.ContainsFunc(slices.Concat(m.keys.Cells, m.elems.Cells), Cell.Indirect)
	return m.op("next", Reads|Writes, append([]Class{Bool}, Classes(m.t.Key(), m.t.Elem())...), func(*Task) Kernel {
		key, elem := reflect.New(m.t.Key()), reflect.New(m.t.Elem())
		return func(s *Site, sel []int32) {
			for _, i := range sel {
				entries := get[*reflect.MapIter](s.a.lanes(), i)
				more := entries.Next()
				if set(s.r.lanes(), i, more); !more {
					continue
				}
				if hasArrays {
					key, elem = reflect.New(m.t.Key()), reflect.New(m.t.Elem())
				}
				key.Elem().SetIterKey(entries)
				elem.Elem().SetIterValue(entries)
				m.elems.Read(m.keys.Read(s.Out[1:], i, key.UnsafePointer()), i, elem.UnsafePointer())
			}
		}
	})
}
