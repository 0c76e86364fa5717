package shuffle

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// records keeps rows serialized in pages, so that fetching one at random costs one
// cache miss however many leaves it has.
//
// A record never spans pages. It holds its length in 4 bytes, where each string but
// the first starts, its flat leaves, and then the strings' bytes. Leaves with other
// pointers are kept in heap stores, and the record has their row there.
type records struct {
	account *account
	fields  []field
	strings []int // the leaves that are strings
	fixed   int   // bytes before the strings
	heapRow int   // the offset of the row in the heap stores, or 0
	len     int

	arena     arena
	page      memory.Page // its Number is that of the arena's last block
	pageStart []unsafe.Pointer
	overdrawn int // blocks that are not pages, numbered from the top of the table down

	texts  [][]string
	sizes  []int
	starts []unsafe.Pointer
	rows   []int32
}

type field struct {
	*column.Type
	offset    int // of a flat value, or of a string's start, which for the first string is not stored
	endOffset int // of a string's end
	heap      *heapStore
}

const lengthBytes = 4

func newRecords(a *account, schema Schema) *records {
	r := &records{account: a, fields: make([]field, len(schema))}
	for leaf, t := range schema {
		if r.fields[leaf].Type = t; t.Kind == column.String {
			r.strings = append(r.strings, leaf)
		}
	}
	for i, leaf := range r.strings {
		r.fields[leaf].offset, r.fields[leaf].endOffset = i*lengthBytes, (i+1)%len(r.strings)*lengthBytes
	}
	r.fixed = max(1, len(r.strings)) * lengthBytes
	for leaf, t := range schema {
		switch f := &r.fields[leaf]; {
		case t.Flat:
			f.offset = r.fixed
			r.fixed += int(t.Size)
		case t.Kind != column.String:
			f.heap = newHeapStore(a, t)
			if r.heapRow == 0 {
				r.heapRow = r.fixed
				r.fixed += 4
			}
		}
	}
	return r
}

// reader returns records that load the same rows from another goroutine.
func (r *records) reader() *records {
	return &records{fields: r.fields, fixed: r.fixed, heapRow: r.heapRow, len: r.len, pageStart: r.pageStart}
}

// reserve makes room for n records in all, apart from their pages.
func (r *records) reserve(n int) bool {
	for _, f := range r.fields {
		if f.heap != nil && !f.heap.reserve(n) {
			return false
		}
	}
	return n < math.MaxInt32
}

func (r *records) reset() {
	for _, f := range r.fields {
		if f.heap != nil {
			f.heap.truncate(0)
		}
	}
	r.arena.free(r.account)
	clear(r.pageStart)
	clear(r.starts[:cap(r.starts)])
	r.len, r.overdrawn = 0, 0
}

func (r *records) startPage(n int) {
	b := r.arena.grow(r.account, n)
	if b.page != nil {
		r.page.Number = b.page.Number
	} else {
		r.overdrawn++
		r.page.Number = memory.MaxPages - r.overdrawn
	}
	if missing := r.page.Number + 1 - len(r.pageStart); missing > 0 {
		r.pageStart = append(r.pageStart, make([]unsafe.Pointer, missing)...)
	}
	if r.pageStart[r.page.Number] != nil {
		r.account.err = fmt.Errorf("a task cannot hold more than %d pages; raise spark.buffer.pageSize", memory.MaxPages)
	}
	r.pageStart[r.page.Number] = unsafe.Pointer(&b.bytes[0])
}

func uint32At(record unsafe.Pointer, offset int) *uint32 {
	return (*uint32)(unsafe.Add(record, offset))
}

