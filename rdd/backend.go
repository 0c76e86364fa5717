package rdd

import (
	"context"
	"errors"

	"github.com/gospark/gospark/rdd/column"
)

// Backend runs jobs, and keeps what they persist.
type Backend interface {
	// Begin starts the job of one action.
	Begin(ctx context.Context, action string) Job
	// Persisted tells that d's level or priority has changed. At level None its blocks must go.
	Persisted(d *Dataset)
	// HasRoom reports whether the session's variables may grow by n bytes.
	HasRoom(n int64) bool
}

// Job is one action's use of a Backend.
type Job interface {
	// Scan runs the stages that d needs, and then sink for each of the partitions, which ascend.
	// Of several failures it returns that of the first partition.
	Scan(d *Dataset, partitions []int, need column.Mask, sink Sink) error
	// End closes the job with what its lineage set aside, and its error, if any.
	End(remarks Remarks, err error)
}

// Sink takes in one partition, which it gets by calling read. It is called for several
// partitions at once, and afresh for one whose read failed and is tried again.
type Sink func(partition int, read func(column.Emit) error) error

// ErrEnough ends a partition early and without fault. From a Sink, it also says that no later partition is wanted.
var ErrEnough = errors.New("enough records")

// ReplanError ends a task that has found a step's plan unfit for its data. The Backend calls
// Apply while no task runs, and then plans what is left of the scan afresh.
type ReplanError struct {
	step, substitute *Dataset
}

func (e *ReplanError) Error() string { return e.step.Operation + " needs another plan" }

// Apply makes the step a mere reader of its substitute, whose partitions have the same records.
func (e *ReplanError) Apply() {
	step, substitute := e.step, e.substitute
	if step.Site != (Site{}) {
		substitute.Label(step.Operation, step.Site)
	}
	substitute.Internal = true
	step.Dependencies = []Dependency{narrow(substitute)}
	step.compute = func(t *Task, need column.Mask, emit column.Emit) error { return substitute.input(t, need)(emit) }
}

// Executor is what a Backend offers to a running task.
type Executor interface {
	// Read passes a partition to emit from the cache or a checkpoint, or else through Attempt.Compute.
	Read(d *Dataset, partition int, need column.Mask, emit column.Emit) error
	// Keeps reports whether Read may store d, or find it stored.
	Keeps(d *Dataset) bool
	// Fetch passes the chunks of one partition of a complete shuffle to each, in the order of
	// the map tasks that wrote them. A chunk dies when each returns.
	Fetch(s *Shuffle, partition int, each func(mapTask int, chunk column.Chunk) error) error
	// Shared returns the value that build made for the step, in whichever task of the stage
	// asked first. build gets a task of its own, whose memory is held until the stage ends.
	Shared(t *Task, build func(*Task) (SharedValue, error)) (SharedValue, error)
}

// SharedValue is something read-only that one task builds for all the tasks of its stage. Only its step knows its type.
type SharedValue any

// shared is Executor.Shared for a value of a known type.
func shared[T any](t *Task, build func(*Task) (T, error)) (T, error) {
	value, err := t.Executor.Shared(t, func(t *Task) (SharedValue, error) { return build(t) })
	built, _ := value.(T)
	return built, err
}
