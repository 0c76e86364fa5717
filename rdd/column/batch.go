package column

import (
	"reflect"
	"slices"
	"unsafe"
)

// BatchRows is the number of rows that makers of batches aim for: enough to pay
// for a call, and few enough for a stage's vectors to stay in the CPU's cache.
// It is no limit; a flat map may give more.
const BatchRows = 1024

// Batch is Rows records, as one vector for each leaf of their type.
type Batch struct {
	Rows int
	// Vectors may hold nil, or a stale vector, for a leaf that the receiver did not ask for.
	Vectors []*Vector
	// Origin is nil if the rows come from no file.
	Origin Origin

	picked picked // what Origin points to after Gather, so that no batch allocates
}

// Emit receives the batches of a partition, in order. An error ends the partition
// and is handed back unchanged.
type Emit func(*Batch) error

// Mask says, for each leaf of a type, whether it is needed.
type Mask []bool

// All returns the mask of every leaf of t.
func All(t *Type) Mask { return slices.Repeat(Mask{true}, len(t.Leaves)) }

// None returns the mask of no leaf of t.
func None(t *Type) Mask { return make(Mask, len(t.Leaves)) }

// Or returns the leaves that are in either of two masks of one type.
func (m Mask) Or(other Mask) Mask {
	union := slices.Clone(m)
	for i, needed := range other {
		union[i] = union[i] || needed
	}
	return union
}

// NewBatch returns an empty batch with a vector of its own for each needed leaf of t.
func NewBatch(t *Type, need Mask) *Batch {
	b := &Batch{Vectors: make([]*Vector, len(t.Leaves))}
	for i, leaf := range t.Leaves {
		if need[i] {
			b.Vectors[i] = NewVector(leaf.Type)
		}
	}
	return b
}

// Resize makes b n rows of its vectors' own storage.
func (b *Batch) Resize(n int) {
	b.Rows = n
	for _, v := range b.Vectors {
		if v != nil {
			v.Resize(n)
		}
	}
}

// Gather makes b a shallow copy of the given rows of src, which it keeps hold of for its Origin.
func (b *Batch) Gather(src *Batch, rows []int32) {
	b.Rows = len(rows)
	for i, v := range b.Vectors {
		if v != nil {
			v.Gather(src.Vectors[i], rows)
		}
	}
	b.Origin, b.picked = nil, picked{src.Origin, rows}
	if src.Origin != nil {
		b.Origin = &b.picked
	}
}

// View makes b a view of rows from to to of src.
func (b *Batch) View(src *Batch, from, to int) {
	b.Rows = to - from
	for i, v := range b.Vectors {
		if v != nil {
			v.View(src.Vectors[i], from, to)
		}
	}
	b.Origin = nil
	if src.Origin != nil {
		b.Origin = shifted{src.Origin, from}
	}
}

// Load makes b a shallow copy of the n consecutive records of type t at records.
func (b *Batch) Load(t *Type, records unsafe.Pointer, n int) {
	b.Rows = n
	for i, leaf := range t.Leaves {
		switch v := b.Vectors[i]; {
		case v == nil:
		case n == 0 || leaf.Type.Size == t.Size:
			v.Wrap(records, n)
		default:
			MoveStrided(leaf.Type, v.Resize(n), leaf.Type.Size, unsafe.Add(records, leaf.Offset), t.Size, n)
		}
	}
}

// Store makes a shallow copy of rows from to to in consecutive records of type t.
// Leaves with no vector are left as they are.
func (b *Batch) Store(t *Type, records unsafe.Pointer, from, to int) {
	for i, leaf := range t.Leaves {
		if v := b.Vectors[i]; v != nil && from < to {
			v.Data()
			MoveStrided(leaf.Type, unsafe.Add(records, leaf.Offset), t.Size, v.At(from), leaf.Type.Size, to-from)
		}
	}
}

// CopyOut appends deep copies of b's rows to the settable slice records, whose elements are of type t.
func (b *Batch) CopyOut(t *Type, records reflect.Value, c *Copier) {
	if b.Rows == 0 {
		return
	}
	start := records.Len()
	records.Grow(b.Rows)
	records.SetLen(start + b.Rows)
	first := records.Index(start).Addr().UnsafePointer()
	b.Store(t, first, 0, b.Rows)
	c.Own(t.Go, first, b.Rows)
}

// EmitSlice passes a Go slice of records of type t to emit, a batch at a time.
func EmitSlice(t *Type, records reflect.Value, need Mask, emit Emit) error {
	b := NewBatch(t, need)
	for from := 0; from < records.Len(); from += BatchRows {
		b.Load(t, records.Index(from).Addr().UnsafePointer(), min(BatchRows, records.Len()-from))
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// Buffer is a growing table that owns deep copies of the rows added to it.
type Buffer struct {
	// Batch holds all the rows so far. They stay valid after Reset, but their vectors do not.
	Batch
	copier   Copier
	rowBytes int64
}

// NewBuffer returns an empty buffer for the needed leaves of t.
func NewBuffer(t *Type, need Mask) *Buffer {
	b := &Buffer{Batch: *NewBatch(t, need)}
	for _, v := range b.Vectors {
		if v != nil {
			b.rowBytes += int64(v.Type.Size)
		}
	}
	return b
}

// Append adds src's rows, or those listed if rows is not nil.
func (b *Buffer) Append(src *Batch, rows []int32) {
	n := src.Rows
	if rows != nil {
		n = len(rows)
	}
	if n == 0 {
		return
	}
	for i, v := range b.Vectors {
		if v != nil {
			v.Append(src.Vectors[i], rows)
			b.copier.Own(v.Type.Go, v.At(b.Rows), n)
		}
	}
	b.Rows += n
}

// Size returns the bytes that the rows take, with all that they point to.
func (b *Buffer) Size() int64 { return int64(b.Rows)*b.rowBytes + b.copier.Allocated }

// Reset empties the buffer, and keeps its vectors' storage.
func (b *Buffer) Reset() {
	b.Resize(0)
	b.copier.Allocated = 0
}