// add stores the first len(addresses) rows of the vectors, and sets their addresses.
func (r *records) add(vectors []*column.Vector, addresses []memory.Address) error {
	n := len(addresses)
	r.sizes, r.starts, r.texts = column.Scratch(r.sizes, n), column.Scratch(r.starts, n), r.texts[:0]
	sizes, starts := r.sizes, r.starts
	for i := range sizes {
		sizes[i] = r.fixed
	}
	for _, leaf := range r.strings {
		r.texts = append(r.texts, column.Values[string](vectors[leaf])[:n])
		for i, s := range r.texts[len(r.texts)-1] {
			sizes[i] += len(s)
		}
	}
	for i := 0; i < n; {
		if sizes[i] > math.MaxUint32 {
			return fmt.Errorf("a record of %s is above the maximum of 4 GiB", memory.FormatSize(int64(sizes[i])))
		}
		if sizes[i] > len(r.arena.rest) {
			r.startPage(sizes[i])
		}
		first, room, used := unsafe.Pointer(&r.arena.rest[0]), len(r.arena.rest), 0
		address := r.page.Address(int(uintptr(first) - uintptr(r.pageStart[r.page.Number])))
		for ; i < n && used+sizes[i] <= room; i++ {
			starts[i], addresses[i] = unsafe.Add(first, used), address+memory.Address(used)
			used += sizes[i]
		}
		r.arena.rest = r.arena.rest[used:]
	}
	r.writeStrings()
	r.writeFields(vectors)
	r.len += n
	return r.account.err
}

// writeStrings goes first and row by row, because it may write past a string's end.
func (r *records) writeStrings() {
	for i, record := range r.starts {
		at := r.fixed
		for j, texts := range r.texts {
			*uint32At(record, j*lengthBytes) = uint32(at)
			s := texts[i]
			if scan.Loadable(s) {
				*(*cell)(unsafe.Add(record, at)) = cell(scan.LoadCell(s))
			} else {
				copy(unsafe.Slice((*byte)(unsafe.Add(record, at)), len(s)), s)
			}
			at += len(s)
		}
		*uint32At(record, 0) = uint32(at)
	}
}

func (r *records) writeFields(vectors []*column.Vector) {
	starts := r.starts
	if r.heapRow != 0 {
		r.rows = sequence(r.rows, 0, len(starts))
		for i, record := range starts {
			*uint32At(record, r.heapRow) = uint32(r.len + i)
		}
	}
	for leaf, f := range r.fields {
		switch v := vectors[leaf]; {
		case f.heap != nil:
			f.heap.append(v, r.rows)
		case !f.Flat:
		case f.Size == 8:
			for i, x := range column.Values[uint64](v)[:len(starts)] {
				*(*uint64)(unsafe.Add(starts[i], f.offset)) = x
			}
		default:
			for i, record := range starts {
				column.Move(f.Type, unsafe.Add(record, f.offset), v.At(i), 1)
			}
		}
	}
}

func (r *records) at(a memory.Address) unsafe.Pointer {
	return unsafe.Add(r.pageStart[a.Page()], a.Offset())
}

// text returns a string field of a record.
func (r *records) text(record unsafe.Pointer, f *field) string {
	start := uint32(r.fixed)
	if f.offset != 0 {
		start = *uint32At(record, f.offset)
	}
	return unsafe.String((*byte)(unsafe.Add(record, start)), *uint32At(record, f.endOffset)-start)
}

// value returns the address of any other field of a record.
func (r *records) value(record unsafe.Pointer, f *field) unsafe.Pointer {
	if f.heap != nil {
		return f.heap.all.At(int(*uint32At(record, r.heapRow)))
	}
	return unsafe.Add(record, f.offset)
}

// load makes the first vectors of out the records at the addresses. They last until reset.
func (r *records) load(out []*column.Vector, addresses []memory.Address) {
	if len(r.fields) == 0 {
		return
	}
	n := len(addresses)
	r.starts = column.Scratch(r.starts, n)
	starts := r.starts
	for i, a := range addresses {
		starts[i] = r.at(a)
	}
	if r.heapRow != 0 {
		r.rows = column.Scratch(r.rows, n)
		for i, record := range starts {
			r.rows[i] = int32(*uint32At(record, r.heapRow))
		}
	}
	for leaf := range r.fields {
		switch f, v := &r.fields[leaf], out[leaf]; {
		case f.heap != nil:
			f.heap.gather(v, r.rows)
		case f.Kind == column.String:
			texts := column.Resize[string](v, n)
			for i, record := range starts {
				texts[i] = r.text(record, f)
			}
		case f.Size == 8:
			words, offset := column.Resize[uint64](v, n), f.offset
			for i, record := range starts {
				words[i] = *(*uint64)(unsafe.Add(record, offset))
			}
		default:
			v.Resize(n)
			for i, record := range starts {
				column.Move(f.Type, v.At(i), unsafe.Add(record, f.offset), 1)
			}
		}
	}
}
