package shuffle

import (
	"reflect"
	"unsafe"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/scan"
)

// keyStore is a growing column that owns one leaf of an index's keys.
type keyStore interface {
	// reserve makes room for n values in all.
	reserve(n int) bool
	append(v *column.Vector, rows []int32)
	truncate(n int)
	// matches reports whether each row of v whose id is not negative equals the value with that id.
	matches(c *Comparer, v *column.Vector, ids []int32) bool
	// gather makes out the values with the given ids, which last until the store changes.
	gather(out *column.Vector, ids []int32)
}

func newKeyStore(a *account, t *column.Type) keyStore {
	switch {
	case t.Kind == column.String:
		return &stringStore{account: a}
	case t.Flat:
		return newFlatStore(a, t)
	default:
		s := newHeapStore(a, t)
		s.counter = &a.content
		return s
	}
}

// flatStore holds values without pointers, in a page.
type flatStore struct {
	account *account
	bytes   array[byte]
	all     *column.Vector
	picked  *column.Vector
}

func newFlatStore(a *account, t *column.Type) *flatStore {
	return &flatStore{account: a, all: column.NewVector(t), picked: column.NewVector(t)}
}

func (s *flatStore) reserve(n int) bool {
	ok := s.bytes.reserve(s.account, max(1, n*int(s.all.Type.Size)))
	s.truncate(s.all.Len())
	return ok
}

func (s *flatStore) truncate(n int) {
	s.bytes.items = s.bytes.items[:n*int(s.all.Type.Size)]
	s.all.Wrap(unsafe.Pointer(unsafe.SliceData(s.bytes.items)), n)
}

func (s *flatStore) append(v *column.Vector, rows []int32) {
	if start := s.all.Len(); len(rows) > 0 {
		s.truncate(start + len(rows))
		s.picked.Gather(v, rows)
		column.Move(v.Type, s.all.At(start), s.picked.Data(), len(rows))
	}
}

func (s *flatStore) gather(out *column.Vector, ids []int32) { out.Gather(s.all, ids) }

func (s *flatStore) matches(c *Comparer, v *column.Vector, ids []int32) bool {
	if v.Type.Kind != column.Int64 {
		return c.matchAll(s.all, v, ids)
	}
	held := column.Values[int64](s.all)
	prefetchItems(held, ids)
	for i, x := range column.Values[int64](v)[:len(ids)] {
		if id := ids[i]; id >= 0 && held[id] != x {
			return false
		}
	}
	return true
}

func (c *Comparer) matchAll(held, v *column.Vector, ids []int32) bool {
	for i, id := range ids {
		if id >= 0 && c.Values(v.Type, held.At(int(id)), v.At(i)) != 0 {
			return false
		}
	}
	return true
}

// stringStore holds strings as cells, so that a short one costs one cache line to compare.
type stringStore struct {
	account *account
	cells   array[cell]
	long    arena
}

// cell is a scan.Cell, or else names a longer string that lies elsewhere: Lo is its address and Hi its length, with longCell set.
type cell scan.Cell

const longCell = 1 << 63

func (c *cell) string() string {
	if c.Hi&longCell == 0 {
		return unsafe.String((*byte)(unsafe.Pointer(c)), c.Hi>>56)
	}
	return unsafe.String(*(**byte)(unsafe.Pointer(&c.Lo)), c.Hi&^longCell)
}

func (s *stringStore) reserve(n int) bool { return s.cells.reserve(s.account, n) }

func (s *stringStore) truncate(n int) {
	if s.cells.items = s.cells.items[:n]; n == 0 {
		s.long.free(s.account)
	}
}

func (s *stringStore) append(v *column.Vector, rows []int32) {
	values, cells := column.Values[string](v), s.cells.extend(len(rows))
	for i, row := range rows {
		switch text := values[row]; {
		case scan.Loadable(text):
			cells[i] = cell(scan.LoadCell(text))
		case len(text) <= scan.CellBytes:
			cells[i] = cell(scan.CopyCell(text))
		default:
			cells[i] = cell{uint64(uintptr(unsafe.Pointer(s.long.clone(s.account, text)))), longCell | uint64(len(text))}
		}
	}
}

