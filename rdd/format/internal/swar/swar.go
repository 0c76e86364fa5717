// Package swar helps to work on eight bytes of text at once, within a register.
package swar

// Ones has the lowest bit of each byte set, and Highs the highest.
const (
	Ones  = 0x0101010101010101
	Highs = 0x8080808080808080
)

// Load returns the first eight bytes of s, the first of them lowest.
func Load(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// Digits returns the number whose eight digits' values are the bytes of w, and whether they all are under ten.
func Digits(w uint64) (int64, bool) {
	ok := (w|(w+0x76*Ones))&Highs == 0
	w = (w*10 + w>>8) & 0x00ff00ff00ff00ff
	w = (w*100 + w>>16) & 0x0000ffff0000ffff
	return int64(uint32(w*10000 + w>>32)), ok
}
