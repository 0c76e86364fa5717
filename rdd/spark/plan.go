package spark

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/function"
)

// planner defines the nodes that one scan needs. It works under the cluster's lock.
type planner struct {
	*Cluster
	blueprint int
	records   []int
	// slots counts the cluster's cores, and inputBytes the lineage's files.
	slots      int
	inputBytes int64
}

// plan defines what is missing of the lineage, and then the result's node.
func (s *scanRun) plan(blueprint *Record, slots int) (*node, error) {
	c, l := s.cluster, s.lineage
	c.mu.Lock()
	defer c.mu.Unlock()
	c.collectGarbage()
	p := planner{Cluster: c, blueprint: blueprint.ID, slots: max(slots, 1)}
	for _, d := range l.datasets {
		if d.Source != nil {
			p.inputBytes += d.Source.Size()
		}
	}
	if err := p.upload(blueprint); err != nil {
		return nil, err
	}
	for _, d := range l.datasets {
		for _, shuffle := range shufflesOf(d) {
			if id := shuffle.ID; c.nodes[id] == nil {
				c.nodes[id] = p.define(id, shuffle.Operation, shuffle.Parent, shuffle, taskSpec{Role: writesShuffle, ID: id}, true)
				releaseWith(c, shuffle, id)
			}
		}
		if !d.IsKept() {
			continue
		}
		if c.nodes[d.ID] == nil {
			c.nodes[d.ID] = p.define(d.ID, d.Operation, d, nil, taskSpec{Role: storesDataset, ID: d.ID}, false)
			releaseWith(c, d, d.ID)
		}
		c.store(d, c.nodes[d.ID])
	}
	root := l.datasets[len(l.datasets)-1]
	// A task's result travels in one piece, so only an action's own summaries are gathered into fewer.
	summaries := root.Internal && len(s.partitions) == root.Partitions
	return p.define(s.id, s.report.Action, root, nil, taskSpec{Role: givesResult, ID: root.ID}, summaries), nil
}

// taskBytes is the input for which a task is worth what Spark spends on it.
const taskBytes = 256 * memory.MiB

// perTask returns how many partitions of a lineage on files to give each task. Two tasks are left for each core.
func (p *planner) perTask(partitions int) int {
	if p.inputBytes == 0 {
		return 1
	}
	return max(1, min(partitions/(2*p.slots), int(taskBytes*int64(partitions)/p.inputBytes)))
}

// upload lists a record and all that it needs, and gives the bridge those that it lacks.
func (p *planner) upload(root *Record) error {
	seen := map[*Record]bool{root: true}
	for pending := []*Record{root}; len(pending) > 0; {
		r := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if len(r.Bytes) >= math.MaxInt32 {
			return fmt.Errorf("a value of %s is too large to send to a cluster: save it to a file and read that", memory.FormatSize(int64(len(r.Bytes))))
		}
		p.records = append(p.records, r.ID)
		if !p.uploaded[r.ID] {
			p.uploaded[r.ID] = true
			p.bridge.send(tagPutRecord, r.ID, 0, r.Bytes)
			releaseWith(p.Cluster, r, r.ID)
		}
		for _, needed := range r.Needs {
			if !seen[needed] {
				seen[needed] = true
				pending = append(pending, needed)
			}
		}
	}
	return nil
}

// define sends a node that computes the partitions of last, and writes them to a shuffle if there is one.
// The body is its name, its taskSpec, its records, its input nodes, the partitions of each input
// that each task reads, and the number of partitions that it shuffles to.
func (p *planner) define(id int, name string, last *rdd.Dataset, shuffle *rdd.Shuffle, spec taskSpec, mayGroup bool) *node {
	n := &node{name: name, sources: map[int]bool{}}
	s := stretch{last: last, ownsLast: spec.Role == storesDataset, steps: map[*rdd.Dataset]bool{}, inputs: map[int][][]int{}}
	for partition := range last.Partitions {
		s.follow(partition)
	}
	shuffled := 0
	if shuffle != nil {
		shuffled = shuffle.Partitions
		n.note(shuffle.Functions)
		for _, earlier := range shufflesBefore(shuffle) {
			s.input(earlier.ID)
		}
	}
	for step := range s.steps {
		n.note(step.Functions)
		if step.Source != nil {
			n.sources[step.ID] = true
		}
	}
	// The blocks that a task reads should all be in one place.
	if n.grouping = (grouping{last.Partitions, 1}); mayGroup && !s.placed {
		n.grouping.PerTask = p.perTask(last.Partitions)
	}
	spec.Grouping = n.grouping
	spec.Blueprint, spec.Inputs = p.blueprint, slices.Sorted(maps.Keys(s.inputs))
	message := body{}.bytes([]byte(name)).bytes(pack(spec)).numbers(p.records).numbers(spec.Inputs)
	for _, input := range spec.Inputs {
		maps.Copy(n.sources, p.nodes[input].sources)
		for task := range n.grouping.tasks() {
			from, to := n.grouping.of(task)
			message = message.numbers(slices.Concat(s.inputs[input][from:to]...))
		}
	}
	p.bridge.send(tagDefine, id, n.grouping.tasks(), message.number(shuffled))
	return n
}

func (n *node) note(functions []function.Func) {
	for _, f := range functions {
		n.functions = append(n.functions, f.Info())
	}
}

// stretch is the narrow steps that end in last, back to shuffles and stored datasets.
type stretch struct {
	last     *rdd.Dataset
	ownsLast bool // compute it even though it is stored
	placed   bool // it reads blocks or files that lie on certain executors
	steps    map[*rdd.Dataset]bool
	inputs   map[int][][]int // by node and then by partition of last: the node's partitions that it reads
}

func (s *stretch) input(id int) [][]int {
	if s.inputs[id] == nil {
		s.inputs[id] = make([][]int, s.last.Partitions)
	}
	return s.inputs[id]
}

// follow finds what one partition of last reads.
func (s *stretch) follow(partition int) {
	type part struct {
		d     *rdd.Dataset
		index int
	}
	seen := map[part]bool{}
	for pending := []part{{s.last, partition}}; len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if at.d.IsKept() && (at.d != s.last || !s.ownsLast) {
			s.placed = true
			reads := s.input(at.d.ID)
			reads[partition] = append(reads[partition], at.index)
			continue
		}
		s.steps[at.d] = true
		if text, ok := at.d.Source.(*HadoopText); ok && at.index < text.Splits {
			s.placed = true
			reads := s.input(text.Node)
			reads[partition] = append(reads[partition], at.index)
		}
		for _, shuffle := range shufflesOf(at.d) {
			// A step may fetch any partition, but the one of its own number tells where it runs best.
			if reads := s.input(shuffle.ID); at.index < shuffle.Partitions {
				reads[partition] = append(reads[partition], at.index)
			}
		}
		for _, dep := range at.d.Dependencies {
			if dep.Shuffle != nil {
				continue
			}
			for read := dep.Reads(rdd.Only(at.index)); read.From < read.To; read.From++ {
				if parent := (part{dep.Parent, read.From}); !seen[parent] {
					seen[parent] = true
					pending = append(pending, parent)
				}
			}
		}
	}
}
