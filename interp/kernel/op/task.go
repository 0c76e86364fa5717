package op

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/gospark/gospark/interp/value"
	"github.com/gospark/gospark/rdd/function"
)

// Task is the state that the operations of one running function share: above
// all its arenas, from which rows allocate and which the next batch reuses.
type Task struct {
	// Added holds what the rows since the last Reset added to accumulators.
	Added function.Env
	// Rows is the number of rows that are running together.
	Rows int
	// Depth counts the calls in progress that were not inlined.
	Depth int
	// Params holds what the function captured, as the values of its program's parameters.
	Params []any

	shared map[any]any
	stop   *atomic.Bool
	keep   bool
	spent  int // bytes taken from the heap since the last Reset
	resets int
	pools  map[reflect.Type]*pool
	inUse  []*pool
	text   []byte
}

// NewTask returns a Task that obeys stop, which may be nil. If keep is set, what
// rows allocate may outlive their batch, so it comes from Go's heap.
func NewTask(stop *atomic.Bool, keep bool) *Task {
	if stop == nil {
		stop = new(atomic.Bool)
	}
	return &Task{stop: stop, keep: keep, pools: map[reflect.Type]*pool{}, shared: map[any]any{}}
}

// Shared returns the state that the task keeps under a key, for several operations to use.
func Shared[T any](t *Task, key any) *T {
	state, ok := t.shared[key].(*T)
	if !ok {
		state = new(T)
		t.shared[key] = state
	}
	return state
}

// Stopped reports whether the job has been cancelled.
func (t *Task) Stopped() bool { return t.stop.Load() }

// Poll panics if the job has been cancelled.
func (t *Task) Poll() {
	if t.Stopped() {
		panic(function.ErrStopped)
	}
}

// Reset takes back all that rows have allocated.
func (t *Task) Reset() {
	t.text, t.Depth, t.Added.Added = t.text[:0], 0, t.Added.Added[:0]
	t.resets, t.spent = t.resets+1, 0
	for _, p := range t.inUse {
		p.reset()
	}
}

// vectorBudget bounds what rows that run together may allocate. Rows that run
// one at a time need no bound, as each one's garbage can be collected.
const vectorBudget = 128 << 20

// Overspent reports whether the rows have gone past what they may allocate together.
func (t *Task) Overspent() bool { return t.spent > vectorBudget && t.Rows > 1 }

func (t *Task) spend(bytes int) {
	value.CheckAllocation(bytes, 1)
	if t.spent += bytes; t.Overspent() {
		panic("the rows need too much memory to run together")
	}
}

// Owns reports whether p points into memory that Reset takes back.
func (t *Task) Owns(p unsafe.Pointer) bool {
	within := func(start unsafe.Pointer, size int) bool { return uintptr(p)-uintptr(start) < uintptr(size) }
	for _, pool := range t.inUse {
		if within(pool.block, pool.room*pool.size) {
			return true
		}
	}
	return within(unsafe.Pointer(unsafe.SliceData(t.text)), cap(t.text))
}

// A full block is left to the garbage collector and followed by a larger one, so an
// arena settles at what a batch needs, and a row that allocates without end holds one block.
const (
	firstBlock = 1 << 10
	maxBlock   = 8 << 20
)

// open returns an empty buffer, with room for n bytes at least, to append a string to.
func (t *Task) open(n int) []byte {
	if t.keep || n > maxBlock/4 {
		t.spend(n)
		return make([]byte, 0, n)
	}
	if n > cap(t.text)-len(t.text) {
		t.text = make([]byte, 0, max(2*n, firstBlock, min(2*cap(t.text), maxBlock)))
		t.spend(cap(t.text))
	}
	return t.text[len(t.text):]
}

// close returns the string that was appended to the buffer from open, which may have moved.
func (t *Task) close(buf []byte) string {
	if len(buf) == 0 {
		return ""
	}
	if free := t.text[len(t.text):]; unsafe.SliceData(free) == &buf[0] && cap(free) > 0 {
		t.text = t.text[:len(t.text)+len(buf)]
	}
	return unsafe.String(&buf[0], len(buf))
}

