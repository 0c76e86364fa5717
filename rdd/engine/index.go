package engine

import (
	"errors"
	"slices"
	"weak"

	"github.com/gospark/gospark/cache"
	"github.com/gospark/gospark/rdd"
)

// shuffleOutput is the index of a shuffle's blocks. Its size, and the time to fetch from it,
// follow the number of pieces written, and not the map tasks times the partitions.
type shuffleOutput struct {
	shuffle weak.Pointer[rdd.Shuffle]
	// destinations has the partition of each frame, for each map task that has run.
	destinations [][]int32
	// Partition p is pieces[starts[p]:starts[p+1]]. Both are nil from a write until the next fetch.
	starts []int
	pieces []piece
}

// piece is one frame of one map task's block.
type piece struct{ mapTask, frame int32 }

func (e *Engine) register(s *rdd.Shuffle, mapTask int, destinations []int32) {
	e.mu.Lock()
	defer e.mu.Unlock()
	output := e.outputs[s.ID]
	if output == nil {
		output = &shuffleOutput{shuffle: weak.Make(s), destinations: make([][]int32, s.Parent.Partitions)}
		e.outputs[s.ID] = output
	}
	output.destinations[mapTask], output.starts, output.pieces = destinations, nil, nil
}

// piecesOf lists the pieces of one partition, in the order of the map tasks and then of their frames.
func (e *Engine) piecesOf(s *rdd.Shuffle, partition int) ([]piece, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	unwritten := func(mapTask int) error {
		return &cache.LostError{ID: outputBlock(s, mapTask), Cause: errors.New("it has not been written")}
	}
	output := e.outputs[s.ID]
	if output == nil {
		return nil, unwritten(0)
	}
	if output.starts == nil {
		if mapTask := slices.IndexFunc(output.destinations, func(d []int32) bool { return d == nil }); mapTask >= 0 {
			return nil, unwritten(mapTask)
		}
		output.sortByPartition(s.Partitions)
	}
	return output.pieces[output.starts[partition]:output.starts[partition+1]], nil
}

func (o *shuffleOutput) sortByPartition(partitions int) {
	o.starts = make([]int, partitions+1)
	for _, destinations := range o.destinations {
		for _, partition := range destinations {
			o.starts[partition+1]++
		}
	}
	for partition := range partitions {
		o.starts[partition+1] += o.starts[partition]
	}
	o.pieces = make([]piece, o.starts[partitions])
	next := slices.Clone(o.starts)
	for mapTask, destinations := range o.destinations {
		for frame, partition := range destinations {
			o.pieces[next[partition]] = piece{int32(mapTask), int32(frame)}
			next[partition]++
		}
	}
}
