package spark

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// A message is what crosses a pipe. The comments on its tags give a, b and the body.
type message struct {
	tag  byte
	a, b int
	body []byte
}

// From the shell to the bridge.
const (
	tagPutRecord  = 'B' // record; its bytes
	tagFreeRecord = 'b' // record
	tagDefine     = 'N' // node, tasks; see planner.define
	tagFreeNode   = 'n' // node
	tagPersist    = 'P' // node; Spark's name of the level
	tagCheckpoint = 'K' // node; directory
	tagRun        = 'R' // scan, node; tasks
	tagCancel     = 'C' // scan
	tagDrop       = 'D' // node, partition
)

// Requests from the shell. The bridge answers under the same tag and a, or with Refused and its reason.
const (
	tagStatus   = 'S' // answered with lines of text
	tagOpenText = 'H' // node; paths between NULs; answered with the number of splits and the size as text
	tagUpload   = 'U' // a local path and its target, with a NUL between
	tagRefused  = '!'
)

// From the bridge to the shell.
const (
	tagReady    = 'Y' // Spark's version
	tagFinished = 'F' // scan; Spark's error, if any
	tagPlatform = 'p' // scan; the platform of an executor that cannot run this binary
	tagWarning  = 'W' // text
)

// Between an executor and its worker. Output, End, Report and Failure also go on to the shell,
// where a is the scan and b the index of the task in it.
const (
	tagTask      = 'T' // scan, task; taskSpec
	tagGetRecord = 'G' // record; answered by Data
	tagOpen      = 'I' // stream, node; partition
	tagNext      = 'N' // stream; answered by Data or End
	tagData      = 'D'
	tagEnd       = 'Z'
	tagOutput    = 'O' // partition of a shuffle; parcel
	tagReport    = 'E' // taskReport of one partition
	tagDone      = 'Y' // the task has succeeded
	tagFailure   = 'X' // failure; the task has failed
)

const headerSize = 13

// writeMessage sends the parts, end to end, as one body.
func writeMessage(w io.Writer, tag byte, a, b int, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size >= math.MaxInt32 {
		return fmt.Errorf("%d bytes are more than Spark can carry in one piece", size)
	}
	_, err := w.Write(body{tag}.number(a).number(b).number(size))
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = w.Write(parts[i])
	}
	return err
}

// readMessage puts the body, 8-byte aligned, in buffer if it fits.
func readMessage(r io.Reader, buffer []byte) (message, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return message{}, err
	}
	size := numberAt(header[9:])
	if cap(buffer) < size {
		buffer = make([]byte, (size+15)&^7)
	}
	_, err := io.ReadFull(r, buffer[:size])
	return message{header[0], numberAt(header[1:]), numberAt(header[5:]), buffer[:size]}, err
}

// body builds what Message.java reads.
type body []byte

func (b body) number(n int) body      { return binary.BigEndian.AppendUint32(b, uint32(n)) }
func (b body) bytes(data []byte) body { return append(b.number(len(data)), data...) }

func (b body) numbers(list []int) body {
	b = slices.Grow(b, 4*len(list)).number(len(list))
	for _, n := range list {
		b = b.number(n)
	}
	return b
}

func numberAt(b []byte) int { return int(int32(binary.BigEndian.Uint32(b))) }

// pack encodes one of this package's own plain structs, which cannot fail.
func pack[T any](value T) []byte {
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(value); err != nil {
		panic(err)
	}
	return buffer.Bytes()
}

func unpack[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

// role says what a node does with its partitions.
type role uint8

const (
	writesShuffle role = iota
	storesDataset
	givesResult
)

// taskSpec tells a worker what a node computes.
type taskSpec struct {
	Blueprint int // a record
	Role      role
	ID        int // of the shuffle or the dataset
	Grouping  grouping
	Inputs    []int // the datasets to get from Spark rather than compute
}

// grouping says which partitions each of a node's tasks computes: PerTask consecutive ones.
type grouping struct{ Partitions, PerTask int }

func (g grouping) tasks() int { return (g.Partitions + g.PerTask - 1) / g.PerTask }

func (g grouping) of(task int) (from, to int) {
	return task * g.PerTask, min((task+1)*g.PerTask, g.Partitions)
}

// blueprint lets a worker rebuild the dataset of one scan.
type blueprint struct {
	Root int // the shipper's record
	// Earlier holds the results of the action's scans before this one.
	Earlier []scanResult
	// Datasets and Shuffles follow the order of the lineage.
	Datasets, Shuffles []stepShape
}

// scanResult holds each partition's parcels.
type scanResult map[int][][]byte

type stepShape struct{ ID, Partitions int }

// taskReport is what a worker has to say of one partition of one node.
type taskReport struct {
	Scan, ID, Partition                          int
	Role                                         role
	Rows, BytesRead, BytesShuffled, BytesSpilled int64
	Elapsed                                      time.Duration
	Opened                                       []int // the datasets that it got from Spark, once for each partition
	Tallies                                      []tally
	Effects                                      []byte
}
