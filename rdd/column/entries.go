package column

import (
	"unsafe"

	"github.com/gospark/gospark/rdd/scan"
)

// entryTable finds the codes of a dictionary's strings, which lie end to end in a text.
type entryTable struct {
	// A slot holds the high bits of a hash, of which the lowest is set, above a code. It is zero if it is empty.
	slots  []uint64
	starts []int // of each entry, and then the end of the last

	hashes       []uint64
	away         []int32
	fresh, found []string
}

const codeBits = 16

func tagOf(hash uint64) uint64 { return hash>>codeBits | 1 }

func (t *entryTable) reset() {
	if len(t.starts) > 1 {
		clear(t.slots)
		t.starts = t.starts[:1]
	}
}

// reserve makes room for more entries.
func (t *entryTable) reserve(more int) {
	if t.starts == nil {
		t.starts = []int{0}
	}
	size := max(len(t.slots), 16)
	for size < 2*(len(t.starts)-1+more) {
		size *= 2
	}
	if size == len(t.slots) {
		return
	}
	old := t.slots
	t.slots = make([]uint64, size)
	for _, slot := range old {
		if slot != 0 {
			*t.empty(slot >> codeBits) = slot
		}
	}
}

func (t *entryTable) home(tag uint64) uint64 { return tag >> 1 & uint64(len(t.slots)-1) }

func (t *entryTable) empty(tag uint64) *uint64 {
	at := t.home(tag)
	for t.slots[at] != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	return &t.slots[at]
}

// code sets the code of each row, and appends those that are new to text and lengths. It reports false if two strings
// share a tag, and the table is then of no more use. Its loops are separate so that the processor overlaps their cache misses.
func (t *entryTable) code(codes []uint16, rows []string, text *[]byte, lengths *integers) bool {
	t.reserve(len(rows))
	t.hashes = Scratch(t.hashes, len(rows))
	scan.HashEach(t.hashes, rows)
	slots, mask := t.slots, uint64(len(t.slots)-1)
	t.fresh = t.fresh[:0]
	for _, i := range t.awayFromHome(codes) {
		tag := tagOf(t.hashes[i])
		at := t.home(tag)
		for slots[at] != 0 && slots[at]>>codeBits != tag {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			slots[at] = tag<<codeBits | uint64(len(t.starts)-1)
			t.starts, t.fresh = append(t.starts, t.starts[len(t.starts)-1]+len(rows[i])), append(t.fresh, rows[i])
		}
		codes[i] = uint16(slots[at])
	}
	put(text, lengths, t.fresh)
	clear(t.fresh)
	t.found = Scratch(t.found, len(rows))
	t.gather(t.found, codes, *text)
	return scan.Same(t.found, rows)
}

// awayFromHome sets the code of each hash that is in its first slot, with no branch, and lists the others.
func (t *entryTable) awayFromHome(codes []uint16) []int32 {
	t.away = Scratch(t.away, len(codes))
	away, n := t.away, 0
	for i, hash := range t.hashes[:len(codes)] {
		slot := t.slots[t.home(tagOf(hash))]
		codes[i], away[n] = uint16(slot), int32(i)
		if slot>>codeBits != tagOf(hash) {
			n++
		}
	}
	return away[:n]
}

func (t *entryTable) gather(entries []string, codes []uint16, text []byte) {
	all, starts := unsafe.String(unsafe.SliceData(text), len(text)), t.starts
	for i, code := range codes {
		entries[i] = all[starts[code]:starts[int(code)+1]]
	}
}
