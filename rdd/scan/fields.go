package scan

import (
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Separator is a way to cut a string into fields. It is immutable.
type Separator struct {
	text   string      // what separates fields, unless spaces is set
	limit  int         // the most fields there may be, the last taking the rest
	spaces *whiteSpace // runs of this separate fields, and no field is empty
}

type whiteSpace struct {
	set       *Set
	table     [16]byte // the member with each low nibble, or a byte that cannot match
	wideLeads *Set     // the first bytes of its characters outside ASCII; nil if there are none
}

var (
	unicodeSpaces = bySpace("\t\n\v\f\r ", NewSet("\xc2\xe1\xe2\xe3"))
	awkBlanks     = bySpace("\t\n ", nil)
)

func bySpace(members string, wideLeads *Set) *Separator {
	spaces := &whiteSpace{set: NewSet(members), wideLeads: wideLeads}
	for _, b := range []byte(members) {
		spaces.table[b&15] = b
	}
	return &Separator{limit: math.MaxInt, spaces: spaces}
}

// Spaces cuts as strings.Fields does.
func Spaces() *Separator { return unicodeSpaces }

// Blanks cuts as awk does: at runs of spaces, tabs and newlines.
func Blanks() *Separator { return awkBlanks }

// By cuts as strings.SplitN(s, sep, n) does; a negative n makes that strings.Split.
func By(sep string, n int) *Separator {
	if n < 0 {
		n = math.MaxInt
	}
	return &Separator{text: sep, limit: n}
}

// markable reports whether marks can find the fields.
func (sep *Separator) markable() bool {
	return sep.spaces != nil || len(sep.text) == 1 && sep.limit > 0
}

// marks finds chosen marks in each row. A mark is a separator byte, or, for
// white space, the start or end of a field. ordinals ascend, are less than
// stop, and end in math.MaxInt. Each row gets len(ordinals) results in out:
// the offset of each chosen mark, or the row's length if it has too few, then
// its number of marks. That number is exact only below stop, and is
// complemented if white space outside ASCII may have been missed.
func (sep *Separator) marks(out []int, rows []string, ordinals []int, stop int) {
	_ = out[len(rows)*len(ordinals)-1]
	switch {
	case !vectorized:
		marksPortable(out, rows, ordinals, stop, sep)
	case sep.spaces != nil:
		marksAVX2(&out[0], &rows[0], len(rows), &ordinals[0], stop, &sep.spaces.table, 0)
	default:
		marksAVX2(&out[0], &rows[0], len(rows), &ordinals[0], stop, nil, sep.text[0])
	}
}

// hasWideSpace reports whether row has a separator outside ASCII.
func (sep *Separator) hasWideSpace(row string) bool {
	if sep.spaces == nil || sep.spaces.wideLeads == nil {
		return false
	}
	for {
		if row = row[sep.spaces.wideLeads.Index(row):]; row == "" {
			return false
		}
		r, size := utf8.DecodeRuneInString(row)
		if unicode.IsSpace(r) {
			return true
		}
		row = row[size:]
	}
}

// fieldCount turns the last result of marks into a number of fields; ok is false if the marks are wrong.
func (sep *Separator) fieldCount(row string, marks int) (count int, ok bool) {
	if sep.spaces == nil {
		return min(marks+1, sep.limit), true
	}
	if marks < 0 {
		return (^marks + 1) / 2, !sep.hasWideSpace(row)
	}
	return (marks + 1) / 2, true
}

// Count returns the number of fields in row.
func (sep *Separator) Count(row string) int {
	if sep.markable() {
		var out [1]int
		sep.marks(out[:], []string{row}, []int{math.MaxInt}, math.MaxInt)
		if count, ok := sep.fieldCount(row, out[0]); ok {
			return count
		}
	} else if sep.text != "" {
		return min(strings.Count(row, sep.text)+1, sep.limit)
	}
	return len(sep.Append(nil, row))
}

// Field returns field n of row, counting from 0, and whether there is one.
func (sep *Separator) Field(row string, n int) (string, bool) {
	if n < 0 || n >= sep.limit || n > len(row) {
		return "", false
	}
	var out [3]int
	switch {
	case sep.spaces != nil:
		sep.marks(out[:], []string{row}, []int{2 * n, 2*n + 1, math.MaxInt}, 2*n+2)
		if count, ok := sep.fieldCount(row, out[2]); ok {
			return row[out[0]:out[1]], n < count
		}
	case sep.markable() && n > 0 && n < sep.limit-1:
		sep.marks(out[:], []string{row}, []int{n - 1, n, math.MaxInt}, n+1)
		return row[min(out[0]+1, out[1]):out[1]], n <= out[2]
	}
	var scratch [32]string
	if fields := sep.appendSlowly(scratch[:0], row, n+1); n < len(fields) {
		return fields[n], true
	}
	return "", false
}

// Append appends all the fields of row to dst.
func (sep *Separator) Append(dst []string, row string) []string {
	switch {
	case !sep.markable() || sep.limit != math.MaxInt || sep.hasWideSpace(row):
		return sep.appendSlowly(dst, row, math.MaxInt)
	case sep.spaces != nil:
		return appendWords(dst, row, sep.spaces.set)
	}
	var offsets [2 * blockSize]uint32
	start := 0
	for base := 0; base < len(row); {
		found, covered := Positions(offsets[:], row[base:min(len(row), base+1<<30)], sep.text[0], sep.text[0])
		for _, offset := range offsets[:found] {
			dst = append(dst, row[start:base+int(offset)])
			start = base + int(offset) + 1
		}
		base += covered
	}
	return append(dst, row[start:])
}

// AppendAll appends the fields of every row to dst, and sets counts[i] to the number that rows[i] gave.
func (sep *Separator) AppendAll(dst []string, counts []int, rows []string) []string {
	for i, row := range rows {
		before := len(dst)
		dst = sep.Append(dst, row)
		counts[i] = len(dst) - before
	}
	return dst
}

func appendWords(dst []string, row string, spaces *Set) []string {
	var scratch [8]uint64
	bitmap := spaces.Bitmap(scratch[:0], row)
	bitmap[len(bitmap)-1] |= math.MaxUint64 << (len(row) % blockSize)
	start, afterSpace := 0, uint64(1)
	for w, word := range bitmap {
		base := w * blockSize
		shifted := word<<1 | afterSpace
		starts, ends := shifted&^word, word&^shifted
		if afterSpace == 0 && ends != 0 { // a word from an earlier block ends here
			dst = append(dst, row[start:base+bits.TrailingZeros64(ends)])
			ends &= ends - 1
		}
		for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			dst = append(dst, row[base+bits.TrailingZeros64(starts):base+bits.TrailingZeros64(ends)])
		}
		if starts != 0 {
			start = base + bits.TrailingZeros64(starts)
		}
		afterSpace = word >> 63
	}
	return dst
}

