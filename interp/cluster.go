package interp

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/interp/ship"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/source"
	"github.com/gospark/gospark/rdd/spark"
)

// ClusterOptions make a session run its jobs on Apache Spark.
type ClusterOptions struct {
	Master string
	// Conf holds Spark's settings, as KEY=VALUE.
	Conf []string
	// WorkerMemory is the budget of each worker process; 0 means 1 GiB.
	WorkerMemory int64
}

// ClusterMemory describes a cluster and its executors.
type ClusterMemory struct {
	Master, Version, Log string
	Executors            []spark.Executor
}

// cluster is the backend of a session on Spark. The session's engine runs nothing then, but still
// plans, and knows which datasets are persisted.
type cluster struct {
	*spark.Cluster
	shipper *ship.Shipper
	engine  *engine.Engine
}

func (c *cluster) Persisted(d *rdd.Dataset) {
	c.engine.Persisted(d)
	c.Cluster.Persisted(d)
}

// connect moves a session that has defined nothing to a cluster.
func (s *Session) connect(options *ClusterOptions) error {
	scratch, err := s.context.ScratchDir()
	if err != nil {
		return err
	}
	budget := memory.NewConfig(cmp.Or(options.WorkerMemory, memory.GiB), 1)
	budget.Reserved = min(budget.Reserved, budget.Budget/2)
	shipper := ship.NewShipper(s.shipped(), ship.Settings{Memory: budget, Interpret: s.options.Interpret},
		cmp.Or(s.options.Stdout, io.Discard), cmp.Or(s.options.Stderr, io.Discard))
	connected, err := spark.Connect(spark.Config{Master: options.Master, Conf: options.Conf, Scratch: scratch}, shipper, s.engine.Memory())
	if err != nil {
		return err
	}
	connected.Finished = s.finished
	s.cluster = &cluster{connected, shipper, s.engine}
	s.context.Backend = s.cluster
	s.engine.Elsewhere = func(id cache.BlockID) bool { return connected.Known().Has(id) }
	return nil
}

func (s *Session) shipped() ship.Session {
	return ship.Session{
		Machine: s.machine, Context: s.context,
		DatasetOf: func(ref column.Shared) *rdd.Dataset { return ref.(*handle).dataset },
		RefTo:     func(d *rdd.Dataset) column.Shared { return &handle{d} },
	}
}

// textFile opens text files, through Spark's own file systems if the paths have a scheme.
func (s *Session) textFile(ctx context.Context, paths []string) (source.Source, error) {
	if s.cluster != nil && spark.HasScheme(paths...) {
		return s.cluster.TextFile(ctx, paths)
	}
	return s.opener.TextFile(paths...)
}

// checkPaths refuses, on a cluster, a source other than TextFile whose paths have a scheme.
func (c *call) checkPaths() error {
	if c.session.cluster != nil && c.name() != "TextFile" && spark.HasScheme(c.strings(len(c.args)-1)...) {
		return errors.New("only TextFile reads paths that have a scheme; put these files where every executor has them under one path")
	}
	return nil
}

// saveTo runs a save to the call's path, through Spark's own file systems if that has a scheme.
func (c *call) saveTo(save func(path string) error) error {
	if on := c.session.cluster; on != nil && spark.HasScheme(c.string(0)) {
		return on.Save(c.ctx, c.string(0), save)
	}
	return save(c.string(0))
}

// blocksOf describes the cached blocks of d, wherever they are.
func (s *Session) blocksOf(d *rdd.Dataset) cache.DatasetStats {
	if s.cluster != nil {
		return s.cluster.Known().Stats(d.ID)
	}
	return s.engine.Store().Stats(cache.Cached, d.ID)
}

// drop is Session.Drop, for a dataset that is persisted or else for its shuffles.
func (c *cluster) drop(ctx context.Context, d *rdd.Dataset, partitions []int) (blocks, mapOutputs int, err error) {
	if d.Policy().Level != cache.None {
		blocks, err = c.Drop(ctx, d, partitions)
		return blocks, 0, err
	}
	for _, shuffle := range d.OwnShuffles() {
		dropped, err := c.DropShuffle(ctx, shuffle)
		if mapOutputs += dropped; err != nil {
			return 0, mapOutputs, err
		}
	}
	return 0, mapOutputs, nil
}

// ServeWorker runs the tasks of one of Spark's executors, which talks to it over in and out, until
// that closes in. It takes over the process: its memory limit and its local time zone.
func ServeWorker(in io.Reader, out io.Writer, scratch string) error {
	var s *Session
	worker := spark.NewWorker(in, out)
	start := func(replica *ship.Replica, settings ship.Settings) (_ ship.WorkerSession, err error) {
		memory.LimitProcess(settings.Memory.Budget)
		settings.Memory.LocalDir = scratch
		s, err = newSession(Options{
			Memory: settings.Memory, Interpret: settings.Interpret, Stdout: &replica.Stdout, Stderr: &replica.Stderr,
			Show: func(Value, bool) error {
				return errors.New("on a cluster, a dataset's function cannot call Show: use fmt.Println")
			},
		})
		if err != nil {
			return ship.WorkerSession{}, err
		}
		s.context.Backend = worker
		crowded := func() bool { return !s.engine.HasRoom(settings.Memory.Budget / 4) }
		return ship.WorkerSession{Session: s.shipped(), Opener: s.opener, Crowded: crowded}, nil
	}
	err := worker.Serve(func(root int, fetch func(int) []byte) (spark.Host, error) {
		replica, err := ship.NewReplica(root, fetch, start)
		if err != nil {
			return spark.Host{}, err
		}
		return spark.Host{Replica: replica, Memory: s.engine.Memory(), Store: s.engine.Store()}, nil
	})
	if s != nil {
		err = errors.Join(err, s.Close())
	}
	return err
}
