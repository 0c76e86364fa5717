package shuffle

import (
	"math/bits"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// abandoned reports whether a sort of many entries should give up, since its task is cancelled.
func (s *sorter) abandoned(entries []entry) bool {
	return len(entries) > 1<<12 && s.account.env.stopped() != nil
}

// skipCommonStart moves the first prefixes past the bytes that all the strings of one range start
// with, and returns how many that is. The records are still in order, so reading them is cheap.
func (s *sorter) skipCommonStart(entries []entry) (depth int) {
	if len(s.key) == 0 || len(entries) == 0 || s.schema[s.key[0].Leaf].Kind != column.String {
		return 0
	}
	flip, shortest, differ := s.key[0].flip(), byte(prefixBytes), uint64(0)
	for _, e := range entries {
		shortest, differ = min(shortest, byte(e.prefix^flip)), differ|(e.prefix^entries[0].prefix)
	}
	if depth = min(int(shortest), bits.LeadingZeros64(differ)/8); depth < 2 || differ == 0 {
		return 0
	}
	s.loadPrefixes(entries, s.key[0], depth)
	return depth
}

// breakTies finishes the sorting of entries that are in the order of the given prefix of the given key leaf.
func (s *sorter) breakTies(entries []entry, leaf, depth int) {
	if len(s.key) == 0 || leaf == len(s.key)-1 && isWord(s.schema[s.key[leaf].Leaf].Kind) {
		return
	}
	for start, end, warmed := 0, 0, 0; start < len(entries); start = end {
		for end = start + 1; end < len(entries) && entries[end].prefix == entries[start].prefix; {
			end++
		}
		if end-start > 1 {
			if end > warmed && end-start < warmEntries {
				warmed = min(len(entries), start+warmEntries)
				s.warm(entries[start:warmed])
			}
			s.sortTied(entries[start:end], leaf, depth)
		}
	}
}

const warmEntries = 64

// warm reads the records of entries that tie. Their cache misses then overlap, as they would not in short runs.
//
//go:noinline
func (s *sorter) warm(entries []entry) (sum uint32) {
	var tied [warmEntries]memory.Address
	n, previous := 0, uint64(1)
	for i, e := range entries[1:] {
		differs := e.prefix ^ entries[i].prefix
		differs = (differs | -differs) >> 63
		tied[n] = entries[i].address
		n += int(1 - differs&previous)
		previous = differs
	}
	for _, address := range tied[:n] {
		sum += *uint32At(s.records.at(address), 0)
	}
	return sum
}

// sortTied sorts entries whose keys agree up to and including the given prefix.
func (s *sorter) sortTied(entries []entry, leaf, depth int) {
	for !s.abandoned(entries) {
		l := s.key[leaf]
		switch f := &s.records.fields[l.Leaf]; {
		case f.Kind == column.String && byte(entries[0].prefix^l.flip()) > prefixBytes:
			depth += prefixBytes
		case f.Kind == column.Time && depth == 0:
			depth++
		case !isWord(f.Kind) && f.Kind != column.String && f.Kind != column.Time && depth == 0:
			s.rank(entries, f, l.Descending)
			s.breakTies(entries, leaf, 1)
			return
		case leaf == len(s.key)-1:
			return
		default:
			leaf, depth = leaf+1, 0
		}
		if s.loadPrefixes(entries, s.key[leaf], depth) {
			s.sortByPrefix(entries)
			s.breakTies(entries, leaf, depth)
			return
		}
		if l = s.key[leaf]; s.schema[l.Leaf].Kind == column.String && byte(entries[0].prefix^l.flip()) > prefixBytes {
			shared, equal := s.sharedText(entries, &s.records.fields[l.Leaf], depth)
			if depth += shared - prefixBytes; equal {
				entries[0].prefix = l.flip() // as that of a string's end
			}
		}
	}
}

// sharedText returns how many bytes from depth on the entries' strings all share, and whether they have no others.
func (s *sorter) sharedText(entries []entry, f *field, depth int) (n int, equal bool) {
	r := s.records
	shared, equal := r.text(r.at(entries[0].address), f)[depth:], true
	for _, e := range entries[1:] {
		text := r.text(r.at(e.address), f)[depth:]
		if equal = equal && len(text) == len(shared); !strings.HasPrefix(text, shared) {
			shared, equal = shared[:commonPrefix(shared, text)], false
		}
		if !equal && len(shared) < 2*prefixBytes {
			return prefixBytes, false
		}
	}
	return len(shared), equal
}

func commonPrefix(a, b string) (n int) {
	limit := min(len(a), len(b))
	for ; n+8 <= limit && a[n:n+8] == b[n:n+8]; n += 8 {
	}
	for ; n < limit && a[n] == b[n]; n++ {
	}
	return n
}

// loadPrefixes sets the entries' prefixes from their records, and reports whether they differ.
func (s *sorter) loadPrefixes(entries []entry, l SortLeaf, depth int) bool {
	r, flip := s.records, l.flip()
	f := &r.fields[l.Leaf]
	var differ uint64
	if f.Kind == column.String {
		for i := range entries {
			entries[i].prefix = stringPrefix(r.text(r.at(entries[i].address), f)[depth:]) ^ flip
			differ |= entries[i].prefix ^ entries[0].prefix
		}
		return differ != 0
	}
	for i := range entries {
		var prefix uint64
		switch record := r.at(entries[i].address); {
		case f.Kind == column.Int64:
			prefix = *(*uint64)(unsafe.Add(record, f.offset)) ^ signBit
		case isWord(f.Kind):
			prefix = wordAt(f.Kind, r.value(record, f))
		case f.Kind == column.Time && depth == 0:
			prefix = uint64((*time.Time)(r.value(record, f)).Unix()) ^ signBit
		case f.Kind == column.Time:
			prefix = uint64((*time.Time)(r.value(record, f)).Nanosecond())
		}
		entries[i].prefix = prefix ^ flip
		differ |= entries[i].prefix ^ entries[0].prefix
	}
	return differ != 0
}

// rank sorts entries by a leaf that has no prefixes, and gives those that tie the same prefix.
func (s *sorter) rank(entries []entry, f *field, descending bool) {
	r := s.records
	compare := func(a, b entry) int {
		if descending {
			a, b = b, a
		}
		return s.comparer.Values(f.Type, r.value(r.at(a.address), f), r.value(r.at(b.address), f))
	}
	for i := range entries {
		entries[i].prefix = uint64(i)
	}
	compared, abandoned := 0, false
	slices.SortFunc(entries, func(a, b entry) int {
		if compared++; compared%(1<<16) == 0 {
			abandoned = s.abandoned(entries)
		}
		if abandoned {
			return 0
		}
		if order := compare(a, b); order != 0 {
			return order
		}
		return int(a.prefix) - int(b.prefix)
	})
	for i := 1; i < len(entries); i++ {
		if compare(entries[i-1], entries[i]) == 0 {
			entries[i].prefix = entries[i-1].prefix
		}
	}
}
