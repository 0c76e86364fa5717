package column

import (
	"math"
	"reflect"
	"time"
	"unsafe"
)

// Vector is one column of a batch: a Go slice of its leaf type, or codes into a
// Dictionary. It belongs to one goroutine. Its own storage is reused by Resize,
// Gather and Append, so only the vector's maker may call those.
type Vector struct {
	Type *Type
	// Text, if not empty, is one buffer of which the vector's strings are ascending,
	// disjoint slices (an empty string may point anywhere). There may or may not be
	// bytes between them.
	Text string
	// Dictionary, if not nil, means that row i is entry Codes[i] of it.
	Dictionary *Dictionary
	Codes      []uint16
	// Period, if not nil, holds all the vector's times. Those of a log are in order, so it often settles a comparison.
	Period *Period

	rows     int
	data     unsafe.Pointer // the plain values; nil while only the codes are known, or the times are unread
	unread   *timeDecoder
	storage  unsafe.Pointer
	capacity int
	ownCodes []uint16
}

// Dictionary holds the values behind a vector's codes. Many batches in a row share
// one, and it never changes, so work done on its entries can be remembered by its
// address for as long as batches keep bringing it. Entries may repeat, and some may
// belong to no row: a failure on an entry is not a failure on a row.
type Dictionary struct {
	Entries *Vector
	// consecutive says that the entries are 64-bit integers that count up by one.
	consecutive bool
}

// NewVector returns an empty vector of the leaf type t.
func NewVector(t *Type) *Vector { return &Vector{Type: t} }

// Values returns the vector's rows. T must have the layout of its type.
func Values[T any](v *Vector) []T { return unsafe.Slice((*T)(v.Data()), v.rows) }

// Resize makes v n rows of its own storage, and returns them. Rows that were in
// that storage keep their values; the others are stale or zero.
func Resize[T any](v *Vector, n int) []T { return unsafe.Slice((*T)(v.Resize(n)), n) }

// Scratch returns s with length n and any contents, in its own array if that has the room.
func Scratch[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, max(n, 2*cap(s)))
	}
	return s[:n]
}

// Wrap makes v a view of values.
func Wrap[T any](v *Vector, values []T) {
	v.Wrap(unsafe.Pointer(unsafe.SliceData(values)), len(values))
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.rows }

// Data returns the address of the first row, decoding the rows if need be.
func (v *Vector) Data() unsafe.Pointer {
	if v.data == nil {
		v.decode()
	}
	return v.data
}

func (v *Vector) decode() {
	if v.Dictionary == nil && v.unread == nil {
		return
	}
	switch v.reserve(v.rows); {
	case v.unread != nil:
		v.unread.readViewed(strided{v.storage, v.Type.Size, v.rows})
	case v.Dictionary.consecutive:
		widen(unsafe.Slice((*int64)(v.storage), v.rows), v.Codes, *(*int64)(v.Dictionary.Entries.Data()))
	default:
		gather(v.Type, v.storage, v.Dictionary.Entries.Data(), v.Codes)
	}
	v.data = v.storage
}

// At returns the address of one row.
func (v *Vector) At(row int) unsafe.Pointer {
	if v.data == nil && v.Dictionary != nil {
		return v.Dictionary.Entries.At(int(v.Codes[row]))
	}
	return unsafe.Add(v.Data(), uintptr(row)*v.Type.Size)
}

// Resize is the function Resize for callers that do not know the type.
func (v *Vector) Resize(n int) unsafe.Pointer {
	v.reserve(n)
	v.Wrap(v.storage, n)
	return v.storage
}

func (v *Vector) reserve(n int) {
	if n <= v.capacity {
		return
	}
	capacity := max(n, 2*v.capacity)
	grown := allocate(v.Type.Go, capacity)
	Move(v.Type, grown, v.storage, v.capacity)
	v.storage, v.capacity = grown, capacity
}

// Wrap makes v a view of the n values at data.
func (v *Vector) Wrap(data unsafe.Pointer, n int) {
	v.data, v.rows, v.Text, v.Dictionary, v.Codes, v.Period, v.unread = data, n, "", nil, nil, nil, nil
}

// WrapCodes makes v a view of dictionary-encoded rows.
func (v *Vector) WrapCodes(d *Dictionary, codes []uint16) {
	v.Wrap(nil, len(codes))
	v.Dictionary, v.Codes = d, codes
}

// Encode makes v the listed entries of d, as codes if d has few enough. It reports false if d lacks any of them.
func (v *Vector) Encode(d *Dictionary, entries []int32) bool {
	codes := v.resizeCodes(len(entries))
	switch greatest := int(narrowCodes(codes, entries)); {
	case greatest >= d.Entries.rows && len(entries) > 0:
		return false
	case d.Entries.rows <= math.MaxUint16+1:
		v.WrapCodes(d, codes)
	default:
		v.Gather(d.Entries, entries)
	}
	return true
}

// View makes v a view of rows from to to of src.
func (v *Vector) View(src *Vector, from, to int) {
	switch {
	case src.Dictionary != nil:
		v.WrapCodes(src.Dictionary, src.Codes[from:to])
	case from == to:
		v.Wrap(nil, 0)
	case to-from == src.rows:
		v.data, v.rows, v.Text, v.Dictionary, v.Codes, v.Period, v.unread = src.data, src.rows, src.Text, nil, nil, src.Period, src.unread
	default:
		v.Wrap(src.At(from), to-from)
	}
}

