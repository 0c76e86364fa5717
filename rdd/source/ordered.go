package source

import (
	"io"
	"os"
	"sync"
)

// slotSize is the unit in which a part's bytes wait for their turn.
const slotSize = 256 << 10

// orderedFile joins parts that are written at once into one file, in order.
// The earliest unfinished part, the head, writes straight through. The others
// never block: they wait in the slots of one overflow file, which are reused.
type orderedFile struct {
	file    *os.File
	dir     string
	buffers sync.Pool

	mu       sync.Mutex
	head     int
	finished []*orderedPart // by partition: those that closed before their turn
	overflow *os.File       // made when first needed
	slots    int64
	free     []int64
}

func newOrderedFile(file *os.File, dir string, partitions int) *orderedFile {
	return &orderedFile{file: file, dir: dir, finished: make([]*orderedPart, partitions)}
}

func (f *orderedFile) close() error {
	if f.overflow != nil {
		_ = f.overflow.Close() // its bytes are no longer wanted
	}
	return f.file.Close()
}

type orderedPart struct {
	*orderedFile
	partition int
	buffer    []byte
	waiting   []segment
}

// segment is the first length bytes of an overflow slot.
type segment struct {
	slot   int64
	length int
}

func (f *orderedFile) part(partition int) io.WriteCloser {
	return &orderedPart{orderedFile: f, partition: partition, buffer: pooled[[slotSize]byte](&f.buffers)[:0]}
}

func (p *orderedPart) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := copy(p.buffer[len(p.buffer):slotSize], rest)
		if p.buffer, rest = p.buffer[:len(p.buffer)+n], rest[n:]; len(p.buffer) == slotSize {
			if err := p.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

// flush empties the buffer: into the file if it is the part's turn, or else into a slot.
func (p *orderedPart) flush() error {
	data := p.buffer
	if p.buffer = p.buffer[:0]; len(data) == 0 {
		return nil
	}
	slot, isHead, err := p.slotUnlessHead(p.partition)
	switch {
	case err != nil:
	case !isHead:
		p.waiting = append(p.waiting, segment{slot, len(data)})
		_, err = p.overflow.WriteAt(data, slot*slotSize)
	default:
		if err = p.drain(); err == nil {
			_, err = p.file.Write(data)
		}
	}
	return err
}

func (f *orderedFile) slotUnlessHead(partition int) (slot int64, isHead bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.head == partition {
		return 0, true, nil
	}
	if f.overflow == nil {
		if f.overflow, err = createUnnamed(f.dir); err != nil {
			return 0, false, err
		}
	}
	if last := len(f.free) - 1; last >= 0 {
		slot, f.free = f.free[last], f.free[:last]
		return slot, false, nil
	}
	f.slots++
	return f.slots - 1, false, nil
}

// drain moves what the part, whose turn it is, left waiting into the file.
func (p *orderedPart) drain() error {
	if len(p.waiting) == 0 {
		return nil
	}
	buffer := pooled[[slotSize]byte](&p.buffers)
	defer p.buffers.Put(buffer)
	for _, s := range p.waiting {
		if _, err := p.overflow.ReadAt(buffer[:s.length], s.slot*slotSize); err != nil {
			return err
		}
		p.mu.Lock()
		p.free = append(p.free, s.slot)
		p.mu.Unlock()
		if _, err := p.file.Write(buffer[:s.length]); err != nil {
			return err
		}
	}
	p.waiting = nil
	return nil
}

// Close, on the head, also writes out the finished parts that follow it.
func (p *orderedPart) Close() error {
	err := p.flush()
	p.buffers.Put((*[slotSize]byte)(p.buffer[:slotSize]))
	p.buffer = nil
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.finished[p.partition] = p; p.head != p.partition {
		return nil
	}
	for ; p.head < len(p.finished) && p.finished[p.head] != nil; p.head++ {
		next := p.finished[p.head]
		p.mu.Unlock()
		err := next.drain()
		if p.mu.Lock(); err != nil {
			return err
		}
	}
	return nil
}
