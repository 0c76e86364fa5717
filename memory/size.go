package memory

import (
	"math"
	"math/rand/v2"
	"reflect"
	"time"
	"unsafe"
)

const (
	sampleAbove = 400 // collections with more elements are sampled
	sampleSize  = 100
)

// SizeOf estimates the heap that a value keeps alive, counting shared objects once and sampling
// large collections. It does not look into functions and channels. Nobody may be changing v.
func SizeOf(v any) int64 {
	w := sizeWalk{seen: map[unsafe.Pointer]bool{}}
	return w.measure(reflect.ValueOf(&v).Elem())
}

type sizeWalk struct {
	seen map[unsafe.Pointer]bool
}

// firstVisit marks an object, and reports whether it exists and had not been marked.
func (w *sizeWalk) firstVisit(p unsafe.Pointer) bool {
	if p == nil || w.seen[p] {
		return false
	}
	w.seen[p] = true
	return true
}

// measure returns the bytes that the roots refer to. It keeps its own stack, for long lists.
func (w *sizeWalk) measure(pending ...reflect.Value) (size int64) {
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch v.Kind() {
		case reflect.String:
			if v.Len() > 0 && w.firstVisit(v.UnsafePointer()) {
				size += int64(v.Len())
			}
		case reflect.Pointer:
			if !isProcessWide(v.Type()) && w.firstVisit(v.UnsafePointer()) {
				size += int64(v.Type().Elem().Size())
				pending = append(pending, v.Elem())
			}
		case reflect.Interface:
			if boxed := v.Elem(); boxed.IsValid() {
				if kind := boxed.Kind(); kind != reflect.Pointer && kind != reflect.Map {
					size += int64(boxed.Type().Size())
				}
				pending = append(pending, boxed)
			}
		case reflect.Struct:
			if v.Type() == reflect.TypeFor[reflect.Value]() && v.CanInterface() {
				pending = append(pending, v.Interface().(reflect.Value))
				continue
			}
			for i := range v.NumField() {
				pending = append(pending, v.Field(i))
			}
		case reflect.Slice:
			if v.Cap() == 0 || !w.firstVisit(v.UnsafePointer()) {
				continue
			}
			size += int64(v.Cap()) * int64(v.Type().Elem().Size())
			fallthrough
		case reflect.Array:
			if !holdsReferences(v.Type().Elem()) {
				continue
			}
			if v.Len() > sampleAbove {
				size += w.sampleElements(v)
				continue
			}
			for i := range v.Len() {
				pending = append(pending, v.Index(i))
			}
		case reflect.Map:
			if !w.firstVisit(v.UnsafePointer()) {
				continue
			}
			size += mapTableSize(v)
			if v.Len() > sampleAbove {
				entries := mapEntries(v, 2*sampleSize)
				size += w.extrapolate(entries[:2*sampleSize:2*sampleSize], entries[2*sampleSize:], v.Len())
				continue
			}
			pending = append(pending, mapEntries(v, v.Len())...)
		}
	}
	return size
}

// sampleElements measures two disjoint samples, the same ones for every array of this length.
func (w *sizeWalk) sampleElements(array reflect.Value) int64 {
	random := rand.New(rand.NewPCG(uint64(array.Len()), 0))
	drawn := map[int]bool{}
	var sample []reflect.Value
	for len(sample) < 2*sampleSize {
		if i := random.IntN(array.Len()); !drawn[i] {
			drawn[i] = true
			sample = append(sample, array.Index(i))
		}
	}
	return w.extrapolate(sample[:sampleSize:sampleSize], sample[sampleSize:], array.Len())
}

// extrapolate scales up only the smaller sample, since the larger includes what elements share.
func (w *sizeWalk) extrapolate(first, second []reflect.Value, length int) int64 {
	a, b := w.measure(first...), w.measure(second...)
	return max(a, b) + min(a, b)*int64((length-sampleSize)/sampleSize)
}

// mapEntries returns the keys and values of up to n entries, alternating.
func mapEntries(m reflect.Value, n int) []reflect.Value {
	entries := make([]reflect.Value, 0, 2*n)
	for it := m.MapRange(); len(entries) < 2*n && it.Next(); {
		entries = append(entries, it.Key(), it.Value())
	}
	return entries
}

// mapTableSize follows Go's maps: a header, and a power of two of slots that are at most 7/8
// full, each with a control byte.
func mapTableSize(m reflect.Value) int64 {
	const header, group = 48, 8
	if m.Len() == 0 {
		return header
	}
	slots := group
	for m.Len() > group && m.Len() > slots/8*7 {
		slots *= 2
	}
	return header + int64(slots)*int64(m.Type().Key().Size()+m.Type().Elem().Size()+1)
}

// isProcessWide reports pointers to what no value owns: time zones and type descriptors.
func isProcessWide(pointer reflect.Type) bool {
	return pointer == reflect.TypeFor[*time.Location]() || pointer.Implements(reflect.TypeFor[reflect.Type]())
}

func holdsReferences(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.String, reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		return true
	case reflect.Array:
		return holdsReferences(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if holdsReferences(t.Field(i).Type) {
				return true
			}
		}
	}
	return false
}

// Tracker estimates the size of a growing collection, measuring it ever more rarely.
type Tracker struct {
	measure    func() int64
	updates    int64
	measuredAt int64 // the value of updates at the last measurement
	size       int64
	slope      float64 // bytes per update between the last two measurements
}

// NewTracker tracks the collection that measure measures.
func NewTracker(measure func() int64) *Tracker {
	t := &Tracker{measure: measure}
	t.Reset()
	return t
}

// Reset measures afresh and forgets the trend, as after a dramatic change.
func (t *Tracker) Reset() {
	t.updates, t.measuredAt, t.size, t.slope = 1, 1, t.measure(), 0
}

// Update notes one change to the collection.
func (t *Tracker) Update() {
	t.updates++
	if float64(t.updates) < math.Ceil(1.1*float64(t.measuredAt)) {
		return
	}
	size := t.measure()
	t.slope = max(0, float64(size-t.size)/float64(t.updates-t.measuredAt))
	t.size, t.measuredAt = size, t.updates
}

// Estimate extrapolates from the last two measurements.
func (t *Tracker) Estimate() int64 {
	return t.size + int64(t.slope*float64(t.updates-t.measuredAt))
}
