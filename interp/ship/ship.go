// Package ship lets a cluster's workers rebuild the datasets of a session.
//
// Operators are closures, and cannot travel. So the Shipper records how each dataset was made,
// and a worker's Replica makes it again. The replica checks the session's entries without running
// them, which gives it the same code and types, under the same numbers (see catalog). A recipe is
// then one call of the API, with its arguments and the variables that its functions could read at
// that moment. Each record is written once, and names the others that it needs.
package ship

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"time"

	"github.com/gospark/gospark/interp/check"
	"github.com/gospark/gospark/interp/eval"
	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/memory"
	"github.com/gospark/gospark/rdd"
	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
	"github.com/gospark/gospark/rdd/spark"
)

// Session is what this package needs of a session, in the shell or on a worker.
type Session struct {
	Machine *eval.Machine
	Context *rdd.Context
	// DatasetOf returns the dataset that a handle refers to, or nil for the context's. RefTo is its reverse.
	DatasetOf func(ref column.Shared) *rdd.Dataset
	RefTo     func(d *rdd.Dataset) column.Shared
}

// datasetsIn returns the datasets among the results of a call.
func (s *Session) datasetsIn(results []reflect.Value) (datasets []*rdd.Dataset) {
	for _, result := range results {
		switch handles := result.Interface().(type) {
		case value.Handle:
			datasets = append(datasets, s.DatasetOf(handles.Ref))
		case []value.Handle:
			for _, handle := range handles {
				datasets = append(datasets, s.DatasetOf(handle.Ref))
			}
		}
	}
	return datasets
}

// Settings are those of a worker's session.
type Settings struct {
	Memory    memory.Config
	Interpret bool
}

type settingsRecord struct {
	Settings
	Strict      bool
	Now         time.Time
	Local, Zone string // Zone is empty for the local one, and for UTC
	UTC         bool
}

// rootRecord names the dataset or the action of a scan.
type rootRecord struct {
	Settings, LastEvent int
	Recipe, Index       int // Index is that of the dataset among the call's, or actionIndex
	// Layouts gives the record of the files that each source's recipe stands for.
	Layouts map[int]int
	// Generation changes when the layout of some source does.
	Generation int
}

const actionIndex = -1

// eventRecord is one change to the session's names or code.
type eventRecord struct {
	Previous int // 0 for the first
	Kind     eventKind
	Source   check.Source
	Name     string
	Type     string
	Kept     []int // the entry's results that got a name
}

type eventKind uint8

const (
	declared eventKind = iota
	undefined
	checked
	succeeded
	failed
)

// recipeRecord is one call of the API.
type recipeRecord struct {
	// Receiver and Name are empty for the dataset that the session binds to "lines".
	Receiver, Name string
	Call           check.Call
	Entry          int // during which the call was made
	// Encoded holds the call's types, its arguments, and the variables that they can read.
	Encoded []byte
	// Hadoop is set for a source that Spark's own file systems read.
	Hadoop *spark.HadoopText
	// Bytes is the estimated size of a source when it was defined, on which later steps' plans depend.
	Bytes int64
}

// How a handle is written.
const (
	unsetHandle = iota
	contextHandle
	datasetHandle
	broadcastHandle
	accumulatorHandle
)

// effects is what a task's functions did beside returning.
type effects struct {
	Stdout, Stderr []byte
	Added          map[int][]function.Contribution // by accumulator
}

// pack encodes one of this package's own plain structs, which cannot fail.
func pack[T any](record T) []byte {
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(record); err != nil {
		panic(err)
	}
	return buffer.Bytes()
}

func unpack[T any](data []byte) (record T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&record)
	return record, err
}
