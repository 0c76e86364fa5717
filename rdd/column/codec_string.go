package column

import (
	"hash/maphash"
	"slices"
	"unsafe"
)

// A dictionary is given up if, after trialRows rows, nearly every row has made a new entry.
const (
	trialRows       = 4096
	maxEntries      = 1 << 16
	firstTableSlots = 1 << 8
)

// stringEncoder writes strings end to end with their lengths. While a dictionary
// seems to pay, it writes each distinct string once, and a code for each row.
type stringEncoder struct {
	w       *writer
	text    []byte
	lengths integers

	coding bool
	codes  integers
	starts []int    // of each entry in text
	slots  []uint32 // open addressing: an entry's index plus one
	seed   maphash.Seed
}

func newStringEncoder(w *writer) *stringEncoder {
	return &stringEncoder{w: w, coding: w.compact, seed: maphash.MakeSeed()}
}

func (e *stringEncoder) add(s strided) {
	before := e.size()
	i := 0
	for ; i < s.n && e.coding && len(e.starts) < maxEntries; i++ {
		e.codes = append(e.codes, e.code(*(*string)(s.at(i))))
	}
	if e.coding && (i < s.n || len(e.codes) >= trialRows && len(e.starts) > len(e.codes)/16*15) {
		e.expand()
	}
	for ; i < s.n; i++ {
		e.put(*(*string)(s.at(i)))
	}
	e.w.pending += e.size() - before
}

func (e *stringEncoder) size() int64 { return int64(len(e.text) + 8*len(e.lengths) + 8*len(e.codes)) }

func (e *stringEncoder) put(s string) {
	if cap(e.text)-len(e.text) < len(s) {
		e.text = slices.Grow(e.text, max(len(s), len(e.text))) // append grows a large slice by only a quarter
	}
	e.text = append(e.text, s...)
	e.lengths = append(e.lengths, int64(len(s)))
}

func (e *stringEncoder) entry(code int) string {
	return unsafe.String(unsafe.SliceData(e.text[e.starts[code]:]), e.lengths[code])
}

func (e *stringEncoder) code(s string) int64 {
	if n := len(e.codes); n > 0 && e.entry(int(e.codes[n-1])) == s {
		return e.codes[n-1]
	}
	if 2*len(e.starts) >= len(e.slots) {
		e.slots = make([]uint32, max(firstTableSlots, 4*len(e.slots)))
		for code := range e.starts {
			*e.slot(e.entry(code)) = uint32(code + 1)
		}
	}
	slot := e.slot(s)
	if *slot == 0 {
		e.starts = append(e.starts, len(e.text))
		e.put(s)
		*slot = uint32(len(e.starts))
	}
	return int64(*slot - 1)
}

// slot returns the slot that holds s, or the empty one where it belongs.
func (e *stringEncoder) slot(s string) *uint32 {
	mask := uint64(len(e.slots) - 1)
	for i := maphash.String(e.seed, s); ; i++ {
		if slot := &e.slots[i&mask]; *slot == 0 || e.entry(int(*slot-1)) == s {
			return slot
		}
	}
}

// expand gives up the dictionary for the rest of the chunk.
func (e *stringEncoder) expand() {
	coded := *e
	e.text, e.lengths = make([]byte, 0, cap(e.text)), make(integers, 0, cap(e.lengths))
	for _, code := range coded.codes {
		e.put(coded.entry(int(code)))
	}
	e.coding, e.codes = false, e.codes[:0]
}

func (e *stringEncoder) finish() {
	e.lengths.write(e.w)
	copy(e.w.array(len(e.text)), e.text)
	e.codes.write(e.w)
	e.text, e.starts, e.coding = e.text[:0], e.starts[:0], e.w.compact
	clear(e.slots)
}

type stringDecoder struct {
	lengths, codes packed
	text           string
	entries        *Vector
	dictionary     *Dictionary // nil if the chunk has none
}

func (d *stringDecoder) open(r *reader) {
	d.lengths.open(r)
	text := r.array()
	d.text = unsafe.String(unsafe.SliceData(text), len(text))
	d.codes.open(r)
	d.dictionary = nil
	if d.codes.count > 0 {
		if d.entries == nil {
			d.entries = NewVector(TypeFor[string]())
		}
		d.viewPlain(d.entries, d.lengths.count)
		d.dictionary = &Dictionary{Entries: d.entries}
	}
}

func (d *stringDecoder) read(s strided) {
	if d.dictionary == nil {
		d.readPlain(s)
		return
	}
	entries := Values[string](d.entries)
	for i, code := range d.codes.next(s.n) {
		*(*string)(s.at(i)) = entries[code]
	}
}

// readPlain returns the text that the strings cover.
func (d *stringDecoder) readPlain(s strided) string {
	text, end := d.text, 0
	for i, length := range d.lengths.next(s.n) {
		*(*string)(s.at(i)) = text[end : end+int(length)]
		end += int(length)
	}
	d.text = text[end:]
	return text[:end]
}

func (d *stringDecoder) viewPlain(v *Vector, n int) {
	text := d.readPlain(strided{v.Resize(n), v.Type.Size, n})
	v.Text = text
}

func (d *stringDecoder) view(v *Vector, n int) bool {
	if d.dictionary == nil {
		d.viewPlain(v, n)
	} else {
		v.WrapCodes(d.dictionary, d.codes.codes(v, n))
	}
	return true
}
