package shuffle

import (
	"math/bits"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
)

// reusedBytes is the size from which the allocator reuses blocks.
const reusedBytes = 1 << 20

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// grownSize rounds up a size to one of few, so that blocks are reused and small ones regrow seldom.
func grownSize(n int) int {
	size := ceilPowerOfTwo(max(n, 64))
	if size < reusedBytes && bits.TrailingZeros(uint(size))%2 == 1 {
		size *= 2
	}
	return size
}

func viewAs[T any](bytes []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), uintptr(len(bytes))/unsafe.Sizeof(item))
}

// array is a growing slice of items that hold no pointers.
type array[T any] struct {
	items []T
	block block
}

// reserve makes the capacity at least n.
func (s *array[T]) reserve(a *account, n int) bool {
	if n <= cap(s.items) {
		return true
	}
	var item T
	grown, ok := a.allocate(grownSize(n*int(unsafe.Sizeof(item))), false)
	if !ok {
		return false
	}
	items := append(viewAs[T](grown.bytes)[:0], s.items...)
	a.free(s.block)
	s.items, s.block = items, grown
	return true
}

// extend adds n reserved items of any contents, and returns them.
func (s *array[T]) extend(n int) []T {
	s.items = s.items[:len(s.items)+n]
	return s.items[len(s.items)-n:]
}

func (s *array[T]) free(a *account) {
	a.free(s.block)
	*s = array[T]{}
}

// arena hands out bytes that do not move.
type arena struct {
	blocks []block
	rest   []byte // of the last block
	held   int
}

// arenaSlack ends each block, so that short strings can be copied 16 bytes at a time.
const arenaSlack = 16

// maxPageBytes is what a packed pointer's offset can reach.
const maxPageBytes = 1 << offsetBits

// grow starts a block with room for n bytes. It may overdraw the account.
func (r *arena) grow(a *account, n int) block {
	size := 16 << 10
	if r.held > 0 {
		size = min(ceilPowerOfTwo(4*r.held), max(reusedBytes, ceilPowerOfTwo(r.held/8)))
	}
	// A page size that is too small must not fill the page table.
	size = min(size, max(int(a.env.Memory.Manager().PageSize()), r.held/64), maxPageBytes)
	b, ok := a.allocate(max(size, n+arenaSlack), false)
	if !ok {
		b, _ = a.allocate(max(overdraftLimit/4, n+arenaSlack), true)
	}
	r.blocks, r.held = append(r.blocks, b), r.held+len(b.bytes)
	r.rest = b.bytes[:len(b.bytes)-arenaSlack]
	return b
}

func (r *arena) clone(a *account, s string) *byte {
	if len(s) > len(r.rest) {
		r.grow(a, len(s))
	}
	start := &r.rest[0]
	r.rest = r.rest[copy(r.rest, s):]
	a.content += int64(len(s))
	return start
}

func (r *arena) free(a *account) {
	for _, b := range r.blocks {
		a.free(b)
	}
	*r = arena{}
}

// sequence returns s holding the numbers from from up to to.
func sequence(s []int32, from, to int) []int32 {
	s = column.Scratch(s, to-from)
	for i := range s {
		s[i] = int32(from + i)
	}
	return s
}
