package rdd

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/gospark/gospark/rdd/column"
	"github.com/gospark/gospark/rdd/function"
)

// CountByKey returns, as a map of the given type, how many pairs have each key.
func (d *Dataset) CountByKey(call Action, mapType reflect.Type) (reflect.Value, error) {
	return d.Keys().countEach(call.Name).CollectAsMap(call, mapType)
}

// manyPairsBytes is the size from which a Go map is too slow a way to find the last pair of each key.
const manyPairsBytes = 4 << 20

// CollectAsMap returns the pairs as a map of the given type. Of equal keys, the last wins.
func (d *Dataset) CollectAsMap(call Action, mapType reflect.Type) (reflect.Value, error) {
	if d.Partitioner == nil && d.Bytes >= manyPairsBytes {
		value := d.valueType()
		last := reductions(value, slices.Repeat([]function.Reduce{function.Last}, len(value.Leaves)))
		var err error
		if d, err = d.foldPairs(folding{operation: call.Name}.builtIn(last...), value, 0); err != nil {
			return reflect.Value{}, err
		}
	}
	return run(d, call, func(a *action) (reflect.Value, error) {
		pairs, err := a.collect(d)
		if err == nil {
			err = a.grow(int64(pairs.Len()) * int64(d.Type.Size) * mapOverhead)
		}
		if err != nil {
			return reflect.Value{}, err
		}
		into := reflect.MakeMapWithSize(mapType, pairs.Len())
		for from := 0; err == nil && from < pairs.Len(); from += column.BatchRows {
			err = a.fill(into, pairs.Slice(from, min(from+column.BatchRows, pairs.Len())))
		}
		return into, err
	})
}

// mapOverhead is about how many times its pairs' bytes a growing map takes.
const mapOverhead = 3

// fill adds some of the target's pairs to a map.
func (a *action) fill(into, pairs reflect.Value) error {
	// Without reflection between them, the cache misses of several insertions overlap.
	switch into := into.Interface().(type) {
	case map[string]int:
		fillAs(into, pairs)
	case map[int]int:
		fillAs(into, pairs)
	case map[string]float64:
		fillAs(into, pairs)
	case map[int]float64:
		fillAs(into, pairs)
	case map[string]string:
		fillAs(into, pairs)
	case map[int]string:
		fillAs(into, pairs)
	default:
		if err := a.fillAny(reflect.ValueOf(into), pairs); err != nil {
			return err
		}
	}
	return context.Cause(a.Context)
}

func fillAs[K comparable, V any](into map[K]V, pairs reflect.Value) {
	type pair struct {
		key   K
		value V
	}
	for _, p := range unsafe.Slice((*pair)(pairs.UnsafePointer()), pairs.Len()) {
		into[p.key] = p.value
	}
}

func (a *action) fillAny(into, pairs reflect.Value) error {
	key, value := a.target.Type.Fields[0], a.target.Type.Fields[1]
	for i := range pairs.Len() {
		pair := pairs.Index(i)
		k := reflect.NewAt(into.Type().Key(), pair.Field(0).Addr().UnsafePointer()).Elem()
		if !key.Type.Flat && !k.Comparable() {
			return fmt.Errorf("%s: the key %v cannot be a map's key", a.Name, k)
		}
		into.SetMapIndex(k, reflect.NewAt(value.Type.Go, pair.Field(1).Addr().UnsafePointer()).Elem())
	}
	return nil
}
