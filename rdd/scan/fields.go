package scan

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

// A Separator is a way to cut a string into fields. It is immutable.
type Separator struct {
	text   string      // what separates fields, unless spaces is set
	rarest int         // the offset in text of the byte that logs have least
	limit  int         // the most fields there may be, the last taking the rest
	spaces *whiteSpace // runs of this separate fields, and no field is empty
}

type whiteSpace struct {
	set       *Set
	table     [16]byte // the member with each low nibble, or a byte that cannot match
	wideLeads *Set     // the first bytes of its characters outside ASCII; nil if there are none
}

var (
	unicodeSpaces = bySpace("\t\n\v\f\r ", newSet("\xc2\xe1\xe2\xe3"))
	awkBlanks     = bySpace("\t\n ", nil)
)

func bySpace(members string, wideLeads *Set) *Separator {
	spaces := &whiteSpace{set: newSet(members), wideLeads: wideLeads}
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
	by := &Separator{text: sep, limit: n}
	for i := range len(sep) {
		if shares[sep[i]] < shares[sep[by.rarest]] {
			by.rarest = i
		}
	}
	return by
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

// Field returns field n of row, counting from 0 or back from -1, and whether there is one.
func (sep *Separator) Field(row string, n int) (string, bool) {
	if n >= sep.limit || n > len(row) {
		return "", false
	}
	if sep.spaces != nil && n >= 0 {
		var out [3]int
		sep.marks(out[:], []string{row}, []int{2 * n, 2*n + 1, math.MaxInt}, 2*n+2)
		if count, ok := sep.fieldCount(row, out[2]); ok {
			return row[out[0]:out[1]], n < count
		}
	}
	var scratch [32]string
	fields := sep.appendSlowly(scratch[:0], row, n+1)
	if n < 0 {
		n += len(fields)
	}
	if n >= 0 && n < len(fields) {
		return fields[n], true
	}
	return "", false
}

// markSlack is the room that allMarks needs beyond the marks that it may be counted on to find.
const markSlack = 2*blockSize + 16

// allMarks writes every mark of each row to out, then the row's length, and its
// number of marks, as marks gives it, to counts. It returns how many rows it
// did, which is none if the first is too much for out or there are no vectors.
func (sep *Separator) allMarks(out []uint32, counts []int, rows []string) int {
	_ = counts[len(rows)-1]
	switch {
	case !vectorized || sep.spaces == nil && sep.text == "" || sep.limit != math.MaxInt:
		return 0
	case sep.spaces != nil:
		return allMarksAVX2(&out[0], len(out)-markSlack, &counts[0], &rows[0], len(rows), &sep.spaces.table, 0, wide)
	}
	done := allMarksAVX2(&out[0], len(out)-markSlack, &counts[0], &rows[0], len(rows), nil, sep.text[sep.rarest], wide)
	if len(sep.text) > 1 {
		sep.keepWhole(out, counts, rows[:done])
	}
	return done
}

// keepWhole turns the marks of a long separator's rarest byte into those of the separator's start.
func (sep *Separator) keepWhole(marks []uint32, counts []int, rows []string) {
	kept, next := 0, 0
	for i, row := range rows {
		first, free := kept, 0 // separators do not overlap
		for _, mark := range marks[next:][:counts[i]] {
			start, matched := int(mark)-sep.rarest, 0
			if start < free || start+len(sep.text) > len(row) {
				continue
			}
			for matched < len(sep.text) && row[start+matched] == sep.text[matched] {
				matched++
			}
			if matched == len(sep.text) {
				marks[kept], free = uint32(start), start+matched
				kept++
			}
		}
		next += counts[i] + 1
		marks[kept], counts[i] = uint32(len(row)), kept-first
		kept++
	}
}

// AppendAll appends the fields of every row to dst, and sets counts[i] to the number that rows[i] gave.
func (sep *Separator) AppendAll(dst []string, counts []int, rows []string) []string {
	var scratch [2048]uint32
	for len(rows) > 0 {
		done, marks := sep.allMarks(scratch[:], counts, rows), scratch[:]
		for i, row := range rows[:max(done, 1)] {
			before, found := len(dst), max(counts[i], ^counts[i])
			switch {
			case done == 0 || counts[i] < 0 && sep.hasWideSpace(row):
				dst = sep.appendSlowly(dst, row, math.MaxInt)
			case sep.spaces != nil:
				dst = slices.Grow(dst, (found+1)/2)[:before+(found+1)/2]
				for j, fields := 0, dst[before:]; j < len(fields); j++ {
					fields[j] = word(row, marks[2*j], marks[2*j+1])
				}
			default:
				dst = slices.Grow(dst, found+1)[:before+found+1]
				cutAtMarks(dst[before:], row, marks, uint32(len(sep.text)))
			}
			if counts[i] = len(dst) - before; done > 0 {
				marks = marks[found+1:]
			}
		}
		counts, rows = counts[max(done, 1):], rows[max(done, 1):]
	}
	return dst
}

// cutAtMarks sets fields to the parts of row that end at the marks, with gap bytes between them.
func cutAtMarks(fields []string, row string, marks []uint32, gap uint32) {
	last, start := len(fields)-1, uint32(0)
	for j, end := range marks[:last] {
		*(*header)(unsafe.Pointer(&fields[j])), start = header{unsafe.Add(unsafe.Pointer(unsafe.StringData(row)), start), int(end - start)}, end+gap
	}
	fields[last] = row[start:] // which may be empty, and must then not point past the row
}

// word is row[start:end], unchecked, for a range that is not empty.
func word(row string, start, end uint32) string {
	return unsafe.String((*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(row)), start)), end-start)
}

// appendSlowly appends the fields of row, or at least the first most of them if that is positive, where marks cannot find them.
func (sep *Separator) appendSlowly(dst []string, row string, most int) []string {
	switch {
	case sep == unicodeSpaces:
		return slices.AppendSeq(dst, strings.FieldsSeq(row))
	case sep == awkBlanks:
		return slices.AppendSeq(dst, strings.FieldsFuncSeq(row, func(r rune) bool { return r < utf8.RuneSelf && sep.spaces.set.has[r] }))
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
