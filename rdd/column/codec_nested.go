package column

import (
	"reflect"
	"unsafe"
)

// Interfaces nested deeper than maxInterfaceDepth, and arrays with pointers that
// are longer than maxSplitArray, are kept by reference.
const (
	maxInterfaceDepth = 12
	maxSplitArray     = 16
)

// byReference reports whether columns cannot hold values of t.
func byReference(t reflect.Type, depth int) bool {
	switch t.Kind() {
	case reflect.Interface:
		return depth >= maxInterfaceDepth
	case reflect.Array:
		return t.Len() > maxSplitArray && !isFlat(t)
	case reflect.Pointer:
		// Behind an interface, a pointer may lead anywhere, also back here.
		return isShared(t) || mayCycle(t, depth > 0)
	case reflect.Slice, reflect.Map:
		return mayCycle(t, false)
	}
	return isShared(t)
}

// parts returns the types and offsets of the fields of a struct or the elements of an array.
func parts(t reflect.Type) (types []reflect.Type, offsets []uintptr) {
	if t.Kind() == reflect.Array {
		for i := range uintptr(t.Len()) {
			types, offsets = append(types, t.Elem()), append(offsets, i*t.Elem().Size())
		}
		return types, offsets
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.Type.Size() > 0 {
			types, offsets = append(types, f.Type), append(offsets, f.Offset)
		}
	}
	return types, offsets
}

// depth counts the interfaces that enclose t. newDecoder must make the same choices.
func newEncoder(t reflect.Type, w *writer, depth int) encoder {
	switch kind := kindOf(t); {
	case kind == Bool || kind.Signed() || kind.Unsigned():
		return [...]encoder{1: &intEncoder[int8]{w: w}, 2: &intEncoder[int16]{w: w}, 4: &intEncoder[int32]{w: w}, 8: &intEncoder[int64]{w: w}}[t.Size()]
	case isFlat(t):
		return &rawEncoder{w: w, size: int(t.Size())}
	case kind == String:
		return newStringEncoder(w)
	case kind == Time:
		return &timeEncoder{w: w, zoneIndex: map[zoneKey]int64{}}
	case byReference(t, depth):
		return &referenceEncoder{w: w, typ: t}
	case kind == Slice && isFlat(t.Elem()):
		return &listEncoder{w: w, typ: t, elems: &rawEncoder{w: w, size: int(t.Elem().Size())}}
	case kind == Slice || kind == Pointer:
		return &listEncoder{w: w, typ: t, elems: newEncoder(t.Elem(), w, depth)}
	case kind == Map:
		return &mapEncoder{w: w, typ: t, keys: newEncoder(t.Key(), w, depth), elems: newEncoder(t.Elem(), w, depth)}
	case kind == Interface:
		return &interfaceEncoder{w: w, typ: t, depth: depth + 1}
	}
	types, offsets := parts(t)
	e := &structEncoder{offsets: offsets}
	for _, part := range types {
		e.parts = append(e.parts, newEncoder(part, w, depth))
	}
	return e
}

func newDecoder(t reflect.Type, depth int) decoder {
	switch kind := kindOf(t); {
	case kind == Bool || kind.Signed() || kind.Unsigned():
		return [...]decoder{1: &intDecoder[int8]{}, 2: &intDecoder[int16]{}, 4: &intDecoder[int32]{}, 8: &intDecoder[int64]{}}[t.Size()]
	case isFlat(t):
		return &rawDecoder{size: int(t.Size())}
	case kind == String:
		return &stringDecoder{}
	case kind == Time:
		return &timeDecoder{}
	case byReference(t, depth):
		return &referenceDecoder{typ: t}
	case kind == Slice && isFlat(t.Elem()):
		return &listDecoder{typ: t, elems: run{typ: t.Elem(), decoder: &rawDecoder{size: int(t.Elem().Size())}}}
	case kind == Slice || kind == Pointer:
		return &listDecoder{typ: t, elems: newRun(t.Elem(), depth)}
	case kind == Map:
		return &mapDecoder{typ: t, keys: newRun(t.Key(), depth), elems: newRun(t.Elem(), depth)}
	case kind == Interface:
		return &interfaceDecoder{typ: t, depth: depth + 1}
	}
	types, offsets := parts(t)
	d := &structDecoder{offsets: offsets}
	for _, part := range types {
		d.parts = append(d.parts, newDecoder(part, depth))
	}
	return d
}

