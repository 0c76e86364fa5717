package scan

import (
	"math/bits"
	"unsafe"
)

// A Set is a set of byte values. The zero Set is empty.
type Set struct {
	// Bit h%8 of rows[h/8][l] says whether the byte with nibbles h and l is in the set.
	rows [2][16]byte
	has  [256]bool
}

// NewSet returns the set of the bytes of members.
func NewSet(members string) *Set {
	set := new(Set)
	for i := range len(members) {
		set.Add(members[i], members[i])
	}
	return set
}

// Add puts the bytes from lo to hi, inclusive, in the set.
func (set *Set) Add(lo, hi byte) {
	for b := int(lo); b <= int(hi); b++ {
		set.rows[b>>7][b&15] |= 1 << (b >> 4 & 7)
		set.has[b] = true
	}
}

// Has reports whether b is in the set.
func (set *Set) Has(b byte) bool { return set.has[b] }

// Index returns the offset of the first byte of s that is in the set, or len(s).
func (set *Set) Index(s string) int {
	if vectorized {
		return indexSetAVX2(unsafe.StringData(s), len(s), &set.rows)
	}
	return indexSetPortable(s, set)
}

// LastIndex returns the offset of the last byte of s that is in the set, or -1.
func (set *Set) LastIndex(s string) int {
	if vectorized && s != "" {
		return max(lastIndexSetAVX2(unsafe.StringData(s), len(s), &set.rows), -1)
	}
	return lastIndexSetPortable(s, set)
}

// Bitmap overwrites dst, growing it if need be, with one bit for each byte of
// text: bit i%64 of word i/64 says whether text[i] is in the set. There are
// len(text)/64+1 words, and the bits past the text are zero.
func (set *Set) Bitmap(dst []uint64, text string) []uint64 {
	words := len(text)/blockSize + 1
	if cap(dst) < words {
		dst = make([]uint64, words, words+words/4)
	}
	dst = dst[:words]
	done := 0
	if vectorized {
		if done = readableBlocks(text, len(text), 0); done > 0 {
			bitmapAVX2(&dst[0], unsafe.StringData(text), done, &set.rows)
		}
	}
	if done == words {
		dst[words-1] &= 1<<(len(text)%blockSize) - 1
	} else {
		bitmapPortable(dst[done:], text[done*blockSize:], set)
	}
	return dst
}

// Next returns the first bit of a bitmap that is set at or after from, or 64*len(bitmap).
func Next(bitmap []uint64, from int) int {
	for word := from >> 6; word < len(bitmap); word++ {
		if rest := bitmap[word] >> (from & 63); rest != 0 {
			return from + bits.TrailingZeros64(rest)
		}
		from = (word + 1) << 6
	}
	return len(bitmap) << 6
}
