package shuffle

import (
	"encoding/binary"
	"math/bits"
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// Odd constants with well-mixed bits: the fractional parts of the golden ratio and of small square roots.
const (
	golden = 0x9e3779b97f4a7c15
	root2  = 0x6a09e667f3bcc909
	root3  = 0xbb67ae8584caa73b
	root7  = 0xa54ff53a5f1d36f1
)

// scramble is a bijection, so keys of one word are equal exactly when their hashes are.
func scramble(x uint64) uint64 {
	x = (x ^ x>>32) * golden
	x = (x ^ x>>29) * root3
	return x ^ x>>32
}

// blend hashes two words into one.
func blend(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^root7, b^root3)
	return hi ^ lo
}

// cell holds a string in 16 bytes. One of up to inlineBytes lies in the cell itself,
// padded with zeros, with its length in the last byte. A longer one lies elsewhere:
// lo is its address and hi its length, with longCell set.
type cell struct{ lo, hi uint64 }

const (
	inlineBytes = 15
	longCell    = 1 << 63
)

// inlineMasks has, for each length, the bits of a cell that the string fills.
const inlineMasks = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// readable reports whether s is not empty, and placed so that 16 bytes read from its start stay within one page of the address space.
func readable(s string) bool {
	return s != "" && scan.WithinPage(unsafe.Pointer(unsafe.StringData(s)), 16)
}

func loadable(s string) bool { return len(s) <= inlineBytes && readable(s) }

// loadCell packs a loadable string with no branch on its length, by reading past its end and masking.
//
//go:nocheckptr
//go:norace
func loadCell(s string) cell {
	text := (*cell)(unsafe.Pointer(unsafe.StringData(s)))
	mask := (*cell)(unsafe.Add(unsafe.Pointer(unsafe.StringData(inlineMasks)), inlineBytes-len(s)))
	return cell{text.lo & mask.lo, text.hi&mask.hi | uint64(len(s))<<56}
}

// copyCell packs any string of up to inlineBytes.
func copyCell(s string) cell {
	var b [16]byte
	b[15] = byte(copy(b[:], s))
	return cell{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:])}
}

func (c cell) hash() uint64 { return blend(blend(c.lo, c.hi), golden) }

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

func hashString(s string) uint64 {
	if len(s) <= inlineBytes {
		return copyCell(s).hash()
	}
	b := bytesOf(s)
	last := b[len(b)-16:]
	even, odd := uint64(len(b))*golden, uint64(root2)
	for ; len(b) > 32; b = b[32:] {
		even, odd = blend(word(b), word(b[8:])^even), blend(word(b[16:]), word(b[24:])^odd)
	}
	if len(b) > 16 {
		even = blend(word(b), word(b[8:])^even)
	}
	return blend(even, blend(word(last), word(last[8:])^odd))
}

func bytesOf(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Hasher hashes keys of any type, the same way in every process. The zero Hasher
// is ready for use by one goroutine, on keys of one type.
type Hasher struct {
	canonical
	hashes, leaf []uint64
	encoded      []byte
	dictionaries []hashedDictionary // by leaf
}

type hashedDictionary struct {
	dictionary *column.Dictionary
	hashes     []uint64
}

// Hash returns the hashes of the first n rows of a key's leaves. They last until the next call.
func (h *Hasher) Hash(key []*column.Vector, n int) []uint64 {
	h.hashes = column.Scratch(h.hashes, n)
	if len(key) == 0 || n == 0 {
		clear(h.hashes)
		return h.hashes
	}
	if h.dictionaries == nil {
		h.dictionaries = make([]hashedDictionary, len(key))
	}
	h.hashLeaf(h.hashes, key[0], &h.dictionaries[0])
	for leaf := 1; leaf < len(key); leaf++ {
		h.leaf = column.Scratch(h.leaf, n)
		h.hashLeaf(h.leaf, key[leaf], &h.dictionaries[leaf])
		hashes := h.hashes[:len(h.leaf)]
		for i, x := range h.leaf {
			hashes[i] = blend(hashes[i], x)
		}
	}
	return h.hashes
}

func (h *Hasher) hashLeaf(out []uint64, v *column.Vector, known *hashedDictionary) {
	if v.Dictionary == nil {
		h.hashPlain(out, v)
		return
	}
	if known.dictionary != v.Dictionary {
		if v.Dictionary.Entries.Len() > 16*len(out) {
			h.hashPlain(out, v)
			return
		}
		known.dictionary, known.hashes = v.Dictionary, column.Scratch(known.hashes, v.Dictionary.Entries.Len())
		h.hashPlain(known.hashes, v.Dictionary.Entries)
	}
	for i, code := range v.Codes[:len(out)] {
		out[i] = known.hashes[code]
	}
}

func (h *Hasher) hashPlain(out []uint64, v *column.Vector) {
	switch k := v.Type.Kind; {
	case k == column.String:
		for i, s := range column.Values[string](v)[:len(out)] {
			if loadable(s) {
				out[i] = loadCell(s).hash()
			} else {
				out[i] = hashString(s)
			}
		}
	case k == column.Int64:
		for i, x := range column.Values[uint64](v)[:len(out)] {
			out[i] = scramble(x)
		}
	case isWord(k):
		loadWords(out, v)
		for i, x := range out {
			out[i] = scramble(x)
		}
	case k == column.Time:
		times := column.Values[time.Time](v)
		for i := range out {
			out[i] = scramble(uint64(times[i].Unix())*1e9 + uint64(times[i].Nanosecond()))
		}
	default:
		for i := range out {
			h.encoded = h.append(h.encoded[:0], v.Type, v.At(i))
			out[i] = hashString(stringOf(h.encoded))
		}
	}
}

// partitionOf returns which of n hash partitions holds the key with the given hash.
// It uses the hash's high bits, and tables use the low ones.
func partitionOf(hash uint64, n int) int { return int((hash >> 32) * uint64(n) >> 32) }
