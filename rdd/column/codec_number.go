package column

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// integers is a column of numbers that is written as offsets from its least, in as few bytes as they need.
type integers []int64

func (v *integers) write(w *writer) {
	values := *v
	var low, high int64
	if len(values) > 0 {
		low, high = values[0], values[0]
	}
	for _, x := range values {
		if uint64(x-low) > uint64(high-low) { // seldom, so it beats a chain of conditional moves
			low, high = min(low, x), max(high, x)
		}
	}
	span := uint64(high - low)
	width := widthOf(span)
	switch {
	case width == 8:
		low = 0
	case low > 0 && uint64(low) < span/8 && widthOf(uint64(high)) == width:
		low, span = 0, uint64(high) // chunks that count from the same number can share a dictionary
	}
	writeOffsets(w, values, low, span)
	*v = values[:0]
}

// writeOffsets writes values that lie from low to span above it.
func writeOffsets[T uint16 | int64](w *writer, values []T, low T, span uint64) {
	w.number(len(values))
	w.number(int(low))
	w.number(int(span))
	switch width := widthOf(span); width {
	case 1:
		narrow(w.array(len(values)), values, low)
	case 2:
		narrow(cast[uint16](w.array(width*len(values))), values, low)
	case 4:
		narrow(cast[uint32](w.array(width*len(values))), values, low)
	default:
		out := cast[int64](w.array(width * len(values)))
		narrow(out, values[:len(out)], low)
	}
}

func widthOf(span uint64) int {
	switch {
	case span == 0:
		return 0
	case span < 1<<8:
		return 1
	case span < 1<<16:
		return 2
	case span < 1<<32:
		return 4
	}
	return 8
}

func narrow[T uint8 | uint16 | uint32 | int64, From uint16 | int64](out []T, values []From, low From) {
	out = out[:len(values)]
	for i, x := range values {
		out[i] = T(x - low)
	}
}

// packed reads what integers wrote.
type packed struct {
	count, width, at int
	low              int64
	span             uint64
	bytes            []byte
	scratch          []int64
}

func (p *packed) open(r *reader) {
	p.count, p.low, p.span = r.number(), int64(r.number()), uint64(r.number())
	p.width, p.bytes, p.at = widthOf(p.span), r.array(), 0
}

func (p *packed) get(i int) int64 {
	var word [8]byte
	copy(word[:], p.bytes[i*p.width:(i+1)*p.width])
	return p.low + int64(binary.LittleEndian.Uint64(word[:]))
}

// codable reports whether the numbers are so few, and so close, that their range is worth offering as a dictionary.
func (p *packed) codable() bool {
	const rowsPerEntry = 8
	return p.width <= 2 && p.count >= BatchRows && int(p.span) < p.count/rowsPerEntry
}

func (p *packed) take(n int) []byte {
	p.at += n
	return p.bytes[(p.at-n)*p.width : p.at*p.width]
}

// next returns the next n numbers, which die at the following call.
func (p *packed) next(n int) []int64 {
	in := p.take(n)
	if p.width == 8 {
		return cast[int64](in)
	}
	p.scratch = slices.Grow(p.scratch[:0], n)[:n]
	switch p.width {
	case 0:
		for i := range p.scratch {
			p.scratch[i] = p.low
		}
	case 1:
		widen(p.scratch, in, p.low)
	case 2:
		widen(p.scratch, cast[uint16](in), p.low)
	case 4:
		widen(p.scratch, cast[uint32](in), p.low)
	}
	return p.scratch
}

// codes returns the next n offsets, which must be of at most two bytes, using v's storage if need be.
func (p *packed) codes(v *Vector, n int) []uint16 {
	in := p.take(n)
	if p.width == 2 {
		return cast[uint16](in)
	}
	codes := v.resizeCodes(n)
	if p.width == 0 {
		clear(codes)
		return codes
	}
	widenCodes(codes, in)
	return codes
}

// intEncoder takes the booleans and integers that are laid out as T.
type intEncoder[T int8 | int16 | int32 | int64] struct {
	w      *writer
	values integers
}

func (e *intEncoder[T]) add(s strided) {
	start := len(e.values)
	e.values = slices.Grow(e.values, s.n)[:start+s.n]
	for i, out := 0, e.values[start:]; i < len(out); i++ {
		out[i] = int64(*(*T)(s.at(i)))
	}
	e.w.pending += 8 * int64(s.n)
}

func (e *intEncoder[T]) finish() { e.values.write(e.w) }

type intDecoder[T int8 | int16 | int32 | int64] struct {
	packed
	entries    *Vector
	dictionary *Dictionary
	outgrown   bool // the last dictionary was too short, so the next gets room to spare
}

func (d *intDecoder[T]) open(r *reader) {
	low := d.low
	d.packed.open(r)
	// The last chunk's dictionary serves again if it covers this one's range, and so does the work done on it.
	if d.dictionary != nil && (d.low != low || d.codable() && d.span >= uint64(d.entries.Len())) {
		d.dictionary, d.outgrown = nil, d.low == low
	}
}

func (d *intDecoder[T]) read(s strided) {
	for i, x := range d.next(s.n) {
		*(*T)(s.at(i)) = T(x)
	}
}

func (d *intDecoder[T]) view(v *Vector, n int) bool {
	if !d.codable() {
		if v.Type.Size == 8 {
			Wrap(v, d.next(n))
		}
		return v.Type.Size == 8
	}
	if d.dictionary == nil {
		if d.entries == nil {
			d.entries = NewVector(v.Type)
		}
		size := int(d.span) + 1
		if d.outgrown {
			size += size / 2
		}
		entries := Resize[T](d.entries, size)
		for i := range entries {
			entries[i] = T(d.low + int64(i))
		}
		d.dictionary = &Dictionary{Entries: d.entries, consecutive: d.entries.Type.Size == 8}
	}
	v.WrapCodes(d.dictionary, d.codes(v, n))
	return true
}

// rawEncoder takes floats, and other values without pointers, as their bytes.
type rawEncoder struct {
	w     *writer
	size  int
	bytes []byte
}

func (e *rawEncoder) add(s strided) {
	if int(s.stride) == e.size {
		e.bytes = append(e.bytes, unsafe.Slice((*byte)(s.first), s.n*e.size)...)
	} else {
		for i := range s.n {
			e.bytes = append(e.bytes, unsafe.Slice((*byte)(s.at(i)), e.size)...)
		}
	}
	e.w.pending += int64(s.n * e.size)
}

func (e *rawEncoder) finish() {
	copy(e.w.array(len(e.bytes)), e.bytes)
	e.bytes = e.bytes[:0]
}

type rawDecoder struct {
	size  int
	bytes []byte
}

func (d *rawDecoder) open(r *reader) { d.bytes = r.array() }

// take returns the address of the next n values, inside the chunk.
func (d *rawDecoder) take(n int) unsafe.Pointer {
	if n*d.size == 0 {
		return unsafe.Pointer(d)
	}
	first := unsafe.Pointer(&d.bytes[0])
	d.bytes = d.bytes[n*d.size:]
	return first
}

func (d *rawDecoder) read(s strided) {
	for i := range s.n {
		moveAs[byte](s.at(i), d.take(1), d.size)
	}
}

func (d *rawDecoder) view(v *Vector, n int) bool {
	v.Wrap(d.take(n), n)
	prefetch(d.bytes[:min(len(d.bytes), n*d.size)])
	return true
}
