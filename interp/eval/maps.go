package eval

import (
	"io"
	"reflect"
	"sync"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"github.com/gospark/gospark/interp/value/native"
)

// lockMap keeps goroutines that race on a map from ending the process, as Go would.
func (m *Machine) lockMap(p unsafe.Pointer) *sync.Mutex {
	lock := &m.mapLocks[uintptr(p)/48%uintptr(len(m.mapLocks))]
	lock.Lock()
	return lock
}

// holdMaps keeps other goroutines off all maps, while compiled code goes through a whole value, until release
// is called. That code must not wait for one of them, so calls back into the user's code let go meanwhile.
func (m *Machine) holdMaps() (release func()) {
	if !m.hasGoroutines.Load() {
		return func() {}
	}
	t := m.thread()
	if t == nil || t.frozen != nil || t.holdsMaps { // a task has its maps to itself
		return func() {}
	}
	t.lockMaps()
	return t.unlockMaps
}

// Steadily calls f, which goes through the user's values and runs no job, while no other goroutine writes to a map.
func (m *Machine) Steadily(f func()) {
	defer m.holdMaps()()
	f()
}

// releaseMaps undoes holdMaps, if it is in force, until resume is called.
func (t *thread) releaseMaps() (resume func()) {
	if t == nil || !t.holdsMaps {
		return func() {}
	}
	t.unlockMaps()
	return t.lockMaps
}

func (t *thread) lockMaps() {
	for i := range t.machine.mapLocks {
		t.machine.mapLocks[i].Lock()
	}
	t.holdsMaps = true
}

func (t *thread) unlockMaps() {
	t.holdsMaps = false
	for i := range t.machine.mapLocks {
		t.machine.mapLocks[i].Unlock()
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// releasingWriter lets go of the maps during each write, which may wait for another goroutine.
func (m *Machine) releasingWriter(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		if m.hasGoroutines.Load() {
			defer m.thread().releaseMaps()()
		}
		return w.Write(p)
	})
}

// unheld is releasingWriter for one call, which costs nothing in a session without goroutines.
func (m *Machine) unheld(w io.Writer) io.Writer {
	if !m.hasGoroutines.Load() {
		return w
	}
	return m.releasingWriter(w)
}

func (e *emitter) lookup(v *ssa.Lookup) {
	m, t := e.Machine, e.erase(v.X)
	if t.Kind() == reflect.String {
		e.call(v, indexValue(t), e.operand(v.X), e.index(v.Index, 1))
		return
	}
	table, key, results := e.operand(v.X), e.operand(v.Index), e.results(v)
	typ, move, zero := native.Word(t), moverOf(e.shape(t.Elem())), allocate(t.Elem())
	e.do(func(f *frame) {
		p := *in[unsafe.Pointer](f, table)
		defer m.lockMap(p).Unlock()
		elem, found := native.MapFind(typ, p, f.at(key))
		if !found {
			elem = zero
		}
		if move(f.at(results[0]), elem); len(results) > 1 {
			*in[bool](f, results[1]) = found
		}
	})
}

func (e *emitter) update(v *ssa.MapUpdate) {
	m, table, key, elem := e.Machine, e.operand(v.Map), e.operand(v.Key), e.operand(v.Value)
	typ, move := native.Word(e.erase(v.Map)), moverOf(e.shapeOf(v.Value))
	e.do(func(f *frame) {
		p := *in[unsafe.Pointer](f, table)
		defer m.lockMap(p).Unlock()
		move(native.MapAssign(typ, p, f.at(key)), f.at(elem))
	})
}

type mapRange struct {
	source  unsafe.Pointer
	entries *reflect.MapIter
}

func startMapRange(t reflect.Type) func(unsafe.Pointer) *mapRange {
	like := reflect.New(t).Elem()
	return func(p unsafe.Pointer) *mapRange {
		return &mapRange{p, native.ValueAt(like, unsafe.Pointer(&p)).MapRange()}
	}
}

func (e *emitter) nextInMap(v *ssa.Next) {
	m, iterator, results, out := e.Machine, e.operand(v.Iter), e.results(v), e.resultTypes(v)
	key, elem := reflect.New(out[1]).Elem(), reflect.New(out[2]).Elem()
	e.do(func(f *frame) {
		r := *in[*mapRange](f, iterator)
		defer m.lockMap(r.source).Unlock()
		more := r.entries.Next()
		if *in[bool](f, results[0]) = more; more {
			native.ValueAt(key, f.at(results[1])).SetIterKey(r.entries)
			native.ValueAt(elem, f.at(results[2])).SetIterValue(r.entries)
		}
	})
}
