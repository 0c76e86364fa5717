package column

import (
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

// A dictionary is given up if, after trialRows rows, nearly every row has made a new entry.
const (
	trialRows  = 4096
	maxEntries = 1 << 16
)

// stringEncoder writes strings end to end with their lengths. While a dictionary
// seems to pay, it writes each distinct string once, and a code for each row.
type stringEncoder struct {
	w       *writer
	text    []byte
	lengths integers

	coding  bool
	codes   []uint16
	entries entryTable
	rows    []string
}

func newStringEncoder(w *writer) *stringEncoder { return &stringEncoder{w: w, coding: w.compact} }

func (e *stringEncoder) add(s strided) {
	before, rows := e.size(), e.asSlice(s)
	for len(rows) > 0 && e.coding {
		run := rows[:min(len(rows), BatchRows, maxEntries-len(e.lengths))]
		coded := len(run) > 0 && e.code(run)
		if coded {
			rows = rows[len(run):]
		}
		if !coded || len(e.codes) >= trialRows && len(e.lengths) > len(e.codes)/16*15 {
			e.expand()
		}
	}
	put(&e.text, &e.lengths, rows)
	clear(e.rows)
	e.w.pending += e.size() - before
}

func (e *stringEncoder) asSlice(s strided) []string {
	if e.rows = e.rows[:0]; s.stride == unsafe.Sizeof("") {
		return unsafe.Slice((*string)(s.first), s.n)
	}
	for i := range s.n {
		e.rows = append(e.rows, *(*string)(s.at(i)))
	}
	return e.rows
}

func (e *stringEncoder) size() int64 { return int64(len(e.text) + 8*len(e.lengths) + 8*len(e.codes)) }

// put appends rows to text, and their lengths to lengths.
func put(text *[]byte, lengths *integers, rows []string) {
	first, at := len(*lengths), len(*text)
	*lengths = slices.Grow(*lengths, len(rows))[:first+len(rows)]
	end, added := at, (*lengths)[first:]
	for i, s := range rows {
		added[i], end = int64(len(s)), end+len(s)
	}
	if room := end + int(unsafe.Sizeof(scan.Cell{})); cap(*text) < room {
		*text = slices.Grow(*text, max(room-at, at)) // append grows a large slice by only a quarter
	}
	*text = (*text)[:end]
	pack((*text)[at:cap(*text)], rows)
}

// pack copies rows end to end to text, which has room for a scan.Cell more.
//
//go:nocheckptr
func pack(text []byte, rows []string) {
	for _, s := range rows {
		if scan.Loadable(s) {
			*(*scan.Cell)(unsafe.Pointer(&text[0])) = scan.LoadCell(s)
		} else {
			copy(text, s)
		}
		text = text[len(s):]
	}
}

// code appends the codes of rows, each of which may make a new entry, or reports that it cannot.
func (e *stringEncoder) code(rows []string) bool {
	first := len(e.codes)
	codes := slices.Grow(e.codes, len(rows))[:first+len(rows)]
	if !e.entries.code(codes[first:], rows, &e.text, &e.lengths) {
		return false
	}
	e.codes = codes
	return true
}

// expand gives up the dictionary for the rest of the chunk.
func (e *stringEncoder) expand() {
	text, codes := e.text, e.codes
	e.text, e.lengths = make([]byte, 0, cap(e.text)), e.lengths[:0]
	var rows [256]string
	for run := range slices.Chunk(codes, len(rows)) {
		e.entries.gather(rows[:], run, text)
		put(&e.text, &e.lengths, rows[:len(run)])
	}
	e.coding, e.codes = false, e.codes[:0]
}

func (e *stringEncoder) finish() {
	lastCode := max(len(e.lengths)-1, 0)
	e.lengths.write(e.w)
	copy(e.w.array(len(e.text)), e.text)
	if len(e.codes) == 0 {
		lastCode = 0
	}
	writeOffsets(e.w, e.codes, 0, uint64(lastCode))
	e.text, e.codes, e.coding = e.text[:0], e.codes[:0], e.w.compact
	e.entries.reset()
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
