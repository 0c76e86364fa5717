package scan

import (
	"slices"
	"unsafe"
)

// lineEnds writes to dst the offsets of the LFs and CRs in text, in order,
// stopping early when dst is nearly full. It returns how many it wrote and how
// much of text it covered, which has no CR or NUL if plain is set. dst must
// hold at least 128 offsets, and text must be under 4 GiB.
func lineEnds(dst []uint32, text string) (found, covered int, plain bool) {
	if vectorized {
		if blocks := readableBlocks(text, len(text), 0); blocks > 0 {
			if wide {
				found, covered, plain = lineEndsAVX512(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize)
			} else {
				found, covered, plain = lineEndsAVX2(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize)
			}
			for found > 0 && int(dst[found-1]) >= len(text) {
				found--
			}
			return found, min(covered, len(text)), plain
		}
	}
	found, covered = lineEndsPortable(dst, text)
	return found, covered, false
}

// Lines appends to dst, until it holds limit strings, the lines of text that
// an LF, a CRLF or a CR ends, without those ends, and returns how much of text
// they took. A CR that ends text ends no line, since an LF may follow it.
// afterNULs says whether any of the lines starts with a NUL.
func Lines(dst []string, text string, limit int) (lines []string, used int, afterNULs bool) {
	var ends [512]uint32
	for base := 0; base < len(text) && len(dst) < limit; {
		room := min(len(ends)-2*blockSize, limit-len(dst)) + 2*blockSize
		// What lies past the end of text could only spoil plain, so the last, partial block goes alone.
		size := min(len(text)-base, 1<<30)
		if size > blockSize {
			size -= size % blockSize
		}
		found, covered, plain := lineEnds(ends[:room], text[base:base+size])
		first := len(dst)
		if plain && used <= base {
			dst, used = appendLFLines(dst, text, used, base, ends[:min(found, limit-first)])
		} else {
			dst, used = appendAnyLines(dst, text, used, base, ends[:found], limit)
		}
		// Even in a plain run, the first line may have started earlier.
		suspects := dst[first:]
		if plain {
			suspects = suspects[:min(len(suspects), 1)]
		}
		afterNULs = afterNULs || slices.ContainsFunc(suspects, func(line string) bool { return line != "" && line[0] == 0 })
		base += covered
	}
	return dst, used, afterNULs
}

// appendLFLines appends the lines from start on that end at base plus each of ends. It does not read text, which has left the first-level cache.
func appendLFLines(dst []string, text string, start, base int, ends []uint32) (_ []string, next int) {
	dst = slices.Grow(dst, len(ends))[:len(dst)+len(ends)]
	lines, data := dst[len(dst)-len(ends):], unsafe.Pointer(unsafe.StringData(text))
	for i, offset := range ends[:len(lines)] {
		end := base + int(offset)
		*(*header)(unsafe.Pointer(&lines[i])), start = header{unsafe.Add(data, start), end - start}, end+1
	}
	return dst, start
}

// header is the layout of a string. Making one spares the checks of a slice expression.
type header struct {
	data unsafe.Pointer
	len  int
}

// appendAnyLines is appendLFLines for ends that may be CRs.
func appendAnyLines(dst []string, text string, start, base int, ends []uint32, limit int) (_ []string, next int) {
	for _, offset := range ends {
		end := base + int(offset)
		if end < start { // the LF of a CRLF
			continue
		}
		next := end + 1
		if text[end] == '\r' {
			if next == len(text) {
				break
			}
			if text[next] == '\n' {
				next++
			}
		}
		if dst, start = append(dst, text[start:end]), next; len(dst) == limit {
			break
		}
	}
	return dst, start
}
