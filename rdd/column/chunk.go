package column

import (
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/cache"
)

// MaxChunkRows is the number of rows at which to finish a chunk: its codes have 16 bits.
// More rows are allowed, but may get no dictionary.
const MaxChunkRows = 1 << 16

// Chunk is a run of records in a form that is scanned in place, a leaf at a time.
//
// Bytes is a row count and then a section for each leaf, and one for the rows'
// origins, each behind its length. Lengths and other small numbers are varints,
// and arrays start at multiples of 8, so Bytes must be 8-byte aligned.
type Chunk struct {
	Bytes []byte
	Refs  *Refs // nil if there are none
}

// Rows returns the number of records in c.
func (c Chunk) Rows() int {
	n, _ := binary.Uvarint(c.Bytes)
	return int(n)
}

// Refs holds what a chunk keeps by reference.
type Refs struct {
	// Values holds the time zones, dynamic types and uncopied values that the bytes name and,
	// after KeepValues, slices of the values that columns cannot hold, such as those of recursive types.
	Values []reflect.Value
	size   int64
	pieces []Piece
}

// Size estimates the bytes that only r keeps alive.
func (r *Refs) Size() int64 { return r.size }

// Frame returns c in the form that the cache stores.
func (c Chunk) Frame() cache.Frame {
	if c.Refs == nil {
		return cache.Frame{Bytes: c.Bytes}
	}
	return cache.Frame{Bytes: c.Bytes, Attachment: c.Refs}
}

// ChunkOf undoes Chunk.Frame.
func ChunkOf(f cache.Frame) Chunk {
	refs, _ := f.Attachment.(*Refs)
	return Chunk{f.Bytes, refs}
}

// Encoder builds chunks from batches, whose rows it copies at once.
type Encoder struct {
	out     writer
	rows    int
	leaves  []encoder
	origins originEncoder
	picked  *Batch
}

// NewEncoder returns an encoder of records of type t. A compact encoder takes
// longer, to find dictionaries, and keeps the rows' origins; it suits the cache.
func NewEncoder(t *Type, compact bool) *Encoder {
	e := &Encoder{out: writer{compact: compact}, picked: NewBatch(t, All(t))}
	for _, leaf := range t.Leaves {
		e.leaves = append(e.leaves, newEncoder(leaf.Type.Go, &e.out, 0))
	}
	return e
}

// KeepValues makes the chunks hold by reference what columns cannot, rather than as bytes.
// They are then faster to scan, and must never leave memory.
func (e *Encoder) KeepValues() { e.out.keepValues = true }

// Append adds b's rows, or those listed if rows is not nil. b must have every leaf.
func (e *Encoder) Append(b *Batch, rows []int32) {
	if rows != nil {
		e.picked.Gather(b, rows)
		b = e.picked
	}
	if b.Rows == 0 {
		return
	}
	for i, leaf := range e.leaves {
		v := b.Vectors[i]
		leaf.add(strided{v.Data(), v.Type.Size, b.Rows})
	}
	if e.out.compact {
		e.origins.add(b)
	}
	e.rows += b.Rows
}

// Rows returns the number of rows added since the last Finish.
func (e *Encoder) Rows() int { return e.rows }

// Size returns the bytes that those rows take inside the encoder, which their chunk will hardly exceed.
func (e *Encoder) Size() int64 { return e.out.pending + e.out.copier.Allocated }

// Finish returns the chunk of the rows added, and starts another. The chunk's
// Bytes are the encoder's, and are overwritten by the next Finish.
func (e *Encoder) Finish() Chunk {
	w := &e.out
	w.bytes = w.bytes[:0]
	w.number(e.rows)
	for _, leaf := range e.leaves {
		w.section(leaf.finish)
	}
	w.section(func() { e.origins.finish(w) })
	chunk := Chunk{Bytes: w.bytes, Refs: w.refs}
	if w.refs != nil {
		w.refs.size = w.copier.Allocated
	}
	e.rows, w.pending, w.refs, w.copier.Allocated = 0, 0, nil, 0
	return chunk
}

// Decoder scans chunks. Its batches point into the chunk, and die at its next call.
type Decoder struct {
	batch     *Batch
	leaves    []decoder // nil where not needed
	left      int
	batchRows int
	origins   originDecoder
}

// fewLeaves take so little work for each row that longer batches pay, and still fit the processor's cache.
const fewLeaves = 4

// NewDecoder returns a decoder of the needed leaves of records of type t.
func NewDecoder(t *Type, need Mask) *Decoder {
	d := &Decoder{batch: NewBatch(t, need), leaves: make([]decoder, len(t.Leaves)), batchRows: BatchRows}
	needed := 0
	for i, leaf := range t.Leaves {
		if need[i] {
			d.leaves[i] = newDecoder(leaf.Type.Go, 0)
			needed++
		}
	}
	if needed <= fewLeaves {
		d.batchRows *= 2
	}
	return d
}

// Reads reports whether d decodes just the given leaves.
func (d *Decoder) Reads(need Mask) bool {
	return slices.EqualFunc(d.leaves, need, func(leaf decoder, needed bool) bool { return (leaf != nil) == needed })
}

