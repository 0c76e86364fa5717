package rdd

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/gospark/gospark/rdd/column"
)

// Take returns the first n records, and reads no more than it needs.
func (d *Dataset) Take(call Action, n int) (reflect.Value, error) {
	return run(d, call, func(a *action) (reflect.Value, error) { return a.take(d, n) })
}

// First returns the first record.
func (d *Dataset) First(call Action) (reflect.Value, error) {
	return run(d, call, func(a *action) (reflect.Value, error) { return a.only(a.take(d, 1)) })
}

// IsEmpty reports whether there are no records.
func (d *Dataset) IsEmpty(call Action) (bool, error) {
	records, err := d.Take(call, 1)
	return err == nil && records.Len() == 0, err
}

// only returns the first of an action's records, which must exist.
func (a *action) only(records reflect.Value, err error) (reflect.Value, error) {
	if err != nil {
		return reflect.Value{}, err
	}
	if records.Len() == 0 {
		return reflect.Value{}, a.emptyError()
	}
	return records.Index(0), nil
}

func (a *action) emptyError() error {
	advice := "check with IsEmpty first"
	if a.Name == "Reduce" {
		advice = "use Fold, which starts from a zero, or " + advice
	}
	return fmt.Errorf("%s: %w: %s", a.Name, errEmpty, advice)
}

func checkCount(n int) error {
	if n < 0 {
		return fmt.Errorf("the number of records must not be negative, and is %d", n)
	}
	return nil
}

// maxRankedTake is the most records of a sorted dataset that Take selects without sorting it.
const maxRankedTake = 10_000

func (a *action) take(d *Dataset, n int) (reflect.Value, error) {
	if err := checkCount(n); err != nil || n == 0 {
		return newSlice(d.Type), err
	}
	if d.sorts != nil && n <= maxRankedTake && !d.IsKept() {
		return a.top(d.sorts, n)
	}
	limited, p := a.limited(d, n), &prefix{action: a, wanted: n, taken: a.newGatherer(d.Type), waiting: map[int]*gatherer{}}
	// The first partition is usually enough, so it goes alone, as does one that failed out of its turn.
	for alone := true; ; {
		partitions := AllPartitions(d.Partitions)[p.next:]
		if alone {
			partitions = partitions[:1]
		}
		err := a.job.Scan(limited, partitions, column.All(d.Type), p.sink)
		switch {
		case a.Context.Err() != nil:
			return reflect.Value{}, context.Cause(a.Context)
		case p.taken.rows >= n || p.next == d.Partitions:
			return p.taken.records(n)
		case err != nil && alone:
			return reflect.Value{}, err
		}
		alone = err != nil
	}
}

// limited returns the first n records of each partition of d.
func (a *action) limited(d *Dataset, n int) *Dataset {
	return a.step(d, d.Type, func(t *Task, need column.Mask, emit column.Emit) error {
		left, view := n, column.NewBatch(d.Type, need)
		err := t.Read(d, t.Partition, need, func(b *column.Batch) error {
			b = someRows(b, 0, left, view)
			if left -= b.Rows; left == 0 {
				return deliver(b, ErrEnough, emit)
			}
			return emit(b)
		})
		if left == 0 && errors.Is(err, ErrEnough) {
			return nil
		}
		return err
	})
}

// prefix gathers the first records of a dataset from partitions that end in any order.
type prefix struct {
	action *action
	wanted int

	mu sync.Mutex
	// taken holds the records of the partitions before next, and waiting those of later ones that have ended.
	taken   *gatherer
	next    int
	waiting map[int]*gatherer
}

func (p *prefix) sink(partition int, read func(column.Emit) error) error {
	g := p.action.newGatherer(p.taken.typ)
	err := read(g.add)
	p.mu.Lock()
	defer p.mu.Unlock()
	// What came before a failure may yet be enough.
	if err == nil || partition == p.next && p.taken.rows+g.rows >= p.wanted {
		p.waiting[partition] = g
	}
	for ; p.waiting[p.next] != nil && p.taken.rows < p.wanted; p.next++ {
		p.taken.absorb(p.waiting[p.next])
	}
	if p.taken.rows >= p.wanted {
		return ErrEnough
	}
	return err
}
