package shuffle

import (
	"time"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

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
			hashes[i] = scan.Blend(hashes[i], x)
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
		scan.HashEach(out, column.Values[string](v))
	case k == column.Int64:
		for i, x := range column.Values[uint64](v)[:len(out)] {
			out[i] = scan.Scramble(x)
		}
	case isWord(k):
		loadWords(out, v)
		for i, x := range out {
			out[i] = scan.Scramble(x)
		}
	case k == column.Time:
		times := column.Values[time.Time](v)
		for i := range out {
			out[i] = scan.Scramble(uint64(times[i].Unix())*1e9 + uint64(times[i].Nanosecond()))
		}
	default:
		for i := range out {
			h.encoded = h.append(h.encoded[:0], v.Type, v.At(i))
			out[i] = scan.Hash(stringOf(h.encoded))
		}
	}
}

// partitionOf returns which of n hash partitions holds the key with the given hash.
// It uses the hash's high bits, and tables use the low ones.
func partitionOf(hash uint64, n int) int { return int((hash >> 32) * uint64(n) >> 32) }
