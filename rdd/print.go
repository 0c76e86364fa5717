package rdd

import (
	"bytes"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/format/table"
)

// printedAhead bounds, for each core, the partitions whose text may wait for an earlier one.
const printedAhead = 8

// Print passes write the records, described by t, as whole lines and in order. Tasks encode their own partitions.
func (d *Dataset) Print(call Action, t *column.Type, format table.Format, write func(lines []byte) error) error {
	_, err := run(d, call, func(a *action) (_ struct{}, err error) {
		p := &printer{action: a, write: write}
		err = write(table.NewEncoder(format, t).Header())
		all, together := AllPartitions(d.Partitions), printedAhead*runtime.GOMAXPROCS(0)
		for err == nil && int(p.head.Load()) < len(all) {
			left := all[p.head.Load():]
			p.finished = map[int64]*printedPart{}
			a.results.Store(0)
			err = a.job.Scan(d, left[:min(together, len(left))], column.All(d.Type), func(partition int, read func(column.Emit) error) error {
				part := &printedPart{printer: p, partition: int64(partition)}
				if err := read(inLightPieces(d.Type, writeRows(format, t, part))); err != nil {
					return err
				}
				return part.finish()
			})
			if _, full := errors.AsType[*TooLargeError](err); full && together > 1 {
				together, err = 1, nil // then no text waits
			}
		}
		return struct{}{}, err
	})
	return err
}

// printer puts partitions' text in order. The earliest unfinished one, the head, writes straight through.
type printer struct {
	action *action
	write  func([]byte) error
	head   atomic.Int64
	// sent counts what has been written of the head, which a second attempt at it must not repeat.
	sent int

	mu       sync.Mutex
	finished map[int64]*printedPart // before their turn
}

// printedPart is one attempt at a partition.
type printedPart struct {
	*printer
	partition int64
	waiting   [][]byte
	offset    int // of the first byte that has not been passed on
}

func (p *printedPart) Write(lines []byte) (int, error) {
	if p.head.Load() != p.partition {
		p.waiting = append(p.waiting, bytes.Clone(lines))
		return len(lines), p.action.grow(int64(len(lines)))
	}
	if err := p.drain(); err != nil {
		return 0, err
	}
	return len(lines), p.send(lines)
}

func (p *printedPart) drain() error {
	for _, lines := range p.waiting {
		if err := p.send(lines); err != nil {
			return err
		}
	}
	p.waiting = nil
	return nil
}

func (p *printedPart) send(lines []byte) error {
	p.offset += len(lines)
	fresh := p.offset - p.sent
	if fresh <= 0 {
		return nil
	}
	p.sent = p.offset
	return p.write(lines[len(lines)-fresh:])
}

// finish, on the head, also writes out the finished parts that follow it.
func (p *printedPart) finish() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finished[p.partition] = p
	for head := p.head.Load(); p.finished[head] != nil; head = p.head.Add(1) {
		if err := p.finished[head].drain(); err != nil {
			return err
		}
		p.sent = 0
	}
	return nil
}