func (s *stringStore) matches(_ *Comparer, v *column.Vector, ids []int32) bool {
	cells := s.cells.items
	prefetchItems(cells, ids)
	if s.long.held >= reusedBytes {
		warmCells(cells, ids)
	}
	for i, text := range column.Values[string](v)[:len(ids)] {
		switch id := ids[i]; {
		case id < 0:
		case scan.Loadable(text):
			if cells[id] != cell(scan.LoadCell(text)) {
				return false
			}
		case cells[id].string() != text:
			return false
		}
	}
	return true
}

// warmCells reads the start of each string. The cache misses then overlap, as they would not between calls that compare.
//
//go:noinline
func warmCells(cells []cell, ids []int32) (sum byte) {
	for _, id := range ids {
		c := &cells[max(id, 0)]
		own := uint64(uintptr(unsafe.Pointer(c)))
		start := own ^ (own^c.Lo)&uint64(int64(c.Hi)>>63)
		sum += **(**byte)(unsafe.Pointer(&start))
	}
	return sum
}

func (s *stringStore) gather(out *column.Vector, ids []int32) {
	values := column.Resize[string](out, len(ids))
	for i, id := range ids {
		values[i] = s.cells.items[id].string()
	}
}

// heapStore holds values with pointers, as deep copies on Go's heap.
type heapStore struct {
	account      *account
	all          *column.Vector
	capacity     int
	array, reach charge
	copier       column.Copier
	counter      *int64 // the account's content or sampled

	// These serve stores whose values are replaced, and so must be measured.
	tracker *memory.Tracker
	// pinned counts the bytes of copies that the values may keep alive; compacted is what the last compaction left.
	pinned, compacted int64
}

func newHeapStore(a *account, t *column.Type) *heapStore {
	return &heapStore{account: a, all: column.NewVector(t), counter: &a.sampled}
}

func (s *heapStore) reserve(n int) bool {
	if n <= s.capacity {
		return true
	}
	capacity := max(n, 2*s.capacity)
	if !s.account.settle(&s.array, int64(capacity)*int64(s.all.Type.Size), false) {
		return false
	}
	rows := s.all.Len()
	s.all.Resize(capacity)
	s.all.Resize(rows)
	s.capacity = capacity
	return true
}

func (s *heapStore) truncate(n int) {
	if n > 0 {
		s.all.Resize(n)
		return
	}
	s.account.settle(&s.array, 0, true)
	s.hold(0)
	*s = heapStore{account: s.account, all: column.NewVector(s.all.Type), counter: s.counter}
}

// hold pays for the n bytes that the values point to.
func (s *heapStore) hold(n int64) {
	*s.counter += n - s.reach.granted - s.reach.overdrawn
	s.account.settle(&s.reach, n, true)
}

func (s *heapStore) append(v *column.Vector, rows []int32) {
	if start := s.all.Len(); len(rows) > 0 {
		s.all.Append(v, rows)
		s.copier.Own(v.Type.Go, s.all.At(start), len(rows))
		if s.tracker == nil {
			s.hold(s.copier.Allocated)
		}
	}
}

// compactBytes is the least copying after which replaced values are compacted.
const compactBytes = 256 << 10

// replaced pays for the values after a batch that may have changed any of them.
func (s *heapStore) replaced() {
	t := s.all.Type
	if t.Flat || t.Kind == column.Time || s.all.Len() == 0 {
		return
	}
	if s.tracker == nil {
		s.tracker = memory.NewTracker(func() int64 {
			return memory.SizeOf(reflect.SliceAt(t.Go, s.all.Data(), s.all.Len()).Interface()) - int64(s.all.Len())*int64(t.Size)
		})
	} else {
		s.tracker.Update()
	}
	size := max(0, s.tracker.Estimate())
	s.pinned, s.copier.Allocated = s.pinned+s.copier.Allocated, 0
	// A string that was kept pins the block that it was copied to, dead neighbours and all.
	if s.pinned > max(compactBytes, 2*s.compacted, 3*(size+int64(s.all.Len())*int64(t.Size))) {
		var compact column.Copier
		compact.Own(t.Go, s.all.Data(), s.all.Len())
		s.pinned, s.compacted = compact.Allocated, compact.Allocated
	}
	s.hold(max(size, s.pinned))
}

func (s *heapStore) matches(c *Comparer, v *column.Vector, ids []int32) bool {
	return c.matchAll(s.all, v, ids)
}
func (s *heapStore) gather(out *column.Vector, ids []int32) { out.Gather(s.all, ids) }
