package shuffle

import (
	"errors"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// Sort emits the rows of in stably by key.
func Sort(env Env, schema Schema, key SortKey, in Input, emit column.Emit) error {
	s := newSorter(env, schema, key)
	defer s.account.close()
	if err := in(s.add); err != nil {
		return err
	}
	return s.finish(emit)
}

// sorter is a key-prefix sort. It sorts entries by their prefixes, and reads a record only
// to fetch the next prefix of entries that tie. A full buffer is spilled as a sorted run.
type sorter struct {
	account        *account
	schema         Schema
	key            SortKey
	records        *records
	entries, spare array[entry]
	runs           []*file
	// busy is set while a spill would take the buffer from under its user.
	busy bool

	comparer  Comparer
	addresses []memory.Address
	prefixes  []uint64
}

type entry struct {
	prefix  uint64
	address memory.Address
}

func newSorter(env Env, schema Schema, key SortKey) *sorter {
	s := &sorter{schema: schema, key: key}
	s.account = newAccount(env, "sort", func(int64, *memory.Consumer) error {
		if s.busy {
			return nil
		}
		return s.spill()
	})
	s.records = newRecords(s.account, schema)
	return s
}

func (s *sorter) reserve(rows int) error {
	a, n := s.account, s.records.len+rows
	a.forced = s.records.len == 0
	if err := a.check(); err != nil {
		return err
	}
	if s.records.reserve(n) && s.entries.reserve(a, n) && s.spare.reserve(a, n) {
		return nil
	}
	return a.refusal()
}

func (s *sorter) add(b *column.Batch) error {
	s.busy = true
	defer func() { s.busy = false }()
	err := s.reserve(b.Rows)
	if errors.Is(err, errNoRoom) {
		if err = s.spill(); err == nil {
			err = s.reserve(b.Rows)
		}
	}
	if err != nil {
		return err
	}
	s.addresses, s.prefixes = resized(s.addresses, b.Rows), resized(s.prefixes, b.Rows)
	if err := s.records.add(b.Vectors, s.addresses); err != nil {
		return err
	}
	s.key.prefixes(s.prefixes, b.Vectors)
	entries := s.entries.extend(b.Rows)
	for i := range entries {
		entries[i] = entry{s.prefixes[i], s.addresses[i]}
	}
	return nil
}

func (s *sorter) spill() error {
	run := newFile(s.account.env, s.schema.Type())
	s.runs = append(s.runs, run)
	if err := s.emitSorted(run.addAll); err != nil {
		return err
	}
	s.records.reset()
	s.entries.free(s.account)
	return run.finish()
}

func (s *sorter) finish(emit column.Emit) error {
	s.busy = true
	if len(s.runs) == 0 {
		return s.emitSorted(emit)
	}
	if err := s.spill(); err != nil {
		return err
	}
	return mergeRuns(s.runs, s.schema, s.key, emit)
}

func (s *sorter) emitSorted(emit column.Emit) error {
	s.sortByPrefix(s.entries.items)
	s.breakTies(s.entries.items, 0, 0)
	s.spare.free(s.account)
	out := s.schema.NewBatch()
	for entries := range slices.Chunk(s.entries.items, column.BatchRows) {
		if err := s.account.env.stopped(); err != nil {
			return err
		}
		s.addresses = resized(s.addresses, len(entries))
		for i, e := range entries {
			s.addresses[i] = e.address
		}
		out.Rows = len(entries)
		s.records.load(out.Vectors, s.addresses)
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// abandoned reports whether a sort of many entries should give up, since its task is cancelled.
func (s *sorter) abandoned(entries []entry) bool {
	return len(entries) > 1<<12 && s.account.env.stopped() != nil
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

const (
	insertionEntries = 24
	maxRadixBits     = 11
)

// sortByPrefix is a stable radix sort, from the highest bits in which the prefixes differ.
func (s *sorter) sortByPrefix(entries []entry) {
	if len(entries) <= insertionEntries {
		insertionSort(entries)
		return
	}
	low, high, previous := ^uint64(0), uint64(0), uint64(0)
	var descents uint64
	for _, e := range entries {
		_, borrow := bits.Sub64(e.prefix, previous, 0)
		low, high, previous, descents = min(low, e.prefix), max(high, e.prefix), e.prefix, descents+borrow
	}
	if descents == 0 || s.abandoned(entries) {
		return
	}
	width := min(maxRadixBits, bits.Len(uint(len(entries))))
	shift := uint(max(0, bits.Len64(high-low)-width)) & 63
	if width <= 8 {
		var ends [1 << 8]int32
		s.distribute(entries, low, shift, ends[:(high-low)>>shift+1])
	} else {
		s.distributeWide(entries, low, high, shift)
	}
}

// distributeWide keeps its large table off the stack of small sorts, which would have to clear it.
//
//go:noinline
func (s *sorter) distributeWide(entries []entry, low, high uint64, shift uint) {
	var ends [1 << maxRadixBits]int32
	s.distribute(entries, low, shift, ends[:(high-low)>>shift+1])
}

func (s *sorter) distribute(entries []entry, low uint64, shift uint, ends []int32) {
	shift &= 63
	spare := s.spare.items[:len(entries)]
	for i, e := range entries {
		spare[i] = e
		ends[(e.prefix-low)>>shift]++
	}
	startsFromCounts(ends)
	for _, e := range spare {
		at := &ends[(e.prefix-low)>>shift]
		entries[*at] = e
		*at++
	}
	if shift == 0 {
		return
	}
	// Runs of small buckets are left to one insertion sort, in which no entry moves far.
	var small, start int32
	for _, end := range ends {
		if end-start > insertionEntries {
			insertionSort(entries[small:start])
			s.sortByPrefix(entries[start:end])
			small = end
		}
		start = end
	}
	insertionSort(entries[small:])
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