// run decodes the values that a batch of slices, maps, pointers or interfaces holds.
type run struct {
	decoder
	typ      reflect.Type
	storage  unsafe.Pointer
	capacity int
}

func newRun(t reflect.Type, depth int) run { return run{typ: t, decoder: newDecoder(t, depth)} }

func (r *run) next(n int) strided {
	if raw, ok := r.decoder.(*rawDecoder); ok {
		return strided{raw.take(n), r.typ.Size(), n}
	}
	if n >= r.capacity {
		r.capacity = max(n+1, 2*r.capacity)
		r.storage = allocate(r.typ, r.capacity)
	}
	values := strided{r.storage, r.typ.Size(), n}
	r.read(values)
	return values
}

func (r *run) value(values strided, i int) reflect.Value {
	return reflect.NewAt(r.typ, values.at(i)).Elem()
}

// total sums lengths in which -1 stands for nil.
func total(lengths []int64) (n int) {
	for _, length := range lengths {
		n += int(max(length, 0))
	}
	return n
}

type structEncoder struct {
	parts   []encoder
	offsets []uintptr
}

func (e *structEncoder) add(s strided) {
	for i, part := range e.parts {
		part.add(strided{unsafe.Add(s.first, e.offsets[i]), s.stride, s.n})
	}
}

func (e *structEncoder) finish() {
	for _, part := range e.parts {
		part.finish()
	}
}

type structDecoder struct {
	parts   []decoder
	offsets []uintptr
}

func (d *structDecoder) open(r *reader) {
	for _, part := range d.parts {
		part.open(r)
	}
}

func (d *structDecoder) read(s strided) {
	for i, part := range d.parts {
		part.read(strided{unsafe.Add(s.first, d.offsets[i]), s.stride, s.n})
	}
}

// SliceHeader is the layout of any slice.
type SliceHeader struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// listEncoder takes slices, and pointers as slices of one element.
type listEncoder struct {
	w       *writer
	typ     reflect.Type
	lengths integers
	elems   encoder
}

func (e *listEncoder) add(s strided) {
	isSlice, size := e.typ.Kind() == reflect.Slice, e.typ.Elem().Size()
	for i := range s.n {
		data, length := *(*unsafe.Pointer)(s.at(i)), 1
		if data == nil {
			length = -1
		} else if isSlice {
			length = (*SliceHeader)(s.at(i)).Len
		}
		if e.lengths = append(e.lengths, int64(length)); length > 0 {
			e.elems.add(strided{data, size, length})
		}
	}
	e.w.pending += 8 * int64(s.n)
}

func (e *listEncoder) finish() {
	e.lengths.write(e.w)
	e.elems.finish()
}

type listDecoder struct {
	typ     reflect.Type
	lengths packed
	elems   run
}

func (d *listDecoder) open(r *reader) {
	d.lengths.open(r)
	d.elems.open(r)
}

func (d *listDecoder) read(s strided) {
	lengths := d.lengths.next(s.n)
	elems, used := d.elems.next(total(lengths)), 0
	isSlice := d.typ.Kind() == reflect.Slice
	for i, length := range lengths {
		var list SliceHeader
		if length == 0 {
			list.Data = elems.first
		} else if length > 0 {
			list = SliceHeader{elems.at(used), int(length), int(length)}
			used += int(length)
		}
		if isSlice {
			*(*SliceHeader)(s.at(i)) = list
		} else {
			*(*unsafe.Pointer)(s.at(i)) = list.Data
		}
	}
}

type mapEncoder struct {
	w           *writer
	typ         reflect.Type
	lengths     integers
	keys, elems encoder
}

