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

// positions writes to dst the offsets in text of the bytes equal to a or b, in
// order, stopping early when dst is nearly full. It returns how many it wrote
// and how much of text it covered. dst must hold at least 128 offsets, and
// text must be under 4 GiB.
func positions(dst []uint32, text string, a, b byte) (found, covered int) {
	if vectorized {
		if blocks := readableBlocks(text, len(text), 0); blocks > 0 {
			if wide {
				found, covered = positionsAVX512(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize, a, b)
			} else {
				found, covered = positionsAVX2(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize, a, b)
			}
			for found > 0 && int(dst[found-1]) >= len(text) {
				found--
			}
			if covered < blocks*blockSize || covered >= len(text) {
				return found, min(covered, len(text))
			}
		}
	}
	return positionsPortable(dst, found, text, covered, a, b)
}

// Lines appends to dst, until it holds limit strings, the lines of text that
// an LF, a CRLF or a CR ends, without those ends, and returns how much of text
// they took. A CR that ends text ends no line, since an LF may follow it.
func Lines(dst []string, text string, limit int) (lines []string, used int) {
	var ends [512]uint32
	for base := 0; base < len(text) && len(dst) < limit; {
		room := min(len(ends)-2*blockSize, limit-len(dst)) + 2*blockSize
		found, covered := positions(ends[:room], text[base:min(len(text), base+1<<30)], '\n', '\r')
		for _, offset := range ends[:found] {
			end := base + int(offset)
			if end < used { // the LF of a CRLF
				continue
			}
			next := end + 1
			if text[end] == '\r' {
				if next == len(text) {
					return dst, used
				}
				if text[next] == '\n' {
					next++
				}
			}
			dst = append(dst, text[used:end])
			used = next
			if len(dst) == limit {
				return dst, used
			}
		}
		base += covered
	}
	return dst, used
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
