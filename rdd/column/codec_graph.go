package column

import (
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/rdd/column/graph"
)

// How a chunk holds the values that columns cannot.
const (
	keptByReference = iota
	keptAsBytes
)

// sharedValueBytes is roughly what a table keeps alive for each entry, such as a small error.
const sharedValueBytes = 64

// referenceEncoder gathers deep copies as ordinary Go values. It writes them as bytes, which can
// go to disk, unless the chunk is to stay in memory.
type referenceEncoder struct {
	w      *writer
	typ    reflect.Type
	values reflect.Value
	bytes  int64 // that the values keep alive
}

func (e *referenceEncoder) add(s strided) {
	if !e.values.IsValid() {
		e.values = reflect.Zero(reflect.SliceOf(e.typ))
	}
	start, copier := e.values.Len(), &e.w.copier
	for i := range s.n {
		e.values = reflect.Append(e.values, reflect.NewAt(e.typ, s.at(i)).Elem())
	}
	before := copier.Allocated
	copier.Own(e.typ, e.values.Index(start).Addr().UnsafePointer(), s.n)
	copier.Allocated += int64(s.n) * int64(e.typ.Size())
	e.bytes += copier.Allocated - before
}

func (e *referenceEncoder) finish() {
	w, values, held := e.w, e.values, e.bytes
	e.values, e.bytes = reflect.Value{}, 0
	if !values.IsValid() {
		values = reflect.Zero(reflect.SliceOf(e.typ))
	}
	if w.keepValues {
		w.number(keptByReference)
		w.reference(values)
		return
	}
	table := &sharedTable{w: w, index: map[sharedKey]int{}}
	encoder := graph.NewEncoder(table)
	encoder.Value(values)
	w.number(keptAsBytes)
	copy(w.array(len(encoder.Bytes)), encoder.Bytes)
	w.copier.Allocated += int64(len(table.index))*sharedValueBytes - held
}

// sharedTable leaves types and the values that are never copied in the chunk's Refs, once each.
type sharedTable struct {
	w     *writer // when encoding
	index map[sharedKey]int
	refs  *Refs // when decoding
}

type sharedKey struct {
	typ  reflect.Type
	word unsafe.Pointer
}

func (t *sharedTable) add(key sharedKey, v func() reflect.Value) int {
	i, known := t.index[key]
	if !known {
		refs := t.w.references()
		i, t.index[key] = len(refs.Values), len(refs.Values)
		refs.Values = append(refs.Values, v())
	}
	return i
}

func (t *sharedTable) Encode(e *graph.Encoder, v reflect.Value) bool {
	if !isShared(v.Type()) {
		return false
	}
	key := sharedKey{v.Type(), v.Addr().UnsafePointer()}
	if v.Type().Size() == unsafe.Sizeof(key.word) {
		key.word = *(*unsafe.Pointer)(key.word)
	}
	e.Number(t.add(key, func() reflect.Value { return reflect.ValueOf(v.Interface()) }))
	return true
}

func (t *sharedTable) Decode(d *graph.Decoder, v reflect.Value) bool {
	shared := isShared(v.Type())
	if shared {
		v.Set(t.refs.Values[d.Number()])
	}
	return shared
}

func (t *sharedTable) EncodeType(e *graph.Encoder, held reflect.Type) {
	pointer := reflect.PointerTo(held)
	e.Number(t.add(sharedKey{typ: pointer}, func() reflect.Value { return reflect.Zero(pointer) }))
}

func (t *sharedTable) DecodeType(d *graph.Decoder) reflect.Type {
	return t.refs.Values[d.Number()].Type().Elem()
}

type referenceDecoder struct {
	typ    reflect.Type
	values reflect.Value
	at     int
}

func (d *referenceDecoder) open(r *reader) {
	if d.at = 0; r.number() == keptByReference {
		d.values = r.reference()
	} else {
		d.values = graph.NewDecoder(r.array(), &sharedTable{refs: r.refs}).Value(reflect.SliceOf(d.typ))
	}
}

func (d *referenceDecoder) read(s strided) {
	for i := range s.n {
		reflect.NewAt(d.typ, s.at(i)).Elem().Set(d.values.Index(d.at + i))
	}
	d.at += s.n
}