func (e *mapEncoder) add(s strided) {
	key, elem := reflect.New(e.typ.Key()), reflect.New(e.typ.Elem())
	for i := range s.n {
		m := reflect.NewAt(e.typ, s.at(i)).Elem()
		if m.IsNil() {
			e.lengths = append(e.lengths, -1)
			continue
		}
		e.lengths = append(e.lengths, int64(m.Len()))
		for entries := m.MapRange(); entries.Next(); {
			key.Elem().SetIterKey(entries)
			elem.Elem().SetIterValue(entries)
			e.keys.add(strided{key.UnsafePointer(), 0, 1})
			e.elems.add(strided{elem.UnsafePointer(), 0, 1})
		}
	}
	e.w.pending += 8 * int64(s.n)
}

func (e *mapEncoder) finish() {
	e.lengths.write(e.w)
	e.keys.finish()
	e.elems.finish()
}

type mapDecoder struct {
	typ         reflect.Type
	lengths     packed
	keys, elems run
}

func (d *mapDecoder) open(r *reader) {
	d.lengths.open(r)
	d.keys.open(r)
	d.elems.open(r)
}

func (d *mapDecoder) read(s strided) {
	lengths := d.lengths.next(s.n)
	keys, elems, used := d.keys.next(total(lengths)), d.elems.next(total(lengths)), 0
	for i, length := range lengths {
		m := reflect.NewAt(d.typ, s.at(i)).Elem()
		if length < 0 {
			m.SetZero()
			continue
		}
		m.Set(reflect.MakeMapWithSize(d.typ, int(length)))
		for end := used + int(length); used < end; used++ {
			m.SetMapIndex(d.keys.value(keys, used), d.elems.value(elems, used))
		}
	}
}

// interfaceEncoder keeps a column for each dynamic type, and for each row the index of its type, or -1 for nil.
type interfaceEncoder struct {
	w       *writer
	typ     reflect.Type
	depth   int
	indexes integers
	cases   []dynamicEncoder
}

type dynamicEncoder struct {
	encoder
	cell reflect.Value // points to a value of the dynamic type
}

func (e *interfaceEncoder) add(s strided) {
	for i := range s.n {
		v := reflect.NewAt(e.typ, s.at(i)).Elem().Elem()
		if !v.IsValid() {
			e.indexes = append(e.indexes, -1)
			continue
		}
		index := 0
		for index < len(e.cases) && e.cases[index].cell.Type().Elem() != v.Type() {
			index++
		}
		if index == len(e.cases) {
			e.cases = append(e.cases, dynamicEncoder{newEncoder(v.Type(), e.w, e.depth), reflect.New(v.Type())})
		}
		e.indexes = append(e.indexes, int64(index))
		e.cases[index].cell.Elem().Set(v)
		e.cases[index].add(strided{e.cases[index].cell.UnsafePointer(), 0, 1})
	}
	e.w.pending += 8 * int64(s.n)
}

func (e *interfaceEncoder) finish() {
	e.indexes.write(e.w)
	e.w.number(len(e.cases))
	for _, c := range e.cases {
		e.w.reference(reflect.Zero(c.cell.Type()))
		c.finish()
	}
	e.cases = nil
}

type interfaceDecoder struct {
	typ     reflect.Type
	depth   int
	indexes packed
	cases   []run
}

func (d *interfaceDecoder) open(r *reader) {
	d.indexes.open(r)
	d.cases = make([]run, r.number())
	for i := range d.cases {
		d.cases[i] = newRun(r.reference().Type().Elem(), d.depth)
		d.cases[i].open(r)
	}
}

func (d *interfaceDecoder) read(s strided) {
	indexes := d.indexes.next(s.n)
	counts, values := make([]int, len(d.cases)), make([]strided, len(d.cases))
	for _, index := range indexes {
		if index >= 0 {
			counts[index]++
		}
	}
	for index := range d.cases {
		values[index] = d.cases[index].next(counts[index])
	}
	clear(counts)
	for i, index := range indexes {
		if v := reflect.NewAt(d.typ, s.at(i)).Elem(); index < 0 {
			v.SetZero()
		} else {
			v.Set(d.cases[index].value(values[index], counts[index]))
			counts[index]++
		}
	}
}
