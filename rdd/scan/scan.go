// Package scan finds bytes, fields and literals in text, many bytes at a step.
//
// The work is done by a few routines that exist twice: in AVX2 assembly (the
// two that pass over whole buffers also in AVX-512), and in portable Go for
// other processors or the build tag purego. The assembly may read past the end of a
// string, but never into another page, and it writes only integers, so the
// garbage collector sees every pointer that is stored.
package scan

import (
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

const (
	blockSize = 64   // bytes that one mask word stands for
	pageSize  = 4096 // the smallest page of any supported system

	checksumStep = 256 // the bytes that foldAVX2 takes at a time
)

// Vectorized reports whether this processor has AVX2, BMI1 and BMI2, so that the assembly is in use.
func Vectorized() bool { return vectorized }

// WithinPage reports whether the n bytes from p lie in one page, so that they can be read though a string there ends sooner.
func WithinPage(p unsafe.Pointer, n uintptr) bool { return uintptr(p)%pageSize <= pageSize-n }

// address returns where s starts, for comparing with other addresses.
func address(s string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(s))) }

// readableBlocks returns how many blocks may be read to cover the first n
// bytes of s, when each read starts up to reach bytes late and n+reach <=
// len(s). A last partial block counts only if it ends in the page where s does.
func readableBlocks(s string, n, reach int) int {
	blocks := (n + blockSize - 1) / blockSize
	last := address(s) + uintptr(len(s)) - 1
	if blocks > 0 && (address(s)+uintptr(blocks*blockSize+reach)-1)/pageSize > last/pageSize {
		blocks--
	}
	return blocks
}

// Head tells where two bytes are among the first 64 of a row, with a bit for each offset.
type Head struct{ A, B uint64 }

// Heads sets heads[i] to where a and b are in rows[i].
func Heads(heads []Head, rows []string, a, b byte) {
	for i := 0; i < len(rows); i++ {
		if vectorized {
			i += headsAVX2(&heads[i:len(rows)][0], &rows[i], len(rows)-i, a, b)
		}
		if i < len(rows) {
			heads[i] = Head{headMask(rows[i], a), headMask(rows[i], b)}
		}
	}
}

// Checksum returns a checksum of data that costs far less than reading it. It
// depends on the processor, so compare it only with others from this process.
func Checksum(data []byte) uint64 {
	whole := len(data) / checksumStep * checksumStep
	if !vectorized || whole == 0 {
		return xxhash.Sum64(data)
	}
	var lanes [checksumStep]byte
	foldAVX2(&lanes, &data[0], whole)
	return xxhash.Sum64(lanes[:]) ^ xxhash.Sum64(data[whole:])
}
