package scan

import (
	"math"
	"strings"
	"unsafe"
)

// probes test the three rarest bytes of what a Finder seeks: where all three fit, the rest probably does.
type probes struct {
	offset      [3]int
	reach       int     // no offset is greater
	value, fold [3]byte // a byte fits if, with the bits of fold set, it equals value
	rarity      [3]float64
}

// shares estimates the part of a typical log that each byte makes up.
var shares = func() (shares [256]float64) {
	const commonFirst = " e0t1a2o/i.rs-nl:\"3c5d4p9678m,u=h_gbf\tTwvky[]SEMAIGPOxRCLNDHW()F;KUB+zj{}q?&VJ%X'YZ@Q*<>#|\\!$~^`"
	const halvesEvery, commonest, unlisted = 12, 1.0 / 18, 1e-5
	for b := range shares {
		if shares[b] = unlisted; strings.IndexByte(commonFirst, byte(b)) >= 0 {
			shares[b] = commonest * math.Exp2(-float64(strings.IndexByte(commonFirst, byte(b)))/halvesEvery)
		}
	}
	return shares
}()

// offer makes a probe of the byte at offset, if it is rarer than one of the three, and returns its rarity. Offsets must ascend from 0.
func (p *probes) offer(offset int, value, fold byte) float64 {
	share := shares[value]
	for cleared := fold; cleared != 0; cleared = (cleared - 1) & fold {
		share += shares[value&^cleared]
	}
	rarity := -math.Log2(share)
	if offset == 0 { // until there are three, the first stands in, and counts once
		*p = probes{value: [3]byte{value, value, value}, fold: [3]byte{fold, fold, fold}, rarity: [3]float64{rarity}}
		return rarity
	}
	// The rarest comes first: the portable code looks for it alone.
	for i, offered := 0, rarity; i < len(p.offset); i++ {
		if offered > p.rarity[i] {
			p.reach = max(p.reach, offset)
			p.offset[i], offset = offset, p.offset[i]
			p.value[i], value = value, p.value[i]
			p.fold[i], fold = fold, p.fold[i]
			p.rarity[i], offered = offered, p.rarity[i]
		}
	}
	return rarity
}

// candidates writes to dst the offsets, less than starts, where the probes fit
// text, and returns how many it wrote and how many offsets it tried. It stops
// early once it has more than len(dst)-64.
func (p *probes) candidates(dst []uint32, text string, starts int) (found, tried int) {
	if vectorized {
		if blocks := readableBlocks(text, starts, p.reach); blocks > 0 {
			if wide {
				found, tried = candidatesAVX512(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize, p)
			} else {
				found, tried = candidatesAVX2(&dst[0], len(dst)-blockSize, unsafe.StringData(text), blocks*blockSize, p)
			}
			for found > 0 && int(dst[found-1]) >= starts {
				found--
			}
			if tried < blocks*blockSize || tried >= starts {
				return found, min(tried, starts)
			}
		}
	}
	return candidatesPortable(dst, found, text, tried, starts, p)
}

// first returns the first offset, less than starts, where the probes fit text; if there is none, no less than starts.
func (p *probes) first(text string, starts int) int {
	tried := 0
	if vectorized {
		if tried = readableBlocks(text, starts, p.reach) * blockSize; tried > 0 {
			if at := firstCandidateAVX2(unsafe.StringData(text), tried, p); at < tried || tried >= starts {
				return at
			}
		}
	}
	_, at := candidatesPortable(nil, 0, text, tried, starts, p)
	return at
}
