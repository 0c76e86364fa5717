package shuffle

import (
	"fmt"
	"math/bits"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
)

// A packed pointer is a record's partition, page and offset, in 24, 13 and 27 bits.
const (
	offsetBits = 27
	pageBits   = 13

	maxPartitions = 1 << (64 - pageBits - offsetBits)
)

func packPointer(partition int, a memory.Address) (uint64, error) {
	if uint(partition) >= maxPartitions || a.Offset() >= maxPageBytes {
		return 0, fmt.Errorf("partition %d or offset %d does not fit a shuffle pointer", partition, a.Offset())
	}
	return uint64(partition)<<(pageBits+offsetBits) | uint64(a.Page())<<offsetBits | uint64(a.Offset()), nil
}

func pointerPartition(p uint64) int { return int(p >> (pageBits + offsetBits)) }

func pointerAddress(p uint64) memory.Address {
	page := memory.Page{Number: int(p >> offsetBits & (1<<pageBits - 1))}
	return page.Address(int(p & (maxPageBytes - 1)))
}

// shuffleSorter buffers rows of many partitions, and sorts only their packed pointers.
// The sink takes chunks in any order of partitions, so a spill goes straight to it.
type shuffleSorter struct {
	account         *account
	records         *records
	pointers, spare array[uint64]
	partitions      int
	chunker         *chunker
	sink            Sink
	out             *column.Batch
	addresses       []memory.Address
}

const firstPointers = 4096

func (w *Writer) writeSorted(env Env, in Input, route Route, sink Sink) error {
	a, schema := newAccount(env, "shuffle sorter", nil), SchemaOf(w.record)
	defer a.close()
	s := &shuffleSorter{
		account: a, records: newRecords(a, schema), partitions: w.partitions,
		chunker: newChunker(w.record, maxChunkBytes), sink: sink, out: schema.NewBatch(),
	}
	var partitions []int32
	err := in(func(b *column.Batch) error {
		partitions = column.Scratch(partitions, b.Rows)
		if err := route(b, partitions); err != nil {
			return err
		}
		return s.add(b, partitions)
	})
	if err != nil {
		return err
	}
	return s.spill()
}

func (s *shuffleSorter) reserve(rows int) bool {
	a, n := s.account, max(firstPointers, s.records.len+rows)
	a.forced = s.records.len == 0
	return a.check() == nil && s.records.reserve(n) && s.pointers.reserve(a, n) && s.spare.reserve(a, n)
}

func (s *shuffleSorter) add(b *column.Batch, partitions []int32) (err error) {
	// Beyond a chunk for each partition, more rows would only leave the processor's cache.
	if s.records.arena.held > s.partitions*minChunkBytes || !s.reserve(b.Rows) {
		if err := s.spill(); err != nil {
			return err
		}
		if !s.reserve(b.Rows) {
			return s.account.check()
		}
	}
	s.addresses = column.Scratch(s.addresses, b.Rows)
	if err := s.records.add(b.Vectors, s.addresses); err != nil {
		return err
	}
	pointers := s.pointers.extend(b.Rows)
	for i := 0; i < len(pointers) && err == nil; i++ {
		pointers[i], err = packPointer(int(partitions[i]), s.addresses[i])
	}
	return err
}

// sort orders the pointers stably by partition alone, a digit at a time from the lowest.
func (s *shuffleSorter) sort() []uint64 {
	const digitBits = 12
	from := s.pointers.items
	to := s.spare.items[:len(from)]
	for shift := 0; shift < bits.Len(uint(s.partitions-1)); shift += digitBits {
		var starts [1 << digitBits]int32
		for _, p := range from {
			starts[pointerPartition(p)>>shift%len(starts)]++
		}
		startsFromCounts(starts[:])
		for _, p := range from {
			at := &starts[pointerPartition(p)>>shift%len(starts)]
			to[*at] = p
			*at++
		}
		from, to = to, from
	}
	return from
}

func (s *shuffleSorter) spill() error {
	var partition int
	write := func(c column.Chunk) error { return s.sink(partition, c) }
	for pointers := s.sort(); len(pointers) > 0; {
		partition, s.addresses = pointerPartition(pointers[0]), s.addresses[:0]
		for len(pointers) > 0 && pointerPartition(pointers[0]) == partition && len(s.addresses) < column.BatchRows {
			s.addresses, pointers = append(s.addresses, pointerAddress(pointers[0])), pointers[1:]
		}
		s.out.Rows = len(s.addresses)
		s.records.load(s.out.Vectors, s.addresses)
		err := s.chunker.add(s.out, nil, write)
		if err == nil && (len(pointers) == 0 || pointerPartition(pointers[0]) != partition) {
			err = s.chunker.flush(write)
		}
		if err != nil {
			return err
		}
	}
	s.records.reset()
	s.pointers.free(s.account)
	s.spare.free(s.account)
	return s.account.err
}
