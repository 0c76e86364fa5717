package interp

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/gospark/gospark/memory"
)

const (
	heapCheckPeriod = 10 * time.Millisecond
	// overrunSlack is how far past its limit, or past where it started if that is further, an entry may take the heap.
	overrunSlack = 256 * memory.MiB
)

// overrunError stops an entry whose own values, which nothing can spill, have outgrown the budget.
type overrunError struct{ held, budget int64 }

func (e *overrunError) Error() string {
	return fmt.Sprintf("out of memory: stopped with %s in use, which is past the budget of %s: "+
		"look for very large records, or a slice, map or string that grows without end, or raise --memory", memory.FormatSize(e.held), memory.FormatSize(e.budget))
}

// watchHeap returns a context that ends with an *overrunError before the system would kill the
// process, and the session with it. It goes by Go's memory limit, which only a program's main sets.
func (s *Session) watchHeap(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		ticker := time.NewTicker(heapCheckPeriod)
		defer ticker.Stop()
		for floor := memory.LiveHeap(); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			held := memory.LiveHeap()
			if floor = min(floor, held); held-overrunSlack > max(floor, debug.SetMemoryLimit(-1)) {
				// A collection counts as live all that was allocated while it ran, so ask a second one.
				runtime.GC()
				if held = memory.LiveHeap(); held-overrunSlack > max(floor, debug.SetMemoryLimit(-1)) {
					cancel(&overrunError{held, s.options.Memory.Budget})
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
