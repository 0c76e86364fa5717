package csvfile

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/gospark/gospark/rdd/format/field"
	"github.com/gospark/gospark/rdd/format/internal/swar"
	"github.com/gospark/gospark/rdd/format/table"
)

// The grammar is RFC 4180's, with any of CR, LF and CRLF between rows, and one leniency:
// a quote opens a quoted cell only at the cell's start, after any padding. Elsewhere it is data.

// padding may come before a cell's opening quote. NULs are what a truncated log leaves.
const padding = " \x00"

const blockSize = 64

// index locates the cells and rows of a text that starts with a row, a block at a step.
// The masks of a block have a bit for each of its bytes.
type index struct {
	separator byte
	text      string
	// cellEnds has the offset of the separator or line end after each cell.
	cellEnds []uint32
	// rowEnds has, for each complete row, how many cells there are up to its end.
	rowEnds []uint32
	// oddities has the offsets of quoted line ends, and of text that follows a closing quote.
	oddities []uint32
	// doubled is not zero if some quoted cell has a doubled quote.
	doubled uint64

	offset int // of the next block
	// The byte before that block is within quotes (all ones), closes them (1), or lets a quote open (1).
	inside, closing, mayOpen uint64
}

func (x *index) build(text string, separator byte) {
	x.buildWith((*index).addUsualBlocks, text, separator)
}

// buildWith lets quick index as many blocks as it can, and takes the others one at a time.
func (x *index) buildWith(quick func(*index), text string, separator byte) {
	*x = index{separator: separator, text: text, cellEnds: x.cellEnds[:0], rowEnds: x.rowEnds[:0], oddities: x.oddities[:0], mayOpen: 1}
	for x.offset < len(text) {
		x.cellEnds, x.rowEnds = slices.Grow(x.cellEnds, 4*blockSize), slices.Grow(x.rowEnds, 4*blockSize)
		if quick(x); x.offset < len(text) {
			x.addBlock()
		}
	}
}

func (x *index) addBlock() {
	quotes, breaks, stops := classify(x.text[x.offset:], x.separator)
	var inside, closing, padded uint64
	for {
		inside = prefixXOR(quotes) ^ x.inside
		closing = quotes &^ inside
		stray := quotes & inside &^ ((stops|closing)<<1 | x.mayOpen | padded)
		if stray == 0 {
			break
		}
		before := strings.TrimRight(x.text[:x.offset+bits.TrailingZeros64(stray)], padding)
		if before == "" || isStop(before[len(before)-1], x.separator) {
			padded |= stray & -stray
		} else {
			quotes &^= stray & -stray
		}
	}
	for odd := breaks&inside | (closing<<1|x.closing)&^(stops|quotes); odd != 0; odd &= odd - 1 {
		x.oddities = append(x.oddities, uint32(x.offset+bits.TrailingZeros64(odd)))
	}
	x.doubled |= (closing<<1 | x.closing) & quotes
	x.inside, x.closing, x.mayOpen = uint64(int64(inside)>>63), closing>>63, (stops|closing)>>63
	stops, breaks = stops&^inside, breaks&^inside
	for ; breaks != 0; breaks &= breaks - 1 {
		x.rowEnds = append(x.rowEnds, uint32(len(x.cellEnds)+bits.OnesCount64(stops&(breaks^(breaks-1)))))
	}
	for ; stops != 0; stops &= stops - 1 {
		x.cellEnds = append(x.cellEnds, uint32(x.offset+bits.TrailingZeros64(stops)))
	}
	x.offset += blockSize
}

func isBreak(b byte) bool { return b == '\n' || b == '\r' }

func isStop(b, separator byte) bool { return b == separator || isBreak(b) }

// classify returns the masks of the first block of text. Stops are line ends and separators.
func classify(text string, separator byte) (quotes, breaks, stops uint64) {
	var block [blockSize]byte
	copy(block[:], text)
	for i := 0; i < blockSize; i += 8 {
		w := binary.LittleEndian.Uint64(block[i:])
		quotes |= equalBytes(w, '"') << i
		breaks |= (equalBytes(w, '\n') | equalBytes(w, '\r')) << i
		stops |= equalBytes(w, separator) << i
	}
	return quotes, breaks, stops | breaks
}

// equalBytes returns a bit for each of the bytes of w that is b.
func equalBytes(w uint64, b byte) uint64 {
	const lows = 0x7f * swar.Ones
	w ^= swar.Ones * uint64(b)
	return ^(w&lows + lows | w | lows) * 0x0002040810204081 >> 56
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

func cellText(line string, span field.Span) string {
	if span.Kind() == field.Escaped {
		return string(appendUnescaped(nil, span.In(line)))
	}
	return span.In(line)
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
