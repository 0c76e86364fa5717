// Package spark runs datasets on Apache Spark, which schedules, shuffles, caches and retries.
//
// A Cluster is the rdd.Backend of the shell. It starts the bridge, a small Spark driver in Java,
// and has it define one real RDD, called a node here, for each stretch of fused narrow steps: one
// that ends in a shuffle, one that ends in a persisted dataset, and one for the action's result.
// Spark sees only opaque chunks of columns.
//
// A node's tasks run in a Worker: this same binary, started and reused by each executor. The
// worker rebuilds the lineage from Records, runs the same operators as the embedded engine, and
// asks its executor for the cached and shuffled chunks that they read.
//
// What a Record holds is the business of a Shipper and its Replica, which know the session.
package spark

import (
	"context"
	"reflect"

	"github.com/gospark/gospark/rdd"
)

// Record is an immutable piece of a session that workers may fetch. Spark lets go of it once it is unreachable.
type Record struct {
	ID    int // positive and unique
	Bytes []byte
	// Needs lists the records that a reader of this one may fetch.
	Needs []*Record
}

// Values carries between processes the values that chunks hold by reference.
type Values interface {
	EncodeValues(values []reflect.Value) ([]byte, error)
	DecodeValues(encoded []byte) []reflect.Value
}

// Shipper describes the shell's session to workers.
type Shipper interface {
	Values
	// Ship returns the record from which a Replica rebuilds d. If d is not a dataset of the user's
	// but a step of the action that is running under ctx, it is the action's record, and action is true.
	// The sources of d's lineage have been prepared.
	Ship(ctx context.Context, d *rdd.Dataset) (record *Record, action bool, err error)
	// ApplyEffects takes in what a Replica's TakeEffects gave.
	ApplyEffects(effects []byte) error
}

// Replica is a worker's copy of the session. Its datasets must have the Worker as their backend.
type Replica interface {
	Values
	// Rebuild returns the dataset of a record or, for an action's, runs the action and returns its error.
	Rebuild(record int, fetch func(record int) []byte) (*rdd.Dataset, error)
	// TakeEffects returns what functions have printed and accumulated since the last call, or nil.
	TakeEffects() []byte
}

// lineage is all that a dataset depends on, in an order that is the same in every process.
type lineage struct {
	datasets []*rdd.Dataset
	shuffles []*rdd.Shuffle
}

func lineageOf(d *rdd.Dataset) lineage {
	l := lineage{datasets: d.Lineage()}
	seen := map[*rdd.Shuffle]bool{}
	for _, step := range l.datasets {
		for _, s := range shufflesOf(step) {
			if !seen[s] {
				seen[s] = true
				l.shuffles = append(l.shuffles, s)
			}
		}
	}
	return l
}

// shufflesOf lists the shuffles that a step may fetch from.
func shufflesOf(d *rdd.Dataset) (shuffles []*rdd.Shuffle) {
	for _, dep := range d.Dependencies {
		if dep.Shuffle != nil {
			shuffles = append(append(shuffles, shufflesBefore(dep.Shuffle)...), dep.Shuffle)
		}
	}
	return shuffles
}

func shufflesBefore(s *rdd.Shuffle) (shuffles []*rdd.Shuffle) {
	for _, earlier := range s.After {
		shuffles = append(append(shuffles, shufflesBefore(earlier)...), earlier)
	}
	return shuffles
}
