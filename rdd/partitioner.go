package rdd

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Partitioner places keys in partitions.
type Partitioner interface {
	// Equal reports whether other puts every key in the same partition.
	Equal(other Partitioner) bool
	String() string
}

// router is a Partitioner by which any dataset can be shuffled.
type router interface {
	Partitioner
	count() int
	functions() []function.Func
	route(t *Task, keyLeaves int) shuffle.Route
}

// hashPartitioner spreads keys over a number of partitions by their fixed hash.
type hashPartitioner int

func (p hashPartitioner) Equal(other Partitioner) bool { return other == Partitioner(p) }
func (p hashPartitioner) String() string               { return fmt.Sprintf("hash(%d)", int(p)) }
func (p hashPartitioner) count() int                   { return int(p) }
func (p hashPartitioner) functions() []function.Func   { return nil }

func (p hashPartitioner) route(_ *Task, keyLeaves int) shuffle.Route {
	return shuffle.ByHash(keyLeaves, int(p))
}

// customPartitioner puts a key where a user's function says, modulo the number of partitions.
type customPartitioner struct {
	partitions int
	f          function.Func
}

// sameFunc is implemented by functions that can tell whether another has the same code and captured values.
type sameFunc interface {
	Same(other function.Func) bool
}

func (p *customPartitioner) Equal(other Partitioner) bool {
	q, ok := other.(*customPartitioner)
	if !ok || p.partitions != q.partitions {
		return false
	}
	f, comparable := p.f.(sameFunc)
	return p == q || p.f == q.f || comparable && f.Same(q.f)
}

func (p *customPartitioner) String() string             { return fmt.Sprintf("custom(%d)", p.partitions) }
func (p *customPartitioner) count() int                 { return p.partitions }
func (p *customPartitioner) functions() []function.Func { return []function.Func{p.f} }

func (p *customPartitioner) route(t *Task, keyLeaves int) shuffle.Route {
	apply := t.start(p.f, function.Map, column.Mask{true})
	return func(b *column.Batch, partitions []int32) error {
		keys, _ := halves(b, keyLeaves)
		out, err := apply.Map(&keys)
		if err != nil {
			return err
		}
		for i, n := range column.Values[int](out.Vectors[0])[:b.Rows] {
			partitions[i] = int32((n%p.partitions + p.partitions) % p.partitions)
		}
		return nil
	}
}

// rangePartitioner describes the result of one sort by key.
type rangePartitioner struct {
	partitions, buckets int
	// bounds are those by which the sort was last shuffled, or nil before that.
	bounds atomic.Pointer[shuffle.Bounds]
	// fixed is set once a checkpoint is placed by the bounds, which must then outlast changes to the sort's input.
	fixed atomic.Bool
}

func (p *rangePartitioner) Equal(other Partitioner) bool { return other == Partitioner(p) }
func (p *rangePartitioner) String() string               { return fmt.Sprintf("range(%d)", p.partitions) }

// locate returns the only partition of a dataset of pairs that can hold the key in a batch of
// one row, if that is known. A job may move the bounds of a sort, so ask again after it.
func (d *Dataset) locate(key *column.Batch) (partition int, ok bool) {
	var route shuffle.Route
	bucketsEach := 1
	switch p := d.Partitioner.(type) {
	case router:
		route = p.route((&Attempt{Stop: new(atomic.Bool)}).step(d.ID, 0, d.Operation, d.Site), len(key.Vectors))
	case *rangePartitioner:
		if bounds := p.bounds.Load(); bounds != nil {
			route, bucketsEach = bounds.Route(sequence(len(key.Vectors))), p.buckets/p.partitions
		}
	}
	var found [1]int32
	if route == nil || route(key, found[:]) != nil {
		return 0, false
	}
	return int(found[0]) / bucketsEach, true
}

// placedBy reports whether d's keys are already where p puts them.
func (d *Dataset) placedBy(p Partitioner) bool { return d.Partitioner != nil && d.Partitioner.Equal(p) }

// commonPartitioner chooses where an operation by key puts its keys, given the user's number of
// partitions or 0. As Spark does, it prefers a parent's partitioner that is not far too coarse.
func commonPartitioner(asked int, parents ...*Dataset) (Partitioner, int, error) {
	if asked != 0 {
		return hashPartitioner(asked), asked, checkPartitions(asked)
	}
	first := parents[0]
	if !slices.ContainsFunc(parents, func(d *Dataset) bool { return !d.placedBy(first.Partitioner) }) {
		return first.Partitioner, first.Partitions, nil
	}
	most := mostPartitions(parents...)
	var best router
	for _, d := range parents {
		if p, ok := d.Partitioner.(router); ok && 10*p.count() > most && (best == nil || p.count() > best.count()) {
			best = p
		}
	}
	if best == nil {
		best = hashPartitioner(most)
	}
	return best, best.count(), nil
}

func mostPartitions(datasets ...*Dataset) int {
	return slices.MaxFunc(datasets, func(a, b *Dataset) int { return a.Partitions - b.Partitions }).Partitions
}
