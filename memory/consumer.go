package memory

import (
	"fmt"
	"slices"
	"strings"
)

// A SpillFunc moves a consumer's data to disk and releases its memory, or declines by releasing
// nothing. The requester may be the consumer itself, in the middle of its own request.
// It never acquires memory, and it drops every reference to what it freed.
type SpillFunc func(wanted int64, requester *Consumer) error

// Consumer is one holder of a task's execution memory, such as a sorter or a hash table.
type Consumer struct {
	task  *Task
	name  string
	mode  Mode
	spill SpillFunc
	used  int64
}

// NewConsumer registers a consumer. Its name appears in out-of-memory errors, and spill is nil
// if it cannot spill. Pages belong in Manager.PageMode, and ordinary Go values in OnHeap.
func (t *Task) NewConsumer(name string, mode Mode, spill SpillFunc) *Consumer {
	c := &Consumer{task: t, name: name, mode: mode, spill: spill}
	t.consumers = append(t.consumers, c)
	return c
}

// Used is the memory that the consumer holds, pages included.
func (c *Consumer) Used() int64 { return c.used }

// TryAcquire takes n bytes if the pool grants them all. Nobody is made to spill.
func (c *Consumer) TryAcquire(n int64) (bool, error) {
	got, err := c.task.acquireExecution(n, c.mode)
	if got < n {
		c.task.releaseExecution(got, c.mode)
		return false, err
	}
	c.used += got
	return true, nil
}

// Acquire takes up to n bytes. When the pool grants too little, the task's other consumers are
// asked to spill, and at last this one.
func (c *Consumer) Acquire(n int64) (int64, error) {
	got, err := c.task.acquireExecution(n, c.mode)
	if err == nil && got < n {
		got, err = c.acquireBySpilling(n, got)
	}
	if err != nil {
		c.task.releaseExecution(got, c.mode)
		return 0, err
	}
	c.used += got
	return got, nil
}

// Require is Acquire for all n bytes or none, with an *OutOfMemoryError.
func (c *Consumer) Require(n int64) error {
	_, err := c.acquireAtLeast(n, n)
	return err
}

func (c *Consumer) acquireAtLeast(required, wanted int64) (int64, error) {
	got, err := c.Acquire(wanted)
	if err != nil || got >= required {
		return got, err
	}
	c.Release(got)
	failure := &OutOfMemoryError{Consumer: c.name, Required: required, Granted: got}
	for _, other := range c.task.consumers {
		if other.used > 0 {
			failure.Holders = append(failure.Holders, Holder{other.name, other.used})
		}
	}
	return 0, failure
}

// Release gives back n bytes that were taken with TryAcquire, Acquire or Require.
func (c *Consumer) Release(n int64) {
	n = c.task.manager.clampRelease(n, c.used, c.name)
	c.used -= n
	c.task.releaseExecution(n, c.mode)
}

// Close frees the consumer's pages, releases the rest of its memory and unregisters it.
func (c *Consumer) Close() {
	t := c.task
	for _, page := range t.pages.slots {
		if page != nil && page.owner == c {
			t.discard(page)
		}
	}
	c.Release(c.used)
	t.consumers = slices.DeleteFunc(t.consumers, func(other *Consumer) bool { return other == c })
}

type spillCandidate struct {
	consumer *Consumer
	rank     int64
}

func (c *Consumer) acquireBySpilling(n, got int64) (int64, error) {
	var candidates []spillCandidate
	for _, other := range c.task.consumers {
		if other.mode != c.mode || other.used == 0 || other.spill == nil {
			continue
		}
		rank := other.used
		if other == c {
			rank = 0
		}
		candidates = append(candidates, spillCandidate{other, rank})
	}
	for got < n && len(candidates) > 0 {
		i := chooseVictim(candidates, n-got)
		victim := candidates[i].consumer
		before := victim.used
		if before > 0 {
			if err := victim.spill(n-got, c); err != nil {
				return got, err
			}
		}
		if victim.used >= before {
			candidates = slices.Delete(candidates, i, i+1)
			continue
		}
		more, err := c.task.acquireExecution(n-got, c.mode)
		if err != nil {
			return got, err
		}
		got += more
	}
	return got, nil
}

// chooseVictim picks the smallest rank that covers the shortfall, or else the largest.
// That keeps spills few without making them larger than they need be.
func chooseVictim(candidates []spillCandidate, shortfall int64) int {
	best := 0
	for i, candidate := range candidates {
		rank, bestRank := candidate.rank, candidates[best].rank
		if bestRank < shortfall && rank > bestRank || shortfall <= rank && rank < bestRank {
			best = i
		}
	}
	return best
}

// Holder is a consumer's usage at the time of an OutOfMemoryError.
type Holder struct {
	Name string
	Used int64
}

// OutOfMemoryError says that a task could not get memory, even after spilling.
type OutOfMemoryError struct {
	Consumer          string
	Required, Granted int64
	Holders           []Holder
}

func (e *OutOfMemoryError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "out of execution memory: %s needs %s and can get %s",
		e.Consumer, FormatSize(e.Required), FormatSize(e.Granted))
	for _, holder := range e.Holders {
		fmt.Fprintf(&text, ", %s holds %s", holder.Name, FormatSize(holder.Used))
	}
	text.WriteString("; raise --memory or lower --cores")
	return text.String()
}
