package scan

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Odd constants with well-mixed bits: the fractional parts of the golden ratio and of small square roots.
const (
	Golden = 0x9e3779b97f4a7c15
	root2  = 0x6a09e667f3bcc909
	root3  = 0xbb67ae8584caa73b
	root7  = 0xa54ff53a5f1d36f1
)

// Scramble hashes a word. It is a bijection, so words are equal exactly when their hashes are.
func Scramble(x uint64) uint64 {
	x = (x ^ x>>32) * Golden
	x = (x ^ x>>29) * root3
	return x ^ x>>32
}

// Blend hashes two words into one.
func Blend(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^root7, b^root3)
	return hi ^ lo
}

// Cell holds a string of up to CellBytes, padded with zeros, with its length in the last byte.
type Cell struct{ Lo, Hi uint64 }

// CellBytes is the length of the longest string that a Cell holds.
const CellBytes = 15

// cellMasks has, for each length, the bits of a Cell that the string fills.
const cellMasks = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// Readable reports whether s is not empty, and placed so that 16 bytes read from its start stay within one page of the address space.
func Readable(s string) bool {
	return s != "" && WithinPage(unsafe.Pointer(unsafe.StringData(s)), 16)
}

// Loadable reports whether LoadCell can take s.
func Loadable(s string) bool { return len(s) <= CellBytes && Readable(s) }

// LoadCell packs a Loadable string with no branch on its length, by reading past its end and masking.
//
//go:nocheckptr
//go:norace
func LoadCell(s string) Cell {
	text := (*Cell)(unsafe.Pointer(unsafe.StringData(s)))
	mask := (*Cell)(unsafe.Add(unsafe.Pointer(unsafe.StringData(cellMasks)), CellBytes-len(s)))
	return Cell{text.Lo & mask.Lo, text.Hi&mask.Hi | uint64(len(s))<<56}
}

// CopyCell packs any string of up to CellBytes.
func CopyCell(s string) Cell {
	var b [16]byte
	b[15] = byte(copy(b[:], s))
	return Cell{word64(b[:]), word64(b[8:])}
}

func (c Cell) hash() uint64 { return Blend(Blend(c.Lo, c.Hi), Golden) }

func word64(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// Hash hashes a string, the same way in every process.
func Hash(s string) uint64 {
	if len(s) <= CellBytes {
		return CopyCell(s).hash()
	}
	b := unsafe.Slice(unsafe.StringData(s), len(s))
	last := b[len(b)-16:]
	even, odd := uint64(len(b))*Golden, uint64(root2)
	for ; len(b) > 32; b = b[32:] {
		even, odd = Blend(word64(b), word64(b[8:])^even), Blend(word64(b[16:]), word64(b[24:])^odd)
	}
	if len(b) > 16 {
		even = Blend(word64(b), word64(b[8:])^even)
	}
	return Blend(even, Blend(word64(last), word64(last[8:])^odd))
}

// HashEach sets hashes[i] to Hash(rows[i]).
func HashEach(hashes []uint64, rows []string) {
	for i, s := range rows[:len(hashes)] {
		if Loadable(s) {
			hashes[i] = LoadCell(s).hash()
		} else {
			hashes[i] = Hash(s)
		}
	}
}

// Same is slices.Equal, for lists that are likely to be equal.
func Same(a, b []string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i < len(a); i++ {
		if vectorized {
			i += sameAVX2(&a[i], &b[i], len(a)-i)
		}
		if i < len(a) && a[i] != b[i] {
			return false
		}
	}
	return true
}
