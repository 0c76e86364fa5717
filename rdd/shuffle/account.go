package shuffle

import (
	"context"
	"errors"
	"math/bits"
	"unsafe"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
)

// Env is what an operator needs of the task that runs it.
type Env struct {
	Memory  *memory.Task
	Scratch *cache.Scratch
	// Spilled is told the size of each file that is written for want of memory.
	Spilled func(bytes int64)
}

// stopped returns an error once the task is cancelled.
func (e Env) stopped() error {
	if ctx := e.Memory.Context(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

// errNoRoom says that a structure could not grow, and is as it was.
var errNoRoom = errors.New("no room")

// overdraftLimit is how far an operator may exceed what the pool grants. Operators
// are pipelined, so the last of a task may find all of the task's share in use;
// with this much it still gets on.
const overdraftLimit = 1 << 20

// account is the execution memory of one operator.
type account struct {
	env         Env
	pages, heap *memory.Consumer
	overdraft   int64
	limit       int64
	// forced grants everything. It is set for an empty structure, which spilling cannot help.
	forced bool
	// content counts the bytes held outside per-key arrays. Unlike capacities, it depends on the data alone.
	content int64
	// sampled counts what accumulators' states point to, whose estimate also depends on how the rows were batched.
	sampled int64
	err     error
}

func newAccount(env Env, name string, spill memory.SpillFunc) *account {
	return &account{
		env:   env,
		pages: env.Memory.NewConsumer(name, env.Memory.Manager().PageMode(), spill),
		heap:  env.Memory.NewConsumer(name, memory.OnHeap, spill),
		limit: overdraftLimit,
	}
}

func (a *account) close() {
	a.pages.Close()
	a.heap.Close()
}

// check returns errNoRoom if the account is too far overdrawn, and any error of the task or its pool.
func (a *account) check() error {
	switch {
	case a.err != nil:
		return a.err
	case a.overdraft > a.limit && !a.forced:
		return errNoRoom
	default:
		return a.env.stopped()
	}
}

// refusal is the error to return when a reservation has failed.
func (a *account) refusal() error {
	if a.err != nil {
		return a.err
	}
	return errNoRoom
}

// granted reports whether a request succeeded, and keeps any error but a lack of memory.
func (a *account) granted(err error) bool {
	if _, short := errors.AsType[*memory.OutOfMemoryError](err); !short && a.err == nil {
		a.err = err
	}
	return err == nil
}

func (a *account) mayOverdraw(n int64) bool { return a.forced || a.overdraft+n <= a.limit }

// block is a page, or bytes of Go's heap that count as overdraft. The collector does not look into it.
type block struct {
	bytes []byte
	page  *memory.Page
}

// allocate returns n bytes of any contents. Unless must is set, it may refuse.
func (a *account) allocate(n int, must bool) (block, bool) {
	if page, err := a.pages.AllocateExact(int64(n)); a.granted(err) {
		return block{page.Bytes, page}, true
	}
	if !must && !a.mayOverdraw(int64(n)) {
		return block{}, false
	}
	a.overdraft += int64(n)
	return block{bytes: make([]byte, n, (n+7)&^7)}, true
}

func (a *account) free(b block) {
	if b.page == nil {
		a.overdraft -= int64(len(b.bytes))
	} else {
		a.granted(a.pages.FreePage(b.page))
	}
}

// charge is an account's payment for ordinary Go values.
type charge struct{ granted, overdrawn int64 }

// settle raises or lowers a charge to n bytes. Unless must is set, it may refuse.
func (a *account) settle(c *charge, n int64, must bool) bool {
	switch more := n - c.granted - c.overdrawn; {
	case more < 0:
		repaid := min(-more, c.overdrawn)
		a.heap.Release(-more - repaid)
		a.overdraft -= repaid
		c.granted, c.overdrawn = c.granted+more+repaid, c.overdrawn-repaid
	case more == 0:
	case a.granted(a.heap.Require(more)):
		c.granted += more
	case must || a.mayOverdraw(more):
		a.overdraft += more
		c.overdrawn += more
	default:
		return false
	}
	return true
}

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