// Open starts on a chunk.
func (d *Decoder) Open(c Chunk) {
	r := reader{bytes: c.Bytes, refs: c.Refs}
	d.left = r.number()
	d.batch.Rows = 0
	for _, leaf := range d.leaves {
		end := r.sectionEnd()
		if leaf != nil {
			leaf.open(&r)
		}
		r.at = end
	}
	r.sectionEnd()
	d.batch.Origin = d.origins.open(&r)
}

// Next returns the chunk's next batch, or nil at its end.
func (d *Decoder) Next() *Batch {
	if d.left == 0 {
		return nil
	}
	n := min(d.left, d.batchRows)
	d.origins.first += d.batch.Rows
	d.left -= n
	d.batch.Rows = n
	for i, leaf := range d.leaves {
		if leaf == nil {
			continue
		}
		v := d.batch.Vectors[i]
		if viewer, ok := leaf.(viewer); !ok || !viewer.view(v, n) {
			leaf.read(strided{v.Resize(n), v.Type.Size, n})
		}
	}
	return d.batch
}

// Scan passes every batch of a chunk to emit.
func (d *Decoder) Scan(c Chunk, emit Emit) error {
	d.Open(c)
	for b := d.Next(); b != nil; b = d.Next() {
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// strided is n values that lie stride bytes apart.
type strided struct {
	first  unsafe.Pointer
	stride uintptr
	n      int
}

func (s strided) at(i int) unsafe.Pointer { return unsafe.Add(s.first, uintptr(i)*s.stride) }

// encoder gathers the values of one type, and writes them as one column or a tree of columns.
type encoder interface {
	add(values strided)
	finish()
}

// decoder reads back, in order, what the encoder of its type wrote. What the values
// point to is the chunk's or the decoder's, and dies at the next read.
type decoder interface {
	open(r *reader)
	read(values strided)
}

// viewer is a decoder that can sometimes give its next n values with no copy.
type viewer interface {
	view(v *Vector, n int) bool
}

// writer is the chunk being built, shared by all the encoders that add to it.
type writer struct {
	compact    bool
	keepValues bool
	pending    int64
	bytes      []byte
	refs       *Refs
	copier     Copier
}

func (w *writer) number(n int) { w.bytes = binary.AppendUvarint(w.bytes, uint64(n)) }

// array reserves n aligned bytes, for the caller to fill before it writes anything else.
func (w *writer) array(n int) []byte {
	w.number(n)
	start := align(len(w.bytes))
	w.bytes = append(w.bytes, make([]byte, start+n-len(w.bytes))...)
	return w.bytes[start:]
}

func (w *writer) section(write func()) {
	at := len(w.bytes)
	w.bytes = append(w.bytes, make([]byte, 8)...)
	write()
	binary.LittleEndian.PutUint64(w.bytes[at:], uint64(len(w.bytes)))
}

func (w *writer) references() *Refs {
	if w.refs == nil {
		w.refs = &Refs{}
	}
	return w.refs
}

func (w *writer) reference(v reflect.Value) {
	refs := w.references()
	w.number(len(refs.Values))
	refs.Values = append(refs.Values, v)
}

type reader struct {
	bytes []byte
	at    int
	refs  *Refs
}

func (r *reader) number() int {
	n, width := binary.Uvarint(r.bytes[r.at:])
	r.at += width
	return int(n)
}

func (r *reader) array() []byte {
	n := r.number()
	start := align(r.at)
	r.at = start + n
	return r.bytes[start:r.at]
}

func (r *reader) sectionEnd() int {
	r.at += 8
	return int(binary.LittleEndian.Uint64(r.bytes[r.at-8:]))
}

func (r *reader) reference() reflect.Value { return r.refs.Values[r.number()] }

func align(n int) int { return (n + 7) &^ 7 }

// cast views bytes as an array of T.
func cast[T any](bytes []byte) []T {
	var zero T
	if len(bytes) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), uintptr(len(bytes))/unsafe.Sizeof(zero))
}

// originEncoder keeps each row's piece, and its line less its row number, so that
// consecutive lines make constant columns.
type originEncoder struct {
	pieces       []Piece
	piece, drift integers
}

func (e *originEncoder) add(b *Batch) {
	for row := range b.Rows {
		place := b.Place(row)
		if len(e.pieces) == 0 || e.pieces[len(e.pieces)-1] != place.Piece {
			e.pieces = append(e.pieces, place.Piece)
		}
		if place.Piece == nil {
			place.Line = len(e.drift)
		}
		e.piece = append(e.piece, int64(len(e.pieces)-1))
		e.drift = append(e.drift, int64(place.Line-len(e.drift)))
	}
}

func (e *originEncoder) finish(w *writer) {
	if len(e.pieces) > 1 || len(e.pieces) == 1 && e.pieces[0] != nil {
		w.references().pieces = e.pieces
		e.piece.write(w)
		e.drift.write(w)
	}
	e.pieces, e.piece, e.drift = nil, e.piece[:0], e.drift[:0]
}

type originDecoder struct {
	pieces       []Piece
	piece, drift packed
	first        int // the row of the chunk at which the current batch starts
}

func (d *originDecoder) open(r *reader) Origin {
	if r.refs == nil || r.refs.pieces == nil {
		return nil
	}
	d.pieces, d.first = r.refs.pieces, 0
	d.piece.open(r)
	d.drift.open(r)
	return d
}

func (d *originDecoder) Place(row int) Place {
	row += d.first
	return Place{d.pieces[d.piece.get(row)], row + int(d.drift.get(row))}
}