// appendSlowly appends the fields of row, or at least the first most of them, where marks cannot find them.
func (sep *Separator) appendSlowly(dst []string, row string, most int) []string {
	switch {
	case sep.spaces != nil:
		return append(dst, strings.Fields(row)...)
	case sep.text == "" || sep.limit == 0:
		return append(dst, strings.SplitN(row, sep.text, sep.limit)...)
	}
	for n := 1; n < sep.limit; n++ {
		field, rest, ok := strings.Cut(row, sep.text)
		if !ok {
			break
		}
		if dst, row = append(dst, field), rest; n == most {
			return dst
		}
	}
	return append(dst, row)
}

// A Picker takes the same few fields from many rows, without building the
// others. It holds scratch space, so it serves one goroutine.
type Picker struct {
	sep      *Separator
	want     []int
	countTo  int
	ordinals []int // the marks that bound the wanted fields; nil if marks cannot serve
	stop     int
	marks    []int
	fields   []string
}

// NewPicker returns a Picker of the fields numbered in want, from 0; -1 is the
// last field, -2 the one before. Rows are read only far enough to count
// countTo fields, or to the greatest wanted: math.MaxInt counts them all.
func NewPicker(sep *Separator, want []int, countTo int) *Picker {
	const endless = math.MaxInt / 4
	p := &Picker{sep: sep, want: slices.Clone(want), countTo: min(countTo, endless)}
	var ordinals []int
	for _, n := range want {
		switch n = min(n, endless); {
		case n < 0:
			p.countTo = endless
		case sep.spaces != nil:
			ordinals = append(ordinals, 2*n, 2*n+1)
		default:
			ordinals = append(ordinals, max(n-1, 0), n)
		}
		p.countTo = max(p.countTo, n+1)
	}
	if sep.markable() && !slices.ContainsFunc(want, func(n int) bool { return n < 0 || n > endless }) {
		slices.Sort(ordinals)
		p.ordinals = append(slices.Compact(ordinals), math.MaxInt)
		if p.stop = p.countTo; sep.spaces != nil {
			p.stop *= 2
		}
	}
	return p
}

