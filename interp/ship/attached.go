package ship

import (
	"runtime"
	"sync"
	"weak"
)

// attached holds a value for each of some objects, for as long as the object lives.
type attached[K, V any] struct{ values sync.Map }

func (a *attached[K, V]) get(object *K) (V, bool) {
	found, ok := a.values.Load(weak.Make(object))
	v, _ := found.(V)
	return v, ok
}

// attach returns the object's value, which is v unless it had one.
func (a *attached[K, V]) attach(object *K, v V) V {
	key := weak.Make(object)
	found, had := a.values.LoadOrStore(key, v)
	if !had {
		runtime.AddCleanup(object, func(owner weak.Pointer[sync.Map]) {
			if values := owner.Value(); values != nil {
				values.Delete(key)
			}
		}, weak.Make(&a.values))
	}
	return found.(V)
}
