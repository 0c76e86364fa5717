package function

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/gospark/gospark/rdd/column"
)

// Broadcast is a read-only value that functions share without copying it again.
type Broadcast struct {
	Value reflect.Value // addressable

	once    sync.Once
	outside reflect.Value
}

// Outside returns the value for code that is no dataset's function. It is a copy, so that changing it changes no dataset.
func (b *Broadcast) Outside() reflect.Value {
	b.once.Do(func() { b.outside = (&column.Copier{KeepStrings: true}).Copy(b.Value) })
	return b.outside
}

// SharedByReference keeps capture from copying the value.
func (*Broadcast) SharedByReference() {}

func (*Broadcast) String() string { return "broadcast" }

// Accumulator sums what functions add to it, counting each Share once however often it is computed.
type Accumulator struct {
	mu     sync.Mutex
	direct Addition
	shares map[Share]contribution
}

type contribution struct {
	Addition
	complete bool
}

// Share names one partition of one step.
type Share struct {
	Step, Partition int
}

// SharedByReference keeps an accumulator's identity when it is captured.
func (*Accumulator) SharedByReference() {}

func (*Accumulator) String() string { return "accumulator" }

// Add adds an amount from outside any dataset's function.
func (a *Accumulator) Add(n int, x float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.direct.Int += n
	a.direct.Float += x
}

// Set records what one share added, in place of what it added before. A run that
// stopped early, as for Take, never replaces one that went to the end.
func (a *Accumulator) Set(share Share, added Addition, complete bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.shares == nil {
		a.shares = map[Share]contribution{}
	}
	if complete || !a.shares[share].complete {
		a.shares[share] = contribution{added, complete}
	}
}

// Value returns the total. Shares are summed in a fixed order, so that floats round the same way every time.
func (a *Accumulator) Value() (n int, x float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	n, x = a.direct.Int, a.direct.Float
	for _, share := range slices.SortedFunc(maps.Keys(a.shares), func(p, q Share) int {
		return cmp.Or(cmp.Compare(p.Step, q.Step), cmp.Compare(p.Partition, q.Partition))
	}) {
		n += a.shares[share].Int
		x += a.shares[share].Float
	}
	return n, x
}
