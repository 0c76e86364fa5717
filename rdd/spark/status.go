package spark

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
)

// Executor is the storage of one of Spark's executors.
type Executor struct {
	ID, Host string
	// Size is the memory that storage may use, and Used includes broadcasts.
	Size, Used int64
	Blocks     int
	DiskBytes  int64
}

// Status is what the cluster holds.
type Status struct {
	Executors []Executor

	slots    int
	blocks   map[int]map[int]cache.BlockStats // by dataset and partition, replicas added up
	hits     map[int]int
	shuffles map[int]bool // those that are complete
}

// Status asks Spark what its executors hold. It waits for any running scan.
func (c *Cluster) Status(ctx context.Context) (Status, error) {
	status := Status{blocks: map[int]map[int]cache.BlockStats{}, hits: map[int]int{}, shuffles: map[int]bool{}}
	c.mu.Lock()
	c.collectGarbage()
	for id, n := range c.nodes {
		status.hits[id] = n.hits
	}
	c.mu.Unlock()
	reply, err := c.ask(ctx, tagStatus, c.newID(), "")
	if err == nil {
		err = status.parse(string(reply.body))
	}
	if err != nil {
		return Status{}, err
	}
	c.known.Store(&status)
	return status, nil
}

// Known is Status, as of the last time that it was asked for or changed. It is empty if the driver has ended.
func (c *Cluster) Known() Status {
	if known := c.known.Load(); known != nil {
		return *known
	}
	status, _ := c.Status(context.Background()) // the next job reports the error
	return status
}

func (s *Status) parse(text string) (err error) {
	for line := range strings.Lines(text) {
		var id int
		switch kind, rest, _ := strings.Cut(line, " "); kind {
		case "slots":
			_, err = fmt.Sscan(rest, &s.slots)
		case "executor":
			var e Executor
			_, err = fmt.Sscan(rest, &e.ID, &e.Host, &e.Size, &e.Used)
			s.Executors = append(s.Executors, e)
		case "block":
			var b cache.BlockStats
			_, err = fmt.Sscan(rest, &id, &b.Partition, &b.MemoryBytes, &b.DiskBytes)
			s.addBlock(id, b)
		case "shuffle":
			_, err = fmt.Sscan(rest, &id)
			s.shuffles[id] = true
		}
		if err != nil {
			return fmt.Errorf("the status of the cluster has the line %q: %w", line, err)
		}
	}
	slices.SortFunc(s.Executors, func(a, b Executor) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	return nil
}

func (s *Status) addBlock(dataset int, b cache.BlockStats) {
	holder := &s.Executors[len(s.Executors)-1]
	holder.Blocks++
	holder.DiskBytes += b.DiskBytes
	if s.blocks[dataset] == nil {
		s.blocks[dataset] = map[int]cache.BlockStats{}
	}
	replicas := s.blocks[dataset][b.Partition]
	b.MemoryBytes += replicas.MemoryBytes
	b.DiskBytes += replicas.DiskBytes
	b.InMemory, b.OnDisk = b.MemoryBytes > 0, b.DiskBytes > 0
	s.blocks[dataset][b.Partition] = b
}

// Stats describes a dataset's blocks. Their sizes include replicas; Spark does not count evictions.
func (s Status) Stats(dataset int) (stats cache.DatasetStats) {
	stats.Hits = s.hits[dataset]
	for _, partition := range slices.Sorted(maps.Keys(s.blocks[dataset])) {
		b := s.blocks[dataset][partition]
		stats.MemoryBytes += b.MemoryBytes
		stats.DiskBytes += b.DiskBytes
		stats.Blocks = append(stats.Blocks, b)
	}
	return stats
}

// Has is cache.Store's Has, for the cluster. A shuffle's output counts only when it is complete.
func (s Status) Has(id cache.BlockID) bool {
	_, stored := s.blocks[id.Dataset][id.Partition]
	return stored || s.shuffles[id.Dataset]
}

// storage adds up the executors' storage as one pool.
func (s Status) storage() memory.Pool {
	var size, used int64
	for _, e := range s.Executors {
		size, used = size+e.Size, used+e.Used
	}
	return memory.Pool{Name: "storage", Size: size, Initial: size, Limit: size, Used: used, Peak: used, JobPeak: used}
}

// Drop throws away cached partitions of d, or all of them if none is listed, and returns how many there were.
func (c *Cluster) Drop(ctx context.Context, d *rdd.Dataset, partitions []int) (dropped int, err error) {
	status, err := c.Status(ctx)
	for partition := range status.blocks[d.ID] {
		if len(partitions) == 0 || slices.Contains(partitions, partition) {
			c.bridge.send(tagDrop, d.ID, partition, nil)
			dropped++
		}
	}
	c.known.Store(nil)
	return dropped, err
}

// DropShuffle throws away all the output of a complete shuffle, and returns the number of its map tasks.
func (c *Cluster) DropShuffle(ctx context.Context, s *rdd.Shuffle) (dropped int, err error) {
	status, err := c.Status(ctx)
	if !status.shuffles[s.ID] {
		return 0, err
	}
	c.bridge.send(tagDrop, s.ID, 0, nil)
	c.known.Store(nil)
	return s.Parent.Partitions, nil
}
