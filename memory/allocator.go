package memory

import (
	"fmt"
	"math/bits"
	"sync"
	"unsafe"
	"weak"

	"golang.org/x/sys/unix"
)

// Buffers from minReusedSize up are reused. So are those of a power of two from minPooledSize, by a
// cheaper way, since the tables of a small job are nearly all that it allocates.
const (
	minReusedSize = int(64 * KiB)
	minPooledSize = int(KiB)
)

// Allocate returns n bytes that are 8-byte aligned and not necessarily zero. It keeps no account:
// the caller has acquired the memory, and passes the same slice to Free.
func (m *Manager) Allocate(n int, mode Mode) ([]byte, error) {
	if mode == OnHeap || n == 0 {
		return m.heap.allocate(n), nil
	}
	buffer, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("allocate %s off the heap: %w", FormatSize(int64(n)), err)
	}
	return buffer, nil
}

// Free takes back a buffer from Allocate. Nothing may refer to its bytes any more.
func (m *Manager) Free(buffer []byte, mode Mode) {
	if mode == OnHeap || len(buffer) == 0 {
		m.heap.free(buffer)
	} else if err := unix.Munmap(buffer); err != nil && m.config.Warn != nil {
		m.config.Warn(fmt.Sprintf("free off-heap memory: %v", err))
	}
}

// heapAllocator reuses large buffers, which saves clearing them and faulting them in.
// It holds them weakly, so that the collector takes them when memory is wanted elsewhere.
type heapAllocator struct {
	small [16]sync.Pool // of first bytes, by the logarithm of the capacity

	mu   sync.Mutex
	idle map[int][]weak.Pointer[byte] // by capacity
}

func (a *heapAllocator) allocate(n int) []byte {
	capacity := (n + 7) &^ 7
	var start *byte
	if capacity >= minReusedSize {
		start = a.reuse(capacity)
	} else if pool := a.poolOf(capacity); pool != nil {
		start, _ = pool.Get().(*byte)
	}
	if start == nil {
		return make([]byte, n, capacity)
	}
	return unsafe.Slice(start, capacity)[:n]
}

// poolOf returns the pool of a capacity below minReusedSize, or nil.
func (a *heapAllocator) poolOf(capacity int) *sync.Pool {
	if capacity < minPooledSize || bits.OnesCount(uint(capacity)) != 1 {
		return nil
	}
	return &a.small[bits.TrailingZeros(uint(capacity))]
}

func (a *heapAllocator) reuse(capacity int) (start *byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	idle := a.idle[capacity]
	for start == nil && len(idle) > 0 {
		start, idle = idle[len(idle)-1].Value(), idle[:len(idle)-1]
	}
	if len(idle) == 0 {
		delete(a.idle, capacity)
	} else {
		a.idle[capacity] = idle
	}
	return start
}

func (a *heapAllocator) free(buffer []byte) {
	if cap(buffer) < minReusedSize {
		if pool := a.poolOf(cap(buffer)); pool != nil {
			pool.Put(unsafe.SliceData(buffer))
		}
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle == nil {
		a.idle = map[int][]weak.Pointer[byte]{}
	}
	a.idle[cap(buffer)] = append(a.idle[cap(buffer)], weak.Make(unsafe.SliceData(buffer)))
}
