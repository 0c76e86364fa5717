package spark

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/engine"
	"github.com/gospark/gospark/rdd/function"
)

// Cluster is an rdd.Backend on Apache Spark. It is safe for concurrent use, and runs one scan at a time.
type Cluster struct {
	// Finished, if set, is told of each job as it ends.
	Finished func(*engine.Report)
	// Version is Spark's, and Log the file that gets its log.
	Version, Log string

	bridge   *bridge
	scratch  string
	shipper  Shipper
	driver   *memory.Manager
	turn     chan struct{} // holds a token while someone reads the bridge's replies
	progress atomic.Pointer[progress]
	known    atomic.Pointer[Status] // nil when the shell may have changed it
	// lastID numbers scans, and the nodes and records that are this package's own, from -1 down.
	lastID atomic.Int64
	jobs   atomic.Int64

	// Cleanups queue here what nothing can reach, so that they never wait for the bridge.
	garbage struct {
		sync.Mutex
		nodes, records []int
	}

	mu       sync.Mutex
	nodes    map[int]*node // by the ID of their dataset or shuffle
	uploaded map[int]bool  // records
}

// node is what the shell remembers of an RDD of the bridge's. It keeps no dataset alive.
type node struct {
	name         string
	grouping     grouping
	functions    []*function.Info
	sources      map[int]bool // in its whole lineage
	level        cache.Level
	hits         int
	checkpointed bool
}

// Connect starts a Spark driver on the cluster. The memory manager is the shell's own, which
// bounds what actions may return. Close must follow.
func Connect(config Config, shipper Shipper, driver *memory.Manager) (*Cluster, error) {
	b, version, err := startBridge(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{
		Version: version, Log: b.log, bridge: b, scratch: config.Scratch, shipper: shipper, driver: driver, turn: make(chan struct{}, 1),
		nodes: map[int]*node{}, uploaded: map[int]bool{},
	}, nil
}

// Close stops the driver, and with it the executors and their workers.
func (c *Cluster) Close() { c.bridge.stop() }

// HasRoom implements rdd.Backend.
func (c *Cluster) HasRoom(n int64) bool { return c.driver.HasRoom(n) }

// Persisted implements rdd.Backend. Spark has no priorities.
func (c *Cluster) Persisted(d *rdd.Dataset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.nodes[d.ID]; n != nil {
		c.store(d, n)
		c.known.Store(nil)
	}
}

// store tells Spark how to keep d's node. The lock is held.
func (c *Cluster) store(d *rdd.Dataset, n *node) {
	n.level = d.Policy().Level
	level := [...]string{
		cache.None: "NONE", cache.MemoryOnly: "MEMORY_ONLY", cache.MemoryOnlySer: "MEMORY_ONLY_SER",
		cache.MemoryAndDisk: "MEMORY_AND_DISK", cache.MemoryAndDiskSer: "MEMORY_AND_DISK_SER", cache.DiskOnly: "DISK_ONLY",
		cache.OffHeap: "OFF_HEAP", cache.MemoryOnly2: "MEMORY_ONLY_2", cache.MemoryAndDisk2: "MEMORY_AND_DISK_2",
	}[n.level]
	if n.level == cache.None && d.WantsCheckpoint() {
		level = "DISK_ONLY_2"
	}
	c.bridge.send(tagPersist, d.ID, 0, []byte(level))
	if dir := d.CheckpointDir(); d.WantsCheckpoint() && dir != "" && !n.checkpointed {
		n.checkpointed = true
		c.bridge.send(tagCheckpoint, d.ID, 0, []byte(dir))
	}
}

// Invalidate throws away all that was computed from a source whose files have changed.
func (c *Cluster) Invalidate(source *rdd.Dataset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, n := range c.nodes {
		if n.sources[source.ID] {
			c.freeNode(id)
		}
	}
}

func (c *Cluster) freeNode(id int) {
	if c.nodes[id] != nil {
		delete(c.nodes, id)
		c.known.Store(nil)
		c.bridge.send(tagFreeNode, id, 0, nil)
	}
}

// releaseWith frees a node or a record once nothing can reach the object. It holds the cluster
// weakly, since the cluster's callbacks may well reach the object.
func releaseWith[T any](c *Cluster, object *T, id int) {
	_, isRecord := any(object).(*Record)
	runtime.AddCleanup(object, func(owner weak.Pointer[Cluster]) {
		if c := owner.Value(); c != nil {
			c.garbage.Lock()
			defer c.garbage.Unlock()
			if isRecord {
				c.garbage.records = append(c.garbage.records, id)
			} else {
				c.garbage.nodes = append(c.garbage.nodes, id)
			}
		}
	}, weak.Make(c))
}

// collectGarbage tells the bridge of what has become unreachable. The lock is held.
func (c *Cluster) collectGarbage() {
	c.garbage.Lock()
	nodes, records := c.garbage.nodes, c.garbage.records
	c.garbage.nodes, c.garbage.records = nil, nil
	c.garbage.Unlock()
	for _, id := range nodes {
		c.freeNode(id)
	}
	for _, id := range records {
		delete(c.uploaded, id)
		c.bridge.send(tagFreeRecord, id, 0, nil)
	}
}

func (c *Cluster) newID() int { return int(c.lastID.Add(-1)) }

// takeTurn waits until the caller may read the bridge's replies.
func (c *Cluster) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case c.turn <- struct{}{}:
		return func() { <-c.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// nextReply waits for the bridge. The caller has the turn.
func (c *Cluster) nextReply(ctx context.Context) (message, error) {
	select {
	case reply, ok := <-c.bridge.replies:
		if !ok {
			return message{}, c.bridge.ended()
		}
		return reply, nil
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	}
}

// ask sends a request and waits for its answer, after any running scan.
func (c *Cluster) ask(ctx context.Context, tag byte, id int, text string) (message, error) {
	release, err := c.takeTurn(ctx)
	if err != nil {
		return message{}, err
	}
	defer release()
	c.bridge.send(tag, id, 0, []byte(text))
	for {
		switch reply, err := c.nextReply(ctx); {
		case err != nil || reply.tag == tag && reply.a == id:
			return reply, err
		case reply.tag == tagRefused && reply.a == id:
			return reply, errors.New(string(reply.body))
		}
	}
}