// pool is an arena of values of one type.
type pool struct {
	elem, slice reflect.Type
	size        int
	// pointers says which words of a value hold pointers, and is nil if none does.
	pointers   []bool
	task       *Task
	block      unsafe.Pointer
	used, room int
	// capacities remembers how Go rounds small capacities up.
	capacities [65]int32
}

func (t *Task) pool(elem reflect.Type) *pool {
	p := t.pools[elem]
	if p == nil {
		p = &pool{elem: elem, slice: reflect.SliceOf(elem), size: int(elem.Size()), pointers: pointerWords(elem), task: t}
		t.pools[elem] = p
		t.inUse = append(t.inUse, p)
	}
	return p
}

// alloc returns n zero values.
func (p *pool) alloc(n int) unsafe.Pointer {
	if n >= p.room-p.used {
		return p.allocBlock(n)
	}
	at := unsafe.Add(p.block, p.used*p.size)
	p.used += n
	return at
}

func (p *pool) allocBlock(n int) unsafe.Pointer {
	if p.task.keep || p.size == 0 || n > maxBlock/4/p.size {
		return p.onHeap(n)
	}
	p.room = max(2*n+1, firstBlock/p.size, min(2*p.room, maxBlock/p.size))
	p.block, p.used = p.onHeap(p.room), n
	return p.block
}

func (p *pool) onHeap(n int) unsafe.Pointer {
	p.task.spend(n * p.size)
	switch {
	case p.pointers == nil && p.size == 8:
		return unsafe.Pointer(unsafe.SliceData(make([]uint64, n)))
	case p.pointers == nil && p.size == 1:
		return unsafe.Pointer(unsafe.SliceData(make([]byte, n)))
	case p.elem.Kind() == reflect.String:
		return unsafe.Pointer(unsafe.SliceData(make([]string, n)))
	case n == 1:
		return reflect.New(p.elem).UnsafePointer()
	}
	return reflect.MakeSlice(p.slice, n, n).UnsafePointer()
}

func (p *pool) reset() {
	p.clear(p.block, p.used)
	p.used = 0
}

func (p *pool) clear(at unsafe.Pointer, n int) {
	switch {
	case n == 0:
	case p.pointers == nil:
		clear(unsafe.Slice((*byte)(at), n*p.size))
	default:
		reflect.SliceAt(p.elem, at, n).Clear()
	}
}

// move copies n values, which may overlap, as Go's copy does.
func (p *pool) move(dst, src unsafe.Pointer, n int) {
	const few = 64
	switch words := len(p.pointers); {
	case n == 0:
	case words == 0:
		copy(unsafe.Slice((*byte)(dst), n*p.size), unsafe.Slice((*byte)(src), n*p.size))
	case p.elem.Kind() == reflect.String:
		copy(unsafe.Slice((*string)(dst), n), unsafe.Slice((*string)(src), n))
	case n*words <= few && uintptr(dst)-uintptr(src) >= uintptr(n*p.size):
		for offset := 0; offset < n*p.size; {
			for _, pointer := range p.pointers {
				if to, from := unsafe.Add(dst, offset), unsafe.Add(src, offset); pointer {
					*(*unsafe.Pointer)(to) = *(*unsafe.Pointer)(from)
				} else {
					*(*uintptr)(to) = *(*uintptr)(from)
				}
				offset += wordSize
			}
		}
	default:
		reflect.Copy(reflect.SliceAt(p.elem, dst, n), reflect.SliceAt(p.elem, src, n))
	}
}

// grow returns a copy of h with room for n elements, and the capacity that Go's append would give it.
func (p *pool) grow(h Header, n int) Header {
	wanted := max(n, 2*h.Cap)
	if wanted >= len(p.capacities) {
		p.task.spend(wanted * p.size)
		slice := reflect.NewAt(p.slice, unsafe.Pointer(new(h))).Elem()
		slice.Grow(n - h.Len)
		return Header{slice.UnsafePointer(), h.Len, slice.Cap()}
	}
	if p.capacities[wanted] == 0 {
		slice := reflect.New(p.slice).Elem()
		slice.Grow(wanted)
		p.capacities[wanted] = int32(slice.Cap())
	}
	grown := Header{Len: h.Len, Cap: int(p.capacities[wanted])}
	grown.Data = p.alloc(grown.Cap)
	p.move(grown.Data, h.Data, h.Len)
	return grown
}
