package shuffle

import (
	"context"
	"errors"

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