// Gather makes v the given rows of src, keeping its dictionary. The copy is shallow.
func (v *Vector) Gather(src *Vector, rows []int32) {
	switch {
	case src.Dictionary != nil:
		from, codes := src.Codes, v.ResizeCodes(src.Dictionary, len(rows))
		gatherAs[uint16](unsafe.Pointer(unsafe.SliceData(codes)), unsafe.Pointer(unsafe.SliceData(from)), rows)
	case len(rows) == 0:
		v.Resize(0)
	default:
		gather(v.Type, v.Resize(len(rows)), src.Data(), rows)
	}
}

// ResizeCodes makes v n rows of codes into d, and returns them for the caller to set.
func (v *Vector) ResizeCodes(d *Dictionary, n int) []uint16 {
	v.WrapCodes(d, v.resizeCodes(n))
	return v.Codes
}

func (v *Vector) resizeCodes(n int) []uint16 {
	if cap(v.ownCodes) < n {
		v.ownCodes = make([]uint16, max(n, BatchRows))
	}
	return v.ownCodes[:n]
}

// Append adds a shallow copy of src's rows, or of those listed if rows is not nil,
// to a vector that is empty or in its own storage.
func (v *Vector) Append(src *Vector, rows []int32) {
	start, n := v.rows, src.rows
	if rows != nil {
		n = len(rows)
	}
	if n == 0 {
		return
	}
	v.Resize(start + n)
	if rows == nil {
		Move(v.Type, v.At(start), src.Data(), n)
	} else {
		gather(v.Type, v.At(start), src.Data(), rows)
	}
}

func allocate(t reflect.Type, n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()
}

// Move makes a shallow copy of n consecutive values of type t.
func Move(t *Type, dst, src unsafe.Pointer, n int) {
	switch {
	case n == 0:
	case t.Flat:
		moveAs[byte](dst, src, n*int(t.Size))
	case t.Kind == String:
		moveAs[string](dst, src, n)
	case t.Kind == Time:
		moveAs[time.Time](dst, src, n)
	case t.Kind == Slice:
		moveAs[[]byte](dst, src, n)
	case t.Kind == Pointer || t.Kind == Map:
		moveAs[unsafe.Pointer](dst, src, n)
	default:
		reflect.Copy(reflect.SliceAt(t.Go, dst, n), reflect.SliceAt(t.Go, src, n))
	}
}

func moveAs[T any](dst, src unsafe.Pointer, n int) {
	copy(unsafe.Slice((*T)(dst), n), unsafe.Slice((*T)(src), n))
}

func gather[I int32 | uint16](t *Type, dst, src unsafe.Pointer, rows []I) {
	switch {
	case t.Flat && t.Size == 8:
		gatherAs[uint64](dst, src, rows)
	case t.Kind == String:
		gatherAs[string](dst, src, rows)
	case t.Flat && t.Size == 4:
		gatherAs[uint32](dst, src, rows)
	case t.Flat && t.Size == 1:
		gatherAs[uint8](dst, src, rows)
	case t.Kind == Time:
		gatherAs[time.Time](dst, src, rows)
	case t.Kind == Slice:
		gatherAs[[]byte](dst, src, rows)
	case t.Kind == Pointer || t.Kind == Map:
		gatherAs[unsafe.Pointer](dst, src, rows)
	default:
		for i, row := range rows {
			Move(t, unsafe.Add(dst, uintptr(i)*t.Size), unsafe.Add(src, uintptr(row)*t.Size), 1)
		}
	}
}

func gatherAs[T any, I int32 | uint16](dst, src unsafe.Pointer, rows []I) {
	out := unsafe.Slice((*T)(dst), len(rows))
	size := unsafe.Sizeof(out[0])
	for ; len(rows) >= 4 && len(out) >= 4; rows, out = rows[4:], out[4:] {
		out[0] = *(*T)(unsafe.Add(src, uintptr(rows[0])*size))
		out[1] = *(*T)(unsafe.Add(src, uintptr(rows[1])*size))
		out[2] = *(*T)(unsafe.Add(src, uintptr(rows[2])*size))
		out[3] = *(*T)(unsafe.Add(src, uintptr(rows[3])*size))
	}
	for i, row := range rows {
		out[i] = *(*T)(unsafe.Add(src, uintptr(row)*size))
	}
}

// MoveStrided makes a shallow copy of n values of type t that lie the given numbers of bytes apart.
func MoveStrided(t *Type, dst unsafe.Pointer, dstStride uintptr, src unsafe.Pointer, srcStride uintptr, n int) {
	switch {
	case dstStride == t.Size && srcStride == t.Size:
		Move(t, dst, src, n)
	case t.Flat && t.Size == 8:
		moveStridedAs[uint64](dst, dstStride, src, srcStride, n)
	case t.Kind == String:
		moveStridedAs[string](dst, dstStride, src, srcStride, n)
	default:
		for i := range uintptr(n) {
			Move(t, unsafe.Add(dst, i*dstStride), unsafe.Add(src, i*srcStride), 1)
		}
	}
}

func moveStridedAs[T any](dst unsafe.Pointer, dstStride uintptr, src unsafe.Pointer, srcStride uintptr, n int) {
	for i := range uintptr(n) {
		*(*T)(unsafe.Add(dst, i*dstStride)) = *(*T)(unsafe.Add(src, i*srcStride))
	}
}
