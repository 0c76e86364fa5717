package rdd

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/shuffle"
)

// Action is a user's call of an action: what cancels it, and what its job and errors are named after.
type Action struct {
	Context context.Context
	Name    string
	Site    Site
}

// action is an Action whose job has begun.
type action struct {
	Action
	job     Job
	backend Backend
	target  *Dataset
	// results counts the bytes gathered on the driver.
	results atomic.Int64
}

// run makes one job of all the scans in body.
func run[T any](d *Dataset, call Action, body func(*action) (T, error)) (T, error) {
	a := &action{Action: call, backend: d.context.Backend, target: d}
	d.forgetStaleTallies()
	a.job = a.backend.Begin(call.Context, call.Name)
	result, err := body(a)
	remarks, unparsed := d.remarks()
	if unparsed != nil && (err == nil || errors.Is(err, errEmpty)) {
		err = unparsed
	}
	a.job.End(remarks, err)
	return result, err
}

var errEmpty = errors.New("the dataset is empty")

// AllPartitions lists the first n partitions.
func AllPartitions(n int) []int { return sequence(n) }

// step returns the action's own step over d, which computes a few records from each partition.
func (a *action) step(d *Dataset, t *column.Type, compute Compute, functions ...function.Func) *Dataset {
	step := d.derive(a.Name, t, compute, functions...)
	step.Site, step.Internal = a.Site, true
	return step
}

// onDriver runs the action's last step, which merges what the partitions gave, in the calling goroutine.
func (a *action) onDriver(body func(*Task) error) error {
	attempt := &Attempt{Context: a.Context, Stop: new(atomic.Bool)}
	defer context.AfterFunc(a.Context, func() { attempt.Stop.Store(true) })()
	t := attempt.step(a.target.context.newID(), 0, a.Name, a.Site)
	if err := t.finish(body(t)); a.Context.Err() == nil {
		return err
	}
	return context.Cause(a.Context)
}

// perPartition returns one value for each partition of d, which summarize makes of its needed leaves.
func perPartition[T any](a *action, d *Dataset, need column.Mask, summarize func(in shuffle.Input) (T, error)) ([]T, error) {
	t := column.TypeFor[T]()
	summaries, err := a.collect(a.step(d, t, func(task *Task, _ column.Mask, emit column.Emit) error {
		summary, err := summarize(d.input(task, need))
		if err != nil {
			return err
		}
		return emitOne(t, summary, emit)
	}))
	if err != nil {
		return nil, err
	}
	return summaries.Interface().([]T), nil
}

// maxSummaries bounds the partitions of an action whose summary of each is large, however few its records.
const maxSummaries = 1024

// inFewPartitions returns d's records in at most maxSummaries partitions.
func (d *Dataset) inFewPartitions() *Dataset {
	if d.Partitions <= maxSummaries {
		return d
	}
	return d.coalesce(maxSummaries)
}

// roomCheckBytes is how much a result may grow between looks at the heap.
const roomCheckBytes = 4 * memory.MiB

// grow notes that the action's result has grown by n bytes, and fails if the budget cannot hold it.
func (a *action) grow(n int64) error {
	total := a.results.Add(n)
	if total/roomCheckBytes == (total-n)/roomCheckBytes || a.backend.HasRoom(max(n, roomCheckBytes)) {
		return nil
	}
	return &TooLargeError{a.Name, total}
}

// TooLargeError refuses a result that would break the memory budget.
type TooLargeError struct {
	Action string
	Bytes  int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s: the result is over %s, which the memory budget cannot hold: use Take(n) to see some records, "+
		"range over All() to stream them, save them with SaveAsTextFile or another save, or raise --memory", e.Action, memory.FormatSize(e.Bytes))
}

// gatherer copies batches into Go slices on the driver: a slice for each batch, since regrowing one would copy it many times.
type gatherer struct {
	action *action
	typ    *column.Type
	pieces []reflect.Value
	rows   int
	copier column.Copier
}

func (a *action) newGatherer(t *column.Type) *gatherer { return &gatherer{action: a, typ: t} }

func (g *gatherer) add(b *column.Batch) error {
	before, piece := g.copier.Allocated, newSlice(g.typ)
	b.CopyOut(g.typ, piece, &g.copier)
	g.pieces, g.rows = append(g.pieces, piece), g.rows+b.Rows
	return g.action.grow(g.copier.Allocated - before + int64(b.Rows)*int64(g.typ.Size))
}

func (g *gatherer) absorb(later *gatherer) {
	g.pieces, g.rows = append(g.pieces, later.pieces...), g.rows+later.rows
}

// records returns the first n records gathered, as one slice.
func (g *gatherer) records(n int) (reflect.Value, error) {
	n = min(n, g.rows)
	if err := g.action.grow(int64(n) * int64(g.typ.Size)); err != nil {
		return reflect.Value{}, err
	}
	all, filled := reflect.MakeSlice(reflect.SliceOf(g.typ.Go), n, n), 0
	for _, piece := range g.pieces {
		filled += reflect.Copy(all.Slice(filled, n), piece)
	}
	return all, nil
}

// collect returns all the records of d, or of the partitions listed, as a slice.
func (a *action) collect(d *Dataset, partitions ...int) (reflect.Value, error) {
	if partitions == nil {
		partitions = AllPartitions(d.Partitions)
	}
	parts := make([]*gatherer, d.Partitions)
	err := a.job.Scan(d, partitions, column.All(d.Type), func(partition int, read func(column.Emit) error) error {
		parts[partition] = a.newGatherer(d.Type)
		return read(parts[partition].add)
	})
	if err != nil {
		return reflect.Value{}, err
	}
	all := a.newGatherer(d.Type)
	for _, partition := range partitions {
		all.absorb(parts[partition])
	}
	return all.records(all.rows)
}
