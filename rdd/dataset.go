package rdd

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/source"
)

// maxPartitions is the most partitions that a dataset may have.
const maxPartitions = 100_000

// Context makes datasets, and runs their actions on a Backend.
type Context struct {
	Backend Backend
	Options
	lastID        atomic.Int64
	checkpointDir atomic.Pointer[string]
	refreshes     atomic.Int64 // counts the changes that sources have taken in
}

// Options are the settings that operators and actions obey.
type Options struct {
	Zone      *time.Location // of log times that name none
	Now       time.Time      // the session's start, from which relative times count
	Strict    bool           // a rejected line fails the job
	Overwrite bool           // a save may replace its target
	// Remote says that workers rebuild each step by replaying the call that made it, so a save must make none.
	Remote bool
	// ScratchDir returns a private directory for the driver's temporary files.
	ScratchDir func() (string, error)
}

func (c *Context) newID() int { return int(c.lastID.Add(1)) }

// Dataset is an immutable, partitioned collection of records. A dataset of pairs is
// one whose Type has the two fields Key and Value.
type Dataset struct {
	ID int
	// Operation names the step, as users type it: "Filter".
	Operation string
	// Site is where the user defined the step. Operators leave it to their caller: see Label.
	Site Site
	// Internal marks a step that only serves the operation of a later one.
	Internal bool

	Type       *column.Type
	Partitions int
	// Partitioner, if not nil, says which partition holds each key.
	Partitioner  Partitioner
	Dependencies []Dependency
	// Functions are the user's functions that computing a partition calls.
	Functions []function.Func
	// Source is set if computing a partition reads files. It must be prepared first.
	Source source.Source
	// Bytes roughly estimates the records' size from the input alone, or is 0 if that is unknown.
	Bytes int64

	context *Context
	compute Compute
	// largestInput is the Bytes of the largest source in the lineage. Unlike Bytes, iterating cannot inflate it.
	largestInput int64
	// sorts is set if the records are those of a ranking in order, whose first few can be had without sorting.
	sorts   *ranking
	sieve   *sieve
	isUnion bool
	state   persistence
}

// Compute passes the records of partition t.Partition to emit. Only the needed leaves have to be there.
// It must not read one dataset from inside the Emit of another: a task that is writing a block cannot wait for one.
type Compute func(t *Task, need column.Mask, emit column.Emit) error

// Site is the call in a user's entry that defined a step.
type Site struct {
	Entry int
	Text  string
}

// Dependency is an edge of the lineage. It is wide if it has a Shuffle, and else narrow.
type Dependency struct {
	Parent  *Dataset
	Shuffle *Shuffle
	// reads gives the parent's partitions that some of a narrow child's read; nil means those of the same numbers.
	reads func(Span) Span
}

// Span is the partitions from From up to To.
type Span struct{ From, To int }

// Only returns the span of one partition.
func Only(partition int) Span { return Span{partition, partition + 1} }

// Shuffle redistributes what is computed from a dataset. Its output is kept, and reused by later jobs.
type Shuffle struct {
	ID int
	// Operation and Site are those of the step that the shuffle serves.
	Operation string
	Site      Site
	Parent    *Dataset
	// Partitions is the number of partitions that it writes to.
	Partitions int
	// After lists other shuffles of the same parent, which write fetches from and which must be complete first.
	After []*Shuffle
	// Functions are the user's functions that write calls.
	Functions []function.Func

	write func(t *Task, out ChunkWriter) error
}

// ChunkWriter adds a chunk to a partition of a shuffle, and copies it at once.
// Partitions may come in any order, and the chunks of each keep theirs.
type ChunkWriter func(partition int, chunk column.Chunk) error

// narrow is the dependency of a step whose partitions each read the parent's of the same number.
func narrow(parent *Dataset) Dependency { return Dependency{Parent: parent} }

// wide is the dependency of a step that fetches from s.
func wide(s *Shuffle) Dependency { return Dependency{Parent: s.Parent, Shuffle: s} }

// add finishes the definition of a dataset.
func (c *Context) add(d *Dataset) *Dataset {
	d.ID, d.context = c.newID(), c
	if len(d.Dependencies) == 0 {
		d.largestInput = d.Bytes
	}
	for _, dep := range d.Dependencies {
		d.largestInput = max(d.largestInput, dep.Parent.largestInput)
	}
	return d
}

// derive returns a step that computes each partition from the same one of d.
func (d *Dataset) derive(operation string, t *column.Type, compute Compute, functions ...function.Func) *Dataset {
	return d.context.add(&Dataset{
		Operation: operation, Type: t, Partitions: d.Partitions,
		Dependencies: []Dependency{narrow(d)}, Functions: functions, compute: compute,
	})
}

// newShuffle returns a shuffle that calls write once for each partition of d.
func (d *Dataset) newShuffle(operation string, partitions int, write func(t *Task, out ChunkWriter) error, functions ...function.Func) *Shuffle {
	return &Shuffle{ID: d.context.newID(), Operation: operation, Parent: d, Partitions: partitions, Functions: functions, write: write}
}

// Reads returns the partitions of a narrow parent that some of its child's read, in order. It may be empty.
func (dep Dependency) Reads(child Span) Span {
	if dep.reads == nil {
		return child
	}
	return dep.reads(child)
}

// keyType and valueType are for datasets of pairs.
func (d *Dataset) keyType() *column.Type   { return d.Type.Fields[0].Type }
func (d *Dataset) valueType() *column.Type { return d.Type.Fields[1].Type }

// checkPartitions refuses a number of partitions that a user asked for, if it is out of range.
func checkPartitions(n int) error {
	if n < 1 || n > maxPartitions {
		return fmt.Errorf("the number of partitions must be from 1 to %d, not %d", maxPartitions, n)
	}
	return nil
}