// Pick sets out[k][i] to field want[k] of rows[i], or to "" if there is none.
// It sets counts[i] to the number of fields in rows[i]; a number past both
// countTo and the wanted fields may be too small, but is still past them.
func (p *Picker) Pick(rows []string, out [][]string, counts []int) {
	if p.ordinals == nil {
		for i, row := range rows {
			p.pickSlowly(row, i, out, counts)
		}
		return
	}
	// A run's marks stay in the first-level cache, and no call into assembly is long.
	const run = 256
	stride := len(p.ordinals)
	if p.marks == nil {
		p.marks = make([]int, run*stride)
	}
	for base := 0; base < len(rows); base += run {
		part := rows[base:min(len(rows), base+run)]
		p.sep.marks(p.marks, part, p.ordinals, p.stop)
		for k, n := range p.want {
			p.cut(out[k][base:], part, n)
		}
		p.count(part, base, out, counts)
	}
}

// cut sets out to field n of rows, whose marks have been found.
func (p *Picker) cut(out, rows []string, n int) {
	out = out[:len(rows)]
	marks, stride := p.marks, len(p.ordinals)
	switch {
	case p.sep.spaces != nil:
		at := slices.Index(p.ordinals, 2*n)
		for i, row := range rows {
			out[i] = row[marks[at]:marks[at+1]]
			at += stride
		}
	case n >= p.sep.limit:
		clear(out)
	case n == 0 && p.sep.limit == 1:
		copy(out, rows)
	case n == 0:
		for i, row := range rows {
			out[i] = row[:marks[i*stride]]
		}
	case n == p.sep.limit-1:
		at := slices.Index(p.ordinals, n-1)
		for i, row := range rows {
			out[i] = row[min(marks[at]+1, len(row)):]
			at += stride
		}
	default:
		at := slices.Index(p.ordinals, n-1)
		for i, row := range rows {
			end := marks[at+1]
			out[i] = row[min(marks[at]+1, end):end]
			at += stride
		}
	}
}

// count fills counts from the marks of rows, and redoes the rows that have white space outside ASCII.
func (p *Picker) count(rows []string, base int, out [][]string, counts []int) {
	marks, stride := p.marks, len(p.ordinals)
	part := counts[base:][:len(rows)]
	if p.sep.spaces == nil {
		for i := range part {
			part[i] = min(marks[i*stride+stride-1]+1, p.sep.limit)
		}
		return
	}
	for i := range part {
		found := marks[i*stride+stride-1]
		if part[i] = (found + 1) >> 1; found < 0 {
			var ok bool
			if part[i], ok = p.sep.fieldCount(rows[i], found); !ok {
				p.pickSlowly(rows[i], base+i, out, counts)
			}
		}
	}
}

func (p *Picker) pickSlowly(row string, i int, out [][]string, counts []int) {
	if p.sep.markable() {
		p.fields = p.sep.Append(p.fields[:0], row)
	} else {
		p.fields = p.sep.appendSlowly(p.fields[:0], row, p.countTo)
	}
	counts[i] = len(p.fields)
	for k, n := range p.want {
		if n < 0 {
			n += len(p.fields)
		}
		if out[k][i] = ""; n >= 0 && n < len(p.fields) {
			out[k][i] = p.fields[n]
		}
	}
}
