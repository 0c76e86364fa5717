package gunzip

import "encoding/binary"

// refill brings count to at least 56. The bits above count are those that come next, so reading them again does no harm.
func (c *cursor) refill(input *[inputSize + 3*inputSlack]byte) {
	c.bits |= binary.LittleEndian.Uint64(input[c.in:]) << (c.count & 63)
	c.in += int(63-c.count) >> 3
	c.count |= 56
}

// drop uses up as many bits as the low six of n say.
func (c *cursor) drop(n uint64) {
	c.bits >>= n & 63
	c.count -= n & 63
}

// valueOf returns an entry's base plus its extra bits, which end the part of bits that it takes.
func valueOf(entry uint32, bits uint64) int {
	return int(entry>>16) + int(bits&(1<<(entry&63)-1)>>(entry>>8&63))
}

// follow returns the entry that a link leads to, given the bits after the link's own.
func (t *table) follow(link uint32, bits uint64) uint32 {
	return t[(link>>16+uint32(bits)&(1<<(link>>8&15)-1))%tableSize]
}

// decodePortable is the twin of decodeAVX2: it decodes symbols until an offset reaches its limit, or the block ends.
func (r *Reader) decodePortable(inLimit, outLimit int) stopReason {
	c, stop := r.cursor, atLimit
	for c.in < inLimit && c.out < outLimit {
		c.refill(&r.input)
		entry := r.lengths[c.bits&(1<<lengthBits-1)]
		if entry&isLink != 0 {
			c.drop(lengthBits)
			entry = r.lengths.follow(entry, c.bits)
		}
		length := valueOf(entry, c.bits)
		c.drop(uint64(entry))
		if entry&isLiteral != 0 {
			r.output[c.out] = byte(entry >> 16)
			c.out++
			continue
		}
		if entry&isSpecial != 0 {
			stop = stopReason(entry >> 16)
			break
		}
		if entry = r.distances[c.bits&(1<<distanceBits-1)]; entry&isLink != 0 {
			c.drop(distanceBits)
			entry = r.distances.follow(entry, c.bits)
		}
		from, end := c.out-valueOf(entry, c.bits), c.out+length
		if c.drop(uint64(entry)); entry&isSpecial != 0 || from < c.floor {
			stop = badSymbol
			break
		}
		if c.out-from >= 16 {
			for ; c.out < end; from, c.out = from+16, c.out+16 {
				*(*[16]byte)(r.output[c.out:]) = [16]byte(r.output[from:])
			}
		}
		for c.out < end { // the match overlaps itself, so each copy doubles what there is to copy from
			c.out += copy(r.output[c.out:end], r.output[from:c.out])
		}
		c.out = end
	}
	r.cursor = c
	return stop
}
