package csvfile

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/table"
	"github.com/gospark/gospark/rdd/scan"
)

// The grammar is RFC 4180's, with any of CR, LF and CRLF between rows, and one leniency:
// a quote opens a quoted cell only at the cell's start, after any padding. Elsewhere it is data.

// padding may come before a cell's opening quote. NULs are what a truncated log leaves.
const padding = " \x00"

// index locates the cells and rows of a text that starts with a row, 64 bytes at a step.
type index struct {
	separator                   byte
	quoteSet, breakSet, stopSet *scan.Set
	quotes, breaks, stops       []uint64 // a bit for each byte

	text string
	// cellEnds has the offset of the separator or line end after each cell.
	cellEnds []uint32
	// rowEnds has, for each complete row, how many cells there are up to its end.
	rowEnds []uint32
	// oddities has the offsets of quoted line ends, and of text that follows a closing quote.
	oddities []uint32
}

func newIndex(separator byte) *index {
	x := &index{quoteSet: scan.NewSet(`"`), breakSet: scan.NewSet("\r\n")}
	x.setSeparator(separator)
	return x
}

func (x *index) setSeparator(separator byte) {
	if separator != x.separator {
		x.separator, x.stopSet = separator, scan.NewSet("\r\n"+string(rune(separator)))
	}
}

func (x *index) build(text string) {
	x.text, x.oddities = text, x.oddities[:0]
	x.stops = x.stopSet.Bitmap(x.stops, text)
	x.breaks = x.breakSet.Bitmap(x.breaks, text)
	if strings.IndexByte(text, '"') >= 0 {
		x.quotes = x.quoteSet.Bitmap(x.quotes, text)
		x.hideQuoted()
	}
	x.listEnds()
}

// hideQuoted clears the stops and breaks that lie within quotes.
func (x *index) hideQuoted() {
	quotes := x.quotes
	stops, breaks := x.stops[:len(quotes)], x.breaks[:len(quotes)]
	// What the last byte of the word before was: in quotes (all ones), a closing quote, a stop.
	var wasInside, wasClosing, wasStop uint64 = 0, 0, 1
	for i, q := range quotes {
		inside := prefixXOR(q) ^ wasInside
		mayOpen := (stops[i]|q&^inside)<<1 | wasStop | wasClosing
		if q&inside&^mayOpen != 0 {
			q = x.dropStrayQuotes(i, wasInside, wasStop|wasClosing)
			inside = prefixXOR(q) ^ wasInside
		}
		closing := q &^ inside
		for odd := breaks[i]&inside | (closing<<1|wasClosing)&^(stops[i]|q); odd != 0; odd &= odd - 1 {
			x.oddities = append(x.oddities, uint32(i*64+bits.TrailingZeros64(odd)))
		}
		wasInside, wasClosing, wasStop = uint64(int64(inside)>>63), closing>>63, stops[i]>>63
		stops[i] &^= inside
		breaks[i] &^= inside
	}
}

// dropStrayQuotes returns the quotes of word i without those that are data.
func (x *index) dropStrayQuotes(i int, wasInside, firstMayOpen uint64) uint64 {
	q, padded := x.quotes[i], uint64(0)
	for {
		inside := prefixXOR(q) ^ wasInside
		stray := q & inside &^ ((x.stops[i]|q&^inside)<<1 | firstMayOpen | padded)
		if stray == 0 {
			return q
		}
		if before := strings.TrimRight(x.text[:i*64+bits.TrailingZeros64(stray)], padding); before == "" || x.stopSet.Has(before[len(before)-1]) {
			padded |= stray & -stray
		} else {
			q &^= stray & -stray
		}
	}
}

// prefixXOR sets each bit to the parity of the bits up to and including it.
func prefixXOR(w uint64) uint64 {
	w ^= w << 1
	w ^= w << 2
	w ^= w << 4
	w ^= w << 8
	w ^= w << 16
	return w ^ w<<32
}

func (x *index) listEnds() {
	var cells, rows int
	for i, stops := range x.stops {
		cells, rows = cells+bits.OnesCount64(stops), rows+bits.OnesCount64(x.breaks[i])
	}
	x.cellEnds = slices.Grow(x.cellEnds[:0], cells+listSlack)[:cells]
	x.rowEnds = slices.Grow(x.rowEnds[:0], rows+listSlack)[:rows]
	listEnds(x.cellEnds, x.rowEnds, x.stops, x.breaks)
}

// listEndsPortable writes the offset of each stop to cellEnds, and for each break, the count of the stops up to it to rowEnds.
func listEndsPortable(cellEnds, rowEnds []uint32, stops, breaks []uint64) {
	var cells, rows int
	for i, word := range stops {
		for ends := breaks[i]; ends != 0; ends &= ends - 1 {
			rowEnds[rows] = uint32(cells + bits.OnesCount64(word&(ends^(ends-1))))
			rows++
		}
		for ; word != 0; word &= word - 1 {
			cellEnds[cells] = uint32(i*64 + bits.TrailingZeros64(word))
			cells++
		}
	}
}

// cellSpan returns the span of the value of the cell line[start:end].
func cellSpan(line string, start, end int, trim bool) field.Span {
	from := end - len(strings.TrimLeft(line[start:end], padding))
	to := from + len(strings.TrimRight(line[from:end], " "))
	kind := field.Text
	if quoted, escaped := isQuoted(line[from:to]); quoted {
		if start, end = from+1, to-1; escaped {
			kind = field.Escaped
		}
	} else if trim {
		start, end = from, to
	}
	return field.NewSpan(end-len(table.Unguard(line[start:end])), end, kind)
}

// isQuoted reports whether a cell is wholly in quotes, and whether it has doubled quotes within them.
func isQuoted(cell string) (quoted, escaped bool) {
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return false, false
	}
	for body := cell[1 : len(cell)-1]; ; escaped = true {
		i := strings.IndexByte(body, '"')
		if i < 0 {
			return true, escaped
		}
		if !strings.HasPrefix(body[i:], `""`) {
			return false, false
		}
		body = body[i+2:]
	}
}

func appendUnescaped(dst []byte, body string) []byte {
	for {
		before, after, found := strings.Cut(body, `""`)
		if dst = append(dst, before...); !found {
			return dst
		}
		dst, body = append(dst, '"'), after
	}
}

// countBreaks counts the line ends in text, a CRLF as one.
func countBreaks(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}
