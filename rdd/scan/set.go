package scan

import "unsafe"

// A Set is a set of byte values. The zero Set is empty.
type Set struct {
	// Bit h%8 of rows[h/8][l] says whether the byte with nibbles h and l is in the set.
	rows [2][16]byte
	has  [256]bool
}

// newSet returns the set of the bytes of members.
func newSet(members string) *Set {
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
