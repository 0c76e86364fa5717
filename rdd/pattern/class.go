package pattern

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/gospark/gospark/rdd/scan"
)

// byteSet is a set of byte values and of endOfText.
type byteSet [5]uint64

const endOfText = 256

func (s *byteSet) add(lo, hi int) {
	for b := lo; b <= hi; b++ {
		s[b>>6] |= 1 << (b & 63)
	}
}

func (s *byteSet) has(b int) bool { return s[b>>6]>>(b&63)&1 != 0 }

// hasAt reports whether what is at offset i of text is in the set.
func (s *byteSet) hasAt(text string, i int) bool {
	if uint(i) < uint(len(text)) {
		return s[text[i]>>6]>>(text[i]&63)&1 != 0
	}
	return s[endOfText>>6] != 0
}

func (s byteSet) union(other byteSet) byteSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s byteSet) overlaps(other byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

func (s byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3], s[4] ^ 1} }

func (s byteSet) scanner() *scan.Set {
	set := new(scan.Set)
	for i, word := range s[:endOfText>>6] {
		for ; word != 0; word &= word - 1 {
			b := byte(i<<6 + bits.TrailingZeros64(word))
			set.Add(b, b)
		}
	}
	return set
}

// A class is a set of runes, arranged for taking runs of them. Invalid UTF-8 is a rune for each byte, as in package regexp.
type class struct {
	ranges []rune  // pairs of first and last
	bytes  byteSet // those that a member may hold
	// whole says that the class has every rune outside ASCII, or none, so that bytes alone decide where a run ends.
	whole bool
	ascii bool
}

// rangesOf returns the runes that re matches, if it matches exactly one.
func rangesOf(re *syntax.Regexp) ([]rune, bool) {
	switch {
	case re.Op == syntax.OpCharClass:
		return re.Rune, true
	case re.Op == syntax.OpAnyChar:
		return []rune{0, unicode.MaxRune}, true
	case re.Op == syntax.OpAnyCharNotNL:
		return []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}, true
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		return runeRanges(re.Rune[0], re.Flags), true
	}
	return nil, false
}

// runeRanges returns the runes that the literal r matches.
func runeRanges(r rune, flags syntax.Flags) []rune {
	ranges := []rune{r, r}
	if flags&syntax.FoldCase != 0 {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			ranges = append(ranges, other, other)
		}
	}
	slices.Sort(ranges)
	return ranges
}

func newClass(ranges []rune) *class {
	c := &class{ranges: ranges, ascii: true}
	for i := 0; i < len(ranges); i += 2 {
		lo, hi := ranges[i], ranges[i+1]
		c.bytes.add(int(lo), int(min(hi, utf8.RuneSelf-1)))
		c.ascii = c.ascii && hi < utf8.RuneSelf
		c.whole = c.whole || lo <= utf8.RuneSelf && hi == unicode.MaxRune
	}
	if c.whole = c.whole || c.ascii; !c.ascii {
		c.bytes.add(utf8.RuneSelf, 0xff)
	}
	return c
}

// stops returns the bytes at which a run ends or, if byRune, at which a rune outside ASCII has to be looked at.
func (c *class) stops(byRune bool) byteSet {
	stops := c.bytes.complement()
	if byRune {
		stops.add(utf8.RuneSelf, 0xff)
	}
	return stops
}

// width returns the length of the member that starts at s[i], or 0.
func (c *class) width(s string, i int) int {
	if i >= len(s) || !c.bytes.has(int(s[i])) {
		return 0
	}
	if s[i] < utf8.RuneSelf {
		return 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	if at, found := slices.BinarySearch(c.ranges, r); found || at%2 == 1 {
		return size
	}
	return 0
}

// insideRune reports whether offset i of s is past the first byte of a valid rune.
func insideRune(s string, i int) bool {
	if i >= len(s) || utf8.RuneStart(s[i]) {
		return false
	}
	for start := i - 1; start >= max(i-utf8.UTFMax+1, 0); start-- {
		if utf8.RuneStart(s[start]) {
			_, size := utf8.DecodeRuneInString(s[start:])
			return start+size > i
		}
	}
	return false
}
