package scan

import "strings"

func lineEndsPortable(dst []uint32, text string) (found, covered int) {
	// Looking no further than a window keeps a byte that never occurs from being sought again and again.
	const window = 16 << 10
	for from := 0; from < len(text); {
		part := text[:min(len(text), from+window)]
		nextLF, nextCR := indexFrom(part, from, '\n'), indexFrom(part, from, '\r')
		for at := min(nextLF, nextCR); at < len(part); at = min(nextLF, nextCR) {
			if found == len(dst) {
				return found, at
			}
			dst[found] = uint32(at)
			found++
			if at == nextLF {
				nextLF = indexFrom(part, at+1, '\n')
			}
			if at == nextCR {
				nextCR = indexFrom(part, at+1, '\r')
			}
		}
		from = len(part)
	}
	return found, len(text)
}

// indexFrom returns the offset of the first b in s at or after from, or len(s).
func indexFrom(s string, from int, b byte) int {
	if i := strings.IndexByte(s[from:], b); i >= 0 {
		return from + i
	}
	return len(s)
}

func headMask(row string, b byte) (mask uint64) {
	head := row[:min(len(row), blockSize)]
	for at := indexFrom(head, 0, b); at < len(head); at = indexFrom(head, at+1, b) {
		mask |= 1 << at
	}
	return mask
}

func indexSetPortable(s string, set *Set) int {
	for i := range len(s) {
		if set.has[s[i]] {
			return i
		}
	}
	return len(s)
}

func lastIndexSetPortable(s string, set *Set) int {
	i := len(s) - 1
	for i >= 0 && !set.has[s[i]] {
		i--
	}
	return i
}

func bitmapPortable(dst []uint64, text string, set *Set) {
	for w := range dst {
		block := text[:min(len(text), blockSize)]
		text = text[len(block):]
		var word uint64
		for i := range len(block) {
			var bit uint64
			if set.has[block[i]] {
				bit = 1
			}
			word |= bit << i
		}
		dst[w] = word
	}
}

// marksPortable is the twin of marksAVX2: see (*Separator).marks.
func marksPortable(out []int, rows []string, ordinals []int, stop int, sep *Separator) {
	for _, row := range rows {
		seen, next, high := 0, 0, byte(0)
		if sep.spaces == nil {
			for at := 0; seen < stop; at++ {
				if at = indexFrom(row, at, sep.text[0]); at == len(row) {
					break
				}
				if ordinals[next] == seen {
					out[next] = at
					next++
				}
				seen++
			}
		} else {
			inSpace := true
			for at := 0; at < len(row) && seen < stop; at++ {
				high |= row[at]
				if sep.spaces.set.has[row[at]] == inSpace {
					continue
				}
				inSpace = !inSpace
				if ordinals[next] == seen {
					out[next] = at
					next++
				}
				seen++
			}
		}
		for ; next < len(ordinals)-1; next++ {
			out[next] = len(row)
		}
		if high >= 0x80 {
			seen = ^seen
		}
		out[next] = seen
		out = out[len(ordinals):]
	}
}

// candidatesPortable continues (*probes).candidates from offset from, with found offsets already in dst.
func candidatesPortable(dst []uint32, found int, text string, from, starts int, p *probes) (int, int) {
	first := text[p.offset[0] : p.offset[0]+starts]
	for ; from < starts; from++ {
		if p.fold[0] == 0 {
			from = indexFrom(first, from, p.value[0])
		} else {
			for from < starts && first[from]|p.fold[0] != p.value[0] {
				from++
			}
		}
		if from == starts {
			break
		}
		if text[from+p.offset[1]]|p.fold[1] == p.value[1] && text[from+p.offset[2]]|p.fold[2] == p.value[2] {
			if found == len(dst) {
				return found, from
			}
			dst[found] = uint32(from)
			found++
		}
	}
	return found, starts
}
