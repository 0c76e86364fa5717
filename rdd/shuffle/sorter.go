package shuffle

import (
	"errors"
	"math/bits"
	"slices"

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
	s.addresses, s.prefixes = column.Scratch(s.addresses, b.Rows), column.Scratch(s.prefixes, b.Rows)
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
	depth := s.skipCommonStart(s.entries.items)
	s.sortByPrefix(s.entries.items)
	s.breakTies(s.entries.items, 0, depth)
	s.spare.free(s.account)
	out := s.schema.NewBatch()
	for entries := range slices.Chunk(s.entries.items, column.BatchRows) {
		if err := s.account.env.stopped(); err != nil {
			return err
		}
		s.addresses = column.Scratch(s.addresses, len(entries))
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
