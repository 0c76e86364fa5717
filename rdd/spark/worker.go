package spark

import (
	"bufio"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
)

// keptBlueprints bounds the lineages that a worker keeps for later tasks.
const keptBlueprints = 32

// errCaptured ends the replay of an action at the scan that the worker is after.
var errCaptured = errors.New("the scan is left to the cluster")

// Worker runs the tasks of one executor, one at a time. It is the rdd.Backend of its Replica,
// under which an action runs no job, but gives away the dataset that it would scan.
type Worker struct {
	in     *bufio.Reader
	out    *bufio.Writer
	host   Host
	broken error // the pipe's failure, which ends the worker

	rebuilt map[int]*rebuilt // by blueprint
	replay  *replay

	// These last for one scan.
	scan     int
	shared   map[int]sharedValue
	encoders map[*rdd.Dataset]*column.Encoder

	buffers [][]byte // idle ones, for streams
	lastID  int      // of streams
}

// Host is the session that a worker's tasks run in.
type Host struct {
	Replica Replica
	Memory  *memory.Manager
	Store   *cache.Store
}

// Start makes a worker's Host, given the first record that its shipper sent.
type Start func(root int, fetch func(record int) []byte) (Host, error)

// rebuilt is the lineage of a blueprint, under the IDs that the shell uses.
type rebuilt struct {
	translator
	datasets map[int]*rdd.Dataset
	shuffles map[int]*rdd.Shuffle
}

type sharedValue struct {
	value  rdd.SharedValue
	memory *memory.Task
}

// NewWorker returns a worker that talks to its executor over in and out.
func NewWorker(in io.Reader, out io.Writer) *Worker {
	return &Worker{in: bufio.NewReader(in), out: bufio.NewWriterSize(out, 64<<10), rebuilt: map[int]*rebuilt{}}
}

// Serve runs tasks until the executor closes the pipe.
func (w *Worker) Serve(start Start) error {
	for w.broken == nil {
		if request := w.receive(nil); w.broken == nil {
			w.enter(request.a)
			w.serveTask(request.b, request.body, start)
		}
	}
	if errors.Is(w.broken, io.EOF) {
		return nil
	}
	return w.broken
}

// serveTask computes the partitions of one of Spark's tasks, up to the first that fails.
func (w *Worker) serveTask(number int, encoded []byte, start Start) {
	spec, err := unpack[taskSpec](encoded)
	if err != nil {
		w.broken = err
		return
	}
	for partition, to := spec.Grouping.of(number); partition < to && err == nil; partition++ {
		t := &task{worker: w, spec: spec, partition: partition, rebuilt: w.rebuilt[spec.Blueprint]}
		err = rdd.Guard(func() (err error) {
			if t.rebuilt == nil {
				if t.rebuilt, err = w.rebuild(spec.Blueprint, start); err != nil {
					return err
				}
			}
			return t.run()
		})
		t.finish(err)
	}
	if err != nil && spec.Role != givesResult {
		w.send(tagFailure, 0, 0, encodeFailure(err))
	} else {
		w.send(tagDone, 0, 0)
	}
}

// enter lets go of what was kept for another scan.
func (w *Worker) enter(scan int) {
	if scan == w.scan {
		return
	}
	for _, shared := range w.shared {
		shared.memory.End()
	}
	w.scan, w.shared, w.encoders = scan, map[int]sharedValue{}, map[*rdd.Dataset]*column.Encoder{}
	if len(w.rebuilt) >= keptBlueprints {
		clear(w.rebuilt)
	}
}

func (w *Worker) send(tag byte, a, b int, parts ...[]byte) {
	if w.broken == nil {
		w.broken = writeMessage(w.out, tag, a, b, parts...)
	}
}

// receive waits for the executor, which first gets all that has been sent.
func (w *Worker) receive(buffer []byte) (m message) {
	if w.broken == nil {
		w.broken = w.out.Flush()
	}
	if w.broken == nil {
		m, w.broken = readMessage(w.in, buffer)
	}
	return m
}

func (w *Worker) fetch(record int) []byte {
	w.send(tagGetRecord, record, 0)
	return w.receive(nil).body
}

func (w *Worker) rebuild(id int, start Start) (*rebuilt, error) {
	b, err := unpack[blueprint](w.fetch(id))
	if err == nil && w.host.Replica == nil {
		w.host, err = start(b.Root, w.fetch)
	}
	if err != nil {
		return nil, err
	}
	w.replay = &replay{earlier: b.Earlier, values: w.host.Replica}
	root, err := w.host.Replica.Rebuild(b.Root, w.fetch)
	if w.replay.captured != nil {
		root = w.replay.captured
	} else if err != nil {
		return nil, err
	}
	mismatch := errors.New("internal error: a worker rebuilt a lineage that differs from the shell's")
	if root == nil {
		return nil, mismatch
	}
	l := lineageOf(root)
	sameDatasets := slices.EqualFunc(l.datasets, b.Datasets, func(d *rdd.Dataset, s stepShape) bool { return d.Partitions == s.Partitions })
	sameShuffles := slices.EqualFunc(l.shuffles, b.Shuffles, func(d *rdd.Shuffle, s stepShape) bool { return d.Partitions == s.Partitions })
	if !sameDatasets || !sameShuffles {
		return nil, mismatch
	}
	r := &rebuilt{translator{values: w.host.Replica, lineage: l}, map[int]*rdd.Dataset{}, map[int]*rdd.Shuffle{}}
	for i, d := range l.datasets {
		d.ID, r.datasets[b.Datasets[i].ID] = b.Datasets[i].ID, d
		if d.Source != nil {
			if err := d.Source.Prepare(context.Background()); err != nil {
				return nil, err
			}
		}
	}
	for i, s := range l.shuffles {
		s.ID, r.shuffles[b.Shuffles[i].ID] = b.Shuffles[i].ID, s
	}
	w.rebuilt[id] = r
	return r, nil
}

// Begin implements rdd.Backend.
func (w *Worker) Begin(context.Context, string) rdd.Job { return w.replay }

// Persisted does nothing: each task is told which datasets Spark keeps.
func (w *Worker) Persisted(*rdd.Dataset) {}

// HasRoom is true, since a replayed action holds only what the shell had room for.
func (w *Worker) HasRoom(int64) bool { return true }

// replay is an action's job on a worker. It gives the action's earlier scans the results that they had.
type replay struct {
	earlier  []scanResult
	values   Values
	captured *rdd.Dataset
}

func (r *replay) Scan(d *rdd.Dataset, _ []int, need column.Mask, sink rdd.Sink) error {
	if len(r.earlier) == 0 {
		if r.captured == nil {
			r.captured = d
		}
		return errCaptured
	}
	result, t := r.earlier[0], translator{values: r.values}
	r.earlier = r.earlier[1:]
	for _, partition := range slices.Sorted(maps.Keys(result)) {
		if err := sink(partition, t.reader(result[partition], d.Type, need)); errors.Is(err, rdd.ErrEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) End(rdd.Remarks, error) {}
