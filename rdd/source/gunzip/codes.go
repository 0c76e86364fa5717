package gunzip

import (
	"math/bits"
	"slices"
)

// An entry of a decoding table says what the input that indexes it means:
//
//	bits 0-5    how much input it takes, extra bits included
//	bits 8-13   how much of that is the code; for a link, the bits that index its table
//	bits 16-30  a literal, the base of a length or distance, a link's table, or a stopReason
const (
	isLink    = 1 << 14 // the code is too long for the first table
	isSpecial = 1 << 15 // a link, or a reason to stop
	isLiteral = 1 << 31
)

type stopReason uint32

const (
	badSymbol stopReason = iota
	endOfBlock
	atLimit
)

const (
	lengthBits   = 11 // of input index the first table of literals and lengths
	distanceBits = 8
	longestCode  = 15
	tableSize    = 8192 // holds a first table and all that it can link to
)

type table [tableSize]uint32

type tables struct{ lengths, distances table }

func lengthEntry(symbol int) uint32 {
	switch n := uint32(symbol - 257); {
	case symbol < 256:
		return isLiteral | uint32(symbol)<<16
	case symbol == 256:
		return isSpecial | uint32(endOfBlock)<<16
	case n < 8:
		return (3 + n) << 16
	case n < 28:
		extra := n/4 - 1
		return (3+(4+n%4)<<extra)<<16 | extra
	case n == 28:
		return 258 << 16
	}
	return isSpecial
}

func distanceEntry(symbol int) uint32 {
	switch n := uint32(symbol); {
	case n < 4:
		return (1 + n) << 16
	case n < 30:
		extra := n/2 - 1
		return (1+(2+n%2)<<extra)<<16 | extra
	}
	return isSpecial
}

// build fills t from the length of each symbol's code, and reports whether those make a code.
func (t *table) build(lengths []uint8, firstBits int, entryOf func(symbol int) uint32) bool {
	var counts, next [longestCode + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	used, longest := 0, int(slices.Max(lengths))
	for length := 1; length <= longest; length++ {
		next[length] = used * 2
		used = next[length] + counts[length]
	}
	if used != 1<<longest {
		if longest > 1 || used > 1 { // only an empty code, or a lone one-bit one, may be incomplete
			return false
		}
		t.fill(0, 1, 1<<firstBits, isSpecial)
	}
	linkBits, free := longest-firstBits, 1<<firstBits
	if linkBits > 0 {
		clear(t[:free]) // no link of an earlier code may be taken for one of this
	}
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code, rest := int(bits.Reverse16(uint16(next[length]))>>(16-length)), int(length)-firstBits
		next[length]++
		if rest <= 0 {
			t.fill(code, 1<<length, 1<<firstBits, entryOf(symbol)+uint32(length)*0x101)
			continue
		}
		link := &t[code&(1<<firstBits-1)]
		if *link == 0 {
			*link = isSpecial | isLink | uint32(free<<16|linkBits<<8|firstBits)
			free += 1 << linkBits
		}
		start := int(*link >> 16)
		t.fill(start+code>>firstBits, 1<<rest, start+1<<linkBits, entryOf(symbol)+uint32(rest)*0x101)
	}
	return true
}

func (t *table) fill(from, step, to int, entry uint32) {
	for i := from; i < to; i += step {
		t[i] = entry
	}
}

func (r *Reader) useFixedCodes() {
	if r.fixed {
		return
	}
	r.fixed = true
	var lengths [288]uint8
	for symbol := range lengths {
		switch {
		case symbol < 144 || symbol >= 280:
			lengths[symbol] = 8
		case symbol < 256:
			lengths[symbol] = 9
		default:
			lengths[symbol] = 7
		}
	}
	r.lengths.build(lengths[:], lengthBits, lengthEntry)
	r.distances.build(slices.Repeat([]uint8{5}, 32), distanceBits, distanceEntry)
}

// readCodes reads the codes of a dynamic block, whose lengths are themselves coded.
func (r *Reader) readCodes() error {
	const mostLengths, mostDistances, metaBits = 286, 30, 7
	r.fixed = false
	lengthCount, distanceCount, metaCount := int(r.take(5))+257, int(r.take(5))+1, r.take(4)+4
	var meta [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:metaCount] {
		meta[symbol] = uint8(r.take(3))
	}
	if lengthCount > mostLengths || distanceCount > mostDistances ||
		!r.lengths.build(meta[:], metaBits, func(symbol int) uint32 { return uint32(symbol) << 16 }) {
		return errCorrupt
	}
	lengths := make([]uint8, 0, mostLengths+mostDistances)
	for total := lengthCount + distanceCount; len(lengths) < total; {
		entry := r.lengths[r.peek()&(1<<metaBits-1)]
		r.drop(uint64(entry))
		length, times := uint8(entry>>16), 1
		switch {
		case entry&isSpecial != 0 || length == 16 && len(lengths) == 0:
			return errCorrupt
		case length == 16:
			length, times = lengths[len(lengths)-1], 3+int(r.take(2))
		case length == 17:
			length, times = 0, 3+int(r.take(3))
		case length == 18:
			length, times = 0, 11+int(r.take(7))
		}
		if len(lengths)+times > total {
			return errCorrupt
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if !r.lengths.build(lengths[:lengthCount], lengthBits, lengthEntry) || !r.distances.build(lengths[lengthCount:], distanceBits, distanceEntry) {
		return errCorrupt
	}
	return nil
}
